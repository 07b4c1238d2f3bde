// The kernels against the host back end, on random calls, at every level and with every kernel forced.
#include <gtest/gtest.h>

#include "reduce/random_calls.hpp"

namespace gpuprim::test::reduction {
namespace {

using Options = std::vector<std::pair<std::string, std::string>>;

constexpr std::array kLevels{"auto", "thread", "lanes", "warp", "block", "cluster", "grid"};

class ReductionProperty : public GpuTest {
 protected:
  void force(const Options& options) {
    for (const auto& [name, value] : options) queue().set_option(name, value);
  }

  // False if the forced options do not apply to the call.
  bool check(const Call& call) {
    const PlacedCall placed(queue(), call);
    const Outcome outcome = placed.run();
    if (outcome.status == GPUPRIM_ERROR_UNSUPPORTED) return false;
    EXPECT_THAT(outcome, Succeeds()) << call.describe();
    plans_ += queue().plan() + "\n";
    EXPECT_TRUE(same_results(placed.fetch(), results_of(host_, call))) << queue().plan();
    return true;
  }

  // Runs make(turn) at each level in turn, trying again where the options do not apply.
  void check_levels(const std::string& option, int turns, const std::function<Call(int)>& make) {
    for (int turn = 0; turn < turns && failures() < 5; turn += small_run() ? 5 : 1) {
      force({{option, kLevels.at(turn % kLevels.size())}, {"pdl", turn % 11 == 0 ? "false" : "auto"}});
      if (!check(make(turn))) {
        force({{option, "auto"}});
        check(make(turn));
      }
    }
  }

  void expect_reached(const std::string& kernel, const std::vector<std::string>& levels) const {
    for (const std::string& level : levels) {
      if (small_run() || (level == "cluster" && !has_hopper())) continue;
      EXPECT_NE(plans_.find("kernel=" + kernel + " level=" + level), std::string::npos) << kernel << " " << level;
    }
  }

  void check_kernel(const std::string& kernel, Arrangement arrangement, const std::vector<std::string>& levels) {
    RandomCalls calls(kernel.size());
    force({{"reduce.kernel", kernel}});
    check_levels("reduce.level", RandomCalls::kTurns, [&](int turn) { return calls.reduce(turn, arrangement); });
    expect_reached(kernel, levels);
  }

  static int failures() { return testing::UnitTest::GetInstance()->current_test_info()->result()->total_part_count(); }
  static std::vector<std::string> every_level() { return {kLevels.begin() + 1, kLevels.end()}; }

 private:
  TestQueue host_{GPUPRIM_DEVICE_HOST};
  std::string plans_;
};

TEST_F(ReductionProperty, RowsKernel) {
  check_kernel("rows", Arrangement::kContiguousRuns, {"thread", "lanes", "warp", "block", "grid"});
}

// It takes few of the random calls as they come, so they lose their flags.
TEST_F(ReductionProperty, BlockRowsKernel) {
  RandomCalls calls(7);
  force({{"reduce.kernel", "block_rows"}});
  for (int turn = 0; turn < RandomCalls::kTurns && failures() < 5; turn += small_run() ? 5 : 1) {
    Call call = calls.reduce(turn, Arrangement::kContiguousRuns);
    while (call.axes != 4 || call.input.shape[0] != 1) call = calls.reduce(turn, Arrangement::kContiguousRuns);
    call.flags = 0;
    for (const char* level : {"block", "cluster", "grid"}) {
      force({{"reduce.level", level}});
      check(call);
    }
  }
  expect_reached("block_rows", {"block", "cluster", "grid"});
}

TEST_F(ReductionProperty, ShortRowsKernel) {
  check_kernel("short_rows", Arrangement::kPackedRows, {"thread", "lanes", "warp"});
}

TEST_F(ReductionProperty, RunsKernel) { check_kernel("runs", Arrangement::kContiguousRuns, every_level()); }
TEST_F(ReductionProperty, ColumnsKernel) { check_kernel("columns", Arrangement::kAny, every_level()); }
TEST_F(ReductionProperty, ShortColumnsKernel) { check_kernel("short_columns", Arrangement::kAny, {"thread"}); }
TEST_F(ReductionProperty, StridedKernel) { check_kernel("strided", Arrangement::kAny, every_level()); }

TEST_F(ReductionProperty, PlannedKernel) {
  RandomCalls calls(1);
  for (int turn = 0; turn < RandomCalls::kTurns && failures() < 5; turn += small_run() ? 5 : 1) {
    force({{"portable", turn % 5 == 1 ? "true" : "false"}});
    EXPECT_TRUE(check(calls.reduce(turn, turn % 5 < 3 ? Arrangement::kAny : Arrangement::kContiguousRuns)));
  }
}

// Few threads and many parts make the grid level take several rounds.
TEST_F(ReductionProperty, ForcedShapes) {
  RandomCalls calls(2);
  for (int turn = 0; turn < 90 && failures() < 5; turn += small_run() ? 7 : 1) {
    for (const std::string operation : {"reduce", "softmax"}) {
      force({{operation + ".threads", std::to_string(32 << turn % 5)},
             {operation + ".team", std::to_string(1 << turn / 2 % 10)},
             {operation + ".parts", std::to_string(1 + turn * 5 % 37)},
             {operation + ".tile", std::to_string(1 + turn % 8 * 9)}});
    }
    EXPECT_TRUE(
        check(turn % 4 == 0 ? calls.softmax(turn / 4) : calls.reduce(turn, static_cast<Arrangement>(turn % 3))));
  }
}

// Aligned matrices, which are what the columns kernel loads as vectors.
TEST_F(ReductionProperty, VectorsOfColumns) {
  std::mt19937 engine(3);
  const auto make = [&](int turn) {
    const int64_t rows = 1 + static_cast<int64_t>(engine() % 700);
    const int64_t columns = 4 << engine() % 7;
    const gpuprim_dtype dtype =
        std::array{GPUPRIM_DTYPE_F32, GPUPRIM_DTYPE_BF16, GPUPRIM_DTYPE_I8, GPUPRIM_DTYPE_I16}.at(turn % 4);
    const int32_t op =
        std::array{GPUPRIM_OP_ARGMAX, GPUPRIM_OP_VARIANCE, GPUPRIM_OP_SUM, GPUPRIM_OP_MAX, GPUPRIM_OP_LOGSUMEXP}.at(
            turn % 5);
    const bool integers = op == GPUPRIM_OP_ARGMAX || (op == GPUPRIM_OP_SUM && !is_real(dtype));
    const gpuprim_dtype result = op == GPUPRIM_OP_MAX ? dtype : (integers ? GPUPRIM_DTYPE_I64 : GPUPRIM_DTYPE_F32);
    Call call{
        .op = op, .axes = 1, .input = Array::blank(dtype, {rows, columns}), .output = Array::blank(result, {columns})};
    call.input.fill([&] { return static_cast<double>(engine() % 100) - 30; });
    return call;
  };
  check_levels("reduce.level", 140, make);
  expect_reached("columns", every_level());
}

TEST_F(ReductionProperty, Segments) {
  RandomCalls calls(4);
  for (int turn = 0; turn < RandomCalls::kTurns && failures() < 5; turn += small_run() ? 5 : 1) {
    force({{"segmented_reduce.warps", std::array{"auto", "1", "3", "32", "2"}.at(turn / 2 % 5)},
           {"segmented_reduce.blocks", std::array{"auto", "1", "2", "1", "7", "70", "auto"}.at(turn % 7)}});
    const Call call = calls.segmented(turn);
    force({{"segmented_reduce.kernel", "teams"}});
    EXPECT_TRUE(check(call));
    force({{"segmented_reduce.kernel", "scan"}});
    check(call);
  }
}

// Many segments end in each window, and a few span several.
TEST_F(ReductionProperty, ManyShortSegments) {
  std::mt19937 engine(8);
  force({{"segmented_reduce.warps", "2"}, {"segmented_reduce.blocks", "2"}});
  for (int turn = 0; turn < 42; turn += small_run() ? 11 : 1) {
    Numbers offsets{0};
    while (offsets.size() < 5000) {
      offsets.push_back(offsets.back() +
                        static_cast<double>(engine() % (engine() % 500 == 0 ? 2000 : 2 + turn * turn / 18)));
    }
    const int32_t op = std::array{GPUPRIM_OP_MEAN,      GPUPRIM_OP_SUM_OF_SQUARES, GPUPRIM_OP_ARGMIN, GPUPRIM_OP_MAX,
                                  GPUPRIM_OP_LOGSUMEXP, GPUPRIM_OP_VARIANCE,       GPUPRIM_OP_ARGMAX}
                           .at(turn % 7);
    const bool arg = op == GPUPRIM_OP_ARGMIN || op == GPUPRIM_OP_ARGMAX;
    Call call{.operation = Operation::kSegmented,
              .op = op,
              .input = Array::blank(turn % 3 == 0 ? GPUPRIM_DTYPE_BF16 : GPUPRIM_DTYPE_F32,
                                    {static_cast<int64_t>(offsets.back())}),
              .output = Array::blank(arg ? GPUPRIM_DTYPE_I64 : GPUPRIM_DTYPE_F32, {std::ssize(offsets) - 1}),
              .offsets = Array::of(turn % 4 < 2 ? GPUPRIM_DTYPE_I32 : GPUPRIM_DTYPE_I64, offsets)};
    call.input.fill([&] { return static_cast<double>(engine() % 100); });
    EXPECT_TRUE(check(call));
  }
}

TEST_F(ReductionProperty, Rescaled) {
  RandomCalls calls(5);
  check_levels("reduce.level", 84, [&](int turn) { return calls.rescaled(turn); });
  expect_reached("strided", every_level());
}

TEST_F(ReductionProperty, Softmax) {
  RandomCalls calls(6);
  check_levels("softmax.level", 280, [&](int turn) { return calls.softmax(turn); });
  expect_reached("rows", every_level());
  expect_reached("strided", every_level());
}

TEST_F(ReductionProperty, SoftmaxInRegisters) {
  RandomCalls calls(9);
  force({{"softmax.kernel", "registers"}});
  for (int turn = 0; turn < 240 && failures() < 5; turn += small_run() ? 5 : 1) {
    force({{"softmax.parts", std::array{"auto", "1", "2", "7", "16", "1", "auto"}.at(turn % 7)}});
    check(calls.softmax(turn));
  }
  expect_reached("registers", {"warp", "block", "cluster"});
}

TEST_F(ReductionProperty, SoftmaxInTheLargestClusters) {
  GPUPRIM_NEED_HOPPER();
  std::mt19937 engine(12);
  for (const int64_t length : {151936, 262144, 262145}) {
    for (const gpuprim_dtype dtype : {GPUPRIM_DTYPE_BF16, GPUPRIM_DTYPE_F32}) {
      Call call{.operation = Operation::kSoftmax, .input = Array::blank(dtype, {2, length})};
      call.input.fill([&] { return static_cast<double>(engine() % 17); });
      force({{"softmax.kernel", length <= 262144 ? "registers" : "auto"}});
      EXPECT_TRUE(check(call));
    }
    if (small_run()) break;
  }
}

TEST_F(ReductionProperty, SoftmaxOfShortColumns) {
  RandomCalls calls(13);
  force({{"softmax.kernel", "short_columns"}});
  for (int turn = 0; turn < 200 && failures() < 5; turn += small_run() ? 5 : 1) check(calls.softmax_of_columns(turn));
  expect_reached("short_columns", {"thread"});
}

TEST_F(ReductionProperty, SoftmaxOfVectorsOfColumns) {
  RandomCalls calls(10);
  check_levels("softmax.level", 112, [&](int turn) { return calls.softmax_of_columns(turn); });
  expect_reached("columns", every_level());
}

}  // namespace
}  // namespace gpuprim::test::reduction
