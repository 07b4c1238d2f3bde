// CUB's entry points for whole tensors, for rows of one length and for segments.
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>

#include "peers/cub_call.cuh"

namespace gpuprim::cli {
namespace {

template <class Args>
const Args& args_of(const PeerContext& context) {
  return *static_cast<const Args*>(context.args);
}

int64_t elements_of(const gpuprim_tensor& tensor) {
  int64_t elements = 1;
  for (int axis = 0; axis < tensor.rank; ++axis) {
    elements *= tensor.shape[axis];
  }
  return elements;
}

bool is_sum_min_or_max(int32_t op) { return op == GPUPRIM_OP_SUM || op == GPUPRIM_OP_MIN || op == GPUPRIM_OP_MAX; }

// Calls the Sum, Min or Max of one of CUB's classes.
template <class Algorithms, class Item, class Total, class Args, class... Rest>
cudaError_t sum_min_or_max(void* storage, size_t& bytes, const Args& args, Rest... rest) {
  auto* input = to_pointer<Item>(args.input.address);
  auto* output = to_pointer<Item>(args.output.address);
  if (args.op == GPUPRIM_OP_SUM) {
    return Algorithms::Sum(storage, bytes, input, to_pointer<Total>(args.output.address), rest...);
  }
  return args.op == GPUPRIM_OP_MIN ? Algorithms::Min(storage, bytes, input, output, rest...)
                                   : Algorithms::Max(storage, bytes, input, output, rest...);
}

template <class Item, class Total>
PeerCall reduce_all(const PeerContext& context, int items) {
  return cub_call<gpuprim_reduce_args>(
      context, [items, stream = context.stream](void* storage, size_t& bytes, const gpuprim_reduce_args& args) {
        return sum_min_or_max<cub::DeviceReduce, Item, Total>(storage, bytes, args, items, stream);
      });
}

PeerCall find_extreme(const PeerContext& context, int items) {
  auto* value = static_cast<float*>(context.allocate(sizeof(float)));
  return cub_call<gpuprim_reduce_args>(context, [items, value, stream = context.stream](
                                                    void* storage, size_t& bytes, const gpuprim_reduce_args& args) {
    auto* input = to_pointer<float>(args.input.address);
    auto* index = to_pointer<int64_t>(args.output.address);
    return args.op == GPUPRIM_OP_ARGMIN ? cub::DeviceReduce::ArgMin(storage, bytes, input, value, index, items, stream)
                                        : cub::DeviceReduce::ArgMax(storage, bytes, input, value, index, items, stream);
  });
}

PeerCall prepare_whole(const PeerContext& context) {
  const auto& args = args_of<gpuprim_reduce_args>(context);
  if (elements_of(args.output) != 1 || elements_of(args.input) > INT32_MAX) {
    return {};
  }
  const auto items = static_cast<int>(elements_of(args.input));
  if (args.input.dtype == GPUPRIM_DTYPE_F32 && (args.op == GPUPRIM_OP_ARGMIN || args.op == GPUPRIM_OP_ARGMAX)) {
    return find_extreme(context, items);
  }
  switch (is_sum_min_or_max(args.op) ? args.input.dtype : GPUPRIM_DTYPE_NONE) {
    case GPUPRIM_DTYPE_F32:
      return reduce_all<float, float>(context, items);
    case GPUPRIM_DTYPE_U8:
      return reduce_all<uint8_t, int64_t>(context, items);
    case GPUPRIM_DTYPE_I32:
      return reduce_all<int32_t, int64_t>(context, items);
    default:
      return {};
  }
}

PeerCall prepare_rows(const PeerContext& context) {
  const auto& first = args_of<gpuprim_reduce_args>(context);
  const int last = first.input.rank - 1;
  const int64_t length = first.input.shape[last];
  if (first.axes != 1U << last || length > INT32_MAX || first.input.dtype != GPUPRIM_DTYPE_F32 ||
      !is_sum_min_or_max(first.op)) {
    return {};
  }
  return cub_call<gpuprim_reduce_args>(
      context, [length, stream = context.stream](void* storage, size_t& bytes, const gpuprim_reduce_args& args) {
        return sum_min_or_max<cub::DeviceSegmentedReduce, float, float>(storage, bytes, args, elements_of(args.output),
                                                                        static_cast<int>(length), stream);
      });
}

PeerCall prepare_segments(const PeerContext& context) {
  using Args = gpuprim_segmented_reduce_args;
  if (args_of<Args>(context).input.dtype != GPUPRIM_DTYPE_F32 || !is_sum_min_or_max(args_of<Args>(context).op)) {
    return {};
  }
  return cub_call<Args>(context, [stream = context.stream](void* storage, size_t& bytes, const Args& args) {
    auto* offsets = to_pointer<int32_t>(args.offsets.address);
    return sum_min_or_max<cub::DeviceSegmentedReduce, float, float>(storage, bytes, args, args.output.shape[0], offsets,
                                                                    offsets + 1, stream);
  });
}

const bool kRegistered =
    register_peer({.benchmark = "reduce", .name = "cub::DeviceReduce", .prepare = prepare_whole}) &&
    register_peer({.benchmark = "reduce", .name = "cub::DeviceSegmentedReduce", .prepare = prepare_rows}) &&
    register_peer({.benchmark = "segmented_reduce", .name = "cub::DeviceSegmentedReduce", .prepare = prepare_segments});

}  // namespace
}  // namespace gpuprim::cli
