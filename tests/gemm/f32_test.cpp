// f32 on tensor cores must be as good as f32 arithmetic.
#include <cfloat>
#include <cmath>
#include <random>

#include "gemm/kernels.hpp"
#include "gemm/matrices.hpp"

namespace gpuprim::test {
namespace {

using testing::Each;

class SplitGemm : public KernelTest {
 protected:
  static constexpr int64_t kSide = 48;

  // A is row-major and B column-major.
  std::vector<double> multiply(const std::vector<float>& a, const std::vector<float>& b,
                               const char* slices = "1") const {
    queue().set_option("gemm.slices", slices);
    const auto k = static_cast<int64_t>(a.size()) / kSide;
    const Buffer a_buffer(queue(), a);
    const Buffer b_buffer(queue(), b);
    // Adding in place shows it if both the split product and its stand-in run.
    const TestMatrix d(queue(), kF32, {kSide, kSide}, all(0));
    auto args = product_args(a_buffer.view(kF32, {kSide, k}), b_buffer.view(kF32, {k, kSide}, {1, k}), d);
    args.c = d;
    args.beta = 1;
    must(gpuprim_gemm, queue(), &args);
    return d.read();
  }

  template <class Sum>
  static std::vector<double> in_order(const std::vector<float>& a, const std::vector<float>& b) {
    const size_t k = a.size() / kSide;
    std::vector<double> d(kSide * kSide);
    for (size_t i = 0; i < d.size(); ++i) {
      Sum sum = 0;
      for (size_t j = 0; j < k; ++j) sum = std::fma(Sum{a[i / kSide * k + j]}, Sum{b[i % kSide * k + j]}, sum);
      d[i] = sum;
    }
    return d;
  }

  static double distance(const std::vector<double>& got, const std::vector<double>& exact) {
    double squares = 0;
    for (size_t i = 0; i < got.size(); ++i) squares += (got[i] - exact[i]) * (got[i] - exact[i]);
    return std::sqrt(squares);
  }
};
GPUPRIM_ON_KERNELS(SplitGemm, &gemm::Member::splits);

TEST_P(SplitGemm, IsAsAccurateAsPlainArithmetic) {
  std::mt19937 random(3);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::normal_distribution<float> normal;
  const std::vector<std::function<float()>> kinds{
      [&] { return normal(random); }, [&] { return std::abs(normal(random)); },
      [&] { return std::ldexp(normal(random), static_cast<int>(random() % 41) - 20); }};
  for (size_t kind = 0; kind < kinds.size(); ++kind) {
    for (const int k : {member().uses_tma() ? 256 : 64, 2048}) {
      if (small_run() && k == 2048) continue;
      std::vector<float> a(kSide * k);
      std::vector<float> b(kSide * k);
      std::ranges::generate(a, kinds[kind]);
      std::ranges::generate(b, kinds[kind]);
      const std::vector<double> exact = in_order<double>(a, b);
      EXPECT_LE(distance(multiply(a, b), exact), distance(in_order<float>(a, b), exact))
          << "kind " << kind << ", K " << k;
    }
  }
}

TEST_P(SplitGemm, GivesWhatPlainArithmeticDoesForSpecialValues) {
  constexpr size_t kK = 256;
  const float tiny = std::nextafter(FLT_MIN, 1.0F);
  std::vector<std::pair<float, float>> pairs{{INFINITY, 1}, {-INFINITY, 3}, {INFINITY, 0},      {NAN, 1},
                                             {FLT_MAX, 1},  {FLT_MAX, 2},   {1.3e30F, 1.7e30F}, {FLT_TRUE_MIN, 0x1p40F},
                                             {tiny, 1},     {2, 3}};
  if (small_run()) pairs.resize(1);  // One is enough to run the plain stand-in.
  for (const auto& [x, y] : pairs) {
    for (const char* slices : {"1", "4"}) {
      std::vector<float> a(kSide * kK);
      std::vector<float> b(kSide * kK);
      for (size_t row = 0; row < kSide; ++row) {
        a[row * kK + 100] = x;
        b[row * kK + 100] = y;
      }
      EXPECT_THAT(multiply(a, b, slices), Each(testing::NanSensitiveDoubleEq(x * y))) << x << " * " << y;
      EXPECT_THAT(multiply(b, a, slices), Each(testing::NanSensitiveDoubleEq(x * y))) << y << " * " << x;
    }
  }
}

}  // namespace
}  // namespace gpuprim::test
