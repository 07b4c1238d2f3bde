#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "benchmarks/raw_elements.cuh"
#include "kit/benchmark.hpp"
#include "kit/loops.cuh"
#include "kit/random.cuh"

namespace gpuprim::cli {
namespace {

// The keys, recomputed rather than read when the outputs are checked.
struct Keys {
  [[nodiscard]] __host__ __device__ int64_t at(uint64_t item) const {
    if (shares == nullptr) {
      return static_cast<int64_t>(random.uniform(item) * static_cast<double>(buckets));
    }
    const double draw = random.uniform(item) * shares[buckets - 1];
    int64_t low = 0;
    for (int64_t high = buckets - 1; low < high;) {
      const int64_t middle = (low + high) / 2;
      if (shares[middle] <= draw) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  Random random;
  int64_t buckets;
  const double* shares;  // Their running sum, or null if they are equal.
};

const double* zipf_shares(Device& device, int64_t buckets) {
  std::vector<double> shares(buckets);
  double sum = 0;
  for (int64_t bucket = 0; bucket < buckets; ++bucket) {
    shares[bucket] = sum += 1 / static_cast<double>(bucket + 1);
  }
  auto* copy = device.allocate<double>(buckets);
  call(gpuprim_upload, device.queue(), to_address(copy), shares.data(), buckets * sizeof(double));
  return copy;
}

void fill_keys(const Device& device, RawElements elements, int64_t items, Keys keys) {
  for_each_index(device, items, [=] __host__ __device__(int64_t item) { elements.store(item, keys.at(item)); });
}

// Valid indices whose (key, index) pairs strictly rise can only be the stable permutation.
std::optional<int64_t> find_misplaced(Device& device, Keys keys, RawElements indices, int64_t items) {
  return find_first(device, items, [=] __host__ __device__(int64_t position) {
    const uint64_t index = indices.load(position);
    if (index >= static_cast<uint64_t>(items) || position == 0) {
      return index >= static_cast<uint64_t>(items);
    }
    const uint64_t previous = indices.load(position - 1);
    return keys.at(previous) > keys.at(index) || (keys.at(previous) == keys.at(index) && previous >= index);
  });
}

std::optional<int64_t> find_wrong_offset(Device& device, Keys keys, RawElements indices, RawElements offsets,
                                         int64_t items) {
  return find_first(device, keys.buckets + 1, [=] __host__ __device__(int64_t bucket) {
    const auto offset = static_cast<int64_t>(offsets.load(bucket));
    return offset < 0 || offset > items || (offset > 0 && keys.at(indices.load(offset - 1)) >= bucket) ||
           (offset < items && keys.at(indices.load(offset)) < bucket);
  });
}

class PartitionWorkload final : public Workload {
 public:
  PartitionWorkload(Device& device, const Point& point, uint64_t seed)
      : device_(&device), items_(point.integer("n")), keys_{Random(seed), point.integer("buckets"), nullptr} {
    if (point.is("dtype", "u8") && keys_.buckets > 256) {
      throw Failure(GPUPRIM_ERROR_UNSUPPORTED, "keys of u8 reach 256 buckets at most");
    }
    if (point.is("skew", "zipf")) {
      keys_.shares = zipf_shares(device, keys_.buckets);
    }
    const gpuprim_dtype index = dtype_named(point.choice("index"));
    args_.struct_size = sizeof(args_);
    args_.keys = device.allocate_tensor(dtype_named(point.choice("dtype")), {items_});
    args_.out_indices = device.allocate_tensor(index, {items_});
    args_.out_offsets = device.allocate_tensor(index, {keys_.buckets + 1});
    fill_keys(device, RawElements(args_.keys), items_, keys_);
  }

  void run() override { call(gpuprim_partition, device_->queue(), &args_); }

  [[nodiscard]] const void* args() const override { return &args_; }

  void poison() override {
    device_->poison(args_.out_indices);
    device_->poison(args_.out_offsets);
  }

  std::optional<std::string> verify(Author author) override {
    const RawElements indices(args_.out_indices);
    if (const auto position = find_misplaced(*device_, keys_, indices, items_)) {
      return "the index at position " + std::to_string(*position) + " is out of range or out of order";
    }
    if (author == Author::kPeer) {
      return std::nullopt;  // A sort is spared the offsets.
    }
    if (const auto bucket = find_wrong_offset(*device_, keys_, indices, RawElements(args_.out_offsets), items_)) {
      return "the offset of bucket " + std::to_string(*bucket) + " is wrong";
    }
    return std::nullopt;
  }

 private:
  Device* device_;
  int64_t items_;
  Keys keys_;
  gpuprim_partition_args args_{};
};

Cost partition_cost(const Point& point) {
  const auto n = static_cast<double>(point.integer("n"));
  const double index = gpuprim_dtype_size(dtype_named(point.choice("index")));
  const double key = gpuprim_dtype_size(dtype_named(point.choice("dtype")));
  return {.bytes = (n * (key + index)) + (static_cast<double>(point.integer("buckets") + 1) * index)};
}

Benchmark describe_partition() {
  return {
      .name = "partition",
      .description = "Group indices by key, stably",
      .axes = {integer_axis("n", "Keys", 1 << 24), integer_axis("buckets", "Buckets", 256, 1, 1 << 24),
               choice_axis("skew", "Shares of the buckets", {"uniform", "zipf"}),
               choice_axis("dtype", "Type of the keys", {"i32", "u8", "i64"}),
               choice_axis("index", "Type of the indices and offsets", {"i32", "i64"})},
      .cost = partition_cost,
      .prepare = make_workload<PartitionWorkload>,
  };
}

const bool kRegistered = register_benchmark(describe_partition);

}  // namespace
}  // namespace gpuprim::cli
