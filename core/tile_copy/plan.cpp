#include "tile_copy/plan.hpp"

#include <algorithm>
#include <bit>
#include <climits>

#include "runtime/error.hpp"

namespace gpuprim::tile_copy {
namespace {

constexpr int kSectorBytes = 32;
constexpr int kCacheLineBytes = 128;
constexpr double kAmpleFill = 0.7;  // From here on, memory rather than arithmetic limits a vectorised kernel.
constexpr double kLeastTmaFill = 0.9;
// These kernels take a microsecond or two longer than boxes to get going.
constexpr int kLeastBytesForTransposing = 1 << 20;
constexpr int kLeastBytesForRecords = 4 << 20;
constexpr int kShortestTmaRowBytes = 4 << 10;
constexpr int kTmaSpareSharedBytes = 2 << 10;  // For barriers, and what the driver reserves.
constexpr int kTmaBytesInFlight = 48 << 10;    // On each multiprocessor.
constexpr int64_t kMostTiles = 1 << 30;

// The smallest power of two that is at least `count`, as an exponent.
int bits_for(int64_t count) { return std::bit_width(static_cast<uint64_t>(count - 1)); }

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
  plan.stages = choices.stages.value_or(1);
  plan.cluster = choices.cluster.value_or(1);
  const int ring_bytes = plan.stages * plan.cluster * plan.tile_bytes;
  require_supported(ring_bytes + kTmaSpareSharedBytes <= device.shared_bytes_per_block,
                    "tile_copy.tile, stages and cluster need ", ring_bytes,
                    " bytes of shared memory, too much for a block; lower one of them");
  plan.tile[0] = kTmaRowBytes / sizeof(uint64_t);
  plan.tile[1] = plan.tile_bytes / kTmaRowBytes;
  // DRAM is fastest when the tiles in flight are few and adjacent. So blocks are short-lived, with just enough tiles to
  // go round their ring, and ask for shared memory that they do not use.
  plan.blocks = round_up(ceil_div(plan.tiles(), 2 * plan.stages - 1), plan.cluster);
  const int resident = std::max(kTmaBytesInFlight / (plan.stages * plan.tile_bytes), 2);
  plan.shared_bytes = std::max(ring_bytes, device.shared_bytes_per_multiprocessor / resident - kTmaSpareSharedBytes);
  return plan;
}

int overlap_for(const Layout& layout) {
  return layout.destination_alignment() == kVectorBytes ? 0 : kVectorBytes / layout.element_bytes;
}

// The smallest extent, of at most `most` vectors, that cuts a line into as few tiles as `most` does. It is a whole
// number of sectors where the line needs several tiles.
int even_extent(int64_t line, int most, int vector, int overlap) {
  const int64_t covered = line + std::max(overlap - 1, 0);
  const int64_t tiles = ceil_div(covered, most * vector - overlap);
  const int64_t step = round_up(ceil_div(covered, tiles), tiles == 1 ? vector : kSectorBytes / kVectorBytes * vector);
  return static_cast<int>(std::min<int64_t>(step + overlap, most * vector));
}

Plan plan_transpose(const Layout& layout, const DeviceProperties& device, const Choices& choices) {
  const int axis = transposed_axis(layout);
  require_supported(axis != 0, "tile_copy.kernel=transpose needs elements of at most ", kWidestShuffledElement,
                    " bytes, and a different contiguous axis in each tensor; use auto");
  const int vector = kVectorBytes / layout.element_bytes;
  Plan plan{Kernel::kTranspose, layout};
  plan.overlap = overlap_for(layout);

  // About square, counted in squares of a vector's length. What a short axis leaves unused goes to the other.
  const int squares = choices.tile_bytes.value_or(tile_bytes_for(layout, device, 16 << 10)) / kVectorBytes / vector;
  const auto fit_y = [&](int most) { return even_extent(layout.axes[axis].size, most, vector, 0); };
  plan.tile[0] =
      even_extent(layout.axes[0].size, squares / (fit_y(1 << bits_for(squares) / 2) / vector), vector, plan.overlap);
  plan.tile[axis] = fit_y(squares / (plan.tile[0] / vector));

  plan.tile_bytes = plan.tile[0] * plan.tile[axis] * layout.element_bytes;
  plan.threads = plan.tile_bytes / kVectorBytes / kTransposedVectorsPerThread;
  plan.blocks = plan.tiles();
  return plan;
}

// One block of whole warps for each tile of `vectors`.
void fit_block(Plan& plan, int vectors) {
  plan.threads = round_up(ceil_div(vectors, kTransposedVectorsPerThread), kWarpLanes);
  plan.tile_bytes = plan.threads * kTransposedVectorsPerThread * kVectorBytes;
  plan.blocks = plan.tiles();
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
  const int pixels = even_extent(packing->pixels.size, most, vector, plan.overlap);
  plan.tile[packing->pixel_axis] = pixels;
  plan.tile[packing->plane_axis] = packing->planes.size;

  fit_block(plan, pixels / vector * pitch + 1);
  return plan;
}

Plan plan_records(const Layout& narrow, const DeviceProperties& device, const Choices& choices) {
  const Layout layout = narrow.widened();
  const std::optional<Records> records = records_of(layout);
  require_supported(records.has_value(), "tile_copy.kernel=records needs a list of records of at most ",
                    kLongestRecordBytes, " bytes, with no gaps in the destination; use auto");
  Plan plan{Kernel::kRecords, layout};
  for (int axis = 0; axis < records->axis; ++axis) plan.tile[axis] = static_cast<int>(layout.axes[axis].size);

  // As many records as fit, beside the vector that a misaligned stretch adds, evened out over the tiles.
  const Axis& list = layout.axes[records->axis];
  const auto pitch = static_cast<int>(std::max(list.source_stride, list.destination_stride));
  const int tile_bytes = choices.tile_bytes.value_or(tile_bytes_for(layout, device, pitch > 1024 ? 16 << 10 : 8 << 10));
  const int most = (tile_bytes - kVectorBytes) / pitch;
  plan.tile[records->axis] = static_cast<int>(ceil_div(list.size, ceil_div(list.size, most)));
  fit_block(plan, ceil_div(plan.tile[records->axis] * pitch, kVectorBytes) + 1);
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

Plan plan_forced(Kernel kernel, const Layout& layout, const DeviceProperties& device, const Choices& choices) {
  if (kernel == Kernel::kRuns) return plan_runs(layout, device, choices);
  if (kernel == Kernel::kTranspose) return plan_transpose(layout, device, choices);
  if (kernel == Kernel::kInterleave) return plan_interleave(layout, device, choices);
  if (kernel == Kernel::kRecords) return plan_records(layout, device, choices);
  if (kernel == Kernel::kTma) return plan_tma(layout, device, choices);
  return plan_boxes(layout);
}

// TMA is no faster than the runs kernel anywhere. It is as fast on large copies of long rows of whole cache lines.
bool suits_tma(const Layout& layout, const DeviceProperties& device) {
  uint64_t edges = layout.source | layout.destination;
  for (const Axis& axis : layout.used_axes().subspan(1)) edges |= axis.source_stride | axis.destination_stride;
  return tma_can_copy(layout, device) && edges % kCacheLineBytes == 0 && layout.line_bytes(0) >= kShortestTmaRowBytes &&
         layout.bytes() > device.l2_bytes;
}

// A vector that an edge cuts takes several stores, which is dearest if no other row completes its sector.
bool suits_runs(const Layout& layout) {
  const int64_t run_bytes = layout.line_bytes(0);
  const int word_bytes = layout.widened().element_bytes;
  if (layout.rank == 1) return true;
  if (widest_word(layout.destination_alignment() | run_bytes) == kVectorBytes) {
    return run_bytes >= kCacheLineBytes || word_bytes < 4;
  }
  const bool has_gaps = layout.axes[1].destination_stride > static_cast<uint64_t>(run_bytes);
  return run_bytes >= (has_gaps ? 4 : 1) * kCacheLineBytes;
}

// As a share of copy speed, fitted to an H100. Kernels that move a word at a time gain from wider words.
double expected_speed(const Plan& plan) {
  const unsigned word_bytes = plan.layout.element_bytes;
  if (plan.kernel == Kernel::kBoxes) return std::min(plan.fill() * 0.7 * std::bit_width(word_bytes), 0.9);
  if (plan.kernel == Kernel::kRecords) return plan.fill() * (word_bytes == 1 ? 0.72 : 0.9);
  return plan.fill();
}

// Short axes leave part of each tile idle, and then the kernel that wastes least wins.
Plan plan_tiled(const Layout& layout, const DeviceProperties& device, const Choices& choices) {
  const auto faster = [](const Plan& a, const Plan& b) { return expected_speed(b) > expected_speed(a) ? b : a; };
  Plan best = plan_boxes(layout);
  if (layout.bytes() >= kLeastBytesForTransposing && transposed_axis(layout) != 0) {
    Plan vectorised = plan_transpose(layout, device, choices);
    if (packing_of(layout)) vectorised = faster(vectorised, plan_interleave(layout, device, choices));
    best = vectorised.fill() >= kAmpleFill ? vectorised : faster(vectorised, best);
  }
  const bool may_use_records = layout.bytes() >= kLeastBytesForRecords && records_of(layout.widened());
  return may_use_records ? faster(best, plan_records(layout, device, choices)) : best;
}

Plan plan_freely(const Layout& layout, const DeviceProperties& device, const Choices& choices) {
  if (suits_tma(layout, device)) {
    if (const Plan plan = plan_tma(layout, device, choices); plan.fill() >= kLeastTmaFill) return plan;
  }
  return runs_can_copy(layout) && suits_runs(layout) ? plan_runs(layout, device, choices)
                                                     : plan_tiled(layout, device, choices);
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

double Plan::fill() const {
  const double with_idle_lanes = static_cast<double>(tile_bytes) / threads * round_up(threads, kWarpLanes);
  return static_cast<double>(layout.bytes()) / static_cast<double>(tiles()) / with_idle_lanes;
}

Plan make_plan(const Layout& layout, const DeviceProperties& device, const Choices& choices) {
  const Plan plan =
      choices.kernel ? plan_forced(*choices.kernel, layout, device, choices) : plan_freely(layout, device, choices);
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
