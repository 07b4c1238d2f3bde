#include "tile_copy/fit.hpp"

#include <algorithm>

namespace gpuprim::tile_copy {
namespace {

// Only the boxes kernel has 64-bit indices.
bool has_short_axes(const Layout& layout) {
  const auto is_short = [&](const Axis& axis) { return axis.size * layout.element_bytes <= kLongestRunBytes; };
  return std::ranges::all_of(layout.used_axes(), is_short);
}

}  // namespace

int64_t vectors_in_runs(const Layout& layout) {
  const int64_t run_bytes = layout.line_bytes(0);
  return layout.bytes() / run_bytes * vectors_touched(run_bytes, layout.destination_alignment());
}

bool runs_can_copy(const Layout& layout) {
  return layout.has_runs() && has_short_axes(layout) && vectors_in_runs(layout) <= kMostVectors;
}

int transposed_axis(const Layout& layout) {
  const auto size = static_cast<uint64_t>(layout.element_bytes);
  if (size > kWidestShuffledElement || layout.axes[0].destination_stride != size || !has_short_axes(layout)) return 0;
  for (int axis = 1; axis < layout.rank; ++axis) {
    if (layout.axes[axis].source_stride == size) return axis;
  }
  return 0;
}

// TMA stores spill to the next multiple of 16 bytes, so the ends of the runs must be aligned too.
bool tma_can_copy(const Layout& layout, const DeviceProperties& device) {
  const auto mappable = [](const Axis& axis) {
    return axis.first < axis.last && axis.source_stride != 0 &&
           (axis.source_stride | axis.destination_stride) >> 40 == 0;
  };
  return device.hopper && layout.rank > 1 && layout.has_runs() && has_short_axes(layout) &&
         layout.widened().element_bytes == kVectorBytes && std::ranges::all_of(layout.used_axes(), mappable);
}

std::optional<Packing> packing_of(const Layout& layout) {
  const int second = transposed_axis(layout);
  if (second == 0) return std::nullopt;
  const Axis& first = layout.axes[0];
  const Axis& other = layout.axes[second];
  const auto size = static_cast<uint64_t>(layout.element_bytes);
  const auto holds = [&](const Axis& pixels, uint64_t stride, const Axis& planes) {
    return stride >= planes.size * size && stride <= kLongestPixel * size && pixels.size * stride <= kLongestRunBytes;
  };
  const bool can_pack = other.destination_stride == first.size * size && holds(other, other.destination_stride, first);
  const bool can_unpack = holds(first, first.source_stride, other);
  if (can_pack && (!can_unpack || other.size > first.size)) {
    return Packing{true, second, 0, other, first, static_cast<int>(other.destination_stride)};
  }
  if (can_unpack) return Packing{false, 0, second, first, other, static_cast<int>(first.source_stride)};
  return std::nullopt;
}

std::optional<Records> records_of(const Layout& layout) {
  const auto is_read = [](const Axis& axis) { return axis.first < axis.last; };
  if (!has_short_axes(layout) || !std::ranges::all_of(layout.used_axes(), is_read)) return std::nullopt;
  std::optional<Records> largest;
  uint64_t written_bytes = layout.element_bytes;
  Records records{0, 0, layout.element_bytes};
  for (; records.axis < std::min(layout.rank, kMaxRank - 1); ++records.axis) {
    const Axis& axis = layout.axes[records.axis];
    if (axis.destination_stride != written_bytes || std::max(written_bytes, axis.source_stride) > kLongestRecordBytes) {
      break;
    }
    if (axis.source_stride >= static_cast<uint64_t>(records.read_bytes)) largest = records;
    written_bytes *= axis.size;
    if (written_bytes > kLongestRecordBytes) break;
    records.first_read += axis.first * axis.source_stride;
    records.read_bytes += static_cast<int>((axis.last - axis.first - 1) * axis.source_stride);
  }
  return largest;
}

}  // namespace gpuprim::tile_copy
