#include <gpuprim.h>

#include <cub/device/device_scan.cuh>

#include "peers/cub_call.cuh"

namespace gpuprim::cli {
namespace {

using Args = gpuprim_scan_args;

template <class Item>
PeerCall scan_of(const PeerContext& context) {
  return cub_call<Args>(context, [stream = context.stream](void* storage, size_t& bytes, const Args& args) {
    auto* input = to_pointer<Item>(args.input.address);
    auto* output = to_pointer<Item>(args.output.address);
    const auto items = static_cast<uint32_t>(args.input.shape[0]);
    return args.flags == GPUPRIM_SCAN_EXCLUSIVE
               ? cub::DeviceScan::ExclusiveSum(storage, bytes, input, output, items, stream)
               : cub::DeviceScan::InclusiveSum(storage, bytes, input, output, items, stream);
  });
}

PeerCall prepare_scan(const PeerContext& context) {
  if (context.point->integer("n") > UINT32_MAX) {
    return {};
  }
  return context.point->is("dtype", "i32") ? scan_of<int32_t>(context) : scan_of<int64_t>(context);
}

const bool kRegistered = register_peer({.benchmark = "scan", .name = "cub::DeviceScan", .prepare = prepare_scan});

}  // namespace
}  // namespace gpuprim::cli
