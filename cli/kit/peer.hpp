// What a peer implements: another way to do a benchmark's work, timed and verified beside the library's.
// This header needs nothing else of the command to be linked, so the optional module in cli/peers can use it.
#pragma once

#include <driver_types.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "kit/address.hpp"
#include "kit/errors.hpp"
#include "kit/point.hpp"

namespace gpuprim::cli {

struct PeerContext {
  const Point* point;
  const void* args;  // Of one of the point's workloads. The others differ only in their addresses.
  cudaStream_t stream;
  std::function<void*(uint64_t bytes)> allocate;  // Device memory that lives until the next point starts.
};

// Queues, on the context's stream, the work that a workload's args struct describes. It is captured into graphs.
using PeerCall = std::function<void(const void* args)>;

struct Peer {
  const char* benchmark = "";
  const char* name = "";
  // Runs once per point, outside capture. An empty call means that the peer is not meant for this point; a Failure,
  // from here or from the first call, is reported as the reason why the peer has no time.
  PeerCall (*prepare)(const PeerContext&) = nullptr;
  bool for_reference = false;  // Reported, but never what the speed-up is measured against.
};

struct PeerRegistry {
  std::vector<Peer> peers;
  std::vector<std::string (*)()> libraries;  // Each gives a name and a version, such as "CUB 3.2.0".
};

// What this executable or module has registered. Each has a registry of its own.
__attribute__((visibility("hidden"))) inline PeerRegistry& peer_registry() {
  static PeerRegistry registry;
  return registry;
}

// At namespace scope: `const bool kRegistered = register_peer({...});`.
__attribute__((visibility("hidden"))) inline bool register_peer(const Peer& peer) noexcept {
  peer_registry().peers.push_back(peer);
  return true;
}

// Likewise, once for each library that peers use, so that result files name its version.
__attribute__((visibility("hidden"))) inline bool register_peer_library(std::string (*describe)()) noexcept {
  peer_registry().libraries.push_back(describe);
  return true;
}

}  // namespace gpuprim::cli

// The module's one entry point: the address of its `peer_registry()`.
extern "C" __attribute__((visibility("default"))) const void* gpuprim_module_peers();
