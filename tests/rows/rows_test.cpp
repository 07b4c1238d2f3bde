#include <algorithm>
#include <numeric>

#include "batch.hpp"
#include "support/fixtures.hpp"

namespace gpuprim::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::array kDirections{Direction::kGather, Direction::kScatterUnique, Direction::kScatterLastWins};
constexpr int32_t kUntouched = -1;

void check_random_batches(const TestQueue& queue, int count, int least_alignment = 1,
                          int32_t table_memory = GPUPRIM_MEMORY_DEVICE) {
  const int64_t most_bytes = queue.on_host() || small_run() ? 64 << 10 : 1 << 20;
  const BatchChecker checker(queue, most_bytes, 60000, table_memory);
  std::mt19937_64 random(count);
  for (int i = 0; i < (small_run() ? count / 3 : count); ++i) {
    const Batch batch = random_batch(random, kDirections[i % 3], std::max(least_alignment, 1 << i % 5), most_bytes);
    ASSERT_TRUE(checker.gives_right_bytes(batch)) << batch << "; " << queue.plan();
  }
}

void force(const TestQueue& queue, const std::string& option, const std::string& value) {
  queue.set_option("gather." + option, value);
  queue.set_option("scatter." + option, value);
}

// Four rows of two numbers on either side. The input counts from 10, and the output is poison.
template <class Args>
struct Small {
  static constexpr bool kGathers = std::is_same_v<Args, gpuprim_gather_args>;

  Small(const TestQueue& queue, const std::vector<int64_t>& values)
      : queue(queue),
        input(queue, std::vector<int32_t>{10, 11, 20, 21, 30, 31, 40, 41}),
        output(queue, input.bytes()),
        indices(queue, values),
        length(queue, sizeof(int64_t)) {
    args.table = (kGathers ? input : output).view(GPUPRIM_DTYPE_I32, {4, 2});
    args.rows = (kGathers ? output : input).view(GPUPRIM_DTYPE_I32, {4, 2});
    args.indices = indices.view(GPUPRIM_DTYPE_I64, {4});
  }

  void set_length(int64_t value) {
    length.write<int64_t>({value});
    args.length = length.view(GPUPRIM_DTYPE_I64, {1});
  }

  Outcome start() const {
    if constexpr (kGathers) {
      return call(gpuprim_gather, queue, &args);
    } else {
      return call(gpuprim_scatter, queue, &args);
    }
  }

  Outcome finish() const {
    const Outcome started = start();
    return started.status == GPUPRIM_OK ? call(gpuprim_queue_synchronize, queue) : started;
  }

  // The first number of each row, having checked that the second goes with it.
  std::vector<int32_t> rows() const {
    const auto values = output.read<int32_t>();
    std::vector<int32_t> firsts;
    for (size_t i = 0; i < values.size(); i += 2) {
      EXPECT_EQ(values[i + 1], values[i] == kUntouched ? kUntouched : values[i] + 1);
      firsts.push_back(values[i]);
    }
    return firsts;
  }

  const TestQueue& queue;
  Buffer input;
  Buffer output;
  Buffer indices;
  Buffer length;
  Args args = sized<Args>();
};

using Gather = Small<gpuprim_gather_args>;
using Scatter = Small<gpuprim_scatter_args>;

class Rows : public BackEndTest {};

TEST_P(Rows, GatherRepeatsAndSkips) {
  const Gather gather(queue(), {2, -1, 0, 2});
  ASSERT_THAT(gather.finish(), Succeeds());
  EXPECT_THAT(gather.rows(), ElementsAre(30, kUntouched, 10, 30));
}

TEST_P(Rows, LastScatterWins) {
  const Scatter scatter(queue(), {3, 0, 3, INT64_MIN});
  ASSERT_THAT(scatter.finish(), Succeeds());
  EXPECT_THAT(scatter.rows(), ElementsAre(20, kUntouched, kUntouched, 30));
}

TEST_P(Rows, NothingBeyondTheLengthCounts) {
  Scatter scatter(queue(), {1, 2, 1, 99});
  scatter.set_length(2);
  ASSERT_THAT(scatter.finish(), Succeeds());
  EXPECT_THAT(scatter.rows(), ElementsAre(kUntouched, 10, 20, kUntouched));
}

TEST_P(Rows, OneRowMayBeBroadcast) {
  Scatter scatter(queue(), {0, 3, -1, 2});
  scatter.args.rows = scatter.input.view(GPUPRIM_DTYPE_I32, {4, 2}, {0, 1});
  ASSERT_THAT(scatter.finish(), Succeeds());
  EXPECT_THAT(scatter.rows(), ElementsAre(10, kUntouched, 10, 10));
}

TEST_P(Rows, RowsMayHaveAnyRank) {
  Gather gather(queue(), {3, 2, 1, 0});
  gather.args.table = gather.input.view(GPUPRIM_DTYPE_I64, {4});
  gather.args.rows = gather.output.view(GPUPRIM_DTYPE_I64, {4});
  ASSERT_THAT(gather.finish(), Succeeds());
  EXPECT_THAT(gather.rows(), ElementsAre(40, 30, 20, 10));
  gather.indices.write<int64_t>({1, 1, 0, 0});
  gather.args.table = gather.input.view(GPUPRIM_DTYPE_F16, {4, 2, 1, 2});
  gather.args.rows = gather.output.view(GPUPRIM_DTYPE_F16, {4, 2, 1, 2});
  ASSERT_THAT(gather.finish(), Succeeds());
  EXPECT_THAT(gather.rows(), ElementsAre(20, 20, 10, 10));
}

TEST_P(Rows, IndexPastTheTableIsAFaultAndTheRestIsCopied) {
  const Gather gather(queue(), {1, 4, 0, 3});
  EXPECT_THAT(gather.finish(), FailsWith(GPUPRIM_FAULT_INDEX_OUT_OF_RANGE, "gather"));
  EXPECT_THAT(gather.rows(), ElementsAre(20, kUntouched, 10, 40));
  const Scatter scatter(queue(), {1, (int64_t{1} << 32) + 1, 0, 3});
  EXPECT_THAT(scatter.finish(), FailsWith(GPUPRIM_FAULT_INDEX_OUT_OF_RANGE, "4294967297"));
  EXPECT_THAT(scatter.rows(), ElementsAre(30, 10, kUntouched, 40));
}

TEST_P(Rows, UnsignedIndicesNeverSkip) {
  Gather gather(queue(), {-1, 0, 0, 0});
  for (const gpuprim_dtype dtype : {GPUPRIM_DTYPE_U32, GPUPRIM_DTYPE_U64}) {
    gather.args.indices.dtype = dtype;
    EXPECT_EQ(gather.finish().status, GPUPRIM_FAULT_INDEX_OUT_OF_RANGE);
  }
}

TEST_P(Rows, BadLengthIsAFaultAndNothingIsCopied) {
  Scatter scatter(queue(), {0, 1, 2, 3});
  for (const int64_t length : {-1, 5}) {
    scatter.set_length(length);
    EXPECT_EQ(scatter.finish().status, GPUPRIM_FAULT_BAD_LENGTH);
    EXPECT_THAT(scatter.rows(), Each(kUntouched));
  }
}

TEST_P(Rows, EmptyTensors) {
  Gather gather(queue(), {-1, -1, -1, -1});
  gather.args.table = view_of(0, GPUPRIM_DTYPE_I32, {0, 2});
  EXPECT_THAT(gather.finish(), Succeeds());
  gather.indices.write<int64_t>({0});
  EXPECT_EQ(gather.finish().status, GPUPRIM_FAULT_INDEX_OUT_OF_RANGE);
  gather.args.rows = gather.args.table;
  gather.args.indices = view_of(0, GPUPRIM_DTYPE_I64, {0});
  EXPECT_THAT(gather.finish(), Succeeds());
}

TEST_P(Rows, RefusesBadArgumentsAndWritesNothing) {
  Scatter scatter(queue(), {0, 1, 2, 3});
  const gpuprim_scatter_args good = scatter.args;
  const auto refused = [&](auto change, const char* text) {
    scatter.args = good;
    change(scatter.args);
    EXPECT_THAT(scatter.finish(), IsRefusedWith(text));
  };
  refused([](auto& args) { args.flags = 2; }, "flags has unknown bits");
  refused([](auto& args) { args.indices.dtype = GPUPRIM_DTYPE_F32; }, "indices.dtype is f32");
  refused([](auto& args) { args.indices.rank = 0; }, "indices.rank is 0");
  refused([](auto& args) { args.indices.shape[0] = 3; }, "one row for each of indices");
  refused([](auto& args) { args.table.rank = 0; }, "table.rank is 0");
  refused([](auto& args) { args.rows.rank = 1; }, "rows.rank is 1");
  refused([](auto& args) { args.rows.dtype = GPUPRIM_DTYPE_F32; }, "rows.dtype is f32");
  refused([](auto& args) { args.rows.shape[1] = 1; }, "same shape after the leading axis");
  refused([&](auto& args) { args.rows = scatter.input.view(GPUPRIM_DTYPE_I32, {4, 2}, {1, 4}); }, "not contiguous");
  refused([&](auto& args) { args.table = scatter.output.view(GPUPRIM_DTYPE_I32, {4, 2}, {1, 1}); }, "elements overlap");
  refused([](auto& args) { args.rows = args.table; }, "overlaps rows");
  refused([](auto& args) { args.indices.address = args.table.address; }, "overlaps indices");
  refused([&](auto& args) { args.length = scatter.length.view(GPUPRIM_DTYPE_I32, {}); }, "length.dtype is i32");
  refused([](auto& args) { args.indices.address = 0; }, "indices");
  EXPECT_THAT(scatter.rows(), Each(kUntouched));
}

// Each replay scatters with duplicates and gathers back, so position i must get the last row that shares its index.
TEST_P(Rows, GraphReplaysSeeNewIndicesAndLengths) {
  constexpr int64_t kCount = 10000;
  std::vector<int64_t> positions(kCount);
  std::iota(positions.begin(), positions.end(), 0);
  const Buffer rows(queue(), positions);
  const Buffer table(queue(), rows.bytes());
  const Buffer indices(queue(), rows.bytes());
  const Buffer back(queue(), rows.bytes());
  const Buffer length(queue(), sizeof(int64_t));
  const auto view = [](const Buffer& buffer) {
    return buffer.view(GPUPRIM_DTYPE_I64, {static_cast<int64_t>(buffer.bytes() / 8)});
  };
  const gpuprim_scatter_args scatter{sizeof(scatter), 0, view(rows), view(indices), view(length), view(table)};
  const gpuprim_gather_args gather{sizeof(gather), 0, view(table), view(indices), view(length), view(back)};
  const TestGraph graph = queue().capture([&] {
    must(gpuprim_scatter, queue(), &scatter);
    must(gpuprim_gather, queue(), &gather);
  });
  std::mt19937_64 random(1);
  for (const int64_t count : {10000, 0, 1, 4000, 257, 10000}) {
    std::vector<int64_t> slots(kCount);
    for (int64_t& slot : slots) slot = static_cast<int64_t>(random() % (count / 2 + 1));
    indices.write(slots);
    length.write<int64_t>({count});
    back.fill(Buffer::kPoison);
    must(gpuprim_graph_launch, queue(), graph.get());
    std::vector<int64_t> last(kCount);
    std::vector<int64_t> expected(kCount, kUntouched);
    for (int64_t i = 0; i < count; ++i) last[slots[i]] = i;
    for (int64_t i = 0; i < count; ++i) expected[i] = last[slots[i]];
    EXPECT_TRUE(back.read<int64_t>() == expected) << count;
  }
}

TEST_P(Rows, RandomBatches) { check_random_batches(queue(), 150); }

TEST_P(Rows, TableInPinnedMemory) { check_random_batches(queue(), 30, 1, GPUPRIM_MEMORY_PINNED); }

GPUPRIM_ON_BOTH_BACK_ENDS(Rows);

class RowMethod : public GpuTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "bulk") {
      GPUPRIM_NEED_HOPPER();
    }
    GpuTest::SetUp();
    if (!IsSkipped() && !HasFatalFailure()) force(queue(), "method", GetParam());
  }
  static int least_alignment() { return GetParam() == "registers" || GetParam() == "shifted" ? 1 : 16; }
};

TEST_P(RowMethod, RandomBatches) {
  check_random_batches(queue(), 45, least_alignment());
  EXPECT_THAT(queue().plan(), HasSubstr("method=" + GetParam()));
}

TEST_P(RowMethod, BlocksLoopAtLowOccupancy) {
  force(queue(), "occupancy", "1");
  Batch batch{Direction::kScatterLastWins, 272, {20000, 288, 16}, {small_run() ? 40000 : 100000, 272, 0}};
  for (int64_t i = 0; i < batch.rows.count; ++i) batch.indices.push_back(i * 7919 % 19997 - 50);
  EXPECT_TRUE(BatchChecker(queue(), batch.rows.count * batch.row_bytes, batch.rows.count).gives_right_bytes(batch));
}

TEST_P(RowMethod, ReportsAnIndexPastTheTable) {
  Gather gather(queue(), {2, 1});
  gather.args.table = gather.input.view(GPUPRIM_DTYPE_I32, {2, 4});
  gather.args.rows = gather.output.view(GPUPRIM_DTYPE_I32, {2, 4});
  gather.args.indices.shape[0] = 2;
  EXPECT_EQ(gather.finish().status, GPUPRIM_FAULT_INDEX_OUT_OF_RANGE);
  EXPECT_THAT(gather.rows(), ElementsAre(kUntouched, kUntouched, 30, 40));
}

INSTANTIATE_TEST_SUITE_P(, RowMethod,
                         testing::Values("registers", "shifted", "drained", "stages2", "stages4", "stages8", "bulk"),
                         [](const auto& info) { return info.param; });

using LargeRows = GpuTest;

TEST_F(LargeRows, LastWinsAcrossSlabs) {
  if (small_run()) GTEST_SKIP() << "needs millions of rows";
  constexpr int64_t kCount = 5'000'000;
  const BatchChecker checker(queue(), 4 * kCount, kCount);
  std::mt19937_64 random(2);
  for (const int64_t table_rows : {int64_t{1}, int64_t{1000}, kCount}) {
    Batch batch{Direction::kScatterLastWins, 4, {table_rows, 4, 0}, {kCount, 4, 0}};
    batch.indices.resize(kCount);
    for (int64_t& index : batch.indices) index = static_cast<int64_t>(random() % table_rows);
    batch.length = table_rows == 1000 ? kCount / 2 : -1;
    EXPECT_TRUE(checker.gives_right_bytes(batch)) << batch;
    EXPECT_THAT(queue().plan(), HasSubstr("slabs=3"));
  }
}

TEST_F(LargeRows, IndicesPast4GiB) {
  if (small_run()) GTEST_SKIP() << "needs 4 GiB";
  constexpr int64_t kRows = (int64_t{1} << 32) + 8;
  const Buffer table(queue(), kRows);
  const Buffer indices(queue(), std::vector<int64_t>{kRows - 1, 7, int64_t{1} << 31, kRows - 1});
  const Buffer rows(queue(), std::vector<uint8_t>{1, 2, 3, 4});
  const gpuprim_scatter_args scatter{sizeof(scatter),
                                     0,
                                     rows.view(GPUPRIM_DTYPE_U8, {4}),
                                     indices.view(GPUPRIM_DTYPE_I64, {4}),
                                     {},
                                     table.view(GPUPRIM_DTYPE_U8, {kRows})};
  const gpuprim_gather_args gather{sizeof(gather), 0, scatter.table, scatter.indices, {}, scatter.rows};
  must(gpuprim_scatter, queue(), &scatter);
  must(gpuprim_gather, queue(), &gather);
  EXPECT_THAT(table.read<uint8_t>(kRows - 2, 2), ElementsAre(Buffer::kPoison, 4));
  EXPECT_THAT(rows.read<uint8_t>(), ElementsAre(4, 2, 3, 4));
}

TEST_F(LargeRows, OneRowPast1GiB) {
  if (small_run()) GTEST_SKIP() << "needs 3 GiB";
  constexpr int64_t kBytes = (int64_t{1} << 30) + 3;
  const Buffer table(queue(), 2 * kBytes);
  const Buffer row(queue(), kBytes);
  const Buffer index(queue(), std::vector<int32_t>{1});
  table.write<uint8_t>({1, 2, 3, 4, 5}, 2 * kBytes - 5);
  const gpuprim_gather_args gather{sizeof(gather),
                                   0,
                                   table.view(GPUPRIM_DTYPE_U8, {2, kBytes}),
                                   index.view(GPUPRIM_DTYPE_I32, {1}),
                                   {},
                                   row.view(GPUPRIM_DTYPE_U8, {1, kBytes})};
  must(gpuprim_gather, queue(), &gather);
  EXPECT_THAT(row.read<uint8_t>(kBytes - 5, 5), ElementsAre(1, 2, 3, 4, 5));
}

}  // namespace
}  // namespace gpuprim::test
