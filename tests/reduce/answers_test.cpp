// Known answers, which pin the host back end as much as the kernels.
#include <cmath>
#include <numeric>

#include "reduce/harness.hpp"

namespace gpuprim::test::reduction {
namespace {

constexpr gpuprim_dtype kF32 = GPUPRIM_DTYPE_F32;
constexpr gpuprim_dtype kF64 = GPUPRIM_DTYPE_F64;
constexpr gpuprim_dtype kI32 = GPUPRIM_DTYPE_I32;
constexpr gpuprim_dtype kI64 = GPUPRIM_DTYPE_I64;

Array floats(const Numbers& values, const Sizes& shape = {}) { return Array::of(kF32, values, shape); }

class ReductionAnswers : public BackEndTest {
 protected:
  Call run(const Call& call) { return results_of(queue(), call); }
  Numbers output_of(const Call& call) { return run(call).output.numbers(); }

  Numbers reduce_all(int32_t op, const Array& input, gpuprim_dtype output = kF32, uint32_t flags = 0) {
    return output_of({.op = op, .flags = flags, .input = input, .output = Array::blank(output, {})});
  }

  Numbers softmax(const Array& input, uint32_t flags = 0, double scale = 0) {
    return run({.operation = Operation::kSoftmax, .flags = flags, .parameter = scale, .input = input}).input.numbers();
  }

  static Call segmented(int32_t op, const Numbers& items, const Numbers& offsets, gpuprim_dtype output = kF32) {
    return {.operation = Operation::kSegmented,
            .op = op,
            .input = floats(items),
            .output = Array::blank(output, {std::max<int64_t>(std::ssize(offsets) - 1, 0)}),
            .offsets = Array::of(kI32, offsets)};
  }

  static Call rescaled(const Numbers& x, const Numbers& weights, double base = 0) {
    const Array scalar = Array::blank(kF32, {});
    return {.operation = Operation::kRescaled,
            .parameter = base,
            .input = floats(x),
            .output = scalar,
            .second = scalar,
            .weights = {floats(weights)},
            .weighted_sums = {scalar}};
  }

  static Numbers state_of(const Call& call) {
    return {call.output.numbers().at(0), call.second.numbers().at(0), call.weighted_sums[0].numbers().at(0)};
  }
};

TEST_P(ReductionAnswers, EveryOperatorOnEveryDtype) {
  for (gpuprim_dtype dtype = GPUPRIM_DTYPE_U8; dtype <= kF64; ++dtype) {
    SCOPED_TRACE(gpuprim_dtype_name(dtype));
    const Array input = Array::of(dtype, {2, 1, 6, 3});
    const gpuprim_dtype total = is_real(dtype) ? kF32 : kI64;
    EXPECT_THAT(reduce_all(GPUPRIM_OP_SUM, input, total), Are({12}));
    EXPECT_THAT(reduce_all(GPUPRIM_OP_PRODUCT, input, total), Are({36}));
    EXPECT_THAT(reduce_all(GPUPRIM_OP_SUM_OF_SQUARES, input, total), Are({50}));
    EXPECT_THAT(reduce_all(GPUPRIM_OP_MIN, input, dtype), Are({1}));
    EXPECT_THAT(reduce_all(GPUPRIM_OP_MAX, input, dtype), Are({6}));
    EXPECT_THAT(reduce_all(GPUPRIM_OP_ARGMIN, input, kI64), Are({1}));
    EXPECT_THAT(reduce_all(GPUPRIM_OP_ARGMAX, input, kI32), Are({2}));
    EXPECT_THAT(reduce_all(GPUPRIM_OP_MEAN, input), Are({3}));
    EXPECT_THAT(reduce_all(GPUPRIM_OP_VARIANCE, input), Are({3.5}));
    EXPECT_THAT(reduce_all(GPUPRIM_OP_LOGSUMEXP, input), Are({6.0721723}));
    EXPECT_THAT(reduce_all(GPUPRIM_OP_COUNT_NONZERO, Array::of(dtype, {0, 5, 0, 1, 1}), kI64), Are({3}));
  }
}

TEST_P(ReductionAnswers, PairsComeFromOneCall) {
  Call call{.op = GPUPRIM_OP_MIN_MAX, .input = floats({2, -1, 6, 5}), .output = floats({0}), .second = floats({0})};
  const auto pair = [&] {
    const Call done = run(call);
    return Numbers{done.output.numbers().at(0), done.second.numbers().at(0)};
  };
  EXPECT_THAT(pair(), Are({-1, 6}));
  call.op = GPUPRIM_OP_MEAN_VARIANCE;
  call.parameter = 1;
  EXPECT_THAT(pair(), Are({3, 10}));
  call.parameter = 4;
  EXPECT_THAT(pair(), Are({3, kNan}));
  call = {.op = GPUPRIM_OP_ARGMIN, .input = call.input, .output = Array::blank(kI64, {}), .second = call.second};
  EXPECT_THAT(pair(), Are({1, -1}));
}

TEST_P(ReductionAnswers, SignedIntegersKeepTheirOrderAndSumsAreWide) {
  const Array bytes = Array::of(GPUPRIM_DTYPE_I8, {-128, 127, -128, -1});
  EXPECT_THAT(reduce_all(GPUPRIM_OP_MIN, bytes, GPUPRIM_DTYPE_I8), Are({-128}));
  EXPECT_THAT(reduce_all(GPUPRIM_OP_SUM, bytes, kI64), Are({-130}));
  EXPECT_EQ(reduce_all(GPUPRIM_OP_SUM, Array::of(kI32, {INT32_MAX, INT32_MAX, 2}), kI64), Numbers{0x1p32});
  EXPECT_THAT(reduce_all(GPUPRIM_OP_MEAN, Array::of(kI64, {0x1p62, 0x1p62, 0x1p62, 0x1p62}), kF64), Are({0x1p62}));
}

TEST_P(ReductionAnswers, AnySetOfAxes) {
  const Array cube = floats({1, 2, 3, 4, 5, 9, 7, 8}, {2, 2, 2});
  EXPECT_THAT(output_of({.axes = 0b101, .input = cube, .output = Array::blank(kF32, {2})}), Are({17, 22}));
  EXPECT_THAT(output_of({.axes = 0b010, .input = cube, .output = Array::blank(kF32, {2, 1, 2})}), Are({4, 6, 12, 17}));
  EXPECT_THAT(output_of({.op = GPUPRIM_OP_ARGMAX, .axes = 0b011, .input = cube, .output = Array::blank(kI64, {2})}),
              Are({3, 2}));
}

TEST_P(ReductionAnswers, NoItemsGiveTheIdentity) {
  const Array none = floats({});
  EXPECT_THAT(reduce_all(GPUPRIM_OP_SUM, none), Are({0}));
  EXPECT_THAT(reduce_all(GPUPRIM_OP_PRODUCT, none), Are({1}));
  EXPECT_THAT(reduce_all(GPUPRIM_OP_MAX, none), Are({-kInf}));
  EXPECT_THAT(reduce_all(GPUPRIM_OP_MIN, none), Are({kInf}));
  EXPECT_THAT(reduce_all(GPUPRIM_OP_ARGMAX, none, kI64), Are({-1}));
  EXPECT_THAT(reduce_all(GPUPRIM_OP_LOGSUMEXP, none), Are({-kInf}));
  EXPECT_THAT(reduce_all(GPUPRIM_OP_MEAN, none), Are({kNan}));
  EXPECT_THAT(reduce_all(GPUPRIM_OP_MAX, Array::of(GPUPRIM_DTYPE_I16, {}), GPUPRIM_DTYPE_I16), Are({-32768}));
}

TEST_P(ReductionAnswers, InfinitiesAreOrdinaryItems) {
  EXPECT_THAT(reduce_all(GPUPRIM_OP_MIN, floats(Numbers(10, kInf))), Are({kInf}));
  EXPECT_THAT(reduce_all(GPUPRIM_OP_ARGMAX, floats({-kInf}), kI64), Are({0}));
  EXPECT_THAT(reduce_all(GPUPRIM_OP_LOGSUMEXP, floats({1, kInf, kInf})), Are({kInf}));
  EXPECT_THAT(reduce_all(GPUPRIM_OP_MEAN, floats({kInf, kNan, 1}), kF32, GPUPRIM_REDUCE_SKIP_NAN), Are({kInf}));
}

TEST_P(ReductionAnswers, NanPropagatesUnlessSkipped) {
  const Array input = floats({3, kNan, 1, 5});
  EXPECT_THAT(reduce_all(GPUPRIM_OP_MAX, input), Are({kNan}));
  EXPECT_THAT(reduce_all(GPUPRIM_OP_ARGMAX, input, kI64), Are({1}));
  EXPECT_THAT(reduce_all(GPUPRIM_OP_ARGMIN, input, kI64), Are({1}));
  EXPECT_THAT(reduce_all(GPUPRIM_OP_MAX, input, kF32, GPUPRIM_REDUCE_SKIP_NAN), Are({5}));
  EXPECT_THAT(reduce_all(GPUPRIM_OP_ARGMAX, input, kI64, GPUPRIM_REDUCE_SKIP_NAN), Are({3}));
  EXPECT_THAT(reduce_all(GPUPRIM_OP_ARGMIN, input, kI64, GPUPRIM_REDUCE_SKIP_NAN), Are({2}));
  EXPECT_THAT(reduce_all(GPUPRIM_OP_MEAN, input, kF32, GPUPRIM_REDUCE_SKIP_NAN), Are({3}));
}

// One row for each place of the NaN: on both sides of every power of two, which is what all tiles measure.
TEST_P(ReductionAnswers, NanAtEveryTileEdge) {
  constexpr int64_t kLength = (1 << 14) + 4;
  Numbers places;
  for (int64_t edge = 2; edge < kLength; edge *= 2)
    places.insert(places.end(), {static_cast<double>(edge - 1), static_cast<double>(edge)});
  const int64_t rows = std::ssize(places);
  Call call{
      .axes = 2, .input = floats(Numbers(rows * kLength, 1), {rows, kLength}), .output = Array::blank(kI64, {rows})};
  for (int64_t row = 0; row < rows; ++row) call.input.set(row * kLength + static_cast<int64_t>(places[row]), kNan);
  for (const int32_t op : {GPUPRIM_OP_ARGMAX, GPUPRIM_OP_ARGMIN}) {
    call.op = op;
    EXPECT_EQ(output_of(call), places);
  }
  call.op = GPUPRIM_OP_MAX;
  call.output = floats(Numbers(rows));
  EXPECT_THAT(output_of(call), Are(Numbers(rows, kNan)));
  call.flags = GPUPRIM_REDUCE_SKIP_NAN;
  EXPECT_THAT(output_of(call), Are(Numbers(rows, 1)));
}

TEST_P(ReductionAnswers, TiesGoToTheLowestIndex) {
  const Array rows = floats({1, 1, 1, 1, 0, 1, 1, 1}, {2, 4});
  EXPECT_THAT(output_of({.op = GPUPRIM_OP_ARGMAX, .axes = 2, .input = rows, .output = Array::blank(kI64, {2})}),
              Are({0, 1}));
}

TEST_P(ReductionAnswers, EveryMisalignment) {
  Numbers items(1000);
  std::iota(items.begin(), items.end(), 1);
  Call call{.input = floats(items), .output = Array::blank(kF32, {})};
  for (int shifts = 0; shifts < 16; ++shifts) {
    call.input.misalignment = shifts % 4;
    call.output.misalignment = shifts / 4;
    EXPECT_EQ(output_of(call), Numbers{500500});
  }
}

TEST_P(ReductionAnswers, ALargeMeanDoesNotCancelTheVariance) {
  Array input = Array::blank(kF32, {30000});
  input.fill([step = 0]() mutable { return 1e7 + step++ % 3; });
  EXPECT_THAT(reduce_all(GPUPRIM_OP_VARIANCE, input), testing::ElementsAre(testing::DoubleNear(2.0 / 3, 2e-6)));
}

TEST_P(ReductionAnswers, IntegersAreReadAsDoubles) {
  const auto result_of = [&](int32_t op, const Array& input) {
    return output_of({.op = op, .input = input, .output = Array::of(GPUPRIM_DTYPE_F64, {0})}).at(0);
  };
  const Array exact = Array::of(GPUPRIM_DTYPE_U32, {UINT32_MAX, UINT32_MAX - 1});
  EXPECT_EQ(result_of(GPUPRIM_OP_MEAN, exact), UINT32_MAX - 0.5);
  EXPECT_EQ(result_of(GPUPRIM_OP_VARIANCE, exact), 0.25);
  EXPECT_NEAR(result_of(GPUPRIM_OP_LOGSUMEXP, exact), UINT32_MAX + 0.3132617, 1e-6);

  Array rounded = Array::blank(GPUPRIM_DTYPE_U64, {2});
  std::ranges::fill(rounded.bytes, 0xff);
  rounded.bytes[0] = 0xfe;
  EXPECT_EQ(result_of(GPUPRIM_OP_MEAN, rounded), 0x1p64);
  EXPECT_EQ(result_of(GPUPRIM_OP_VARIANCE, rounded), 0);
}

TEST_P(ReductionAnswers, AVarianceTooLargeForItsTypeIsInfinite) {
  Array input = Array::blank(kF32, {4096});
  input.fill([step = 0]() mutable { return step++ % 2 * 1e20; });
  EXPECT_THAT(output_of({.op = GPUPRIM_OP_VARIANCE, .input = input, .output = floats({0})}), Are({INFINITY}));
}

TEST_P(ReductionAnswers, PiecesAccumulate) {
  const auto with = [&](int32_t op, const Array& held) {
    return output_of({.op = op, .flags = GPUPRIM_REDUCE_ACCUMULATE, .input = floats({2, 3}), .output = held});
  };
  EXPECT_THAT(with(GPUPRIM_OP_SUM, floats({10})), Are({15}));
  EXPECT_THAT(with(GPUPRIM_OP_PRODUCT, floats({10})), Are({60}));
  EXPECT_THAT(with(GPUPRIM_OP_MIN, floats({10})), Are({2}));
  EXPECT_THAT(with(GPUPRIM_OP_MAX, floats({10})), Are({10}));
  EXPECT_THAT(with(GPUPRIM_OP_SUM_OF_SQUARES, floats({10})), Are({23}));
  EXPECT_THAT(with(GPUPRIM_OP_COUNT_NONZERO, Array::of(kI64, {10})), Are({12}));
  EXPECT_THAT(with(GPUPRIM_OP_LOGSUMEXP, floats({1})), Are({3.4076060}));
}

TEST_P(ReductionAnswers, ALengthOnTheDeviceLimitsTheLeadingAxis) {
  Call call{.axes = 1,
            .input = floats({1, 2, 3, 4, kNan, kNan}, {3, 2}),
            .output = floats({0, 0}),
            .length = Array::of(kI64, {2})};
  EXPECT_THAT(output_of(call), Are({4, 6}));
  call.axes = 2;
  call.output = floats({0, 0, 99});
  EXPECT_THAT(output_of(call), Are({3, 7, 99}));
  for (const double length : {4, -1}) {
    call.length.set(0, length);
    const PlacedCall placed(queue(), call);
    EXPECT_THAT(placed.run(), FailsWith(GPUPRIM_FAULT_BAD_LENGTH, "gpuprim_reduce"));
    EXPECT_THAT(placed.fetch().output.numbers(), Are({0, 0, 99}));
  }
}

TEST_P(ReductionAnswers, Segments) {
  EXPECT_THAT(output_of(segmented(GPUPRIM_OP_SUM, {1, 2, 3}, {0, 2, 2, 3})), Are({3, 0, 3}));
  EXPECT_THAT(output_of(segmented(GPUPRIM_OP_MEAN, {9, 1, 2, 3, 9}, {1, 1, 4})), Are({kNan, 2}));
  EXPECT_THAT(output_of(segmented(GPUPRIM_OP_ARGMAX, {1, 2, 5, 3}, {0, 2, 2, 4}, kI64)), Are({1, -1, 0}));
  EXPECT_THAT(output_of(segmented(GPUPRIM_OP_SUM, {1, 2, 3}, {0})), Are({}));
  EXPECT_THAT(output_of(segmented(GPUPRIM_OP_SUM, {}, {})), Are({}));
}

// Each spoils a run of good offsets, however the work is then split. The queue must work afterwards.
TEST_P(ReductionAnswers, BadOffsetsAreAFault) {
  constexpr int kSegments = 3000;
  Numbers good(kSegments + 1);
  std::ranges::generate(good, [next = -2]() mutable { return next += 2; });
  const Numbers items(size_t{2} * kSegments, 1);
  std::mt19937 engine(1);
  for (int turn = 0; turn < (small_run() ? 10 : 60); ++turn) {
    Numbers offsets = good;
    const int at = std::array{0, kSegments, 2 + static_cast<int>(engine() % 2000)}.at(std::min(turn / 5, 2));
    const int count = at % kSegments == 0 || turn % 2 == 0 ? 1 : 1 + static_cast<int>(engine() % 500);
    const double wrong =
        std::array{-1, INT32_MIN, INT32_MAX, at == 0 ? 3 : 1, at == kSegments ? 6001 : 5999}.at(turn % 5);
    std::fill_n(offsets.begin() + at, count, wrong);
    Call call = segmented(turn % 4 < 2 ? GPUPRIM_OP_SUM : GPUPRIM_OP_MAX, items, offsets);
    if (turn % 3 == 0) call.offsets = Array::of(kI64, offsets);
    for (const char* kernel : {"teams", "scan"}) {
      queue().set_option("segmented_reduce.kernel", kernel);
      EXPECT_THAT(PlacedCall(queue(), call).run(), FailsWith(GPUPRIM_FAULT_BAD_OFFSETS, "gpuprim_segmented_reduce"))
          << turn << " " << kernel;
    }
  }
  EXPECT_EQ(output_of(segmented(GPUPRIM_OP_SUM, items, good)), Numbers(kSegments, 2));
}

// Half-way between two powers of two is where the series is worst.
TEST_P(ReductionAnswers, ExponentialsOfDoublesAreAccurateOverTheirWholeRange) {
  const Numbers items{0, -0.3465, -700, -740, -800};
  const Array row = Array::of(GPUPRIM_DTYPE_F64, items);
  const Numbers got = output_of({.operation = Operation::kSoftmax, .input = row, .output = row});
  const auto ratio = [&](size_t i) { return got.at(i) * (1 + std::exp(items[1])) / std::exp(items[i]); };
  EXPECT_NEAR(ratio(0), 1, 1e-14);
  EXPECT_NEAR(ratio(1), 1, 1e-14);
  EXPECT_NEAR(ratio(2), 1, 1e-12);  // The exponent's own rounding grows with it.
  EXPECT_NEAR(ratio(3), 1, 0.05);   // A subnormal of a few bits.
  EXPECT_EQ(got.at(4), 0);
}

TEST_P(ReductionAnswers, RescaledState) {
  EXPECT_THAT(state_of(run(rescaled({1, 2, 3}, {1, 1, 1}))), Are({3, 1.5032147, 1.5032147}));
  EXPECT_THAT(reduce_all(GPUPRIM_OP_LOGSUMEXP, floats({1, 2, 3})), Are({3.4076060}));
  EXPECT_THAT(state_of(run(rescaled({1, 2, 3, -kInf}, {8, 6, 1, kNan}, 2))), Are({3, 1.75, 6}));
}

TEST_P(ReductionAnswers, RescaledPiecesAndShardsMerge) {
  Call next = run(rescaled({1, 2}, {8, 6}, 2));
  next.flags = GPUPRIM_REDUCE_ACCUMULATE;
  next.input = floats({3});
  next.weights[0] = floats({1});
  EXPECT_THAT(state_of(run(next)), Are({3, 1.75, 6}));
  // The shards {1, 2} and {3}, and one that is empty.
  EXPECT_THAT(run(rescaled({2, 3, -kInf}, {1.5, 1, 0}, 2)).weighted_sums[0].numbers(), Are({1.75}));
}

TEST_P(ReductionAnswers, EmptyAndMaskedStatesMergeWithoutNan) {
  Call state = run(rescaled({}, {}));
  EXPECT_THAT(state_of(state), Are({-kInf, 0, 0}));
  state.flags = GPUPRIM_REDUCE_ACCUMULATE;
  state.input = floats({-kInf, -kInf});
  state.weights[0] = floats({0, 0});
  EXPECT_THAT(state_of(run(state)), Are({-kInf, 0, 0}));
}

TEST_P(ReductionAnswers, Softmax) {
  const Array input = floats({1, 2, 3});
  EXPECT_THAT(softmax(input), Are({0.09003057, 0.24472847, 0.66524096}));
  EXPECT_THAT(softmax(input, GPUPRIM_SOFTMAX_LOG), Are({-2.4076060, -1.4076060, -0.40760596}));
  EXPECT_THAT(softmax(floats({-6, -4, -2}), GPUPRIM_SOFTMAX_SCALE_GIVEN, -0.5),
              Are({0.66524096, 0.24472847, 0.09003057}));
  EXPECT_THAT(softmax(input, GPUPRIM_SOFTMAX_SCALE_GIVEN, 0), Are(Numbers(3, 1.0 / 3)));
  EXPECT_THAT(softmax(floats({3e38, 3e38})), Are({0.5, 0.5}));
  EXPECT_THAT(output_of({.operation = Operation::kSoftmax,
                         .axes = 1,
                         .input = floats({0, 5, 0, -kInf}, {2, 2}),
                         .output = Array::blank(kF64, {2, 2})}),
              Are({0.5, 1, 0.5, 0}));
}

TEST_P(ReductionAnswers, SoftmaxOfVastlyManyEmptyRows) {
  EXPECT_THAT(softmax(Array::blank(kF32, {int64_t{1} << 40, 0})), Are({}));
}

TEST_P(ReductionAnswers, MaskedRows) {
  const Array masked = floats({-kInf, -kInf, -kInf, 7}, {2, 2});
  EXPECT_THAT(softmax(masked), Are({kNan, kNan, 0, 1}));
  EXPECT_THAT(softmax(masked, GPUPRIM_SOFTMAX_ZERO_MASKED), Are({0, 0, 0, 1}));
  EXPECT_THAT(softmax(masked, GPUPRIM_SOFTMAX_ZERO_MASKED | GPUPRIM_SOFTMAX_LOG), Are({-kInf, -kInf, -kInf, 0}));

  Array needle = floats(Numbers(100000, -kInf));
  needle.set(50000, 10);
  Numbers one_hot(100000);
  one_hot[50000] = 1;
  EXPECT_THAT(reduce_all(GPUPRIM_OP_LOGSUMEXP, needle), Are({10}));
  EXPECT_TRUE(softmax(needle) == one_hot);
}

GPUPRIM_ON_BOTH_BACK_ENDS(ReductionAnswers);

}  // namespace
}  // namespace gpuprim::test::reduction
