#include <numeric>

#include "command.hpp"
#include "measure/rotation.hpp"
#include "measure/stopping.hpp"
#include "results/statistics.hpp"

namespace gpuprim::cli {
namespace {

constexpr double kL2 = 50 << 20;

// count, count - 1, ..., 1
std::vector<double> countdown(size_t count) {
  std::vector<double> samples(count);
  std::iota(samples.rbegin(), samples.rend(), 1.0);
  return samples;
}

Rotation rotation(Mode mode, double bytes, double idle_bytes = 0) { return {mode, {bytes, idle_bytes}, kL2, 80e9}; }

TEST(Statistics, Median) {
  EXPECT_EQ(median({7}), 7);
  EXPECT_EQ(median({9, 1, 2}), 2);
  EXPECT_EQ(median({9, 1, 2, 4}), 3);
}

TEST(Statistics, TheMediansIntervalHasTheRanksOfTheSignTest) {
  EXPECT_FALSE(median_interval({}));
  EXPECT_FALSE(median_interval(countdown(5)));
  for (const auto& [count, rank] : {std::pair{6, 1}, {8, 1}, {9, 2}, {20, 6}, {100, 40}, {1000, 469}, {10'000, 4902}}) {
    const Interval interval = median_interval(countdown(count)).value();
    EXPECT_EQ(interval.low, rank);
    EXPECT_EQ(interval.high, count + 1 - rank);
  }
}

TEST(Stopping, SaysWhy) {
  const std::vector<double> few(kFewestSamples - 1, 1.0);
  const std::vector<double> steady(kFewestSamples, 1.0);
  const std::vector<double> noisy = countdown(kFewestSamples);
  const std::vector<double> endless = countdown(kMostSamples);
  EXPECT_EQ(reason_to_stop({}, {&few}, 100), nullptr);
  EXPECT_STREQ(reason_to_stop({}, {&steady, &steady}, 0), "precision");
  EXPECT_EQ(reason_to_stop({}, {&steady, &noisy}, 0), nullptr);
  EXPECT_STREQ(reason_to_stop({}, {&steady, &noisy}, 1), "time");
  EXPECT_STREQ(reason_to_stop({}, {&endless}, 0), "sample_limit");
  EXPECT_STREQ(reason_to_stop({.samples = few.size()}, {&few}, 0), "samples");
  EXPECT_EQ(reason_to_stop({.samples = 50}, {&steady}, 100), nullptr);
}

TEST(Rotation, NoCallOfAGraphFindsItsDataInL2) {
  for (int power = 8; power < 36; ++power) {
    for (const double idle_bytes : {0.0, 0x1p31}) {
      const auto bytes = static_cast<double>(int64_t{1} << power);
      const Rotation rule = rotation(Mode::kGraph, bytes, idle_bytes);
      const size_t sets = rule.sets(2 + (bytes / 3e6));
      EXPECT_LE(static_cast<double>(sets) * (bytes + idle_bytes), 40e9);
      for (const double microseconds : {0.1, 10.0, 1e5}) {  // A peer may be far faster or slower.
        const size_t calls = rule.calls(microseconds, sets);
        EXPECT_GE(calls, 1U);
        EXPECT_TRUE(calls <= sets || static_cast<double>(sets) * bytes >= 2 * kL2) << bytes;
      }
    }
  }
}

TEST(Rotation, FollowsTheMode) {
  EXPECT_EQ(rotation(Mode::kGraph, 1e4).calls(2, 128), 128U);
  EXPECT_EQ(rotation(Mode::kHot, 1e4).sets(2), 1U);
  EXPECT_EQ(rotation(Mode::kHot, 1e4).calls(2, 1), 128U);
  EXPECT_EQ(rotation(Mode::kCold, 1e4).calls(2, 1), 1U);
  EXPECT_EQ(rotation(Mode::kSustained, kL2).sets(2000), 8U);
  EXPECT_EQ(rotation(Mode::kSustained, kL2).calls(2000, 8), 8U);
}

}  // namespace
}  // namespace gpuprim::cli
