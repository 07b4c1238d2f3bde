#include <algorithm>
#include <array>
#include <numeric>
#include <string>

#include "benchmarks/random_bytes.cuh"
#include "kit/benchmark.hpp"

namespace gpuprim::cli {
namespace {

constexpr int kMaxRank = 5;

void require_supported(bool condition, const char* message) {
  if (!condition) throw Failure(GPUPRIM_ERROR_UNSUPPORTED, message);
}

// The window's axes as they lie in the source, outermost first.
std::vector<int> source_order(const Point& point) {
  std::vector<int> natural(point.shape("shape").size());
  require_supported(natural.size() <= kMaxRank, "shape has more than 5 axes");
  std::iota(natural.begin(), natural.end(), 0);
  std::vector<int> order = natural;
  if (point.integer("order") != 0) {
    order.clear();
    for (const char digit : std::to_string(point.integer("order"))) order.push_back(digit - '1');
    require_supported(std::ranges::is_permutation(order, natural), "order must name each axis of shape once, from 1");
  }
  if (point.flag("transpose")) {
    require_supported(order.size() > 1, "transpose needs a shape of two axes or more");
    std::swap(order.back(), order[order.size() - 2]);
  }
  return order;
}

gpuprim_tensor window_of(const Point& point) {
  const Shape& shape = point.shape("shape");
  gpuprim_tensor view{.dtype = dtype_named(point.choice("dtype")),
                      .rank = static_cast<int32_t>(shape.size()),
                      .flags = GPUPRIM_TENSOR_STRIDED};
  std::ranges::copy(shape, view.shape);
  return view;
}

gpuprim_tensor source_of(const Point& point) {
  const std::vector<int> order = source_order(point);
  gpuprim_tensor view = window_of(point);
  int64_t stride = point.integer("step");
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    view.strides[*axis] = stride;
    stride = (stride * view.shape[*axis]) + (axis == order.rbegin() ? point.integer("margin") : 0);
  }
  return view;
}

gpuprim_tensor destination_of(const Point& point) {
  gpuprim_tensor view = window_of(point);
  const int64_t multiple = point.integer("pitch");
  int64_t stride = 1;
  for (int axis = view.rank - 1; axis >= 0; --axis) {
    view.strides[axis] = stride;
    stride = (stride * view.shape[axis] + multiple - 1) / multiple * multiple;
  }
  return view;
}

// Whether a byte of the destination, or of the gaps between its rows, is wrong.
struct WrongByte {
  __host__ __device__ bool operator()(int64_t byte) const {
    return reinterpret_cast<const uint8_t*>(args.destination.address)[byte] != expected(byte);
  }

  [[nodiscard]] __host__ __device__ uint8_t expected(int64_t byte) const {
    int64_t rest = byte / size;
    int64_t from = misalign;
    bool inside = true;
    for (int axis = 0; axis < args.destination.rank; ++axis) {
      const int64_t index = rest / args.destination.strides[axis];
      rest %= args.destination.strides[axis];
      if (index >= args.destination.shape[axis]) return kPoisonByte;
      const int64_t source_index = args.origin[axis] + index;
      inside = inside && source_index >= 0 && source_index < args.source.shape[axis];
      from += source_index * args.source.strides[axis];
    }
    return inside ? random_byte(random, (from * size) + (byte % size)) : 0;
  }

  gpuprim_tile_copy_args args;
  Random random;
  int64_t size;
  int64_t misalign;
};

class TileCopyWorkload final : public Workload {
 public:
  TileCopyWorkload(Device& device, const Point& point, uint64_t seed)
      : device_(&device),
        random_(seed),
        misalign_(point.integer("misalign")),
        args_{.struct_size = sizeof(args_), .source = source_of(point), .destination = destination_of(point)} {
    const int64_t skipped = misalign_ * gpuprim_dtype_size(args_.source.dtype);
    args_.source.address = allocate_random_bytes(device, skipped + span_bytes(args_.source), random_) + skipped;
    args_.destination.address = to_address(device.allocate<uint8_t>(span_bytes(args_.destination)));
    std::fill_n(args_.origin, args_.source.rank, point.integer("origin"));
  }

  void run() override { call(gpuprim_tile_copy, device_->queue(), &args_); }

  [[nodiscard]] const void* args() const override { return &args_; }

  void poison() override { device_->poison(args_.destination); }

  std::optional<std::string> verify(Author /*author*/) override {
    const WrongByte wrong{args_, random_, gpuprim_dtype_size(args_.source.dtype), misalign_};
    const auto byte = find_first(*device_, static_cast<int64_t>(span_bytes(args_.destination)), wrong);
    if (!byte) return std::nullopt;
    return "byte " + std::to_string(*byte) + " of the destination is not " + std::to_string(wrong.expected(*byte));
  }

 private:
  Device* device_;
  Random random_;
  int64_t misalign_;
  gpuprim_tile_copy_args args_;
};

Cost tile_copy_cost(const Point& point) {
  const auto value_of = [&](const char* axis) { return static_cast<double>(point.integer(axis)); };
  double written = gpuprim_dtype_size(dtype_named(point.choice("dtype")));
  double read = written;
  for (const int64_t extent : point.shape("shape")) {
    written *= static_cast<double>(extent);
    read *= std::max(static_cast<double>(extent) - std::abs(value_of("origin")), 0.0);
  }
  const auto shortest = static_cast<double>(std::ranges::min(point.shape("shape")));
  const double gaps = value_of("step") - 1 + ((value_of("margin") + value_of("pitch") - 1) / shortest);
  return {.bytes = read + written, .idle_bytes = (written * (1 + gaps)) - read};
}

Benchmark describe_tile_copy() {
  return {
      .name = "tile_copy",
      .description = "Copies a window of a strided tensor into a row-major one",
      .axes = {choice_axis("dtype", "Type of the elements", {"bf16", "u8", "f32", "f64"}),
               shape_axis("shape", "Of the destination, up to 5 axes", {4096, 4096}),
               bool_axis("transpose", "Swap the source's two innermost axes", false),
               integer_axis("order", "The axes as the source stores them, such as 1324; 0 is in order", 0, 0, 54321),
               integer_axis("misalign", "Elements that the source starts past an aligned address", 0, 0, 255),
               integer_axis("margin", "Elements between the source's rows", 64, 0, 1 << 20),
               integer_axis("step", "Stride of the source's innermost axis", 1, 1, 1 << 10),
               integer_axis("pitch", "The destination's strides are rounded up to this many elements", 1, 1, 1 << 10),
               integer_axis("origin", "Of the window, on every axis; what leaves the source is padded", 0, -(1 << 20),
                            1 << 20)},
      .cost = tile_copy_cost,
      .prepare = make_workload<TileCopyWorkload>,
  };
}

const bool kRegistered = register_benchmark(describe_tile_copy);

}  // namespace
}  // namespace gpuprim::cli
