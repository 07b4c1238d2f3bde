#include "command.hpp"
#include "kit/text.hpp"
#include "sweep/sweep_file.hpp"
#include "sweep/values.hpp"

namespace gpuprim::cli {
namespace {

const Axis kInteger = integer_axis("n", "", 1, 0).or_choices({"power_law"});
const Axis kReal = real_axis("x", "", 0, -10, 10);
const Axis kShape = shape_axis("shape", "", {1});

std::string parsed(const Axis& axis, std::string_view text) {
  std::vector<std::string> texts;
  for (const Value& value : parse_values(axis, text)) texts.push_back(to_text(value));
  return join(texts, " ");
}

std::vector<std::string> ids(const std::string& file, const Refinement& refinement = {}) {
  std::vector<std::string> found;
  for (const Point& point : list_points(parse_sweep_file(file, "f.json"), refinement)) found.push_back(point.id);
  return found;
}

std::string gemm_file(const std::string& members) { return R"({"sweeps": [{"benchmark": "gemm", )" + members + "}]}"; }

TEST(Values, NumbersHaveManySpellings) {
  EXPECT_EQ(parsed(kInteger, "4096, 4K ,4k,4KiB,2^12,4096.0,4.096e3,+4096"), "4096 4096 4096 4096 4096 4096 4096 4096");
  EXPECT_EQ(parsed(kInteger, "1e6,1E+6,1M,1.5K,2^20+1,4K-1,POWER_LAW"),
            "1000000 1000000 1048576 1536 1048577 4095 power_law");
  EXPECT_EQ(parsed(kReal, "-1,.5,2^-2,-2^2,-0"), "-1 0.5 0.25 -4 0");
  EXPECT_EQ(parsed(bool_axis("b", "", false), "TRUE,no,1"), "true false true");
}

TEST(Values, RangesIncludeTheirEnd) {
  EXPECT_EQ(parsed(kInteger, "1..4096:x4"), "1 4 16 64 256 1024 4096");
  EXPECT_EQ(parsed(kInteger, "2..4,0..40:+16,7..7,1K..2K:1K"), "2 3 4 0 16 32 7 1024 2048");
  EXPECT_EQ(parsed(kReal, "0.1..0.3:0.1,0.001..1:x10"), "0.1 0.2 0.3 0.001 0.01 0.1 1");
}

TEST(Values, ShapesTakeNumbersAndRangesAsExtents) {
  EXPECT_EQ(parsed(kShape, "16X3,2^20,4K x 2"), "16x3 1048576 4096x2");
  EXPECT_EQ(parsed(kShape, "8..16:x2x3..4"), "8x3 8x4 16x3 16x4");
  EXPECT_THAT([] { parsed(kShape, "1x1x1x1x1x1x1x1x1"); }, is_refused_with("up to 8 extents"));
  EXPECT_THAT([] { parsed(kShape, "4x0"); }, is_refused_with("'4x0'"));
}

TEST(Values, MistakesNameTheValueAndWhatIsValid) {
  for (const std::string text :
       {"",    "four",  "-1",   "1.5",     "nan",     "inf",    "1e999",   "2^64",     "0x10",    "4KB",
        "1-8", "1...8", "8..1", "0..8:x2", "1..8:x1", "1..8:0", "1..2..3", "1..8:2:2", "1..2^50", "4 096"}) {
    EXPECT_THAT([&] { parsed(kInteger, text); },
                AllOf(is_refused_with("n cannot be '" + text + "'"), is_refused_with("an integer from 0")));
  }
  EXPECT_THAT([] { parsed(kInteger, "4,096"); }, is_refused_with("write 4096"));
}

TEST(Sweeps, TheLastAxisChangesFastestAndRepeatsAreDropped) {
  EXPECT_THAT(ids(gemm_file(R"("axes": {"n": [3, 4, 3], "m": "1..2"})")),
              ElementsAre("gemm m=1 n=3", "gemm m=1 n=4", "gemm m=2 n=3", "gemm m=2 n=4"));
}

TEST(Sweeps, AnIdIsFollowedOnlyByWhatVaries) {
  EXPECT_THAT(ids(gemm_file(R"("id": "x", "axes": {"m": 1})")), ElementsAre("x"));
  EXPECT_THAT(ids(gemm_file(R"("id": "x", "axes": {"m": 1, "n": [2, 3]})")), ElementsAre("x n=2", "x n=3"));
}

TEST(Sweeps, TiedAxesAdvanceTogether) {
  EXPECT_THAT(ids(gemm_file(R"("axes": {"m": [1, 2], "n": [3, 4], "k": [5, 6]}, "tie": ["k", "m"])")),
              ElementsAre("gemm m=1 n=3 k=5", "gemm m=2 n=3 k=6", "gemm m=1 n=4 k=5", "gemm m=2 n=4 k=6"));
  EXPECT_THAT(ids(gemm_file(R"("axes": {"n": [1, 2]}, "tie": [["m", "n", "k"]])")),
              ElementsAre("gemm m=1 n=1 k=1", "gemm m=2 n=2 k=2"));
}

TEST(Sweeps, TheCommandLineFiltersAndOverrides) {
  const std::string file = R"({"sweeps": [{"id": "one", "benchmark": "gemm", "axes": {"m": 1}},
                                          {"id": "two", "benchmark": "gemm", "axes": {"m": 2}}]})";
  EXPECT_THAT(ids(file, {.axes = {{"m", "7,8"}}, .filters = {"T*O"}}), ElementsAre("two m=7", "two m=8"));
  EXPECT_THAT([&] { ids(file, {.filters = {"three"}}); }, is_refused_with("'three'"));
  EXPECT_THAT([&] { ids(file, {.axes = {{"density", "1"}}}); }, is_refused_with("gemm has no axis 'density'"));
}

TEST(SweepFiles, ReadTheSameHoweverTheyWereSaved) {
  const std::string saved =
      "\xEF\xBB\xBF// mine\r\n{\"sweeps\": [\r\n\t{\"benchmark\": \" GEMM \", \"id\": null,\r\n"
      R"("axes": {"M": ["4K", "2^20"], "n": 1e6, "k": "16.0", "dtype": "BF16"}}]})"
      "\r\n\r\n";
  EXPECT_EQ(ids(saved), ids(gemm_file(R"("axes": {"m": [4096, 1048576], "n": 1000000, "k": 16, "dtype": "bf16"})")));
}

TEST(SweepFiles, MistakesAreNamed) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "f.json: not valid JSON"},
      {"{\"sweeps\": [\n{},]}", "line 2"},
      {std::string("\xFF\xFE{\0}\0", 6), "save the file as UTF-8"},
      {"[]", "an object with the keys sweeps"},
      {R"({"sweeps": []})", "at least one sweep"},
      {R"({"sweeps": [{"benchmark": "gem"}]})", "f.json, sweep 1: there is no benchmark 'gem'; the benchmarks are"},
      {R"({"sweeps": [{"id": "x"}]})", "'benchmark' is missing"},
      {gemm_file(R"("axis": {})"), "no key 'axis' here; the keys are id, benchmark, axes, tie"},
      {gemm_file(R"("id": 5)"), "must be a string"},
      {gemm_file(R"("axes": [])"), "'axes' is '[]'"},
      {gemm_file(R"("axes": {"mm": 1})"), "gemm has no axis 'mm'; its axes are m, n, k"},
      {gemm_file(R"("axes": {"dtype": "fp16"})"), "sweep 1: dtype cannot be 'fp16'; it takes one of bf16, f16"},
      {gemm_file(R"("axes": {"m": []})"), "m cannot be ''"},
      {gemm_file(R"("axes": {"m": null})"), "m cannot be 'null'"},
      {gemm_file(R"("axes": {"m": 1, "m": 2})"), "'m' appears twice"},
      {gemm_file(R"("axes": {"m": 1, "M": 2})"), "'m' is given twice"},
      {gemm_file(R"("axes": {"m": [1, 2], "n": 1}, "tie": ["m", "n"])"), "'m' has 2 and 'n' has 1"},
      {gemm_file(R"("axes": {"m": 1}, "tie": [["m", "n"], ["n", "k"]])"), "'n' is tied twice"},
      {gemm_file(R"("tie": ["m", "n"])"), "none of the tied axes"},
      {gemm_file(R"("id": "x"}, {"benchmark": "gemm", "id": "x", "axes": {"m": 1})"), "already names a different"},
      {gemm_file(R"("axes": {"m": "1..50000", "n": "1..50000", "k": "1..50000"})"), "limit of 100000 points"},
      {std::string(100'000, '['), "limit of 16 levels"},
  };
  for (const auto& mistake : cases) EXPECT_THAT([&] { ids(mistake.first); }, is_refused_with(mistake.second));
}

// Any other exception, or a crash, fails the test.
TEST(SweepFiles, MutatedTextIsReadOrRefused) {
  std::mt19937 random(1);
  const std::string file =
      gemm_file(R"("id": "x", "axes": {"m": "1..4K:x8", "n": [1, 2], "beta": 0.5}, "tie": ["n", "k"])");
  int refused = 0;
  constexpr int kRounds = 3000;
  for (int round = 0; round < kRounds; ++round) {
    try {
      if (round % 3 == 0) ids(mutate(file, random));
      if (round % 3 == 1) parsed(kShape, mutate("8..64:x2x2^4+1,1K", random));
      if (round % 3 == 2) parsed(kReal, mutate("-1..1:0.25,1e-3", random));
    } catch (const UsageError&) {
      ++refused;
    }
  }
  EXPECT_THAT(refused, AllOf(testing::Gt(kRounds / 4), testing::Lt(kRounds)));
}

}  // namespace
}  // namespace gpuprim::cli
