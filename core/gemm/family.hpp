// The compiled kernels, as plans and launches both see them.
#pragma once

#include <array>
#include <cstdint>

namespace gpuprim::gemm {

enum class Kernel : uint8_t {
  kWgmma,         // Hopper's tensor cores, on 16-bit operands that TMA can load.
  kWgmmaRealign,  // The same at any alignment, loaded by threads.
  kWgmmaSplit,    // The same for f32, which is first split into three bf16 parts.
  kWgmmaStream,   // The same, but split as it is loaded.
  kMma,           // Any card's tensor cores, on 16-bit operands.
  kMmaSplit,      // The same for f32, which is split in registers.
  kFma,           // Plain f32 arithmetic, at any strides.
  kDot,           // The same for any type, with nothing staged in shared memory.
};

inline constexpr std::array kKernelNames{"wgmma", "wgmma_realign", "wgmma_split", "wgmma_stream",
                                         "mma",   "mma_split",     "fma",         "dot"};

struct TileShape {
  int m = 1;
  int n = 1;

  bool operator==(const TileShape&) const = default;
  constexpr int area() const { return m * n; }
};

inline constexpr int kSplitParts = 3;
inline constexpr int kMaxStages = 16;

// How many values of K a thread of the dot kernel loads before it uses the first.
constexpr int dot_loads_in_flight(int tile_rows) { return tile_rows == 1 ? 8 : 4; }

struct Member {
  Kernel kernel;
  TileShape tile;

  bool operator==(const Member&) const = default;
  constexpr bool uses_tma() const { return kernel == Kernel::kWgmma || kernel == Kernel::kWgmmaSplit; }
  constexpr bool realigns() const { return kernel == Kernel::kWgmmaRealign; }
  // Some warps fill a ring of stages, and others multiply.
  constexpr bool has_ring() const { return uses_tma() || realigns(); }
  // The others have no registers left for it.
  constexpr bool can_gather() const { return has_ring() && !splits() && tile.n < 256; }
  constexpr bool needs_hopper() const { return has_ring() || kernel == Kernel::kWgmmaStream; }
  constexpr bool splits() const {
    return kernel == Kernel::kWgmmaSplit || kernel == Kernel::kWgmmaStream || kernel == Kernel::kMmaSplit;
  }
  constexpr bool only_f32() const { return splits() || kernel == Kernel::kFma; }
  constexpr bool takes(bool f32) const { return kernel == Kernel::kDot || f32 == only_f32(); }
  // The largest mma tile has no registers left for realigning what it loads.
  constexpr bool needs_alignment() const { return uses_tma() || (kernel == Kernel::kMma && tile.m > 64); }
  // How many of its blocks a multiprocessor has registers for.
  constexpr int resident_blocks() const {
    if (uses_tma()) return kernel == Kernel::kWgmma && tile.area() <= 8192 ? 2 : 1;
    if (realigns()) return tile.m == 64 ? 2 : 1;
    if (kernel == Kernel::kWgmmaStream) return tile.m == 64 ? 3 : (tile.n < 128 ? 2 : 1);
    if (kernel == Kernel::kDot) return tile.m == 1 ? 3 : 2;
    return kernel == Kernel::kFma && (tile.m == 64 || tile.m == 8) ? 3 : 2;
  }
  // How much of K one step of the main loop covers.
  constexpr int depth() const {
    if (kernel == Kernel::kDot) return 1024 / tile.n * dot_loads_in_flight(tile.m);
    return only_f32() && !uses_tma() ? 32 : 64;
  }

  // A wgmma kernel's shared memory: barriers, 4 KiB for each consumer warp to stage its output, then the stages.
  constexpr int stage_bytes() const { return (tile.m + tile.n) * (depth() * 2 + (realigns() ? 16 : 0)); }
  // The realigning producer keeps all but two of these in flight.
  constexpr int fewest_stages() const {
    if (realigns()) return tile.m == tile.n ? 5 : (tile.m == 128 ? 6 : 3);
    return splits() ? kSplitParts : 2;
  }
  // What a block receives from the others, when a cluster gathers its slices. It lands in the stages.
  constexpr int gathered_bytes(int slices) const {
    return (tile.m / 16 + slices - 1) / slices * (slices - 1) * 16 * tile.n * 4;
  }
  constexpr int shared_bytes(int stages) const { return 1024 + tile.m / 16 * 4096 + stages * stage_bytes(); }
};

inline constexpr std::array<Member, 36> kFamily{{
    {Kernel::kWgmma, {128, 256}},
    {Kernel::kWgmma, {128, 192}},
    {Kernel::kWgmma, {128, 128}},
    {Kernel::kWgmma, {128, 64}},
    {Kernel::kWgmma, {64, 128}},
    {Kernel::kWgmma, {64, 64}},
    {Kernel::kWgmma, {64, 32}},
    {Kernel::kWgmmaSplit, {128, 128}},
    {Kernel::kWgmmaSplit, {128, 64}},
    {Kernel::kWgmmaStream, {128, 128}},
    {Kernel::kWgmmaStream, {128, 64}},
    {Kernel::kWgmmaStream, {128, 32}},
    {Kernel::kWgmmaStream, {64, 64}},
    {Kernel::kMma, {128, 128}},
    {Kernel::kMma, {64, 128}},
    {Kernel::kMma, {64, 64}},
    {Kernel::kMma, {32, 128}},
    {Kernel::kMma, {16, 128}},
    {Kernel::kMmaSplit, {64, 128}},
    {Kernel::kMmaSplit, {32, 128}},
    {Kernel::kMmaSplit, {64, 64}},
    {Kernel::kFma, {128, 128}},
    {Kernel::kFma, {64, 128}},
    {Kernel::kFma, {32, 256}},
    {Kernel::kFma, {32, 64}},
    {Kernel::kFma, {8, 128}},
    {Kernel::kDot, {4, 64}},
    {Kernel::kDot, {4, 16}},
    {Kernel::kDot, {4, 4}},
    {Kernel::kDot, {1, 64}},
    {Kernel::kDot, {1, 16}},
    {Kernel::kDot, {1, 4}},
    {Kernel::kWgmmaRealign, {128, 128}},
    {Kernel::kWgmmaRealign, {128, 64}},
    {Kernel::kWgmmaRealign, {64, 128}},
    {Kernel::kWgmmaRealign, {64, 64}},
}};

}  // namespace gpuprim::gemm
