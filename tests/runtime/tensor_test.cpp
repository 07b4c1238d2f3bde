// Tensor views: what is refused, what is derived from them, and how DLPack's become ours.
#include "runtime/tensor.hpp"

#include <dlpack/dlpack.h>

#include <array>

#include "support/fixtures.hpp"

namespace gpuprim::test {
namespace {

using testing::ElementsAre;

constexpr uint64_t kAddress = 0x10000;
constexpr int64_t kHuge = int64_t{1} << 32;

Tensor checked(const std::vector<int64_t>& shape, const std::vector<int64_t>& strides = {}) {
  return Tensor::required("x", view_of(kAddress, GPUPRIM_DTYPE_F32, shape, strides));
}

TEST(Tensor, DerivesStridesCountAndSpan) {
  const Tensor dense = checked({2, 3, 4});
  EXPECT_THAT(dense.strides, ElementsAre(12, 4, 1, 0, 0, 0, 0, 0));
  EXPECT_EQ(dense.elements, 24);
  EXPECT_EQ(dense.span_bytes, 96);
  EXPECT_EQ(checked({3, 2}, {10, 1}).span_bytes, 88);
  EXPECT_EQ(checked({1000, 2}, {0, 1}).span_bytes, 8);
  EXPECT_EQ(checked({}).elements, 1);
  EXPECT_EQ(checked({5, 0, 7}).span_bytes, 0);
  EXPECT_EQ(checked({kHuge, 4}).elements, 4 * kHuge);
}

TEST(Tensor, IgnoresTheStrideOfAnAxisThatNeverSteps) {
  EXPECT_TRUE(checked({1, 4}, {INT64_MAX, 1}).contiguous());
  EXPECT_FALSE(checked({2, 4}, {5, 1}).contiguous());
  EXPECT_TRUE(checked({1, 4}, {99, 1}).same_view_as(checked({1, 4})));
  EXPECT_FALSE(checked({4, 4}, {1, 4}).same_view_as(checked({4, 4})));
}

TEST(Tensor, WithNoElementsHasStridesThatCannotOverflow) {
  EXPECT_EQ(checked({0, 32}, {1, INT64_MAX}).strides, checked({0, 32}).strides);
}

TEST(Tensor, IgnoresEntriesPastItsRank) {
  gpuprim_tensor view = view_of(kAddress, GPUPRIM_DTYPE_F32, {4});
  view.shape[1] = view.strides[1] = -1;
  EXPECT_TRUE(Tensor::required("x", view).same_view_as(checked({4})));
}

class BadTensor : public BackEndTest {};
GPUPRIM_ON_BOTH_BACK_ENDS(BadTensor);

TEST_P(BadTensor, IsRefusedByNameAndNothingIsWritten) {
  const Buffer input(queue(), std::vector<uint16_t>(64));
  const Buffer output(queue(), 64 * sizeof(float));
  auto good = sized<gpuprim_gemm_args>();
  good.a = good.b = input.view(GPUPRIM_DTYPE_BF16, {8, 8});
  good.d = output.view(GPUPRIM_DTYPE_F32, {8, 8});

  const auto shaped = [&](const std::vector<int64_t>& shape, const std::vector<int64_t>& strides = {}) {
    return input.view(GPUPRIM_DTYPE_BF16, shape, strides);
  };
  const auto edited = [&](void (*edit)(gpuprim_tensor&)) {
    gpuprim_tensor view = good.a;
    edit(view);
    return view;
  };
  const std::pair<gpuprim_tensor, const char*> cases[] = {
      {{}, "a.dtype is 0"},
      {edited([](gpuprim_tensor& a) { a.dtype = 99; }), "a.dtype is 99"},
      {edited([](gpuprim_tensor& a) { a.dtype = -1; }), "a.dtype is -1"},
      {edited([](gpuprim_tensor& a) { a.rank = 9; }), "a.rank is 9"},
      {edited([](gpuprim_tensor& a) { a.rank = -1; }), "a.rank is -1"},
      {edited([](gpuprim_tensor& a) { a.flags = uint64_t{1} << 40; }), "a.flags has unknown bits 0x10000000000"},
      {edited([](gpuprim_tensor& a) { a.strides[0] = 8; }), "GPUPRIM_TENSOR_STRIDED is not set"},
      {edited([](gpuprim_tensor& a) { a.address += 1; }), "not aligned"},
      {edited([](gpuprim_tensor& a) { a.address = 0; }), "a has a null address"},
      {edited([](gpuprim_tensor& a) { a.address = UINT64_MAX - 1; }), "wraps around"},
      {shaped({8, -8}), "a.shape[1] is -8"},
      {shaped({8, 8}, {-8, 1}), "a.strides[0] is -8"},
      {shaped({kHuge, kHuge}), "a.shape 4294967296x4294967296 overflows"},
      {shaped({kHuge, kHuge}, {0, 0}), "overflows"},
      {shaped({INT64_MAX, 1}), "overflows"},
      {shaped({0, kHuge, kHuge}), "overflows"},
      {shaped({8, 8}, {INT64_MAX, 1}), "a.strides 9223372036854775807, 1 overflow"},
      {shaped({5, 8}, {int64_t{1} << 62, 1}), "overflow"},
      {shaped(std::vector<int64_t>(8, 2), std::vector<int64_t>(8, INT64_MAX)), "overflow"},
  };
  for (const auto& [view, message] : cases) {
    gpuprim_gemm_args args = good;
    args.a = view;
    EXPECT_THAT(call(gpuprim_gemm, queue(), &args), IsRefusedWith(message));
  }

  gpuprim_gemm_args args = good;
  args.bias.address = input.address();
  EXPECT_THAT(call(gpuprim_gemm, queue(), &args), IsRefusedWith("bias.dtype is 0"));
  args = good;
  args.flags = 1U << 31;
  EXPECT_THAT(call(gpuprim_gemm, queue(), &args), IsRefusedWith("args.flags has unknown bits 0x80000000"));
  args = good;
  args.d = output.view(GPUPRIM_DTYPE_F32, {8, 8}, {0, 1});
  EXPECT_THAT(call(gpuprim_gemm, queue(), &args), IsRefusedWith("elements overlap"));
  args = good;
  args.a.address = output.address() + 128;
  EXPECT_THAT(call(gpuprim_gemm, queue(), &args), IsRefusedWith("overlaps a"));

  EXPECT_THAT(output.read<uint8_t>(), testing::Each(Buffer::kPoison));
  EXPECT_THAT(call(gpuprim_gemm, queue(), &good), Succeeds());
}

struct Dlpack : testing::Test {
  Outcome convert() { return call(gpuprim_tensor_from_dlpack, &source, &view); }

  std::array<int64_t, 3> shape{2, 1, 3};
  std::array<int64_t, 3> strides{1, -5, 2};
  DLTensor source{reinterpret_cast<void*>(kAddress), {kDLCUDA, 0}, 3, {kDLFloat, 32, 1}, shape.data(), nullptr, 16};
  gpuprim_tensor view{.address = 1};
};

TEST_F(Dlpack, WithoutStridesIsRowMajor) {
  ASSERT_THAT(convert(), Succeeds());
  EXPECT_EQ(view.address, kAddress + 16);
  EXPECT_EQ(view.rank, 3);
  EXPECT_EQ(view.flags, 0U);
  EXPECT_THAT(view.shape, ElementsAre(2, 1, 3, 0, 0, 0, 0, 0));
  EXPECT_THAT(view.strides, testing::Each(0));
}

TEST_F(Dlpack, KeepsTheStridesThatMatter) {
  source.strides = strides.data();
  ASSERT_THAT(convert(), Succeeds());
  EXPECT_EQ(view.flags, uint64_t{GPUPRIM_TENSOR_STRIDED});
  EXPECT_THAT(view.strides, ElementsAre(1, 0, 2, 0, 0, 0, 0, 0));
}

TEST_F(Dlpack, AScalarNeedsNoShape) {
  source.ndim = 0;
  source.shape = nullptr;
  ASSERT_THAT(convert(), Succeeds());
  EXPECT_EQ(view.rank, 0);
}

TEST_F(Dlpack, MapsEveryDtype) {
  std::string names;
  for (const uint8_t code : {kDLBool, kDLUInt, kDLInt, kDLBfloat, kDLFloat, kDLComplex}) {
    for (const uint8_t bits : {4, 8, 16, 32, 64, 128}) {
      source.dtype = {code, bits, 1};
      if (convert().status == GPUPRIM_OK) names += gpuprim_dtype_name(view.dtype) + std::string(" ");
    }
  }
  EXPECT_EQ(names, "u8 u8 u16 u32 u64 i8 i16 i32 i64 bf16 f16 f32 f64 ");
}

TEST_F(Dlpack, RefusesWhatHasNoViewAndWritesNothing) {
  const DLTensor good = source;
  source.dtype.lanes = 4;
  EXPECT_THAT(convert(), FailsWith(GPUPRIM_ERROR_UNSUPPORTED, "4 lanes"));
  source = good;
  source.device.device_type = kDLMetal;
  EXPECT_THAT(convert(), FailsWith(GPUPRIM_ERROR_UNSUPPORTED, "device_type is 8"));
  source = good;
  source.ndim = 9;
  EXPECT_THAT(convert(), IsRefusedWith("ndim is 9"));
  source = good;
  source.shape = nullptr;
  EXPECT_THAT(convert(), IsRefusedWith("shape is NULL"));
  source = good;
  strides[2] = -1;
  source.strides = strides.data();
  EXPECT_THAT(convert(), IsRefusedWith("strides[2] is -1"));
  EXPECT_THAT(call(gpuprim_tensor_from_dlpack, nullptr, &view), IsRefusedWith("dl_tensor is NULL"));
  EXPECT_THAT(call(gpuprim_tensor_from_dlpack, &good, nullptr), IsRefusedWith("tensor is NULL"));
  EXPECT_EQ(view.address, 1U);
}

}  // namespace
}  // namespace gpuprim::test
