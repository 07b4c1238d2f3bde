// Answers worked out by hand, on both back ends. Many of these inputs have broken other libraries.
#include <cmath>

#include "gemm/matrices.hpp"

namespace gpuprim::test {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::IsNan;

class Gemm : public BackEndTest {
 protected:
  std::vector<double> ones(gpuprim_dtype dtype, int64_t m, int64_t n, int64_t k) const {
    const TestMatrix a(queue(), dtype, {m, k}, all(1));
    const TestMatrix b(queue(), dtype, {k, n}, all(1), {.row_major = false});
    const TestMatrix d(queue(), kF32, {m, n});
    run(product_args(a, b, d));
    return d.read();
  }

  void run(const gpuprim_gemm_args& args) const { must(gpuprim_gemm, queue(), &args); }
};
GPUPRIM_ON_BOTH_BACK_ENDS(Gemm);

TEST_P(Gemm, KeepsTheTailOfADeepK) {
  EXPECT_THAT(ones(kF16, 1, 8, 11528), Each(11528));
  EXPECT_THAT(ones(kF16, 128, 128, 11528), Each(11528));
}

TEST_P(Gemm, GivesTheSameTwiceOnOneQueue) {
  EXPECT_THAT(ones(kBf16, 3088, 1, 4736), Each(4736));
  EXPECT_THAT(ones(kBf16, 3088, 1, 4736), Each(4736));
}

TEST_P(Gemm, LeavesTheRestOfAWiderMatrixAlone) {
  const TestMatrix a(queue(), kBf16, {32, 64}, all(1));
  const TestMatrix b(queue(), kBf16, {64, 470}, all(1), {.row_major = false});
  const TestMatrix wide(queue(), kBf16, {32, 512}, all(7));
  auto args = product_args(a, b, wide);
  args.d.shape[1] = 470;
  run(args);
  const std::vector<double> d = wide.read();
  for (size_t i = 0; i < d.size(); ++i) ASSERT_EQ(d[i], i % 512 < 470 ? 64 : 7) << i;
}

TEST_P(Gemm, MultipliesColumnMajorMatricesAtAnyAddress) {
  for (const int64_t offset : {0, 1}) {
    const Storage storage{.row_major = false, .offset = offset};
    const TestMatrix a(queue(), kF16, {2, 3}, [](auto, auto row, auto column) { return row + 2 * column; }, storage);
    const TestMatrix b(queue(), kF16, {3, 4}, [](auto, auto row, auto column) { return row + 3 * column; }, storage);
    const TestMatrix d(queue(), kF16, {2, 4}, {}, storage);
    run(product_args(a, b, d));
    EXPECT_THAT(d.read(), ElementsAre(10, 13, 28, 40, 46, 67, 64, 94));
  }
}

TEST_P(Gemm, NeverReadsWhatIsScaledByZero) {
  const TestMatrix ones(queue(), kBf16, {8, 8}, all(1));
  const TestMatrix nans(queue(), kBf16, {8, 8});
  const TestMatrix d(queue(), kF32, {8, 8});
  auto args = product_args(ones, ones, d);
  args.c = d;
  run(args);
  EXPECT_THAT(d.read(), Each(8));

  const TestMatrix c(queue(), kF32, {8, 8}, all(3));
  args.a = nans;
  args.c = c;
  args.flags = GPUPRIM_GEMM_ALPHA_GIVEN;
  args.beta = 2;
  run(args);
  EXPECT_THAT(d.read(), Each(6));
}

TEST_P(Gemm, AcceptsEmptySizes) {
  for (const gpuprim_dtype dtype : {kBf16, kF32}) {
    const TestMatrix d(queue(), kF32, {4, 4}, all(3));
    auto args = product_args(view_of(0, dtype, {4, 0}), view_of(0, dtype, {0, 4}), d);
    args.c = d;
    args.beta = 2;
    run(args);
    EXPECT_THAT(d.read(), Each(6));
    args.a.shape[0] = args.c.shape[0] = args.d.shape[0] = 0;
    run(args);
    EXPECT_THAT(d.read(), Each(6));
  }
}

TEST_P(Gemm, AddsTheBiasThenActivates) {
  const TestMatrix a(queue(), kBf16, {1, 1}, all(2));
  const TestMatrix b(queue(), kBf16, {1, 3}, all(1));
  const Buffer bias(queue(), std::vector<float>{-3, 0, NAN});
  const TestMatrix d(queue(), kF32, {1, 3});
  auto args = product_args(a, b, d);
  args.bias = bias.view(kF32, {3});
  const auto expect = [&](int32_t activation, double of_minus_one, double of_two) {
    args.activation = activation;
    run(args);
    EXPECT_THAT(d.read(), ElementsAre(DoubleNear(of_minus_one, 5e-7), DoubleNear(of_two, 5e-7), IsNan()));
  };
  expect(GPUPRIM_ACTIVATION_NONE, -1, 2);
  expect(GPUPRIM_ACTIVATION_RELU, 0, 2);
  expect(GPUPRIM_ACTIVATION_GELU, -0.15865525, 1.95449974);
  expect(GPUPRIM_ACTIVATION_SILU, -0.26894142, 1.76159416);
}

TEST_P(Gemm, RepeatsAMatrixOverABatch) {
  const TestMatrix a(queue(), kF16, {3, 1, 2}, [](auto matrix, auto, auto) { return matrix + 1; });
  const TestMatrix b(queue(), kF16, {3, 2, 1}, all(5), {.repeated = true});
  const TestMatrix d(queue(), kF32, {3, 1, 1});
  run(product_args(a, b, d));
  EXPECT_THAT(d.read(), ElementsAre(10, 20, 30));
}

class GroupedGemm : public Gemm {
 protected:
  // Six rows of ones, and three matrices that hold 10, 20 and 30. D starts as 7.
  std::vector<double> result(const std::vector<int32_t>& offsets, int64_t length, gpuprim_status status = GPUPRIM_OK) {
    const TestMatrix a(queue(), kBf16, {6, 1}, all(1));
    const TestMatrix b(queue(), kBf16, {3, 1, 1}, [](auto matrix, auto, auto) { return 10 * (matrix + 1); });
    const TestMatrix d(queue(), kF32, {6, 1}, all(7));
    const Buffer offsets_buffer(queue(), std::vector<int32_t>(4));
    const Buffer length_buffer(queue(), std::vector<int64_t>(1));
    auto args = product_args(a, b, d);
    args.group_offsets = offsets_buffer.view(GPUPRIM_DTYPE_I32, {4});
    args.length = length_buffer.view(GPUPRIM_DTYPE_I64, {1});
    // Both are read when the work runs, not when it is queued.
    const TestGraph graph = queue().capture([&] { run(args); });
    offsets_buffer.write(offsets);
    length_buffer.write(std::vector{length});
    must(gpuprim_graph_launch, queue(), graph.get());
    EXPECT_EQ(call(gpuprim_queue_synchronize, queue()).status, status);
    return d.read();
  }
};
GPUPRIM_ON_BOTH_BACK_ENDS(GroupedGemm);

TEST_P(GroupedGemm, WritesOnlyTheRowsOfItsGroups) {
  EXPECT_THAT(result({1, 3, 3, 5}, 6), ElementsAre(7, 10, 10, 30, 30, 7));
  EXPECT_THAT(result({0, 1, 2, 6}, 3), ElementsAre(10, 20, 30, 7, 7, 7));
  EXPECT_THAT(result({0, 0, 0, 0}, 6), Each(7));
}

TEST_P(GroupedGemm, FaultsOnBadOffsetsOrLengthAndWritesNothing) {
  EXPECT_THAT(result({0, 4, 3, 6}, 6, GPUPRIM_FAULT_BAD_OFFSETS), Each(7));
  EXPECT_THAT(result({0, 1, 2, 7}, 6, GPUPRIM_FAULT_BAD_OFFSETS), Each(7));
  EXPECT_THAT(result({-1, 1, 2, 6}, 6, GPUPRIM_FAULT_BAD_OFFSETS), Each(7));
  EXPECT_THAT(result({0, 1, 2, 6}, 7, GPUPRIM_FAULT_BAD_LENGTH), Each(7));
}

TEST_P(Gemm, RefusesBadArgumentsAndWritesNothing) {
  const TestMatrix a(queue(), kBf16, {4, 4}, all(1));
  const TestMatrix d(queue(), kBf16, {4, 4}, all(7));
  const gpuprim_gemm_args good = product_args(a, a, d);
  const auto outcome = [&](const std::function<void(gpuprim_gemm_args&)>& spoil) {
    gpuprim_gemm_args args = good;
    spoil(args);
    return call(gpuprim_gemm, queue(), &args);
  };
  EXPECT_THAT(outcome([](auto& args) { args.alpha = 2; }), IsRefusedWith("GPUPRIM_GEMM_ALPHA_GIVEN"));
  EXPECT_THAT(outcome([](auto& args) { args.beta = 1; }), IsRefusedWith("c is left out"));
  EXPECT_THAT(outcome([](auto& args) { args.flags = 2; }), IsRefusedWith("unknown bits"));
  EXPECT_THAT(outcome([](auto& args) { args.activation = 4; }), IsRefusedWith("args.activation is 4"));
  EXPECT_THAT(outcome([](auto& args) { args.b.dtype = kF16; }), IsRefusedWith("b.dtype is f16"));
  EXPECT_THAT(outcome([](auto& args) { args.a.dtype = GPUPRIM_DTYPE_I16; }), IsRefusedWith("a.dtype is i16"));
  EXPECT_THAT(outcome([](auto& args) { args.b.shape[0] = 3; }), IsRefusedWith("both are K"));
  EXPECT_THAT(outcome([](auto& args) { args.d.shape[1] = 3; }), IsRefusedWith("4 columns of b"));
  EXPECT_THAT(outcome([](auto& args) { args.d.rank = 1; }), IsRefusedWith("d.rank is 1"));
  EXPECT_THAT(outcome([](auto& args) { args.a = args.d; }), IsRefusedWith("overlaps a"));
  EXPECT_THAT(outcome([](auto& args) { args.d.strides[0] = 0; }), IsRefusedWith("elements overlap"));
  EXPECT_THAT(outcome([](auto& args) { args.bias = view_of(args.a.address, kBf16, {3}); }),
              IsRefusedWith("4 elements"));
  EXPECT_THAT(outcome([](auto& args) { args.group_offsets = view_of(args.a.address, GPUPRIM_DTYPE_I32, {2}); }),
              IsRefusedWith("b.rank is 2"));
  EXPECT_THAT(outcome([](auto& args) {
                args.beta = 1;
                args.c = view_of(args.d.address, kBf16, {4, 4}, {1, 4});
              }),
              IsRefusedWith("overlaps c"));
  EXPECT_THAT(d.read(), Each(7));
}

using HugeGemm = GpuTest;

TEST_F(HugeGemm, ReachesPastTwoToThe31Elements) {
  if (small_run()) GTEST_SKIP() << "4 GiB";
  constexpr int64_t kM = 65544;
  constexpr int64_t kN = 32768;
  const TestMatrix a(queue(), kBf16, {kM, 8}, [](auto, auto row, auto column) { return column == 0 ? row % 7 : 0; });
  const TestMatrix b(queue(), kBf16, {8, kN}, all(1));
  const Buffer d(queue(), kM * kN * 2);
  const auto args = product_args(a, b, d.view(kBf16, {kM, kN}));
  must(gpuprim_gemm, queue(), &args);
  const std::array<uint16_t, 7> bits{0, 0x3f80, 0x4000, 0x4040, 0x4080, 0x40a0, 0x40c0};
  for (int64_t row = kM - 1; row >= 0; row -= row > kM - 20 ? 1 : 257) {
    ASSERT_TRUE(d.read<uint16_t>(row * kN, kN) == std::vector(kN, bits.at(row % 7))) << row;
  }
}

}  // namespace
}  // namespace gpuprim::test
