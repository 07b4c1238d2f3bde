#include "tile_copy/layout.hpp"

#include <algorithm>

namespace gpuprim::tile_copy {
namespace {

bool continues(const Axis& inner, const Axis& outer) {
  return inner.first == 0 && inner.last == inner.size && outer.source_stride == inner.source_stride * inner.size &&
         outer.destination_stride == inner.destination_stride * inner.size;
}

void insert_sorted(Layout& layout, const Axis& axis) {
  int place = layout.rank++;
  for (; place > 0 && layout.axes[place - 1].destination_stride > axis.destination_stride; --place) {
    layout.axes[place] = layout.axes[place - 1];
  }
  layout.axes[place] = axis;
}

void merge_axes(Layout& layout) {
  int kept = 0;
  for (int next = 1; next < layout.rank; ++next) {
    Axis& inner = layout.axes[kept];
    const Axis outer = layout.axes[next];
    if (continues(inner, outer)) {
      inner.first = outer.first * inner.size;
      inner.last = outer.last * inner.size;
      inner.size *= outer.size;
    } else {
      layout.axes[++kept] = outer;
    }
  }
  layout.rank = kept + 1;
}

int alignment_of_lines(const Layout& layout, uint64_t address, uint64_t Axis::* stride) {
  for (const Axis& axis : layout.used_axes().subspan(1)) address |= axis.*stride;
  return widest_word(address);
}

}  // namespace

Layout Layout::of(const Problem& problem) {
  const Tensor& source = problem.source;
  const Tensor& destination = problem.destination;
  const uint64_t size = size_of(source.dtype);
  Layout layout{.source = source.address,
                .destination = destination.address,
                .readable = AddressRange::of(source),
                .element_bytes = static_cast<int>(size)};
  bool all_zeros = false;
  for (int index = 0; index < source.rank; ++index) {
    const int64_t origin = problem.origin[index];
    Axis axis{destination.shape[index], source.strides[index] * size, destination.strides[index] * size};
    axis.first = std::clamp<int64_t>(-origin, 0, axis.size);
    axis.last = std::clamp(source.shape[index] - origin, axis.first, axis.size);
    all_zeros = all_zeros || axis.first == axis.last;
    layout.source += origin * axis.source_stride;
    if (axis.size > 1) insert_sorted(layout, axis);
  }
  if (layout.rank == 0) insert_sorted(layout, {1, size, size});

  if (all_zeros) {
    // Nothing is read, so the source may as well be laid out like the destination.
    layout.source = layout.destination;
    for (Axis& axis : layout.axes) axis = {axis.size, axis.destination_stride, axis.destination_stride, 0, axis.size};
  }
  merge_axes(layout);
  if (all_zeros) layout.axes[0].last = 0;
  return layout;
}

int64_t Layout::bytes() const {
  int64_t total = element_bytes;
  for (const Axis& axis : used_axes()) total *= axis.size;
  return total;
}

bool Layout::has_runs() const {
  const auto size = static_cast<uint64_t>(element_bytes);
  return axes[0].source_stride == size && axes[0].destination_stride == size;
}

int Layout::destination_alignment() const { return alignment_of_lines(*this, destination, &Axis::destination_stride); }

int Layout::source_alignment() const { return alignment_of_lines(*this, source, &Axis::source_stride); }

Layout Layout::widened() const {
  if (!has_runs()) return *this;
  const Axis& run = axes[0];
  const uint64_t edges = (run.size | run.first | run.last) * element_bytes;
  return in_elements_of(widest_word(edges | source_alignment() | destination_alignment()));
}

Layout Layout::in_elements_of(int size) const {
  const auto rescaled = [&](int64_t index) { return index * element_bytes / size; };
  const auto stride = static_cast<uint64_t>(size);
  Layout layout = *this;
  layout.element_bytes = size;
  layout.axes[0] = {rescaled(axes[0].size), stride, stride, rescaled(axes[0].first), rescaled(axes[0].last)};
  return layout;
}

}  // namespace gpuprim::tile_copy
