// The overlap rules against brute force. They may err towards "may", but not on slices of one array.
#include "runtime/overlap.hpp"

#include <algorithm>
#include <numeric>
#include <random>

#include "support/fixtures.hpp"

namespace gpuprim::test {
namespace {

constexpr uint64_t kBase = 0x10000;

// Sorted, with a byte repeated for each element that holds it.
std::vector<uint64_t> bytes_of(const Tensor& tensor) {
  std::vector<uint64_t> bytes;
  for (int64_t element = 0; element < tensor.elements; ++element) {
    int64_t offset = 0;
    int64_t rest = element;
    for (int axis = 0; axis < tensor.rank; rest /= tensor.shape[axis++]) {
      offset += rest % tensor.shape[axis] * tensor.strides[axis];
    }
    for (int byte = 0; byte < size_of(tensor.dtype); ++byte) {
      bytes.push_back(tensor.address + offset * size_of(tensor.dtype) + byte);
    }
  }
  std::ranges::sort(bytes);
  return bytes;
}

bool share_a_byte(const Tensor& first, const Tensor& second) {
  const std::vector<uint64_t> theirs = bytes_of(second);
  return std::ranges::any_of(bytes_of(first), [&](uint64_t byte) { return std::ranges::binary_search(theirs, byte); });
}

class Overlap : public testing::Test {
 protected:
  int between(int lowest, int highest) { return std::uniform_int_distribution(lowest, highest)(random_); }

  Tensor random_view() {
    const gpuprim_dtype dtype = between(GPUPRIM_DTYPE_U8, GPUPRIM_DTYPE_F64);
    std::vector<int64_t> shape(between(0, 3));
    std::vector<int64_t> strides(shape.size());
    for (int64_t& size : shape) size = between(0, 30) == 0 ? 0 : between(1, 4);
    // Strides with common factors make views that interleave.
    for (int64_t& stride : strides) stride = between(0, 4) << between(0, 3);
    const uint64_t address = kBase + between(0, 24) * gpuprim_dtype_size(dtype);
    return Tensor::required("view", view_of(address, dtype, shape, strides));
  }

  void shuffle_axes(Tensor& tensor) {
    for (int axis = 1; axis < tensor.rank; ++axis) {
      const int other = between(0, axis);
      std::swap(tensor.shape[axis], tensor.shape[other]);
      std::swap(tensor.strides[axis], tensor.strides[other]);
    }
  }

 private:
  std::mt19937 random_{20240607};
};

TEST_F(Overlap, IsNeverMissedBetweenViews) {
  int shared = 0;
  int interleaved = 0;
  for (int trial = 0; trial < 50'000; ++trial) {
    const Tensor first = random_view();
    const Tensor second = random_view();
    const bool may = may_overlap(first, second);
    ASSERT_EQ(may, may_overlap(second, first));
    if (share_a_byte(first, second)) {
      ASSERT_TRUE(may) << to_text(first) << " at " << first.address << ", " << to_text(second) << " at "
                       << second.address;
      ++shared;
    }
    interleaved += !may && first.address < second.address && second.address < first.address + first.span_bytes;
  }
  EXPECT_GT(shared, 1000);
  EXPECT_GT(interleaved, 1000);
}

TEST_F(Overlap, IsNeverMissedWithinAView) {
  int repeating = 0;
  for (int trial = 0; trial < 20'000; ++trial) {
    const Tensor tensor = random_view();
    const std::vector<uint64_t> bytes = bytes_of(tensor);
    if (std::ranges::adjacent_find(bytes) == bytes.end()) continue;
    ASSERT_TRUE(may_overlap_itself(tensor)) << to_text(tensor);
    ++repeating;
  }
  EXPECT_GT(repeating, 1000);
}

TEST_F(Overlap, IsExactForColumnSlicesOfOneMatrix) {
  for (int trial = 0; trial < 20'000; ++trial) {
    const int columns = between(1, 12);
    const auto slice = [&] {
      const int column = between(0, columns - 1);
      const uint64_t address = kBase + (between(0, 4) * columns + column) * sizeof(float);
      const std::vector<int64_t> shape{between(1, 4), between(1, columns - column)};
      Tensor tensor = Tensor::required("slice", view_of(address, GPUPRIM_DTYPE_F32, shape, {columns, 1}));
      shuffle_axes(tensor);
      return tensor;
    };
    const Tensor first = slice();
    const Tensor second = slice();
    ASSERT_FALSE(may_overlap_itself(first)) << to_text(first);
    ASSERT_EQ(may_overlap(first, second), share_a_byte(first, second))
        << to_text(first) << " at " << first.address << ", " << to_text(second) << " at " << second.address;
  }
}

TEST_F(Overlap, IsNotFoundBetweenTwoSidesOfACutThroughAnyAxis) {
  for (int trial = 0; trial < 5'000; ++trial) {
    std::vector<int64_t> shape(between(1, 5));
    for (int64_t& size : shape) size = between(2, 5);
    const Tensor whole = Tensor::required("whole", view_of(kBase, GPUPRIM_DTYPE_BF16, shape));
    const std::vector<int64_t> strides(whole.strides.begin(), whole.strides.begin() + whole.rank);
    const int axis = between(0, whole.rank - 1);
    const int64_t cut = between(1, static_cast<int>(shape[axis]) - 1);
    const auto side = [&](int64_t start, int64_t end) {
      shape[axis] = end - start;
      Tensor tensor =
          Tensor::required("side", view_of(kBase + start * strides[axis] * 2, GPUPRIM_DTYPE_BF16, shape, strides));
      shuffle_axes(tensor);
      return tensor;
    };
    const Tensor before = side(0, cut);
    const Tensor after = side(cut, whole.shape[axis]);
    ASSERT_FALSE(may_overlap(before, after)) << to_text(before) << ", " << to_text(after);
    ASSERT_FALSE(may_overlap_itself(after)) << to_text(after);
    ASSERT_TRUE(may_overlap(whole, after));
  }
}

}  // namespace
}  // namespace gpuprim::test
