#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "benchmarks/gemm_reference.cuh"
#include "kit/benchmark.hpp"
#include "kit/text.hpp"

namespace gpuprim::cli::gemm {
namespace {

std::optional<std::string> check_all_written(Device& device, Floats d, int64_t elements) {
  const auto offset = find_first(device, elements, [=] __host__ __device__(int64_t at) { return isnan(d.load(at)); });
  if (!offset) return std::nullopt;
  return "the element at offset " + std::to_string(*offset) + " of D is NaN, or was never written";
}

std::optional<std::string> check_samples(Device& device, Floats d, Reference reference, Sampling sampling) {
  const int64_t stretches = reference.stretches();
  auto* parts = device.allocate<RunningSum>(sampling.count * stretches);
  auto* expectations = device.allocate<Expected>(sampling.count);
  for_each_index(device, sampling.count * stretches, [=] __host__ __device__(int64_t index) {
    parts[index] = reference.stretch_at(sampling.at(index / stretches), index % stretches);
  });
  const auto sample = find_first(device, sampling.count, [=] __host__ __device__(int64_t index) {
    const Position position = sampling.at(index);
    const Expected expected = expectations[index] = reference.finish(position, parts + (index * stretches));
    return !(fabs(d.load(reference.c.layout.offset(position)) - expected.value) <= expected.tolerance);
  });
  if (!sample) return std::nullopt;
  const Position position = sampling.at(*sample);
  const Expected expected = device.read(expectations + *sample);
  const auto subscript = [](int64_t index) { return "[" + std::to_string(index) + "]"; };
  return "D" + (sampling.batch > 1 ? subscript(position.matrix) : "") + subscript(position.row) +
         subscript(position.column) + " is " +
         with_decimals(read_element(device, d, reference.c.layout.offset(position)), 6) + ", not " +
         with_decimals(expected.value, 6) + " +- " + with_decimals(expected.tolerance, 6);
}

gpuprim_dtype output_dtype(const Point& point) {
  return dtype_named(point.choice(point.is("out", "same") ? "dtype" : "out"));
}

int32_t activation_of(const Point& point) {
  if (point.is("epilogue", "bias_relu")) return GPUPRIM_ACTIVATION_RELU;
  if (point.is("epilogue", "bias_gelu")) return GPUPRIM_ACTIVATION_GELU;
  return point.is("epilogue", "bias_silu") ? GPUPRIM_ACTIVATION_SILU : GPUPRIM_ACTIVATION_NONE;
}

// Of rank 2 for a single matrix.
gpuprim_tensor allocate_matrices(Device& device, gpuprim_dtype dtype, int64_t count, int64_t rows, int64_t columns,
                                 bool row_major) {
  gpuprim_tensor tensor =
      device.allocate_tensor(dtype, count == 1 ? Shape{rows, columns} : Shape{count, rows, columns});
  tensor.flags = GPUPRIM_TENSOR_STRIDED;
  tensor.strides[0] = rows * columns;
  tensor.strides[tensor.rank - 2] = row_major ? columns : 1;
  tensor.strides[tensor.rank - 1] = row_major ? 1 : rows;
  return tensor;
}

// Under Zipf's law, group g has a share of the rows proportional to 1 / g.
gpuprim_tensor make_group_offsets(Device& device, int64_t rows, int64_t groups, bool zipf) {
  std::vector<double> shares_before(groups + 1);
  for (int64_t g = 1; g <= groups; ++g)
    shares_before[g] = shares_before[g - 1] + (zipf ? 1.0 / static_cast<double>(g) : 1);
  std::vector<int32_t> offsets;
  for (const double share : shares_before) {
    offsets.push_back(static_cast<int32_t>(std::llround(share / shares_before.back() * static_cast<double>(rows))));
  }
  const gpuprim_tensor tensor = device.allocate_tensor(GPUPRIM_DTYPE_I32, {groups + 1});
  call(gpuprim_upload, device.queue(), tensor.address, offsets.data(), span_bytes(tensor));
  return tensor;
}

class GemmWorkload final : public Workload {
 public:
  GemmWorkload(Device& device, const Point& point, uint64_t seed)
      : device_(&device),
        a_(seed, 0),
        b_(seed, 1),
        c_(seed, 2),
        bias_(seed, 3),
        samples_(seed, 4),
        batch_(point.integer("batch")),
        groups_(point.integer("groups")),
        m_(point.integer("m")),
        n_(point.integer("n")),
        k_(point.integer("k")) {
    const gpuprim_dtype dtype = dtype_named(point.choice("dtype"));
    args_.struct_size = sizeof(args_);
    args_.beta = static_cast<float>(point.real("beta"));
    args_.activation = activation_of(point);
    args_.a = allocate_matrices(device, dtype, batch_, m_, k_, point.is("a", "row"));
    args_.b = allocate_matrices(device, dtype, batch_ * groups_, k_, n_, point.is("b", "row"));
    args_.d = allocate_matrices(device, output_dtype(point), batch_, m_, n_, point.is("d", "row"));
    fill_normal(device, args_.a, a_);
    fill_normal(device, args_.b, b_);
    if (args_.beta != 0) {  // C lies apart from D, so that every replay gives the same result.
      args_.c = allocate_matrices(device, args_.d.dtype, batch_, m_, n_, point.is("d", "row"));
      fill_normal(device, args_.c, c_);
    }
    if (!point.is("epilogue", "none")) {
      args_.bias = device.allocate_tensor(args_.d.dtype, {n_});
      fill_normal(device, args_.bias, bias_);
    }
    if (groups_ > 1) args_.group_offsets = make_group_offsets(device, m_, groups_, point.is("skew", "zipf"));
  }

  void run() override { call(gpuprim_gemm, device_->queue(), &args_); }

  [[nodiscard]] const void* args() const override { return &args_; }

  void poison() override { device_->poison(args_.d); }

  std::optional<std::string> verify(Author author) override {
    const int64_t elements = batch_ * m_ * n_;
    if (auto mistake = check_all_written(*device_, Floats(args_.d), elements)) return mistake;
    const Reference reference{
        .a = {a_, Layout(args_.a), args_.a.dtype},
        .b = {b_, Layout(args_.b), args_.b.dtype},
        .c = {c_, Layout(args_.d), args_.d.dtype},
        .bias = bias_,
        .offsets = to_pointer<int32_t>(args_.group_offsets.address),
        .groups = groups_,
        .k = k_,
        .beta = args_.beta,
        .activation = args_.activation,
        .has_bias = args_.bias.dtype != GPUPRIM_DTYPE_NONE,
        .is_peer = author == Author::kPeer,
    };
    const int64_t affordable_terms = int64_t{1} << (device_->is_host() ? 21 : 27);
    const int64_t count = std::min(elements, std::clamp<int64_t>(affordable_terms / k_, 1 << 10, 1 << 19));
    return check_samples(*device_, Floats(args_.d), reference, {samples_, batch_, m_, n_, count});
  }

 private:
  Device* device_;
  Random a_;
  Random b_;
  Random c_;
  Random bias_;
  Random samples_;
  int64_t batch_;
  int64_t groups_;
  int64_t m_;
  int64_t n_;
  int64_t k_;
  gpuprim_gemm_args args_{};
};

Cost gemm_cost(const Point& point) {
  const auto size = [&](const char* axis) { return static_cast<double>(point.integer(axis)); };
  if (size("batch") > 1 && size("groups") > 1) throw Failure(GPUPRIM_ERROR_UNSUPPORTED, "a batch cannot have groups");
  const double inputs = size("batch") * (size("m") + (size("groups") * size("n"))) * size("k");
  const double outputs = size("batch") * size("m") * size("n");
  const double addends = (point.real("beta") == 0 ? 0 : outputs) + (point.is("epilogue", "none") ? 0 : size("n"));
  return {.bytes = (inputs * gpuprim_dtype_size(dtype_named(point.choice("dtype")))) +
                   ((outputs + addends) * gpuprim_dtype_size(output_dtype(point))),
          .flops = 2 * outputs * size("k")};
}

Benchmark describe_gemm() {
  return {
      .name = "gemm",
      .description = "D = activation(A * B + beta * C + bias)",
      .axes = {integer_axis("m", "Rows of A and D", 4096, 1, INT32_MAX),
               integer_axis("n", "Columns of B and D", 4096, 1, INT32_MAX),
               integer_axis("k", "Columns of A and rows of B", 4096, 1, INT32_MAX),
               choice_axis("dtype", "Type of A and B", {"bf16", "f16", "f32"}),
               choice_axis("out", "Type of C, D and the bias", {"same", "bf16", "f16", "f32"}),
               choice_axis("a", "Layout of A", {"row", "col"}), choice_axis("b", "Layout of B", {"col", "row"}),
               choice_axis("d", "Layout of C and D", {"row", "col"}),
               // Larger factors would overflow an f16 output.
               real_axis("beta", "Factor of C", 0, -1000, 1000),
               choice_axis("epilogue", "Bias and activation", {"none", "bias", "bias_relu", "bias_gelu", "bias_silu"}),
               integer_axis("batch", "Independent products", 1, 1, INT32_MAX),
               integer_axis("groups", "Groups of A's rows, each with its own B", 1, 1, 1 << 20),
               choice_axis("skew", "How the groups share the rows", {"uniform", "zipf"})},
      .cost = gemm_cost,
      .prepare = make_workload<GemmWorkload>,
  };
}

const bool kRegistered = register_benchmark(describe_gemm);

}  // namespace
}  // namespace gpuprim::cli::gemm
