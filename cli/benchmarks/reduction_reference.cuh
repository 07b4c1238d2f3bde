// Inputs and expected results for the reduction benchmarks. Items are numbered row by row, whatever their place in
// memory, and are recomputed rather than read.
#pragma once

#include <cmath>
#include <cuda/std/limits>
#include <optional>
#include <string>

#include "kit/benchmark.hpp"
#include "kit/floats.cuh"
#include "kit/text.hpp"

namespace gpuprim::cli::reduction {

inline constexpr double kInfinity = cuda::std::numeric_limits<double>::infinity();

__host__ __device__ inline bool is_floating(gpuprim_dtype dtype) { return dtype >= GPUPRIM_DTYPE_F16; }

// The elements of a tensor of any dtype. Integers are read as signed 64-bit ones or as what they are, if narrower.
class Numbers {
 public:
  explicit Numbers(const gpuprim_tensor& tensor) : floats_(tensor), data_(to_pointer(tensor.address)) {}

  [[nodiscard]] __host__ __device__ double load(int64_t at) const {
    double value = 0;
    if (!visit(at, [&](auto element) { value = static_cast<double>(element); })) {
      value = floats_.load(at);
    }
    return value;
  }

  __host__ __device__ void store(int64_t at, double value) const {
    if (!visit(at, [&]<class T>(T& element) { element = static_cast<T>(value); })) {
      floats_.store(at, static_cast<float>(value));
    }
  }

  // Whether the element is `expected`, give or take `tolerance` and its own rounding.
  [[nodiscard]] __host__ __device__ bool holds(int64_t at, double expected, double tolerance) const {
    const double value = load(at);
    const double rounding = is_floating(floats_.dtype()) ? rounding_error(floats_.dtype(), fabs(expected)) : 0;
    return value == expected || fabs(value - expected) <= tolerance + rounding;
  }

 private:
  template <class Visit>
  __host__ __device__ bool visit(int64_t at, Visit visit) const {
    switch (floats_.dtype()) {
      case GPUPRIM_DTYPE_U8:
        return visit(static_cast<uint8_t*>(data_)[at]), true;
      case GPUPRIM_DTYPE_I16:
        return visit(static_cast<int16_t*>(data_)[at]), true;
      case GPUPRIM_DTYPE_I32:
        return visit(static_cast<int32_t*>(data_)[at]), true;
      case GPUPRIM_DTYPE_I64:
        return visit(static_cast<int64_t*>(data_)[at]), true;
      case GPUPRIM_DTYPE_F64:
        return visit(static_cast<double*>(data_)[at]), true;
      default:
        return false;
    }
  }

  Floats floats_;
  void* data_;
};

// `fallback` is "all" or "last".
inline Axis reduced_axis(const std::string& fallback) {
  Axis axis = integer_axis("axis", "The axis to reduce", 0, 0, GPUPRIM_MAX_RANK - 1).or_choices({fallback});
  axis.fallback = fallback;
  return axis;
}

// A row-major tensor, seen as rows along one axis or as a single row.
struct Rows {
  int64_t count = 1;
  int64_t length = 1;
  int64_t inner = 1;  // The stride of that axis.

  static Rows of(const Point& point) {
    const Shape& shape = point.shape("shape");
    const auto rank = static_cast<int64_t>(shape.size());
    const bool all = point.is("axis", "all");
    const int64_t axis = all || point.is("axis", "last") ? rank - 1 : point.integer("axis");
    if (axis >= rank) {
      throw Failure(GPUPRIM_ERROR_UNSUPPORTED, "the shape has no axis " + std::to_string(axis));
    }
    Rows rows;
    for (int64_t i = 0; i < rank; ++i) {
      (all || i == axis ? rows.length : rows.count) *= shape[i];
      rows.inner *= i > axis ? shape[i] : 1;
    }
    return rows;
  }

  [[nodiscard]] __host__ __device__ int64_t items() const { return count * length; }

  [[nodiscard]] __host__ __device__ int64_t offset(int64_t item) const {
    if (inner == 1) {
      return item;
    }
    const int64_t row = item / length;
    return (((row / inner * length) + (item % length)) * inner) + (row % inner);
  }
};

// In doubles, so that absurd shapes cannot overflow. Gives the elements, and the rows that they form.
inline std::pair<double, double> count_elements(const Point& point) {
  const Shape& shape = point.shape("shape");
  double elements = 1;
  for (const int64_t extent : shape) {
    elements *= static_cast<double>(extent);
  }
  if (point.is("axis", "all")) {
    return {elements, 1};
  }
  const size_t last = shape.size() - 1;
  const size_t axis = point.is("axis", "last") ? last : std::min<size_t>(point.integer("axis"), last);
  return {elements, elements / static_cast<double>(shape[axis])};
}

inline uint32_t axes_of(const Point& point) {
  return point.is("axis", "all") || point.is("axis", "last") ? 0 : 1U << point.integer("axis");
}

inline gpuprim_tensor allocate_results(Device& device, const Point& point, gpuprim_dtype dtype) {
  Shape shape;
  if (!point.is("axis", "all")) {
    shape = point.shape("shape");
    shape.at(point.integer("axis")) = 1;
  }
  return device.allocate_tensor(dtype, shape);
}

// Normal values; integers get a deviation of 20, around 128 if they are unsigned.
struct Values {
  Random random;
  gpuprim_dtype dtype;
  bool signs_only = false;  // Keeps a product in range.

  [[nodiscard]] __host__ __device__ double at(int64_t offset) const {
    const float normal = random.normal(offset);
    if (signs_only) {
      return normal < 0 && dtype != GPUPRIM_DTYPE_U8 ? -1 : 1;
    }
    return is_floating(dtype) ? round_to(dtype, normal)
                              : rintf(20 * normal) + (dtype == GPUPRIM_DTYPE_U8 ? 128.0 : 0.0);
  }
};

// Not a lambda: nvcc's host side of one breaks when two files share the inline function that it is in.
struct StoreValue {
  Numbers elements;
  Values values;

  __host__ __device__ void operator()(int64_t offset) const { elements.store(offset, values.at(offset)); }
};

inline gpuprim_tensor allocate_input(Device& device, const Shape& shape, Values values) {
  const gpuprim_tensor input = device.allocate_tensor(values.dtype, shape);
  for_each_index(device, static_cast<int64_t>(span_bytes(input) / gpuprim_dtype_size(input.dtype)),
                 StoreValue{Numbers(input), values});
  return input;
}

// All that any operator needs to know about consecutive items. Their values are too small to overflow it.
struct Summary {
  double sum = 0;
  double magnitudes = 0;
  double squares = 0;
  double product = 1;
  double nonzero = 0;
  double exponentials = 0;  // Each times its weight, if there are weights.
  double lowest = kInfinity;
  double highest = -kInfinity;
  int64_t lowest_at = -1;
  int64_t highest_at = -1;

  __host__ __device__ void append(const Summary& next) {
    sum += next.sum;
    magnitudes += next.magnitudes;
    squares += next.squares;
    product *= next.product;
    nonzero += next.nonzero;
    exponentials += next.exponentials;
    lowest_at = next.lowest < lowest ? next.lowest_at : lowest_at;
    highest_at = next.highest > highest ? next.highest_at : highest_at;
    lowest = fmin(lowest, next.lowest);
    highest = fmax(highest, next.highest);
  }
};

// Summarises any range of items in a few hundred steps, from summaries of aligned blocks of 64, 64^2, ... items.
class Summaries {
 public:
  Summaries(Device& device, Rows rows, Values values, std::optional<Values> weights = std::nullopt)
      : rows_(rows), values_(values), weights_(weights.value_or(values)), weighted_(weights.has_value()) {
    while (levels_ < kMostLevels && rows.length >> (kBits * (levels_ + 1)) > 0) {
      const int64_t blocks = rows.items() >> (kBits * (levels_ + 1));
      auto* level = device.allocate<Summary>(blocks);
      for_each_index(device, blocks, FillLevel<Summaries>{*this, level, kBits * (levels_ + 1)});
      blocks_[levels_++] = level;
    }
  }

  [[nodiscard]] __host__ __device__ Summary of(int64_t begin, int64_t end) const {
    Summary total;
    while (begin < end) {
      int level = levels_;
      const auto size = [&] { return int64_t{1} << (kBits * level); };
      while (level > 0 && ((begin & (size() - 1)) != 0 || begin + size() > end)) {
        --level;
      }
      total.append(level == 0 ? of_item(begin) : blocks_[level - 1][begin >> (kBits * level)]);
      begin += size();
    }
    return total;
  }

  template <class Lower>
  struct FillLevel {
    Lower lower;
    Summary* level;
    int bits;

    __host__ __device__ void operator()(int64_t block) const {
      level[block] = lower.of(block << bits, (block + 1) << bits);
    }
  };

 private:
  static constexpr int kBits = 6;
  static constexpr int kMostLevels = 6;

  [[nodiscard]] __host__ __device__ Summary of_item(int64_t item) const {
    const int64_t offset = rows_.offset(item);
    const double x = values_.at(offset);
    return {x, fabs(x), x * x, x, x != 0 ? 1.0 : 0.0, exp(x) * (weighted_ ? weights_.at(offset) : 1), x, x, item, item};
  }

  Rows rows_;
  Values values_;
  Values weights_;
  bool weighted_;
  int levels_ = 0;
  const Summary* blocks_[kMostLevels] = {};
};

inline std::optional<std::string> name_wrong(const char* what, std::optional<int64_t> index) {
  if (!index) {
    return std::nullopt;
  }
  return std::string(what) + " " + std::to_string(*index) + " is wrong, or was never written";
}

}  // namespace gpuprim::cli::reduction
