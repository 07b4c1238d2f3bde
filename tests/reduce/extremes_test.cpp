// Sizes, accuracy, repeatability, graphs and a crowded GPU.
#include <cmath>

#include "reduce/harness.hpp"
#include "support/busy_gpu.hpp"

namespace gpuprim::test::reduction {
namespace {

constexpr gpuprim_dtype kF32 = GPUPRIM_DTYPE_F32;
constexpr gpuprim_dtype kI64 = GPUPRIM_DTYPE_I64;

Array normal(const Sizes& shape, uint32_t seed) {
  Array array = Array::blank(kF32, shape);
  array.fill([engine = std::mt19937(seed), draw = std::normal_distribution()]() mutable { return draw(engine); });
  return array;
}

// One of each way in which blocks work together. They all read the same number of items.
std::vector<Call> cooperative_calls(int64_t items) {
  const Array flat = normal({items}, 1);
  Array matrix = flat;
  matrix.shape = {items / 32, 32};
  Array rows = flat;
  rows.shape = {8, items / 8};
  return {{.op = GPUPRIM_OP_VARIANCE, .input = flat, .output = Array::blank(kF32, {})},
          {.op = GPUPRIM_OP_MEAN, .axes = 1, .input = matrix, .output = Array::blank(kF32, {32})},
          {.operation = Operation::kSegmented,
           .op = GPUPRIM_OP_LOGSUMEXP,
           .input = flat,
           .output = Array::blank(kF32, {2}),
           .offsets = Array::of(kI64, {0, 1000, static_cast<double>(items)})},
          {.operation = Operation::kSoftmax, .input = flat, .output = Array::blank(kF32, flat.shape)},
          {.operation = Operation::kSoftmax, .input = rows, .output = Array::blank(kF32, rows.shape)}};
}

class ReductionExtremes : public GpuTest {
 protected:
  gpuprim_reduce_args args_for(int32_t op, const gpuprim_tensor& input, const gpuprim_tensor& output,
                               uint32_t axes = 0) {
    return {.struct_size = sizeof(gpuprim_reduce_args), .op = op, .axes = axes, .input = input, .output = output};
  }
};

TEST_F(ReductionExtremes, MoreThanFourBillionItems) {
  if (small_run()) GTEST_SKIP() << "too large for a sanitizer";
  constexpr int64_t kItems = (int64_t{1} << 32) + 8;
  constexpr int64_t kPlace = kItems - 5;
  const Buffer items(queue(), kItems);
  items.fill(0);
  items.write(std::vector<uint8_t>{1}, kPlace);
  const Buffer results(queue(), 8 * sizeof(int64_t));
  auto args = args_for(GPUPRIM_OP_ARGMAX, items.view(GPUPRIM_DTYPE_U8, {kItems}), results.view(kI64, {}));
  must(gpuprim_reduce, queue(), &args);
  EXPECT_EQ(results.read<int64_t>()[0], 4294967299);

  args = args_for(GPUPRIM_OP_ARGMAX, items.view(GPUPRIM_DTYPE_U8, {kItems / 8, 8}), results.view(kI64, {8}), 1);
  must(gpuprim_reduce, queue(), &args);
  EXPECT_THAT(results.read<int64_t>(), testing::ElementsAre(0, 0, 0, kPlace / 8, 0, 0, 0, 0));

  const Buffer offsets(queue(), std::vector<int64_t>{0, 1, kPlace + 1, kItems});
  const gpuprim_segmented_reduce_args segments{.struct_size = sizeof(segments),
                                               .op = GPUPRIM_OP_ARGMAX,
                                               .input = items.view(GPUPRIM_DTYPE_U8, {kItems}),
                                               .offsets = offsets.view(kI64, {4}),
                                               .output = results.view(kI64, {3})};
  must(gpuprim_segmented_reduce, queue(), &segments);
  EXPECT_THAT(results.read<int64_t>(0, 3), testing::ElementsAre(0, kPlace - 1, 0));
}

// Equal positive items are the worst case: every rounding error has the same sign.
TEST_F(ReductionExtremes, SumErrorDoesNotGrowWithLength) {
  const int64_t items = small_run() ? 1 << 14 : 1 << 27;
  const Buffer input(queue(), items * sizeof(float));
  input.fill(0x3d);
  const double item = input.read<float>(0, 1)[0];
  const Buffer sum(queue(), sizeof(float));
  for (const auto& [level, count] : {std::pair{"auto", items}, {"thread", items >> 8}}) {
    queue().set_option("reduce.level", level);
    const auto args = args_for(GPUPRIM_OP_SUM, input.view(kF32, {count}), sum.view(kF32, {}));
    must(gpuprim_reduce, queue(), &args);
    const double exact = item * static_cast<double>(count);
    EXPECT_NEAR(sum.read<float>()[0], exact, 1e-6 * exact);
  }
}

TEST_F(ReductionExtremes, SameBitsOnEveryRun) {
  std::vector<Call> calls = cooperative_calls(small_run() ? 1 << 14 : 1 << 19);
  calls.insert(calls.begin(), {.operation = Operation::kSegmented,
                               .input = Array::of(GPUPRIM_DTYPE_F64, Numbers(250000, 0.1)),
                               .output = Array::blank(GPUPRIM_DTYPE_F64, {1}),
                               .offsets = Array::of(GPUPRIM_DTYPE_I32, {0, 250000})});
  int runs = small_run() ? 2 : 200;
  for (const Call& call : calls) {
    const PlacedCall placed(queue(), call);
    ASSERT_THAT(placed.run(), Succeeds());
    const std::vector<uint8_t> first = placed.output_bytes();
    for (int run = 1; run < runs; ++run) {
      ASSERT_THAT(placed.start(), Succeeds());
      ASSERT_TRUE(placed.output_bytes() == first) << call.describe();
    }
    runs = std::min(runs, 10);
  }
}

TEST_F(ReductionExtremes, GraphsReplayOnNewInputBetweenDirectCalls) {
  const TestQueue host(GPUPRIM_DEVICE_HOST);
  for (Call& call : cooperative_calls(small_run() ? 1 << 14 : 1 << 19)) {
    const PlacedCall placed(queue(), call);
    const TestGraph graph = queue().capture([&] { ASSERT_THAT(placed.start(), Succeeds()); });
    ASSERT_THAT(placed.start(), Succeeds());
    must(gpuprim_graph_launch, queue(), graph.get());
    call.input = normal(call.input.shape, 2);
    placed.replace_input(call.input);
    must(gpuprim_graph_launch, queue(), graph.get());
    EXPECT_TRUE(same_results(placed.fetch(), results_of(host, call)));
  }
}

// Each call reads what the one before it wrote, which only holds if it waits for that one in time.
TEST_F(ReductionExtremes, ChainedCallsSeeEachOther) {
  const int64_t side = small_run() ? 64 : 1024;
  const Buffer ones(queue(), std::vector<float>(side * side, 1));
  const Buffer rows(queue(), std::vector<float>(side, 0));
  const Buffer total(queue(), std::vector<float>{0});
  auto grow = args_for(GPUPRIM_OP_SUM, ones.view(kF32, {side, side}), rows.view(kF32, {side}), 2);
  auto collect = args_for(GPUPRIM_OP_MEAN, grow.output, total.view(kF32, {}));
  grow.flags = GPUPRIM_REDUCE_ACCUMULATE;
  const TestGraph graph = queue().capture([&] {
    for (int round = 0; round < 20; ++round) {
      grow.axes = 1 + round % 2;
      must(gpuprim_reduce, queue(), &grow);
      must(gpuprim_reduce, queue(), &collect);
    }
  });
  must(gpuprim_graph_launch, queue(), graph.get());
  EXPECT_EQ(total.read<float>()[0], 20 * side);
}

TEST_F(ReductionExtremes, BlocksNeedNotAllBeResident) {
  if (small_run()) GTEST_SKIP() << "a sanitizer runs one kernel at a time";
  constexpr int64_t kItems = 1 << 20;
  constexpr int kRounds = 20;
  const Buffer ones(queue(), std::vector<float>(kItems, 1));
  const Buffer twos(queue(), std::vector<float>(kItems, 2));
  const Buffer sums(queue(), kRounds * sizeof(float));
  const auto sum_in_turn = [&] {
    for (int round = 0; round < kRounds; ++round) {
      const auto args = args_for(GPUPRIM_OP_SUM, (round % 2 == 0 ? ones : twos).view(kF32, {kItems}),
                                 view_of(sums.address() + round * sizeof(float), kF32, {}));
      must(gpuprim_reduce, queue(), &args);
    }
  };
  // A cluster needs several free multiprocessors side by side, which is not what is tested here.
  std::vector<Call> calls = cooperative_calls(kItems);
  calls.pop_back();
  std::vector<PlacedCall> others;
  std::vector<std::vector<uint8_t>> expected;
  for (const Call& call : calls) {
    ASSERT_THAT(others.emplace_back(queue(), call).run(), Succeeds());
    expected.push_back(others.back().output_bytes());
  }
  sum_in_turn();
  sums.fill(0);
  queue().synchronize();
  {
    const GpuHog hog(2);
    sum_in_turn();
    for (const PlacedCall& other : others) EXPECT_THAT(other.run(), Succeeds());
    EXPECT_TRUE(hog.holding());
  }
  const std::vector<float> got = sums.read<float>();
  for (int round = 0; round < kRounds; ++round) EXPECT_EQ(got[round], round % 2 == 0 ? 1048576 : 2097152);
  for (size_t i = 0; i < others.size(); ++i) EXPECT_TRUE(others[i].output_bytes() == expected[i]);
}

}  // namespace
}  // namespace gpuprim::test::reduction
