// The values that all_reduce gives, for every type and operator.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>

#include "barrier/harness.hpp"
#include "barrier/kernels.hpp"

namespace gpuprim::test {
namespace {

template <class T>
struct Results {
  T sum;
  T min;
  T max;
};

class AllReduce : public GpuTest {
 protected:
  // One round for each `blocks` values. Checks that every block gets the same bits, and again in a second launch.
  template <class T>
  std::vector<Results<T>> reduce(gpuprim_dtype dtype, const std::vector<T>& values, unsigned blocks) const {
    const auto rounds = static_cast<unsigned>(values.size() / blocks);
    const TestBarrier barrier(queue(), blocks);
    const Buffer input(queue(), values);
    const Buffer output(queue(), 3 * input.bytes());
    std::vector<uint8_t> bytes[2];
    for (auto& seen : bytes) {
      output.fill(0x5a);
      const Reductions given{barrier.handle(), input.address(), output.address(), rounds};
      EXPECT_THAT(launch(queue(), launch_args(reductions_kernel(dtype), {blocks}, {48}), given), Succeeds());
      seen = output.read<uint8_t>();
    }
    EXPECT_TRUE(bytes[0] == bytes[1]);
    const size_t row_bytes = blocks * sizeof(T);
    for (size_t row = 0; row < bytes[0].size(); row += row_bytes) {
      EXPECT_EQ(std::memcmp(&bytes[0][row], &bytes[0][row + sizeof(T)], row_bytes - sizeof(T)), 0)
          << blocks << " blocks";
    }
    const std::vector<T> all = output.read<T>();
    std::vector<Results<T>> results;
    for (size_t at = 0; at < all.size(); at += 3 * blocks)
      results.push_back({all[at], all[at + blocks], all[at + 2 * blocks]});
    return results;
  }

  template <class T>
  void check_random(gpuprim_dtype dtype) const {
    std::mt19937_64 random(dtype);
    const unsigned most = max_blocks(queue(), launch_args(reductions_kernel(dtype), {1}, {48}));
    for (const unsigned blocks : {1U, 2U, 63U, std::min(most, 320U), std::min(most, 333U)}) {
      std::vector<T> values(5 * blocks);
      for (T& value : values) {
        value = std::is_integral_v<T> ? static_cast<T>(random()) : static_cast<T>(std::normal_distribution<>()(random));
      }
      auto first = values.begin();
      for (const Results<T>& got : reduce(dtype, values, blocks)) {
        expect_results<T>(got, {first, first + blocks});
        first += blocks;
      }
    }
  }

  template <class T>
  static void expect_results(const Results<T>& got, const std::vector<T>& values) {
    EXPECT_EQ(got.min, std::ranges::min(values));
    EXPECT_EQ(got.max, std::ranges::max(values));
    std::conditional_t<std::is_integral_v<T>, uint64_t, long double> sum = 0;
    for (const T value : values) sum += value;
    if constexpr (std::is_integral_v<T>) {
      EXPECT_EQ(got.sum, static_cast<T>(sum));
    } else {
      EXPECT_NEAR(got.sum, sum, 8 * values.size() * std::numeric_limits<T>::epsilon());
    }
  }

  template <class T>
  void check_special_values(gpuprim_dtype dtype) const {
    constexpr T kNan = std::numeric_limits<T>::quiet_NaN();
    constexpr T kInfinity = std::numeric_limits<T>::infinity();
    const auto got =
        reduce<T>(dtype, {3, kNan, 1, -kNan, 1, 2, -0.0, -0.0, -0.0, 0, -0.0, 0, -kInfinity, 1, kInfinity}, 3);
    for (const int round : {0, 1}) {
      EXPECT_TRUE(std::isnan(got[round].sum) && std::isnan(got[round].min) && std::isnan(got[round].max));
    }
    EXPECT_TRUE(std::signbit(got[2].sum) && std::signbit(got[2].max));
    EXPECT_TRUE(std::signbit(got[3].min) && !std::signbit(got[3].max));
    EXPECT_TRUE(std::isnan(got[4].sum) && got[4].min == -kInfinity && got[4].max == kInfinity);
  }
};

TEST_F(AllReduce, IntegersAreExactAndSumsWrap) {
  check_random<uint32_t>(GPUPRIM_DTYPE_U32);
  check_random<int32_t>(GPUPRIM_DTYPE_I32);
  check_random<uint64_t>(GPUPRIM_DTYPE_U64);
  check_random<int64_t>(GPUPRIM_DTYPE_I64);
}

TEST_F(AllReduce, FloatsAreRepeatable) {
  check_random<float>(GPUPRIM_DTYPE_F32);
  check_random<double>(GPUPRIM_DTYPE_F64);
}

TEST_F(AllReduce, NanPropagatesAndZerosKeepTheirSigns) {
  check_special_values<float>(GPUPRIM_DTYPE_F32);
  check_special_values<double>(GPUPRIM_DTYPE_F64);
}

TEST_F(AllReduce, TheLargestAddendsInOneCounterDoNotDisturbItsCount) {
  queue().set_option("barrier.groups", "1");
  const unsigned blocks =
      small_run() ? 50 : max_blocks(queue(), launch_args(reductions_kernel(GPUPRIM_DTYPE_U32), {1}, {48}));
  std::vector<uint32_t> values(2 * blocks, UINT32_MAX);
  values.resize(4 * blocks, 0);
  const auto got = reduce(GPUPRIM_DTYPE_U32, values, blocks);
  EXPECT_EQ(got[1].sum, 0 - blocks);
  EXPECT_EQ(got[3].sum, 0);
}

}  // namespace
}  // namespace gpuprim::test
