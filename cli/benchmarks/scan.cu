#include <cstdint>
#include <optional>
#include <string>

#include "benchmarks/raw_elements.cuh"
#include "kit/benchmark.hpp"
#include "kit/loops.cuh"
#include "kit/random.cuh"

namespace gpuprim::cli {
namespace {

void fill_items(const Device& device, RawElements input, int64_t items, Random random) {
  for_each_index(device, items, [=] __host__ __device__(int64_t item) { input.store(item, random.bits(item)); });
}

// Each sum is the one before it plus an item.
std::optional<int64_t> find_wrong_sum(Device& device, RawElements sums, int64_t items, Random random, bool exclusive) {
  return find_first(device, items, [=] __host__ __device__(int64_t position) {
    const uint64_t previous = position == 0 ? 0 : sums.load(position - 1);
    const int64_t item = exclusive ? position - 1 : position;
    return sums.load(position) != sums.truncated(previous + (item < 0 ? 0 : random.bits(item)));
  });
}

class ScanWorkload final : public Workload {
 public:
  ScanWorkload(Device& device, const Point& point, uint64_t seed) : device_(&device), random_(seed) {
    const gpuprim_dtype dtype = dtype_named(point.choice("dtype"));
    args_.struct_size = sizeof(args_);
    args_.flags = point.flag("exclusive") ? GPUPRIM_SCAN_EXCLUSIVE : 0;
    args_.input = allocate_shifted(device, dtype, {point.integer("n")}, point.integer("offset"));
    args_.output = allocate_shifted(device, dtype, {point.integer("n")}, point.integer("offset"));
    fill_items(device, RawElements(args_.input), point.integer("n"), random_);
  }

  void run() override { call(gpuprim_scan, device_->queue(), &args_); }

  [[nodiscard]] const void* args() const override { return &args_; }

  void poison() override { device_->poison(args_.output); }

  std::optional<std::string> verify(Author /*author*/) override {
    const auto position =
        find_wrong_sum(*device_, RawElements(args_.output), args_.output.shape[0], random_, args_.flags != 0);
    if (!position) {
      return std::nullopt;
    }
    return "the sum at position " + std::to_string(*position) + " is wrong";
  }

 private:
  Device* device_;
  Random random_;
  gpuprim_scan_args args_{};
};

Cost scan_cost(const Point& point) {
  return {.bytes =
              2.0 * static_cast<double>(point.integer("n")) * gpuprim_dtype_size(dtype_named(point.choice("dtype")))};
}

Benchmark describe_scan() {
  return {
      .name = "scan",
      .description = "Running sums of integers",
      .axes = {integer_axis("n", "Items", 1 << 24), choice_axis("dtype", "Type of the items and sums", {"i32", "i64"}),
               bool_axis("exclusive", "Leave each item out of its own sum", true),
               integer_axis("offset", "Elements by which both arrays are misaligned", 0, 0, 255)},
      .cost = scan_cost,
      .prepare = make_workload<ScanWorkload>,
  };
}

const bool kRegistered = register_benchmark(describe_scan);

}  // namespace
}  // namespace gpuprim::cli
