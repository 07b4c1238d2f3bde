#pragma once

#include <string>
#include <vector>

#include "kit/peer.hpp"

namespace gpuprim::cli {

struct AvailablePeers {
  std::vector<Peer> peers;
  std::string libraries;       // "cuBLAS 13.1.0, CUB 3.2.0"
  std::string missing_reason;  // Why the module could not be loaded.
};

// Those that benchmarks register in this executable, and for a GPU those of lib/libgpuprim_peers.so.
AvailablePeers load_peers(bool for_gpu);

}  // namespace gpuprim::cli
