#include "tile_copy/plan.hpp"

#include <algorithm>
#include <bit>
#include <climits>

#include "runtime/error.hpp"

namespace gpuprim::tile_copy {
namespace {

// In shorter lines most vectors are cut by an edge.
constexpr int kShortestRunBytes = 64;
constexpr int kShortestTransposedBytes = 32;
constexpr int kSectorBytes = 32;
constexpr int kFewestPackedBytes = 2 << 10;
constexpr int kTmaSpareSharedBytes = 2 << 10;  // For barriers, and what the driver reserves.
constexpr int64_t kMostTiles = 1 << 30;

// The smallest power of two that is at least `count`, as an exponent.
int bits_for(int64_t count) { return std::bit_width(static_cast<uint64_t>(count - 1)); }

Kernel choose_kernel(const Layout& layout) {
  if (layout.has_runs()) {
    const bool long_runs = layout.rank == 1 || layout.line_bytes(0) >= kShortestRunBytes;
    return long_runs && runs_can_copy(layout) ? Kernel::kRuns : Kernel::kBoxes;
  }
  if (const auto packing = packing_of(layout)) {
    const int64_t used_bytes = packing->planes.size * layout.element_bytes;
    const bool dense = packing->pixel_bytes <= std::max<int64_t>(2 * used_bytes, kSectorBytes);
    if (dense && packing->pixels.size * packing->pixel_bytes >= kFewestPackedBytes) return Kernel::kInterleave;
  }
  const int axis = transposed_axis(layout);
  const bool long_lines = std::min(layout.line_bytes(0), layout.line_bytes(axis)) >= kShortestTransposedBytes;
  return axis != 0 && long_lines ? Kernel::kTranspose : Kernel::kBoxes;
}

// A small copy gets small tiles, so that it still spreads over the whole GPU.
int tile_bytes_for(const Layout& layout, const DeviceProperties& device, int largest) {
  const auto share = static_cast<uint64_t>(layout.bytes() / (4 * device.multiprocessors));
  return static_cast<int>(std::clamp<uint64_t>(std::bit_floor(share), kSmallestTileBytes, largest));
}

Plan plan_runs(const Layout& layout, const DeviceProperties& device, const Choices& choices) {
  require_supported(runs_can_copy(layout),
                    "tile_copy.kernel=runs needs an axis that is contiguous in both tensors, of "
                    "at most 1 GiB, and about 16 GiB at most in all; use auto");
  const int tile_bytes = choices.tile_bytes.value_or(tile_bytes_for(layout, device, 8 << 10));
  const int threads = std::min(tile_bytes / kVectorBytes / kRunVectorsPerThread, kMaxThreads);
  const int vectors = threads * kRunVectorsPerThread;
  return {Kernel::kRuns, layout.in_elements_of(1), vectors * kVectorBytes, threads,
          ceil_div(vectors_in_runs(layout), vectors)};
}

Plan plan_tma(const Layout& layout, const DeviceProperties& device, const Choices& choices) {
  require_supported(tma_can_copy(layout, device),
                    "tile_copy.kernel=tma needs Hopper, and several rows that are "
                    "contiguous in both tensors, not broadcast, and start and end at multiples of 16 bytes; use auto");
  Plan plan{Kernel::kTma, layout.in_elements_of(sizeof(uint64_t)), choices.tile_bytes.value_or(16 << 10), kTmaThreads};
  plan.stages = choices.stages.value_or(3);
  plan.cluster = choices.cluster.value_or(1);
  const int shared_bytes = plan.stages * plan.cluster * plan.tile_bytes + kTmaSpareSharedBytes;
  require_supported(shared_bytes <= device.shared_bytes_per_block, "tile_copy.tile, stages and cluster need ",
                    shared_bytes, " bytes of shared memory, but a block has ", device.shared_bytes_per_block,
                    "; lower one of them");
  const int row_bytes = choices.tune >= 32 ? kWideTmaRowBytes : kNarrowTmaRowBytes;
  plan.tile[0] = row_bytes / sizeof(uint64_t);
  plan.tile[1] = plan.tile_bytes / row_bytes;
  const int resident = device.shared_bytes_per_multiprocessor / shared_bytes * device.multiprocessors;
  const int64_t blocks =
      choices.tune ? ceil_div(plan.tiles(), *choices.tune % 32) : std::min<int64_t>(plan.tiles(), resident);
  plan.blocks = round_up(blocks, plan.cluster);
  return plan;
}

int overlap_for(const Layout& layout) {
  return layout.destination_alignment() == kVectorBytes ? 0 : kVectorBytes / layout.element_bytes;
}

Plan plan_transpose(const Layout& layout, const DeviceProperties& device, const Choices& choices) {
  const int axis = transposed_axis(layout);
  require_supported(axis != 0, "tile_copy.kernel=transpose needs elements of at most ", kWidestShuffledElement,
                    " bytes, and a different contiguous axis in each tensor; use auto");
  const int tile_bytes = choices.tile_bytes.value_or(tile_bytes_for(layout, device, 16 << 10));
  const int vector = kVectorBytes / layout.element_bytes;
  Plan plan{Kernel::kTranspose, layout, tile_bytes, tile_bytes / kVectorBytes / kTransposedVectorsPerThread};
  plan.overlap = overlap_for(layout);

  // Square, unless an axis is too short for that.
  const int bits = bits_for(tile_bytes / layout.element_bytes);
  const int shortest_source_line = plan.overlap == 0 ? vector : kTransposedVectorsPerThread * vector;
  const int source_needs = bits_for(std::max<int64_t>(layout.axes[axis].size, shortest_source_line));
  const int destination_needs = bits_for(std::max<int64_t>(layout.axes[0].size + 2 * plan.overlap, vector));
  plan.tile[0] =
      1 << std::min(destination_needs, bits - std::min(bits / 2 + choices.tune.value_or(1) - 1, source_needs));
  plan.tile[axis] = (1 << bits) / plan.tile[0];
  plan.blocks = plan.tiles();
  return plan;
}

Plan plan_interleave(const Layout& layout, const DeviceProperties& device, const Choices& choices) {
  const std::optional<Packing> packing = packing_of(layout);
  require_supported(packing.has_value(), "tile_copy.kernel=interleave needs elements of at most ",
                    kWidestShuffledElement, " bytes, as planes in one tensor and pixels of at most ", kLongestPixel,
                    " in the other; use auto");
  Plan plan{Kernel::kInterleave, layout};
  plan.overlap = packing->packs ? 0 : overlap_for(layout);
  const int vector = kVectorBytes / layout.element_bytes;
  const int pitch = packing->pixel_bytes / layout.element_bytes;

  // As many vectors of each plane as fit, beside the one that a misaligned packed run adds, evened out over the tiles.
  const int most = (choices.tile_bytes.value_or(tile_bytes_for(layout, device, 16 << 10)) / kVectorBytes - 1) / pitch;
  int& pixels = plan.tile[packing->pixel_axis];
  pixels = most * vector;
  const int64_t share = ceil_div(packing->pixels.size + plan.overlap, plan.tiles_along(packing->pixel_axis));
  pixels = std::min<int64_t>(pixels, round_up(share + plan.overlap, 2 * vector));
  if (packing->second_axis != 0) plan.tile[packing->packs ? 0 : packing->second_axis] = packing->planes.size;

  plan.threads = round_up(ceil_div(pixels / vector * pitch + 1, kTransposedVectorsPerThread), 32);
  plan.tile_bytes = plan.threads * kTransposedVectorsPerThread * kVectorBytes;
  plan.blocks = plan.tiles();
  return plan;
}

// A box grows a bit at a time, in turn along the finest axes of the destination and of the source, so that both sides
// see long stretches of memory however short each axis is.
Plan plan_boxes(const Layout& narrow) {
  const Layout layout = narrow.widened();
  const int threads = 1 << kBoxThreadBits;
  const int words = threads * box_words_per_thread(layout.element_bytes);
  Plan plan{Kernel::kBoxes, layout, words * layout.element_bytes, threads};
  const std::array orders{axes_by_stride(layout, &Axis::destination_stride),
                          axes_by_stride(layout, &Axis::source_stride)};
  for (int bit = 0; bit < bits_for(words); ++bit) {
    int grown = layout.rank - 1;  // Past its end, if the box holds everything already.
    int shortest_stretch = INT_MAX;
    for (const auto& order : orders) {
      int stretch = 1;
      for (const int axis : std::span(order).first(layout.rank)) {
        stretch *= plan.tile[axis];
        if (plan.tile[axis] >= layout.axes[axis].size) continue;
        if (stretch < shortest_stretch) grown = axis;
        shortest_stretch = std::min(shortest_stretch, stretch);
        break;
      }
    }
    plan.tile[grown] *= 2;
  }
  plan.blocks = plan.tiles();
  return plan;
}

Plan plan_kernel(Kernel kernel, const Layout& layout, const DeviceProperties& device, const Choices& choices) {
  if (kernel == Kernel::kRuns) return plan_runs(layout, device, choices);
  if (kernel == Kernel::kTranspose) return plan_transpose(layout, device, choices);
  if (kernel == Kernel::kInterleave) return plan_interleave(layout, device, choices);
  if (kernel == Kernel::kTma) return plan_tma(layout, device, choices);
  return plan_boxes(layout);
}

}  // namespace

int64_t Plan::tiles_along(int axis) const {
  const int shared = axis == 0 ? overlap : 0;
  return ceil_div(layout.axes[axis].size + std::max(shared - 1, 0), tile[axis] - shared);
}

int64_t Plan::tiles() const {
  int64_t count = 1;
  for (int axis = 0; axis < layout.rank; ++axis) count *= tiles_along(axis);
  return count;
}

Plan make_plan(const Layout& layout, const DeviceProperties& device, const Choices& choices) {
  const Plan plan = plan_kernel(choices.kernel.value_or(choose_kernel(layout)), layout, device, choices);
  require_supported((plan.kernel == Kernel::kTma ? plan.tiles() : plan.blocks) <= kMostTiles, "destination has ",
                    layout.bytes(), " bytes; copy it in several calls");
  return plan;
}

std::array<int, kMaxRank> axes_by_stride(const Layout& layout, uint64_t Axis::* stride) {
  // A broadcast axis brings no new memory, so its stride of 0 wraps around to the coarsest.
  const auto key = [&](int axis) {
    return std::pair(axis < layout.rank ? layout.axes[axis].*stride - 1 : UINT64_MAX, axis);
  };
  std::array<int, kMaxRank> order{0, 1, 2, 3, 4};
  std::ranges::sort(order, {}, key);
  return order;
}

}  // namespace gpuprim::tile_copy
