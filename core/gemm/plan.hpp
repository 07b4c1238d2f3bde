// Chooses how to run a product: lists the ways, drops those that cannot run, and takes the one that costs least.
#pragma once

#include <optional>

#include "gemm/family.hpp"
#include "gemm/schedule.hpp"
#include "gemm/shape.hpp"
#include "runtime/device.hpp"

namespace gpuprim::gemm {

// What a queue's options force.
struct Choices {
  std::optional<Kernel> kernel;
  std::optional<TileShape> tile;
  std::optional<TileShape> cluster;
  std::optional<int> stages;
  std::optional<int> slices;
  std::optional<int> band_shift;
  std::optional<bool> swapped;
  std::optional<bool> gathered;

  bool operator==(const Choices&) const = default;
};

// Everything but `swapped` refers to the problem after swapping.
struct Plan {
  Member member{};
  bool swapped = false;  // Runs B' * A' = D'.
  TileShape cluster;     // In blocks.
  int stages = 0;
  int wave = 0;  // How many tiles the GPU works on at once.
  int slices = 1;
  bool gathered = false;  // See Schedule.
  int band_shift = 0;

  TileShape cluster_tile() const { return {member.tile.m * cluster.m, member.tile.n * cluster.n}; }
  // Whether an operand is first copied into scratch memory: repacked, or split into parts.
  bool copies(Layout operand) const {
    if (member.realigns()) return !operand.contiguous;
    return member.kernel == Kernel::kWgmmaSplit || (member.needs_alignment() && !operand.aligned);
  }
  Schedule schedule(const Shape& shape) const;
};

inline constexpr std::array<TileShape, 4> kClusters{{{1, 1}, {2, 1}, {1, 2}, {2, 2}}};

// The shape is not empty, and is small enough for 32-bit tile counts. Refuses choices that cannot run it.
Plan make_plan(const Shape& shape, const DeviceProperties& device, const Choices& forced);

}  // namespace gpuprim::gemm
