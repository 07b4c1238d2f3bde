#include "tile_copy/fit.hpp"

#include <algorithm>

namespace gpuprim::tile_copy {
namespace {

// Only the boxes kernel has 64-bit indices.
bool has_short_axes(const Layout& layout) {
  const auto is_short = [&](const Axis& axis) { return axis.size * layout.element_bytes <= kLongestRunBytes; };
  return std::ranges::all_of(layout.used_axes(), is_short);
}

bool can_shuffle_elements(const Layout& layout) {
  const auto size = static_cast<uint64_t>(layout.element_bytes);
  return size <= kWidestShuffledElement && layout.axes[0].destination_stride == size && has_short_axes(layout);
}

// After the first. 0 if there is none.
int contiguous_source_axis(const Layout& layout) {
  for (int axis = 1; axis < layout.rank; ++axis) {
    if (layout.axes[axis].source_stride == static_cast<uint64_t>(layout.element_bytes)) return axis;
  }
  return 0;
}

}  // namespace

int64_t vectors_in_runs(const Layout& layout) {
  const int64_t run_bytes = layout.line_bytes(0);
  return layout.bytes() / run_bytes * vectors_touched(run_bytes, layout.destination_alignment());
}

bool runs_can_copy(const Layout& layout) {
  return layout.has_runs() && has_short_axes(layout) && vectors_in_runs(layout) <= kMostVectors;
}

int transposed_axis(const Layout& layout) { return can_shuffle_elements(layout) ? contiguous_source_axis(layout) : 0; }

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
  if (!can_shuffle_elements(layout) || layout.has_runs()) return std::nullopt;
  const auto size = static_cast<uint64_t>(layout.element_bytes);
  const Axis& first = layout.axes[0];
  const auto is_packed = [&](const Axis& pixels, uint64_t stride) {
    return stride > size && stride <= kLongestPixel * size && pixels.size * stride <= kLongestRunBytes;
  };
  const int second = contiguous_source_axis(layout);
  const Axis& other = layout.axes[second];
  const bool can_pack =
      second == 1 && other.destination_stride == first.size * size && is_packed(other, other.destination_stride);
  const bool can_unpack = is_packed(first, first.source_stride);
  if (can_pack && (!can_unpack || other.size > first.size)) {
    return Packing{true, 1, 1, other, first, static_cast<int>(other.destination_stride)};
  }
  if (!can_unpack) return std::nullopt;
  const bool has_planes = second != 0 && other.size * size <= first.source_stride;
  return Packing{
      false, 0, has_planes ? second : 0, first, has_planes ? other : Axis{}, static_cast<int>(first.source_stride)};
}

}  // namespace gpuprim::tile_copy
