#include "window.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "support/buffer.hpp"

namespace gpuprim::test {
namespace {

constexpr std::array kDtypes{GPUPRIM_DTYPE_U8, GPUPRIM_DTYPE_BF16, GPUPRIM_DTYPE_F32, GPUPRIM_DTYPE_I64};

// Visits one axis and all after it. A negative `from` is outside the source.
void apply_from(const Window& window, size_t axis, int64_t from, int64_t to, const uint8_t* source,
                uint8_t* destination) {
  if (axis == window.origin.size()) {
    const int64_t size = gpuprim_dtype_size(window.dtype);
    for (int byte = 0; byte < size; ++byte) destination[to * size + byte] = from < 0 ? 0 : source[from * size + byte];
    return;
  }
  for (int64_t index = 0; index < window.destination.shape[axis]; ++index) {
    const int64_t at = window.origin[axis] + index;
    const bool inside = from >= 0 && at >= 0 && at < window.source.shape[axis];
    apply_from(window, axis + 1, inside ? from + at * window.source.strides[axis] : -1,
               to + index * window.destination.strides[axis], source, destination);
  }
}

class Drawing {
 public:
  Drawing(std::mt19937_64& random, Style style) : random_(random), style_(style) {}

  Window window(int64_t most_bytes) {
    const bool transposed = style_ == Style::kTransposed;
    Window window{kDtypes[between(0, transposed ? 2 : 3)]};
    const int size = static_cast<int>(gpuprim_dtype_size(window.dtype));
    const int64_t rank = between(style_ == Style::kAny ? 0 : (style_ == Style::kRows ? 1 : 2), 5);
    unit_ = style_ == Style::kAlignedRows || one_in(4) ? 16 / size : 1;

    // Innermost first. The first two axes may take all the room.
    std::vector<int> order(rank);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random_);
    window.origin = window.source.shape = window.destination.shape = std::vector<int64_t>(rank);
    int64_t room = most_bytes / size;
    for (const int axis : order) {
      const int64_t unit = axis == order[0] ? unit_ : 1;
      const int64_t extent =
          unit * (log_uniform(std::min<int64_t>(room / unit, 3000)) + (style_ == Style::kAny ? 0 : 1));
      window.destination.shape[axis] = window.source.shape[axis] = extent;
      if (one_in(3)) move_and_resize(window, axis, unit);
      room = std::max<int64_t>(room / extent, 1);
    }

    lay_out(window.destination, order);
    if (transposed) std::swap(order[0], order[1]);
    if (rank > 0 && one_in(2)) std::shuffle(order.begin() + (style_ == Style::kAny ? 0 : 1), order.end(), random_);
    lay_out(window.source, order);
    if (style_ != Style::kAlignedRows && rank > 1 && one_in(8)) window.source.strides[order[between(1, rank - 1)]] = 0;
    if (style_ == Style::kAny && rank > 0 && one_in(8)) window.source.strides[order[0]] = 0;
    return window;
  }

  // Axes are plane, pixel and image.
  Window pixels(int64_t most_bytes) {
    Window window{kDtypes[between(0, 2)], {}, {}, {0, 0, 0}};
    const int size = static_cast<int>(gpuprim_dtype_size(window.dtype));
    const bool packs = one_in(2);
    const int64_t planes = log_uniform(115) + 1;
    const int64_t room = most_bytes / size / planes;
    const int64_t count = std::max(log_uniform(room), log_uniform(room)) + 1;
    window.source.shape = window.destination.shape = {planes, count, std::min(between(1, 3), room / count + 1)};
    for (int axis = 0; axis < 3; ++axis) {
      if (one_in(4)) move_and_resize(window, axis, 1);
    }
    unit_ = one_in(2) ? 16 / size : 1;
    lay_out(packs ? window.source : window.destination, {1, 0, 2});
    View& packed = packs ? window.destination : window.source;
    const int64_t pitch = packs ? planes : std::max(packed.shape[0], planes) + between(0, 1) * between(1, 5);
    packed.strides = {1, pitch, pitch * packed.shape[1] + between(0, 3)};
    packed.start = unit_ * between(0, 17);
    return window;
  }

  // Axes are the record's, innermost first, then the list's and one more.
  Window records(int64_t most_bytes) {
    Window window{kDtypes[between(0, 3)]};
    const int size = static_cast<int>(gpuprim_dtype_size(window.dtype));
    const int list = static_cast<int>(between(0, 3));
    std::vector<int64_t> shape;
    int64_t elements = 1;
    for (int axis = 0; axis < list; ++axis) {
      elements *= shape.emplace_back(log_uniform(std::min<int64_t>(1000 / size / elements, 40)) + 1);
    }
    const int64_t room = most_bytes / size / elements;
    shape.push_back(std::max(log_uniform(room), log_uniform(room)) + 1);
    shape.push_back(between(1, 3));
    window.source.shape = window.destination.shape = shape;
    window.origin.resize(shape.size());
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
      if (one_in(4)) move_and_resize(window, axis, 1);
    }

    std::vector<int> order(shape.size());
    std::iota(order.begin(), order.end(), 0);
    window.destination.strides = {1};
    for (int axis = 0; axis <= list; ++axis) {
      window.destination.strides.push_back(window.destination.strides[axis] * shape[axis]);
    }
    window.destination.strides.back() += between(0, 3);
    window.destination.start = between(0, 1) * between(1, 17);
    std::shuffle(order.begin(), order.begin() + list, random_);
    unit_ = one_in(4) ? 16 / size : 1;
    lay_out(window.source, order);
    if (window.source.strides[0] * size > 1000) window.source.strides[0] = 1;  // Too far apart for a record.
    return window;
  }

 private:
  int64_t between(int64_t low, int64_t high) { return low + static_cast<int64_t>(random_() % (high - low + 1)); }
  bool one_in(int count) { return random_() % count == 0; }
  int64_t log_uniform(int64_t most) {
    return std::llround(std::pow(std::max<int64_t>(most, 1), between(0, 1000) / 1000.0));
  }

  // Only a window of any style may miss the source altogether.
  void move_and_resize(Window& window, int axis, int64_t unit) {
    const int64_t units = window.destination.shape[axis] / unit;
    const int64_t beyond = style_ == Style::kAny ? 1 : -1;
    const int64_t source_units = between(style_ == Style::kAny ? 0 : 1, units + 3);
    window.source.shape[axis] = unit * source_units;
    window.origin[axis] = unit * between(-units - beyond, source_units + beyond);
  }

  void lay_out(View& view, const std::vector<int>& order) {
    view.strides.resize(order.size());
    view.start = unit_ * between(0, 17);
    int64_t stride = (style_ == Style::kAny || style_ == Style::kRecords) && one_in(4) ? between(2, 3) : 1;
    for (const int axis : order) {
      view.strides[axis] = stride;
      stride = (stride * std::max<int64_t>(view.shape[axis], 1) + (one_in(2) ? between(1, 9) : 0) + unit_ - 1) / unit_ *
               unit_;
    }
  }

  std::mt19937_64& random_;
  Style style_;
  int64_t unit_ = 1;  // Elements that addresses and outer strides are multiples of.
};

std::ostream& operator<<(std::ostream& out, const std::vector<int64_t>& values) {
  for (const int64_t value : values) out << ' ' << value;
  return out;
}

}  // namespace

int64_t View::end() const {
  int64_t last = start;
  for (size_t axis = 0; axis < shape.size(); ++axis) last += std::max<int64_t>(shape[axis] - 1, 0) * strides[axis];
  return last + 1;
}

gpuprim_tile_copy_args Window::args(uint64_t source_memory, uint64_t destination_memory) const {
  const auto tensor = [&](uint64_t memory, const View& view) {
    return view_of(memory + view.start * gpuprim_dtype_size(dtype), dtype, view.shape, view.strides);
  };
  gpuprim_tile_copy_args args{sizeof(args), 0, tensor(source_memory, source), tensor(destination_memory, destination)};
  std::ranges::copy(origin, args.origin);
  return args;
}

void Window::apply(const std::vector<uint8_t>& source_memory, std::vector<uint8_t>& destination_memory) const {
  apply_from(*this, 0, source.start, destination.start, source_memory.data(), destination_memory.data());
}

std::ostream& operator<<(std::ostream& out, const Window& window) {
  out << gpuprim_dtype_name(window.dtype) << ", origin" << window.origin;
  for (const View& view : {window.source, window.destination}) {
    out << "; shape" << view.shape << ", strides" << view.strides << ", start " << view.start;
  }
  return out;
}

Window random_window(std::mt19937_64& random, Style style, int64_t most_bytes) {
  for (;;) {
    Drawing drawing(random, style);
    auto draw = &Drawing::window;
    if (style == Style::kPixels) draw = &Drawing::pixels;
    if (style == Style::kRecords) draw = &Drawing::records;
    Window window = (drawing.*draw)(most_bytes / 2);
    const int64_t elements = std::max(window.source.end(), window.destination.end());
    if (elements * gpuprim_dtype_size(window.dtype) <= most_bytes) return window;
  }
}

}  // namespace gpuprim::test
