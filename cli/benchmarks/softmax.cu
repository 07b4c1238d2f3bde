// gpuprim_softmax, and gpuprim_rescaled_reduce, on whose state it is built.
#include "benchmarks/reduction_reference.cuh"

namespace gpuprim::cli::reduction {
namespace {

// Of an exponential or a sum of them, relative to its size.
constexpr double kError = 1e-5;

std::optional<int64_t> find_wrong_probability(Device& device, Rows rows, Values values, Numbers output,
                                              bool logarithm) {
  const Summaries summaries(device, rows, values);
  auto* log_sums = device.allocate<double>(rows.count);
  for_each_index(device, rows.count, [=] __host__ __device__(int64_t row) {
    log_sums[row] = log(summaries.of(row * rows.length, (row + 1) * rows.length).exponentials);
  });
  return find_first(device, rows.items(), [=] __host__ __device__(int64_t item) {
    const int64_t offset = rows.offset(item);
    const double exponent = values.at(offset) - log_sums[item / rows.length];
    return logarithm ? !output.holds(offset, exponent, kError)
                     : !output.holds(offset, exp(exponent), kError * exp(exponent));
  });
}

class SoftmaxWorkload final : public Workload {
 public:
  SoftmaxWorkload(Device& device, const Point& point, uint64_t seed)
      : device_(&device), rows_(Rows::of(point)), values_{Random(seed), dtype_named(point.choice("dtype"))} {
    args_.struct_size = sizeof(args_);
    args_.flags = point.flag("log") ? GPUPRIM_SOFTMAX_LOG : 0;
    args_.axes = axes_of(point);
    args_.input = allocate_input(device, point.shape("shape"), values_);
    args_.output = device.allocate_tensor(values_.dtype, point.shape("shape"));
  }

  void run() override { call(gpuprim_softmax, device_->queue(), &args_); }

  [[nodiscard]] const void* args() const override { return &args_; }

  void poison() override { device_->poison(args_.output); }

  std::optional<std::string> verify(Author /*author*/) override {
    return name_wrong("item",
                      find_wrong_probability(*device_, rows_, values_, Numbers(args_.output), args_.flags != 0));
  }

 private:
  Device* device_;
  Rows rows_;
  Values values_;
  gpuprim_softmax_args args_{};
};

// Weights are normal, so no weighted sum is off by more than a few times what the plain one may be.
std::optional<int64_t> find_wrong_sum(Device& device, Rows rows, Summaries summaries, Numbers anchors,
                                      Numbers plain_sums, Numbers sums) {
  return find_first(device, rows.count, [=] __host__ __device__(int64_t row) {
    const Summary items = summaries.of(row * rows.length, (row + 1) * rows.length);
    return anchors.load(row) != items.highest ||
           !sums.holds(row, items.exponentials * exp(-items.highest), kError * plain_sums.load(row));
  });
}

class RescaledWorkload final : public Workload {
 public:
  RescaledWorkload(Device& device, const Point& point, uint64_t seed)
      : device_(&device), rows_(Rows::of(point)), seed_(seed), weights_(static_cast<int>(point.integer("weights"))) {
    const gpuprim_dtype dtype = dtype_named(point.choice("dtype"));
    const auto allocate_result = [&] { return allocate_results(device, point, state_dtype(dtype)); };
    args_.struct_size = sizeof(args_);
    args_.axes = axes_of(point);
    args_.x = allocate_input(device, point.shape("shape"), {Random(seed), dtype});
    args_.anchor = allocate_result();
    args_.sum = allocate_result();
    for (int j = 0; j < weights_; ++j) {
      args_.weights[j] = allocate_input(device, point.shape("shape"), weight(j));
      args_.weighted_sums[j] = allocate_result();
    }
  }

  static gpuprim_dtype state_dtype(gpuprim_dtype input) {
    return input == GPUPRIM_DTYPE_F64 ? input : GPUPRIM_DTYPE_F32;
  }

  void run() override { call(gpuprim_rescaled_reduce, device_->queue(), &args_); }

  [[nodiscard]] const void* args() const override { return &args_; }

  void poison() override {
    device_->poison(args_.anchor);
    device_->poison(args_.sum);
    for (int j = 0; j < weights_; ++j) {
      device_->poison(args_.weighted_sums[j]);
    }
  }

  std::optional<std::string> verify(Author /*author*/) override {
    const auto find_wrong = [&](const gpuprim_tensor& sums, std::optional<Values> weights) {
      return find_wrong_sum(*device_, rows_, Summaries(*device_, rows_, {Random(seed_), args_.x.dtype}, weights),
                            Numbers(args_.anchor), Numbers(args_.sum), Numbers(sums));
    };
    std::optional<int64_t> row = find_wrong(args_.sum, std::nullopt);
    for (int j = 0; j < weights_ && !row; ++j) {
      row = find_wrong(args_.weighted_sums[j], weight(j));
    }
    return name_wrong("state", row);
  }

 private:
  [[nodiscard]] Values weight(int j) const { return {Random(seed_, 1 + j), args_.x.dtype}; }

  Device* device_;
  Rows rows_;
  uint64_t seed_;
  int weights_;
  gpuprim_rescaled_reduce_args args_{};
};

Axis dtype_axis() { return choice_axis("dtype", "Type of the items", {"f32", "bf16", "f16", "f64"}); }

Cost softmax_cost(const Point& point) {
  return {.bytes = 2 * count_elements(point).first * gpuprim_dtype_size(dtype_named(point.choice("dtype")))};
}

Cost rescaled_cost(const Point& point) {
  const auto [items, rows] = count_elements(point);
  const auto weights = static_cast<double>(point.integer("weights"));
  const gpuprim_dtype dtype = dtype_named(point.choice("dtype"));
  return {.bytes = (items * (1 + weights) * gpuprim_dtype_size(dtype)) +
                   (rows * (2 + weights) * gpuprim_dtype_size(RescaledWorkload::state_dtype(dtype)))};
}

Benchmark describe_softmax() {
  return {
      .name = "softmax",
      .description = "Softmax along one axis",
      .axes = {dtype_axis(), shape_axis("shape", "Of the input", {4096, 4096}), reduced_axis("last"),
               bool_axis("log", "Log-softmax", false)},
      .cost = softmax_cost,
      .prepare = make_workload<SoftmaxWorkload>,
  };
}

Benchmark describe_rescaled_reduce() {
  return {
      .name = "rescaled_reduce",
      .description = "The maximum, and sums of exponentials relative to it",
      .axes = {dtype_axis(), shape_axis("shape", "Of the input", {1 << 24}), reduced_axis("all"),
               integer_axis("weights", "Weight tensors", 1, 0, GPUPRIM_MAX_WEIGHTS)},
      .cost = rescaled_cost,
      .prepare = make_workload<RescaledWorkload>,
  };
}

const bool kRegistered = register_benchmark(describe_softmax) && register_benchmark(describe_rescaled_reduce);

}  // namespace
}  // namespace gpuprim::cli::reduction
