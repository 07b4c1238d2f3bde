// Every kernel against the host back end, element by element.
#include "gemm/kernels.hpp"

#include <cmath>

#include "gemm/comparison.hpp"
#include "gemm/plan.hpp"
#include "support/busy_gpu.hpp"

namespace gpuprim::test {
namespace {

using testing::Each;
using testing::HasSubstr;

class GemmKernel : public KernelTest {
 protected:
  static gpuprim_dtype input() { return member().only_f32() ? kF32 : kBf16; }
};
GPUPRIM_ON_KERNELS(GemmKernel, [](const gemm::Member&) { return true; });

TEST_P(GemmKernel, MatchesTheHostOnRandomProducts) {
  std::mt19937 random(GetParam());
  const auto [m, n] = member().tile;
  for (int round = 0; round < (small_run() ? 10 : 48); ++round) {
    const bool f32 = member().takes(true) && (member().only_f32() || round % 3 == 1);
    const int longest = std::max(round % 4 == 0 ? 700 : 200, member().depth() * (round % 4 == 0 ? 3 : 0));
    Product product = random_product(random, f32, 2 * m + 40, 2 * n + 40, longest);
    product.has_one_running_sum = member().kernel == gemm::Kernel::kFma && m * n > 2048 && product.k >= 192;
    const bool needs_k_major_b = member().uses_tma() && n == 32;
    if (needs_k_major_b) product.b = {.row_major = false, .align = product.b.align};
    if (needs_k_major_b) product.k = std::max<int64_t>(product.k, 2);
    const bool may_swap = !needs_k_major_b && !product.length && product.offsets.empty();
    queue().set_option("gemm.swap", may_swap && random() % 3 == 0 ? "true" : "false");
    queue().set_option("gemm.slices", std::to_string(random() % 3 == 0 ? 2 + random() % 10 : 1));
    queue().set_option("gemm.gather", "false");
    queue().set_option("gemm.band", std::to_string(1 << random() % 3));
    queue().set_option("pdl", random() % 4 == 0 ? "false" : "auto");
    if (member().uses_tma()) {
      queue().set_option("gemm.cluster", name_of(gemm::kClusters.at(random() % gemm::kClusters.size())));
    }
    if (member().has_ring()) {
      const bool shallow = random() % 2 != 0;
      const auto stages = member().fewest_stages() + (member().uses_tma() ? random() % 2 : 0);
      queue().set_option("gemm.stages", shallow ? std::to_string(stages) : "auto");
    }
    ASSERT_TRUE(matches_host(queue(), product)) << "round " << round;
  }
}

// A batch of narrow matrices makes many tiles cheaply. Each block takes several, and the last wave is sliced.
TEST_P(GemmKernel, WorksThroughSeveralWaves) {
  queue().set_option("gemm.swap", "false");
  queue().set_option("gemm.slices", "2");
  queue().set_option("gemm.gather", "false");
  Product product{.m = 24,
                  .n = member().tile.n,
                  .k = 72,
                  .input = input(),
                  .beta = 1,
                  .bias = kF32,
                  .bias_for_each_b = true,
                  .batch = small_run() ? 140 : 410};
  EXPECT_TRUE(matches_host(queue(), product));
  if (!member().realigns()) return;

  // Odd sizes shift each matrix differently, and a block has steps of several in flight.
  product.m = 23;
  product.n -= 1;
  for (const bool k_major : {true, false}) {
    product.k = k_major ? 75 : 9;
    product.a = {.row_major = k_major, .align = 1};
    product.b = {.row_major = !k_major, .align = 1};
    EXPECT_TRUE(matches_host(queue(), product));
  }
}

TEST_P(GemmKernel, TakesSidesOfOne) {
  queue().set_option("gemm.swap", "false");
  EXPECT_TRUE(matches_host(queue(), {.m = 1, .n = 1, .k = 75, .input = input()}));
  if (member().uses_tma() && member().tile.n == 32) return;  // A B of one row is not K-major.
  EXPECT_TRUE(matches_host(queue(), {.m = 136, .n = 72, .k = 1, .input = input()}));
}

TEST_P(GemmKernel, AddsCOnce) {
  const TestMatrix a(queue(), input(), {128, 512}, all(1));
  const TestMatrix b(queue(), input(), {512, 256}, all(1), {.row_major = false});
  for (const char* slices : {"1", "4"}) {
    queue().set_option("gemm.slices", slices);
    const TestMatrix d(queue(), kF32, {128, 256}, all(1));
    auto args = product_args(a, b, d);
    args.c = d;
    args.beta = 1;
    must(gpuprim_gemm, queue(), &args);
    EXPECT_THAT(d.read(), Each(513));
    EXPECT_THAT(queue().plan(), HasSubstr("tile=" + name_of(member().tile)));
    if (member().depth() <= 128) {
      EXPECT_THAT(queue().plan(), HasSubstr(std::string("slices=") + slices));
    }
  }
}

TEST_P(GemmKernel, GivesTheSameBitsEveryTimeEvenBesideOtherWork) {
  const Values noise = [](auto, auto row, auto column) { return std::sin(static_cast<double>(row * 1009 + column)); };
  const TestMatrix a(queue(), input(), {130, 1000}, noise);
  const TestMatrix b(queue(), input(), {1000, 200}, noise, {.row_major = false});
  constexpr size_t kElements = size_t{130} * 200;
  const size_t runs = small_run() ? 2 : 100;
  const Buffer d(queue(), runs * kElements * sizeof(float));
  // Two slices may be gathered within a cluster.
  const bool gathers = member().can_gather() && member().tile.m == 128;
  queue().set_option("gemm.slices", gathers ? "2" : "5");
  queue().set_option("gemm.gather", gathers ? "true" : "false");
  if (gathers) queue().set_option("gemm.cluster", "1x1");
  const auto run = [&](size_t index) {
    const auto args = product_args(a, b, view_of(d.address() + index * kElements * sizeof(float), kF32, {130, 200}));
    must(gpuprim_gemm, queue(), &args);
  };
  for (size_t i = 0; i < runs; ++i) run(i);
  const auto first = d.read<float>(0, kElements);
  if (!small_run()) {
    const GpuHog hog(8);
    for (size_t i = 1; i < 4; ++i) run(i);
    queue().synchronize();
    EXPECT_TRUE(hog.holding());
  }
  for (size_t i = 1; i < runs; ++i) ASSERT_TRUE(d.read<float>(i * kElements, kElements) == first) << i;
}

class GatheredGemm : public KernelTest {};
GPUPRIM_ON_KERNELS(GatheredGemm, &gemm::Member::can_gather);

TEST_P(GatheredGemm, AddsTheSlicesWithinACluster) {
  std::mt19937 random(GetParam());
  const auto [m, n] = member().tile;
  queue().set_option("gemm.gather", "true");
  queue().set_option("gemm.swap", "false");
  for (int round = 0; round < (small_run() ? 3 : 16); ++round) {
    const gemm::TileShape cluster =
        member().uses_tma() ? gemm::kClusters.at(round % gemm::kClusters.size()) : gemm::TileShape{};
    const auto slices = static_cast<int64_t>(2 + random() % (8 / cluster.area() - 1));
    Product product = random_product(random, member().only_f32(), 2 * m + 40, 2 * n + 40, 300);
    product.k += 64 * (slices - 1);
    product.length.reset();
    product.offsets.clear();
    if (n == 32) product.b = {.row_major = false, .align = product.b.align};
    queue().set_option("gemm.cluster", name_of(cluster));
    queue().set_option("gemm.slices", std::to_string(slices));
    ASSERT_TRUE(matches_host(queue(), product)) << "round " << round;
    EXPECT_THAT(queue().plan(), HasSubstr("gather=true"));
  }
}

using HopperGemm = HopperTest;

TEST_F(HopperGemm, RoundsAnOddNumberOfTilesUpToWholeClusters) {
  queue().set_option("gemm.tile", "128x256");
  queue().set_option("gemm.swap", "false");
  for (const int64_t tiles : {1, 3, 5}) {
    queue().set_option("gemm.cluster", "2x1");
    EXPECT_TRUE(matches_host(queue(), {.m = 128 * tiles, .n = 256, .k = 128}));
    queue().set_option("gemm.cluster", "1x2");
    EXPECT_TRUE(matches_host(queue(), {.m = 128, .n = 256 * tiles, .k = 128}));
  }
}

using PlannedGemm = GpuTest;

TEST_F(PlannedGemm, MatchesTheHostOnRandomProducts) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (int round = 0; round < (small_run() ? 12 : 90); ++round) {
    std::array<int64_t, 3> largest{48, 48, 48};
    largest.at(round % 3) = 6000;
    queue().set_option("portable", round % 5 == 0 ? "true" : "false");
    ASSERT_TRUE(matches_host(queue(), random_product(random, round % 4 == 0, largest[0], largest[1], largest[2])))
        << "round " << round;
  }
}

TEST_F(PlannedGemm, MatchesTheHostOnALargeOutput) {
  if (small_run()) GTEST_SKIP() << "slow under sanitizers";
  queue().set_option("gemm.tile", has_hopper() ? "128x256" : "auto");
  for (const int64_t n : {2312, 2311}) EXPECT_TRUE(matches_host(queue(), {.m = 2200, .n = n, .k = 136}));
}

TEST_F(PlannedGemm, TakesHundredsOfGroups) {
  Product product{.m = 1500, .n = 40, .k = 24, .bias = kBf16, .bias_for_each_b = true};
  for (int64_t group = 0; group <= 600; ++group) product.offsets.push_back(group * group / 240);
  EXPECT_TRUE(matches_host(queue(), product));
}

TEST_F(PlannedGemm, WorksInSlabsWhenScratchIsShort) {
  std::mt19937 random(2);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  int in_slabs = 0;
  for (int round = 0; round < (small_run() ? 15 : 30); ++round) {
    const bool f32 = has_hopper() && round % 3 == 0;
    queue().set_option("gemm.tile", "128x128");
    queue().set_option("gemm.kernel", f32 ? "wgmma_split" : "auto");
    queue().set_option("gemm.scratch_kib", round % 2 == 0 ? "1" : "64");
    Product product = random_product(random, f32, 200, 200, 400);
    product.a.offset = 1;
    ASSERT_TRUE(matches_host(queue(), product)) << "round " << round;
    in_slabs += queue().plan().find("slab=") != std::string::npos ? 1 : 0;
  }
  EXPECT_GT(in_slabs, 1);
}

}  // namespace
}  // namespace gpuprim::test
