// gpuprim_reduce and gpuprim_segmented_reduce, which share their operators.
#include <algorithm>
#include <array>
#include <map>
#include <vector>

#include "benchmarks/reduction_reference.cuh"

namespace gpuprim::cli::reduction {
namespace {

// In the order of the GPUPRIM_OP_* constants.
constexpr std::array kOperators{"sum", "product",     "min",   "max",       "argmin",  "argmax",  "mean",
                                "var", "sum_squares", "count", "logsumexp", "min_max", "mean_var"};

int32_t operator_of(const Point& point) {
  return GPUPRIM_OP_SUM + static_cast<int32_t>(std::ranges::find(kOperators, point.choice("op")) - kOperators.begin());
}

gpuprim_dtype input_dtype(const Point& point) { return dtype_named(point.choice("dtype")); }

gpuprim_dtype output_dtype(const Point& point) {
  const gpuprim_dtype input = input_dtype(point);
  switch (operator_of(point)) {
    case GPUPRIM_OP_MIN:
    case GPUPRIM_OP_MAX:
    case GPUPRIM_OP_MIN_MAX:
      return input;
    case GPUPRIM_OP_ARGMIN:
    case GPUPRIM_OP_ARGMAX:
    case GPUPRIM_OP_COUNT_NONZERO:
      return GPUPRIM_DTYPE_I64;
    case GPUPRIM_OP_SUM:
    case GPUPRIM_OP_PRODUCT:
    case GPUPRIM_OP_SUM_OF_SQUARES:
      return is_floating(input) ? input : GPUPRIM_DTYPE_I64;
    default:
      return is_floating(input) ? input : GPUPRIM_DTYPE_F32;
  }
}

bool has_two_results(const Point& point) { return operator_of(point) >= GPUPRIM_OP_MIN_MAX; }

double bytes_moved(const Point& point, double items, double outputs) {
  return (items * gpuprim_dtype_size(input_dtype(point))) +
         (outputs * gpuprim_dtype_size(output_dtype(point)) * (has_two_results(point) ? 2 : 1));
}

Values values_for(const Point& point, uint64_t seed) {
  return {Random(seed), input_dtype(point), operator_of(point) == GPUPRIM_OP_PRODUCT};
}

// Says whether a row's results are wrong. Rows are all of one length unless there are offsets.
struct RowCheck {
  Summaries summaries;
  int64_t length;
  const int32_t* offsets;
  int32_t op;
  bool exact;
  Numbers first;
  Numbers second;

  __host__ __device__ bool operator()(int64_t row) const {
    const int64_t begin = offsets == nullptr ? row * length : offsets[row];
    const int64_t end = offsets == nullptr ? begin + length : offsets[row + 1];
    return !right(row, summaries.of(begin, end), begin, static_cast<double>(end - begin));
  }

  [[nodiscard]] __host__ __device__ bool right(int64_t row, const Summary& items, int64_t begin, double count) const {
    constexpr double kError = 1e-6;
    const double total_error = exact ? 0 : kError;
    const double mean = items.sum / count;
    const double variance = (items.squares / count) - (mean * mean);
    const double variance_error = 4 * kError * items.squares / count;
    switch (op) {
      case GPUPRIM_OP_SUM:
        return first.holds(row, items.sum, total_error * items.magnitudes);
      case GPUPRIM_OP_PRODUCT:
        return first.holds(row, items.product, 0);
      case GPUPRIM_OP_MIN:
      case GPUPRIM_OP_MIN_MAX:
        return first.load(row) == items.lowest && (op == GPUPRIM_OP_MIN || second.load(row) == items.highest);
      case GPUPRIM_OP_MAX:
        return first.load(row) == items.highest;
      case GPUPRIM_OP_ARGMIN:
      case GPUPRIM_OP_ARGMAX:
        return first.load(row) ==
               static_cast<double>((op == GPUPRIM_OP_ARGMIN ? items.lowest_at : items.highest_at) - begin);
      case GPUPRIM_OP_MEAN:
      case GPUPRIM_OP_MEAN_VARIANCE:
        return first.holds(row, mean, kError * items.magnitudes / count) &&
               (op == GPUPRIM_OP_MEAN || second.holds(row, variance, variance_error));
      case GPUPRIM_OP_VARIANCE:
        return first.holds(row, variance, variance_error);
      case GPUPRIM_OP_SUM_OF_SQUARES:
        return first.holds(row, items.squares, total_error * items.squares);
      case GPUPRIM_OP_COUNT_NONZERO:
        return first.load(row) == items.nonzero;
      default:
        return first.holds(row, log(items.exponentials), 10 * kError);
    }
  }
};

template <class Args, gpuprim_status (*kCall)(gpuprim_queue*, const Args*, gpuprim_error*)>
class ReductionWorkload : public Workload {
 public:
  void run() override { call(kCall, device_->queue(), &args_); }

  [[nodiscard]] const void* args() const override { return &args_; }

  void poison() override {
    device_->poison(args_.output);
    if (args_.second.address != 0) {
      device_->poison(args_.second);
    }
  }

 protected:
  // `allocate_output` makes one result tensor.
  template <class AllocateOutput>
  ReductionWorkload(Device& device, const Point& point, uint64_t seed, const Shape& shape,
                    AllocateOutput allocate_output)
      : device_(&device), values_(values_for(point, seed)) {
    args_.struct_size = sizeof(args_);
    args_.op = operator_of(point);
    args_.input = allocate_input(device, shape, values_);
    args_.output = allocate_output();
    if (has_two_results(point)) {
      args_.second = allocate_output();
    }
  }

  Args& own_args() { return args_; }

  std::optional<std::string> check(Rows layout, int64_t outputs, const int32_t* offsets) {
    const RowCheck wrong{Summaries(*device_, layout, values_),
                         layout.length,
                         offsets,
                         args_.op,
                         !is_floating(values_.dtype),
                         Numbers(args_.output),
                         Numbers(args_.second)};
    return name_wrong("output", find_first(*device_, outputs, wrong));
  }

 private:
  Device* device_;
  Values values_;
  Args args_{};
};

class ReduceWorkload final : public ReductionWorkload<gpuprim_reduce_args, gpuprim_reduce> {
 public:
  ReduceWorkload(Device& device, const Point& point, uint64_t seed)
      : ReduceWorkload(device, point, seed, Rows::of(point)) {}

  std::optional<std::string> verify(Author /*author*/) override { return check(rows_, rows_.count, nullptr); }

 private:
  ReduceWorkload(Device& device, const Point& point, uint64_t seed, Rows rows)
      : ReductionWorkload(device, point, seed, point.shape("shape"),
                          [&] { return allocate_results(device, point, output_dtype(point)); }),
        rows_(rows) {
    own_args().axes = axes_of(point);
  }

  Rows rows_;
};

// The same for every seed, since the cost of a point depends on how many there are.
const std::vector<int32_t>& power_law_offsets(int64_t items) {
  constexpr double kLongest = 1e7;
  static std::map<int64_t, std::vector<int32_t>> made;
  std::vector<int32_t>& offsets = made[items];
  const Random random(0);
  for (int64_t end = 0; offsets.empty() || offsets.back() < items;) {
    offsets.push_back(static_cast<int32_t>(std::min(end, items)));
    end += static_cast<int64_t>(std::min(std::pow(1 - random.uniform(offsets.size()), -1 / 1.05), kLongest));
  }
  return offsets;
}

int64_t count_segments(const Point& point) {
  const int64_t items = point.integer("n");
  return point.is("lengths", "power_law") ? std::ssize(power_law_offsets(items)) - 1
                                          : ((items - 1) / point.integer("lengths")) + 1;
}

void fill_offsets(Device& device, const Point& point, const gpuprim_tensor& tensor) {
  const int64_t items = point.integer("n");
  if (point.is("lengths", "power_law")) {
    call(gpuprim_upload, device.queue(), tensor.address, power_law_offsets(items).data(), span_bytes(tensor));
    return;
  }
  const int64_t length = point.integer("lengths");
  auto* offsets = to_pointer<int32_t>(tensor.address);
  for_each_index(device, tensor.shape[0], [=] __host__ __device__(int64_t i) {
    offsets[i] = static_cast<int32_t>(i * length < items ? i * length : items);
  });
}

class SegmentedWorkload final : public ReductionWorkload<gpuprim_segmented_reduce_args, gpuprim_segmented_reduce> {
 public:
  SegmentedWorkload(Device& device, const Point& point, uint64_t seed)
      : ReductionWorkload(device, point, seed, {point.integer("n")},
                          [&] { return device.allocate_tensor(output_dtype(point), {count_segments(point)}); }) {
    own_args().offsets = device.allocate_tensor(GPUPRIM_DTYPE_I32, {count_segments(point) + 1});
    fill_offsets(device, point, own_args().offsets);
  }

  std::optional<std::string> verify(Author /*author*/) override {
    const gpuprim_segmented_reduce_args& args = own_args();
    return check({.length = args.input.shape[0]}, args.output.shape[0], to_pointer<int32_t>(args.offsets.address));
  }
};

Axis operator_axis() { return choice_axis("op", "Operator", {kOperators.begin(), kOperators.end()}); }
Axis dtype_axis() {
  return choice_axis("dtype", "Type of the items", {"f32", "bf16", "f16", "f64", "u8", "i16", "i32", "i64"});
}

Cost reduce_cost(const Point& point) {
  const auto [items, rows] = count_elements(point);
  return {.bytes = bytes_moved(point, items, rows)};
}

Cost segmented_cost(const Point& point) {
  const auto segments = static_cast<double>(count_segments(point));
  return {.bytes = bytes_moved(point, static_cast<double>(point.integer("n")), segments) +
                   ((segments + 1) * sizeof(int32_t))};
}

Benchmark describe_reduce() {
  return {
      .name = "reduce",
      .description = "Reduces one axis of a tensor, or all of them",
      .axes = {operator_axis(), dtype_axis(), shape_axis("shape", "Of the input", {1 << 24}), reduced_axis("all")},
      .cost = reduce_cost,
      .prepare = make_workload<ReduceWorkload>,
  };
}

Benchmark describe_segmented_reduce() {
  return {
      .name = "segmented_reduce",
      .description = "Reduces segments given by offsets",
      .axes = {operator_axis(), dtype_axis(), integer_axis("n", "Items", 1 << 24, 1, INT32_MAX),
               integer_axis("lengths", "Items in a segment", 32, 1, INT32_MAX).or_choices({"power_law"})},
      .cost = segmented_cost,
      .prepare = make_workload<SegmentedWorkload>,
  };
}

const bool kRegistered = register_benchmark(describe_reduce) && register_benchmark(describe_segmented_reduce);

}  // namespace
}  // namespace gpuprim::cli::reduction
