#include <cuda_runtime_api.h>

#include "kit/cuda_errors.hpp"
#include "kit/peer.hpp"

namespace gpuprim::cli {
namespace {

PeerCall prepare_memcpy_2d(const PeerContext& context) {
  const auto& first = *static_cast<const gpuprim_tile_copy_args*>(context.args);
  if (first.source.rank != 2 || first.source.strides[1] != 1 || first.source.strides[0] < first.source.shape[1] ||
      first.origin[0] != 0 || first.origin[1] != 0) {
    return {};  // It neither transposes nor pads.
  }
  return [stream = context.stream](const void* args) {
    const gpuprim_tensor& to = static_cast<const gpuprim_tile_copy_args*>(args)->destination;
    const gpuprim_tensor& from = static_cast<const gpuprim_tile_copy_args*>(args)->source;
    const size_t size = gpuprim_dtype_size(to.dtype);
    check_cuda(
        cudaMemcpy2DAsync(to_pointer(to.address), to.strides[0] * size, to_pointer(from.address),
                          from.strides[0] * size, to.shape[1] * size, to.shape[0], cudaMemcpyDeviceToDevice, stream),
        "queueing cudaMemcpy2DAsync");
  };
}

const bool kRegistered =
    register_peer({.benchmark = "tile_copy", .name = "cudaMemcpy2DAsync", .prepare = prepare_memcpy_2d});

}  // namespace
}  // namespace gpuprim::cli
