// The real benchmarks and suites.
#include <algorithm>
#include <set>

#include "command.hpp"
#include "measure/session.hpp"
#include "sweep/suites.hpp"

namespace gpuprim::cli {
namespace {

Point gemm_point(std::vector<AxisText> axes) {
  return list_points({{.benchmark = &benchmark_named("gemm"), .axes = std::move(axes)}}).at(0);
}

using Benchmarks = CommandTest;

TEST_F(Benchmarks, EachIsInTheQuickSuite) {
  std::set<std::string> covered;
  for (const Point& point : list_points(suite_named("quick"))) covered.insert(point.benchmark->name);
  for (const Benchmark& benchmark : benchmarks()) EXPECT_THAT(covered, testing::Contains(benchmark.name));
}

TEST_F(Benchmarks, EachScoreboardSweepIsOnePointUnderItsOwnId) {
  const std::vector<Sweep> sweeps = suite_named("scoreboard");
  const std::vector<Point> points = list_points(sweeps);
  ASSERT_EQ(points.size(), sweeps.size());
  for (size_t i = 0; i < points.size(); ++i) EXPECT_EQ(points[i].id, sweeps[i].id);
}

TEST_F(Benchmarks, NoAxisIsHiddenByAnOptionOrAnotherAxis) {
  const std::string help = run("gpuprim bench --help").output;
  for (const Benchmark& benchmark : benchmarks()) {
    for (const Axis& axis : benchmark.axes) {
      EXPECT_THAT(help.substr(0, help.find("Each axis")), Not(HasSubstr("--" + axis.name + " "))) << benchmark.name;
      EXPECT_EQ(&axis_named(benchmark, axis.name), &axis) << benchmark.name << " " << axis.name;
    }
  }
}

TEST_F(Benchmarks, TheQuickSuitePassesOnTheHost) {
  const Finished finished = run("gpuprim bench --suite quick --device host --mode cold --samples 1 -o r.json");
  EXPECT_EQ(finished.status, 0) << finished.output;
  EXPECT_TRUE(std::ranges::any_of(results().rows, &Row::ok));
}

TEST_F(Benchmarks, TheQuickSuiteAndItsPeersPassOnTheGpu) {
  if (test::small_run()) GTEST_SKIP() << "too slow under a sanitizer";
  GPUPRIM_NEED_GPU();
  const Finished finished = run("gpuprim bench --suite quick --device 0 --samples 1 -o r.json");
  EXPECT_EQ(finished.status, 0) << finished.output;
  for (const Row& row : results().rows) {
    for (const PeerOutcome& peer : row.peers) EXPECT_FALSE(peer.is_fault()) << row.id << ": " << peer.reason;
  }
}

TEST_F(Benchmarks, PoisonFailsEveryVerification) {
  Device host(GPUPRIM_DEVICE_HOST);
  Session session({.device = GPUPRIM_DEVICE_HOST, .mode = Mode::kCold, .samples = 1});
  std::set<std::string> tried;
  for (const Point& point : list_points(suite_named("quick"))) {
    if (tried.contains(point.benchmark->name) || !session.measure(point).ok()) continue;
    tried.insert(point.benchmark->name);
    const auto workload = point.benchmark->prepare(host, point, 1);
    workload->run();
    workload->poison();
    EXPECT_TRUE(workload->verify(Author::kLibrary)) << point.id;
  }
  EXPECT_THAT(tried, testing::Contains("gemm"));
}

TEST_F(Benchmarks, ARowListsOnlyTheTuningAxesThatWereSet) {
  Session session({.device = GPUPRIM_DEVICE_HOST, .mode = Mode::kCold, .samples = 1});
  const Row row = session.measure(gemm_point({{"m", "2"}, {"n", "2"}, {"k", "2"}, {"portable", "true"}}));
  EXPECT_TRUE(row.ok()) << row.reason;
  EXPECT_THAT(row.work(), AllOf(HasSubstr("portable=true"), Not(HasSubstr("auto"))));
}

TEST_F(Benchmarks, GemmAgreesWithTheHostBackEndOnEveryFeature) {
  const Finished finished =
      run("gpuprim bench gemm --device host --mode cold --samples 1 -o r.json --m 9 --n 5 --k 600 --dtype bf16,f16,f32 "
          "--out same,f32 --beta 0,2 --epilogue none,bias,bias_relu,bias_gelu,bias_silu --batch 1,2,1 --groups 1,1,6 "
          "--skew zipf --a row,col --b row,col --d col,row --tie batch,groups --tie a,b,d");
  EXPECT_THAT(finished.output, HasSubstr("360 points: 360 ok"));
}

TEST_F(Benchmarks, GemmCatchesOneElementWithTheErrorOfTf32) {
  Device host(GPUPRIM_DEVICE_HOST);
  const Point point = gemm_point({{"m", "8"}, {"n", "8"}, {"k", "4096"}, {"dtype", "f32"}});
  const auto workload = point.benchmark->prepare(host, point, 1);
  workload->run();
  EXPECT_EQ(workload->verify(Author::kLibrary), std::nullopt);
  to_pointer<float>(static_cast<const gpuprim_gemm_args*>(workload->args())->d.address)[(3 * 8) + 5] += 0.02F;
  EXPECT_THAT(workload->verify(Author::kLibrary).value(), HasSubstr("D[3][5] is"));
}

}  // namespace
}  // namespace gpuprim::cli
