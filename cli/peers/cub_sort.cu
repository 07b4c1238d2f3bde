#include <gpuprim.h>

#include <algorithm>
#include <bit>
#include <cub/device/device_radix_sort.cuh>

#include "peers/cub_call.cuh"

namespace gpuprim::cli {
namespace {

using Args = gpuprim_partition_args;

__global__ void number_kernel(uint32_t* numbers, uint32_t count) {
  const uint32_t index = (blockIdx.x * blockDim.x) + threadIdx.x;
  if (index < count) {
    numbers[index] = index;
  }
}

// The indices to sort are made beforehand, and no offsets are found: both favour the peer.
PeerCall prepare_sort(const PeerContext& context) {
  constexpr uint32_t kThreads = 256;
  const Point& point = *context.point;
  if (!point.is("dtype", "i32") || !point.is("index", "i32") || point.integer("n") > INT32_MAX) {
    return {};
  }
  const auto items = static_cast<uint32_t>(point.integer("n"));
  const int bits = std::max<int>(std::bit_width(static_cast<uint32_t>(point.integer("buckets") - 1)), 1);
  auto* numbers = static_cast<uint32_t*>(context.allocate(items * sizeof(uint32_t)));
  auto* sorted_keys = static_cast<uint32_t*>(context.allocate(items * sizeof(uint32_t)));
  number_kernel<<<(items + kThreads - 1) / kThreads, kThreads, 0, context.stream>>>(numbers, items);
  return cub_call<Args>(context, [=, stream = context.stream](void* storage, size_t& bytes, const Args& args) {
    return cub::DeviceRadixSort::SortPairs(storage, bytes, to_pointer<uint32_t>(args.keys.address), sorted_keys,
                                           numbers, to_pointer<uint32_t>(args.out_indices.address), items, 0, bits,
                                           stream);
  });
}

const bool kRegistered =
    register_peer({.benchmark = "partition", .name = "cub::DeviceRadixSort::SortPairs", .prepare = prepare_sort});

}  // namespace
}  // namespace gpuprim::cli
