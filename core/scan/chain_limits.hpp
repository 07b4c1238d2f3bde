// What a plan must know about a kernel that uses a TileChain.
#pragma once

namespace gpuprim {

// Per launch. Larger problems run in slabs, each of which starts from the total of the one before.
inline constexpr int kMaxChainTiles = 1 << 16;

// At least the static shared memory of such a kernel.
inline constexpr int kChainSharedBytes = 1024;

}  // namespace gpuprim
