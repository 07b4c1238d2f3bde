#include "measure/peers.hpp"

#include <dlfcn.h>

#include "kit/text.hpp"

namespace gpuprim::cli {

AvailablePeers load_peers(bool for_gpu) {
  AvailablePeers available{.peers = peer_registry().peers};
  if (!for_gpu) return available;
  // Found through the executable's run path, and never closed: CUDA has registered its kernels.
  void* module = dlopen("libgpuprim_peers.so", RTLD_NOW | RTLD_LOCAL);
  void* entry = module == nullptr ? nullptr : dlsym(module, "gpuprim_module_peers");
  if (entry == nullptr) {
    available.missing_reason = dlerror();
    return available;
  }
  const auto* registry = static_cast<const PeerRegistry*>(reinterpret_cast<decltype(&gpuprim_module_peers)>(entry)());
  available.peers.insert(available.peers.end(), registry->peers.begin(), registry->peers.end());
  std::vector<std::string> libraries;
  for (const auto describe : registry->libraries) libraries.push_back(describe());
  available.libraries = join(libraries);
  return available;
}

}  // namespace gpuprim::cli
