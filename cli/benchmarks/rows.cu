// The gather and scatter benchmarks.
#include <algorithm>
#include <bit>
#include <cmath>
#include <string>

#include "benchmarks/random_bytes.cuh"
#include "kit/benchmark.hpp"

namespace gpuprim::cli {
namespace {

struct Sizes {
  explicit Sizes(const Point& point)
      : n(point.integer("n")),
        row_bytes(point.integer("row_bytes")),
        table_rows(std::max<int64_t>(point.integer("table_bytes") / row_bytes, 1)),
        zipf(point.is("skew", "zipf")) {}

  // The expected number. Under Zipf's law the row of rank g is drawn c / g times on average, and so is missed with
  // probability exp(-c / g).
  [[nodiscard]] double distinct_rows() const {
    const auto rows = static_cast<double>(table_rows);
    if (!zipf) return std::min(static_cast<double>(n), rows);
    const double c = static_cast<double>(n) / std::log1p(rows);
    return (-rows * std::expm1(-c / rows)) - (c * std::expint(-std::min(c / rows, 100.0)));
  }

  int64_t n;
  int64_t row_bytes;
  int64_t table_rows;
  bool zipf;
};

// A random order of [0, count): a Feistel network on enough bits, repeated until it lands in range.
struct Shuffle {
  Shuffle(Random random, int64_t count)
      : random(random),
        count(count),
        half_bits((static_cast<int>(std::bit_width(static_cast<uint64_t>(count))) + 1) / 2) {}

  [[nodiscard]] __host__ __device__ int64_t at(int64_t index) const {
    const int64_t mask = (int64_t{1} << half_bits) - 1;
    do {
      for (int round = 0; round < 4; ++round) {
        const int64_t low = index & mask;
        index = low << half_bits | ((index >> half_bits ^ static_cast<int64_t>(random.bits((4 * low) + round))) & mask);
      }
    } while (index >= count);
    return index;
  }

  Random random;
  int64_t count;
  int half_bits;
};

struct Indices {
  explicit Indices(const gpuprim_tensor& tensor)
      : data(to_pointer(tensor.address)), wide(tensor.dtype == GPUPRIM_DTYPE_I64) {}

  [[nodiscard]] __host__ __device__ int64_t at(int64_t position) const {
    return wide ? static_cast<int64_t*>(data)[position] : static_cast<int32_t*>(data)[position];
  }

  __host__ __device__ void set(int64_t position, int64_t index) const {
    if (wide) {
      static_cast<int64_t*>(data)[position] = index;
    } else {
      static_cast<int32_t*>(data)[position] = static_cast<int32_t>(index);
    }
  }

  void* data;
  bool wide;
};

gpuprim_tensor make_indices(Device& device, const Point& point, uint64_t seed) {
  const Sizes sizes(point);
  const gpuprim_tensor tensor = device.allocate_tensor(dtype_named(point.choice("index")), {sizes.n});
  const Indices indices(tensor);
  if (!indices.wide && sizes.table_rows > INT32_MAX)
    throw Failure(GPUPRIM_ERROR_UNSUPPORTED, "the table needs index=i64");
  // Each buffer set gets indices of its own, as successive batches would.
  const Random ranks(seed, tensor.address);
  const Shuffle shuffle(Random(seed, tensor.address + 1), sizes.table_rows);
  const double log_rows = std::log1p(static_cast<double>(sizes.table_rows));
  for_each_index(device, sizes.n, [=] __host__ __device__(int64_t position) {
    const int64_t rank = sizes.zipf ? static_cast<int64_t>(expm1(ranks.uniform(position) * log_rows)) : position;
    indices.set(position, shuffle.at(rank % sizes.table_rows));
  });
  return tensor;
}

gpuprim_tensor make_input(Device& device, int64_t rows, int64_t row_bytes, Random random) {
  return {.address = allocate_random_bytes(device, rows * row_bytes, random),
          .dtype = GPUPRIM_DTYPE_U8,
          .rank = 2,
          .shape = {rows, row_bytes}};
}

std::optional<std::string> describe_mistake(std::optional<int64_t> byte, int64_t row_bytes) {
  if (!byte) return std::nullopt;
  return "byte " + std::to_string(*byte % row_bytes) + " is wrong in the row copied for position " +
         std::to_string(*byte / row_bytes);
}

std::optional<std::string> check_gather(Device& device, const gpuprim_gather_args& args, Random random) {
  const Indices indices(args.indices);
  const auto* rows = to_pointer<uint8_t>(args.rows.address);
  const int64_t width = args.rows.shape[1];
  const auto wrong = [=] __host__ __device__(int64_t byte) {
    return rows[byte] != random_byte(random, (indices.at(byte / width) * width) + (byte % width));
  };
  return describe_mistake(find_first(device, args.rows.shape[0] * width, wrong), width);
}

// `last` gets, for each row of the table, the last position that names it, or -1.
std::optional<std::string> check_scatter(Device& device, const gpuprim_scatter_args& args, Random random, int* last) {
  const Indices indices(args.indices);
  const auto* table = to_pointer<uint8_t>(args.table.address);
  const int64_t width = args.rows.shape[1];
  for_each_index(device, args.table.shape[0], [=] __host__ __device__(int64_t row) { last[row] = -1; });
  for_each_index(device, args.rows.shape[0], [=] __host__ __device__(int64_t position) {
#ifdef __CUDA_ARCH__
    atomicMax(&last[indices.at(position)], static_cast<int>(position));
#else
    last[indices.at(position)] = static_cast<int>(position);
#endif
  });
  const auto stray = find_first(device, args.table.shape[0], [=] __host__ __device__(int64_t row) {
    return last[row] < 0 && (table[row * width] != kPoisonByte || table[(row * width) + width - 1] != kPoisonByte);
  });
  if (stray) return "row " + std::to_string(*stray) + " of the table was written, though no index names it";
  const auto wrong = [=] __host__ __device__(int64_t byte) {
    const int64_t row = indices.at(byte / width);
    return table[(row * width) + (byte % width)] != random_byte(random, (last[row] * width) + (byte % width));
  };
  return describe_mistake(find_first(device, args.rows.shape[0] * width, wrong), width);
}

class GatherWorkload final : public Workload {
 public:
  GatherWorkload(Device& device, const Point& point, uint64_t seed) : device_(&device), random_(seed) {
    const Sizes sizes(point);
    args_.table = make_input(device, sizes.table_rows, sizes.row_bytes, random_);
    args_.indices = make_indices(device, point, seed);
    args_.rows = device.allocate_tensor(GPUPRIM_DTYPE_U8, {sizes.n, sizes.row_bytes});
  }

  void run() override { call(gpuprim_gather, device_->queue(), &args_); }
  [[nodiscard]] const void* args() const override { return &args_; }
  void poison() override { device_->poison(args_.rows); }
  std::optional<std::string> verify(Author /*author*/) override { return check_gather(*device_, args_, random_); }

 private:
  Device* device_;
  Random random_;
  gpuprim_gather_args args_{.struct_size = sizeof(args_)};
};

class ScatterWorkload final : public Workload {
 public:
  ScatterWorkload(Device& device, const Point& point, uint64_t seed) : device_(&device), random_(seed) {
    const Sizes sizes(point);
    if (point.flag("unique") && (sizes.zipf || sizes.n > sizes.table_rows)) {
      throw Failure(GPUPRIM_ERROR_UNSUPPORTED, "these indices repeat, so they need unique=false");
    }
    args_.flags = point.flag("unique") ? GPUPRIM_SCATTER_UNIQUE : 0;
    args_.rows = make_input(device, sizes.n, sizes.row_bytes, random_);
    args_.indices = make_indices(device, point, seed);
    args_.table = device.allocate_tensor(GPUPRIM_DTYPE_U8, {sizes.table_rows, sizes.row_bytes});
  }

  void run() override { call(gpuprim_scatter, device_->queue(), &args_); }
  [[nodiscard]] const void* args() const override { return &args_; }
  void poison() override { device_->poison(args_.table); }
  std::optional<std::string> verify(Author /*author*/) override {
    if (last_ == nullptr) last_ = device_->allocate<int>(args_.table.shape[0]);
    return check_scatter(*device_, args_, random_, last_);
  }

 private:
  Device* device_;
  Random random_;
  gpuprim_scatter_args args_{.struct_size = sizeof(args_)};
  int* last_ = nullptr;
};

// A gather reads each distinct row once, and a scatter need not even read the rows that lose.
template <bool kGathers>
Cost rows_cost(const Point& point) {
  const Sizes sizes(point);
  const auto n = static_cast<double>(sizes.n);
  const auto table_rows = static_cast<double>(sizes.table_rows);
  const auto row_bytes = static_cast<double>(sizes.row_bytes);
  const double moved = (sizes.distinct_rows() + (kGathers ? n : sizes.distinct_rows())) * row_bytes;
  return {.bytes = moved + (n * gpuprim_dtype_size(dtype_named(point.choice("index")))),
          .idle_bytes = ((n + table_rows) * row_bytes) - moved + (kGathers ? 0 : table_rows * sizeof(int))};
}

std::vector<Axis> rows_axes() {
  return {integer_axis("n", "Rows to copy", 1 << 18, 1, INT32_MAX), integer_axis("row_bytes", "Size of a row", 256),
          integer_axis("table_bytes", "Size of the table", 1 << 28),
          choice_axis("skew", "Uniform indices repeat only once they have used up the table", {"uniform", "zipf"}),
          choice_axis("index", "Type of the indices", {"i64", "i32"})};
}

Benchmark describe_gather() {
  return {"gather", "rows[i] = table[indices[i]]", rows_axes(), rows_cost<true>, make_workload<GatherWorkload>};
}

Benchmark describe_scatter() {
  std::vector<Axis> axes = rows_axes();
  axes.push_back(bool_axis("unique", "Promise that no index repeats; otherwise the last wins", false));
  return {"scatter", "table[indices[i]] = rows[i]", axes, rows_cost<false>, make_workload<ScatterWorkload>};
}

const bool kRegistered = register_benchmark(describe_gather) && register_benchmark(describe_scatter);

}  // namespace
}  // namespace gpuprim::cli
