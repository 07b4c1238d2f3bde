#include <cuda/version>

#include "kit/peer.hpp"

namespace gpuprim::cli {
namespace {

std::string describe_cub() {
  return "CUB " + std::to_string(CCCL_MAJOR_VERSION) + "." + std::to_string(CCCL_MINOR_VERSION) + "." +
         std::to_string(CCCL_PATCH_VERSION);
}

const bool kRegistered = register_peer_library(describe_cub);

}  // namespace
}  // namespace gpuprim::cli

const void* gpuprim_module_peers() { return &gpuprim::cli::peer_registry(); }
