#include <gpuprim.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_select.cuh>
#include <type_traits>

#include "peers/cub_call.cuh"

namespace gpuprim::cli {
namespace {

using Args = gpuprim_compact_args;

struct BitAt {
  __device__ bool operator()(int64_t item) const {
    const int64_t bit = offset + item;
    return (bytes[bit >> 3] >> (bit & 7) & 1) != 0;
  }

  const uint8_t* bytes;
  int64_t offset;
};

// The benchmark's comparison.
template <class Key>
struct Passes {
  __device__ bool operator()(Key key) const { return std::is_signed_v<Key> ? key < comparand : key >= comparand; }

  Key comparand;
};

template <class Visitor>
PeerCall visit_value_type(const Point& point, Visitor visitor) {
  if (point.is("dtype", "u8")) {
    return visitor(uint8_t{});
  }
  if (point.is("dtype", "i16")) {
    return visitor(int16_t{});
  }
  return point.is("dtype", "f32") ? visitor(float{}) : visitor(int64_t{});
}

bool wants_indices(const Point& point) { return point.is("output", "indices") && point.is("index", "i32"); }
bool wants_values(const Point& point) { return point.is("output", "values") && point.integer("columns") == 1; }

template <class FlagsOf>
PeerCall select_indices(const PeerContext& context, FlagsOf flags_of) {
  return cub_call<Args>(context, [flags_of, stream = context.stream](void* storage, size_t& bytes, const Args& args) {
    return cub::DeviceSelect::Flagged(storage, bytes, thrust::counting_iterator<uint32_t>(0), flags_of(args),
                                      to_pointer<uint32_t>(args.out_indices.address),
                                      to_pointer<int64_t>(args.count.address), args.out_indices.shape[0], stream);
  });
}

PeerCall prepare_flagged(const PeerContext& context) {
  const Point& point = *context.point;
  const auto flags_of = [](const Args& args) { return to_pointer<uint8_t>(args.keys.address); };
  if (point.is("select", "bytes") && wants_indices(point)) {
    return select_indices(context, flags_of);
  }
  if (!point.is("select", "bytes") || !wants_values(point)) {
    return {};
  }
  return visit_value_type(point, [&]<class Value>(Value) {
    return cub_call<Args>(context, [flags_of, stream = context.stream](void* storage, size_t& bytes, const Args& args) {
      return cub::DeviceSelect::Flagged(storage, bytes, to_pointer<Value>(args.values.address), flags_of(args),
                                        to_pointer<Value>(args.out_values.address),
                                        to_pointer<int64_t>(args.count.address), args.values.shape[0], stream);
    });
  });
}

PeerCall prepare_bits(const PeerContext& context) {
  if (!context.point->is("select", "bits") || !wants_indices(*context.point)) {
    return {};
  }
  return select_indices(context, [](const Args& args) {
    return thrust::make_transform_iterator(thrust::counting_iterator<int64_t>(0),
                                           BitAt{to_pointer<uint8_t>(args.keys.address), args.bit_offset});
  });
}

PeerCall prepare_if(const PeerContext& context) {
  if (!context.point->is("select", "compare") || !wants_values(*context.point)) {
    return {};
  }
  return visit_value_type(*context.point, [&]<class Key>(Key) {
    return cub_call<Args>(context, [stream = context.stream](void* storage, size_t& bytes, const Args& args) {
      return cub::DeviceSelect::If(storage, bytes, to_pointer<Key>(args.keys.address),
                                   to_pointer<Key>(args.out_values.address), to_pointer<int64_t>(args.count.address),
                                   args.keys.shape[0], Passes<Key>{static_cast<Key>(args.comparand.integer)}, stream);
    });
  });
}

const bool kRegistered =
    register_peer({.benchmark = "compact", .name = "cub::DeviceSelect::Flagged", .prepare = prepare_flagged}) &&
    register_peer({.benchmark = "compact", .name = "cub::DeviceSelect over a bit iterator", .prepare = prepare_bits}) &&
    register_peer({.benchmark = "compact", .name = "cub::DeviceSelect::If", .prepare = prepare_if});

}  // namespace
}  // namespace gpuprim::cli
