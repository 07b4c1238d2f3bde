// Bad calls get an error that names the argument, and write nothing.
#include "reduce/harness.hpp"

namespace gpuprim::test::reduction {
namespace {

constexpr gpuprim_dtype kF32 = GPUPRIM_DTYPE_F32;

Array floats(const Sizes& shape) { return Array::blank(kF32, shape); }

class ReductionRefusals : public BackEndTest {
 protected:
  // The call is good until `spoil` has changed it.
  void expect_refused(Call call, const std::string& text, const std::function<void(Call&)>& spoil) {
    spoil(call);
    const PlacedCall placed(queue(), call);
    EXPECT_THAT(placed.run(), IsRefusedWith(text));
    EXPECT_TRUE(placed.fetch().output.bytes == call.output.bytes) << text;
  }
};

TEST_P(ReductionRefusals, Reduce) {
  const Call good{.axes = 2, .input = floats({2, 3}), .output = floats({2})};
  ASSERT_THAT(PlacedCall(queue(), good).run(), Succeeds());
  expect_refused(good, "args.op is 0", [](Call& call) { call.op = 0; });
  expect_refused(good, "args.op is 14", [](Call& call) { call.op = 14; });
  expect_refused(good, "args.flags", [](Call& call) { call.flags = 4; });
  expect_refused(good, "args.axes is 0x4", [](Call& call) { call.axes = 4; });
  expect_refused(good, "output (f32 3", [](Call& call) { call.output = floats({3}); });
  expect_refused(good, "output (f32 2x3", [](Call& call) { call.output = floats({2, 3}); });
  expect_refused(good, "elements overlap", [](Call& call) { call.output = Array::blank(kF32, {2}, {0}); });
  expect_refused(good, "output.dtype is f32", [](Call& call) { call.op = GPUPRIM_OP_ARGMAX; });
  expect_refused(good, "output.dtype is f32", [](Call& call) { call.input.dtype = GPUPRIM_DTYPE_I32; });
  expect_refused(good, "second is left out", [](Call& call) { call.op = GPUPRIM_OP_MIN_MAX; });
  expect_refused(good, "has one result", [](Call& call) { call.second = call.output; });
  expect_refused(good, "args.correction is 1", [](Call& call) { call.parameter = 1; });
  expect_refused(good, "length.dtype is f32", [](Call& call) { call.length = floats({1}); });
  expect_refused(good, "args.correction is -1", [](Call& call) {
    call.op = GPUPRIM_OP_VARIANCE;
    call.parameter = -1;
  });
  expect_refused(good, "GPUPRIM_REDUCE_ACCUMULATE", [](Call& call) {
    call.op = GPUPRIM_OP_MEAN;
    call.flags = GPUPRIM_REDUCE_ACCUMULATE;
  });
  expect_refused(good, "cannot hold 2147483648", [](Call& call) {
    call.op = GPUPRIM_OP_ARGMAX;
    call.input = Array::blank(kF32, {2, (int64_t{1} << 31) + 1}, {1, 0});
    call.output.dtype = GPUPRIM_DTYPE_I32;
  });
}

TEST_P(ReductionRefusals, SegmentedReduce) {
  const Call good{.operation = Operation::kSegmented,
                  .input = floats({4}),
                  .output = floats({2}),
                  .offsets = Array::of(GPUPRIM_DTYPE_I32, {0, 1, 4})};
  ASSERT_THAT(PlacedCall(queue(), good).run(), Succeeds());
  expect_refused(good, "input.rank is 2", [](Call& call) { call.input = floats({2, 2}); });
  expect_refused(good, "offsets.dtype is f32", [](Call& call) { call.offsets = floats({3}); });
  expect_refused(good, "must be a vector of 2", [](Call& call) { call.output = floats({3}); });
  expect_refused(good, "must be contiguous", [](Call& call) { call.offsets.strides = {0}; });
}

TEST_P(ReductionRefusals, RescaledReduce) {
  const Call good{.operation = Operation::kRescaled,
                  .input = floats({4}),
                  .output = floats({}),
                  .weights = {floats({4})},
                  .weighted_sums = {floats({})}};
  ASSERT_THAT(PlacedCall(queue(), good).run(), Succeeds());
  for (const double base : {1.0, 0.5, -2.0, kInf, kNan})
    expect_refused(good, "args.base", [&](Call& call) { call.parameter = base; });
  expect_refused(good, "x.dtype is i32", [](Call& call) { call.input.dtype = GPUPRIM_DTYPE_I32; });
  expect_refused(good, "anchor.dtype is bf16", [](Call& call) { call.output.dtype = GPUPRIM_DTYPE_BF16; });
  expect_refused(good, "weights[0] (f32 3", [](Call& call) { call.weights[0] = floats({3}); });
  expect_refused(good, "weights[0].dtype is f16", [](Call& call) { call.weights[0].dtype = GPUPRIM_DTYPE_F16; });
  expect_refused(good, "weights[2] and weighted_sums[2]", [](Call& call) { call.weights[2] = floats({4}); });
}

TEST_P(ReductionRefusals, Softmax) {
  const Call good{.operation = Operation::kSoftmax, .input = floats({2, 3}), .output = floats({2, 3})};
  ASSERT_THAT(PlacedCall(queue(), good).run(), Succeeds());
  expect_refused(good, "args.axes is 0x3", [](Call& call) { call.axes = 3; });
  expect_refused(good, "args.flags", [](Call& call) { call.flags = 8; });
  expect_refused(good, "GPUPRIM_SOFTMAX_SCALE_GIVEN is not set", [](Call& call) { call.parameter = 2; });
  expect_refused(good, "must have the shape of input", [](Call& call) { call.output = floats({3, 2}); });
  expect_refused(good, "input.dtype is i32", [](Call& call) { call.input.dtype = GPUPRIM_DTYPE_I32; });
  expect_refused(good, "no axis", [](Call& call) { call.input = call.output = floats({}); });
  expect_refused(good, "must be finite", [](Call& call) {
    call.flags = GPUPRIM_SOFTMAX_SCALE_GIVEN;
    call.parameter = kNan;
  });
}

TEST_P(ReductionRefusals, OutputsThatOverlapInputs) {
  const Buffer memory(queue(), 64);
  auto reduce = sized<gpuprim_reduce_args>();
  reduce.op = GPUPRIM_OP_SUM;
  reduce.input = memory.view(kF32, {8});
  reduce.output = view_of(memory.address() + 28, kF32, {});
  EXPECT_THAT(call(gpuprim_reduce, queue(), &reduce), IsRefusedWith("overlaps input"));
  auto softmax = sized<gpuprim_softmax_args>();
  softmax.input = reduce.input;
  softmax.output = view_of(memory.address() + 4, kF32, {8});
  EXPECT_THAT(call(gpuprim_softmax, queue(), &softmax), IsRefusedWith("overlaps input"));
}

GPUPRIM_ON_BOTH_BACK_ENDS(ReductionRefusals);

}  // namespace
}  // namespace gpuprim::test::reduction
