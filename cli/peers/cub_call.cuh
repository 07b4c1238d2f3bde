#pragma once

#include <cstddef>

#include "kit/cuda_errors.hpp"
#include "kit/peer.hpp"

namespace gpuprim::cli {

// Makes a peer of `algorithm(storage, bytes, args)`, which follows CUB's convention: null storage asks for its size.
template <class Args, class Algorithm>
PeerCall cub_call(const PeerContext& context, Algorithm algorithm) {
  size_t bytes = 0;
  check_cuda(algorithm(nullptr, bytes, *static_cast<const Args*>(context.args)), "sizing CUB's storage");
  return [algorithm, bytes, storage = context.allocate(bytes)](const void* args) {
    size_t available = bytes;
    check_cuda(algorithm(storage, available, *static_cast<const Args*>(args)), "running CUB");
  };
}

}  // namespace gpuprim::cli
