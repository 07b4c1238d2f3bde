#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "benchmarks/raw_elements.cuh"
#include "kit/benchmark.hpp"
#include "kit/loops.cuh"
#include "kit/random.cuh"

namespace gpuprim::cli {
namespace {

// The inputs, recomputed rather than read when the outputs are checked.
struct Input {
  [[nodiscard]] __host__ __device__ bool selected(int64_t item) const {
    return choices.uniform(run == 1 ? item : item / run) < density;
  }

  // Random, but for the top bit, which says whether the item is selected. As a float it is neither zero nor NaN.
  [[nodiscard]] __host__ __device__ uint64_t element(int64_t item, int64_t column) const {
    const uint64_t top = uint64_t{1} << ((8 * element_bytes) - 1);
    return (contents.bits((item * columns) + column) & ((top / 2) - 1)) | 1 | (selected(item) ? top : 0);
  }

  Random choices;
  Random contents;
  double density;
  int64_t run;
  int64_t items;
  int64_t columns;
  uint32_t element_bytes;
};

void fill_flags(const Device& device, uint8_t* flags, Input input) {
  for_each_index(device, input.items,
                 [=] __host__ __device__(int64_t item) { flags[item] = input.selected(item) ? 1 : 0; });
}

void fill_bits(const Device& device, uint8_t* bytes, int64_t size, int64_t bit_offset, Input input) {
  for_each_index(device, size, [=] __host__ __device__(int64_t byte) {
    unsigned bits = 0;
    for (int bit = 0; bit < 8; ++bit) {
      bits |= input.selected((byte * 8) + bit - bit_offset) ? 1U << bit : 0;
    }
    bytes[byte] = bits;
  });
}

void fill_elements(const Device& device, RawElements elements, Input input) {
  for_each_index(device, input.items * input.columns, [=] __host__ __device__(int64_t offset) {
    const int64_t item = input.columns == 1 ? offset : offset / input.columns;
    elements.store(offset, input.element(item, offset - (item * input.columns)));
  });
}

// Checking goes by groups of items, each of which is told where its output starts.
struct Groups {
  [[nodiscard]] __host__ __device__ int64_t end(int64_t group) const {
    return (group + 1) * size < items ? (group + 1) * size : items;
  }

  int64_t items;
  int64_t size;
  int64_t count;
  int64_t* starts;
};

int64_t find_starts(Device& device, Input input, Groups groups) {
  for_each_index(device, groups.count, [=] __host__ __device__(int64_t group) {
    int64_t selected = 0;
    for (int64_t item = group * groups.size; item < groups.end(group); ++item) {
      selected += input.selected(item) ? 1 : 0;
    }
    groups.starts[group] = selected;
  });
  std::vector<int64_t> starts(groups.count + 1);
  const uint64_t bytes = groups.count * sizeof(int64_t);
  call(gpuprim_download, device.queue(), starts.data(), to_address(groups.starts), bytes);
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), int64_t{0});
  call(gpuprim_upload, device.queue(), to_address(groups.starts), starts.data(), bytes);
  return starts.back();
}

std::optional<int64_t> find_wrong_group(Device& device, Input input, Groups groups, RawElements indices,
                                        RawElements values) {
  return find_first(device, groups.count, [=] __host__ __device__(int64_t group) {
    int64_t position = groups.starts[group];
    bool wrong = false;
    for (int64_t item = group * groups.size; item < groups.end(group); ++item) {
      if (!input.selected(item)) {
        continue;
      }
      wrong = wrong || (indices.present() && indices.load(position) != static_cast<uint64_t>(item));
      for (int64_t column = 0; values.present() && column < input.columns; ++column) {
        wrong = wrong || values.load((position * input.columns) + column) != input.element(item, column);
      }
      ++position;
    }
    return wrong;
  });
}

bool writes(const Point& point, const char* output) { return point.is("output", output) || point.is("output", "both"); }

class CompactWorkload final : public Workload {
 public:
  CompactWorkload(Device& device, const Point& point, uint64_t seed)
      : device_(&device),
        dtype_(dtype_named(point.choice("dtype"))),
        offset_(point.integer("offset")),
        input_{Random(seed, 0),    Random(seed, 1),          point.real("density"),     point.integer("run"),
               point.integer("n"), point.integer("columns"), gpuprim_dtype_size(dtype_)} {
    args_.struct_size = sizeof(args_);
    args_.count = device.allocate_tensor(GPUPRIM_DTYPE_I64, {1});
    prepare_keys(point);
    if (writes(point, "indices")) {
      args_.out_indices = allocate_shifted(device, dtype_named(point.choice("index")), {input_.items}, offset_);
    }
    if (writes(point, "values")) {
      args_.values = point.is("select", "compare") ? args_.keys : filled_elements();
      args_.out_values = allocate_elements();
    }
  }

  void run() override { call(gpuprim_compact, device_->queue(), &args_); }

  [[nodiscard]] const void* args() const override { return &args_; }

  void poison() override {
    for (const gpuprim_tensor* output : {&args_.count, &args_.out_indices, &args_.out_values}) {
      if (output->dtype != GPUPRIM_DTYPE_NONE) {
        device_->poison(*output);
      }
    }
  }

  std::optional<std::string> verify(Author /*author*/) override {
    const int64_t size = std::max<int64_t>(256 / input_.columns, 1);
    const int64_t count = (input_.items + size - 1) / size;
    const Groups groups{input_.items, size, count, device_->allocate<int64_t>(count)};
    const int64_t expected = find_starts(*device_, input_, groups);
    if (const int64_t found = device_->read(to_pointer<int64_t>(args_.count.address)); found != expected) {
      return "the count is " + std::to_string(found) + ", not " + std::to_string(expected);
    }
    if (const auto group =
            find_wrong_group(*device_, input_, groups, RawElements(args_.out_indices), RawElements(args_.out_values))) {
      return "the output is wrong for the " + std::to_string(size) + " items from " + std::to_string(*group * size);
    }
    return std::nullopt;
  }

 private:
  gpuprim_tensor allocate_elements() {
    using Sizes = std::vector<int64_t>;
    return allocate_shifted(*device_, dtype_,
                            input_.columns == 1 ? Sizes{input_.items} : Sizes{input_.items, input_.columns}, offset_);
  }

  gpuprim_tensor filled_elements() {
    const gpuprim_tensor tensor = allocate_elements();
    fill_elements(*device_, RawElements(tensor), input_);
    return tensor;
  }

  void prepare_keys(const Point& point) {
    if (point.is("select", "bytes")) {
      args_.keys = allocate_shifted(*device_, GPUPRIM_DTYPE_U8, {input_.items}, offset_);
      fill_flags(*device_, to_pointer<uint8_t>(args_.keys.address), input_);
    } else if (point.is("select", "bits")) {
      args_.select = GPUPRIM_SELECT_BITS;
      args_.bit_offset = offset_;
      args_.bit_count = input_.items;
      args_.keys = device_->allocate_tensor(GPUPRIM_DTYPE_U8, {(offset_ + input_.items + 7) / 8});
      fill_bits(*device_, to_pointer<uint8_t>(args_.keys.address), args_.keys.shape[0], offset_, input_);
    } else if (input_.columns == 1) {
      const bool bytes = dtype_ == GPUPRIM_DTYPE_U8;
      args_.select = bytes ? GPUPRIM_SELECT_GREATER_EQUAL : GPUPRIM_SELECT_LESS;
      args_.comparand = {.dtype = GPUPRIM_DTYPE_I64, .integer = bytes ? 128 : 0};
      args_.keys = filled_elements();
    } else {
      throw Failure(GPUPRIM_ERROR_UNSUPPORTED, "select=compare tests the values, so columns must be 1");
    }
  }

  Device* device_;
  gpuprim_dtype dtype_;
  int64_t offset_;
  Input input_;
  gpuprim_compact_args args_{};
};

Cost compact_cost(const Point& point) {
  const auto n = static_cast<double>(point.integer("n"));
  const double density = point.real("density");
  const auto size_of = [&](const char* axis) { return gpuprim_dtype_size(dtype_named(point.choice(axis))); };
  const double row = static_cast<double>(point.integer("columns")) * size_of("dtype");
  const bool compares = point.is("select", "compare");
  const double flag = point.is("select", "bits") ? 0.125 : 1;
  const double if_selected =
      (writes(point, "indices") ? size_of("index") : 0) + (writes(point, "values") ? (compares ? row : 2 * row) : 0);
  return {.bytes = n * ((compares ? row : flag) + (density * if_selected)),
          .idle_bytes = n * (1 - density) * if_selected};
}

Benchmark describe_compact() {
  return {
      .name = "compact",
      .description = "Keep the selected items, in order",
      .axes = {integer_axis("n", "Items", 1 << 24), real_axis("density", "Share of the items selected", 0.5, 0, 1),
               choice_axis("select", "What selects an item", {"bytes", "bits", "compare"}),
               choice_axis("output", "What is written besides the count", {"indices", "values", "both", "none"}),
               choice_axis("dtype", "Type of the values, and of compared keys", {"f32", "u8", "i16", "i64"}),
               choice_axis("index", "Type of the indices", {"i32", "i64"}),
               integer_axis("columns", "Elements in a value", 1, 1, 1 << 24),
               integer_axis("run", "Neighbouring items that are selected or dropped together", 1),
               integer_axis("offset", "Elements, or bits, by which every array is misaligned", 0, 0, 255)},
      .cost = compact_cost,
      .prepare = make_workload<CompactWorkload>,
  };
}

const bool kRegistered = register_benchmark(describe_compact);

}  // namespace
}  // namespace gpuprim::cli
