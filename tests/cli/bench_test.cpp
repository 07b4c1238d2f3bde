#include <csignal>

#include "command.hpp"
#include "measure/settings.hpp"

namespace gpuprim::cli {
namespace {

std::vector<std::string> statuses(const Results& results) {
  std::vector<std::string> names;
  for (const Row& row : results.rows) names.emplace_back(name_of(row.status));
  return names;
}

class Bench : public CommandTest {
 protected:
  static constexpr const char* kOnHost = "gpuprim_stand_in bench copy --device host -o r.json ";

  [[nodiscard]] Finished bench(const std::string& options) const { return run(kOnHost + options); }

  // Sends the signal once two points are on file and the third hangs.
  [[nodiscard]] Finished interrupt(const std::string& signal) const {
    return run(std::string("set -m\n") + kOnHost + "--act right,refuse,hang,wrong &\n" +
               "until grep -qs unsupported r.json || ((SECONDS > 20)); do sleep 0.01; done\n"
               "kill -" +
               signal + " $!; wait $!");
  }
};

class BenchOnDevice : public CommandTest, public testing::WithParamInterface<int> {
 protected:
  void SetUp() override {
    if (on_host()) return;
    if (test::small_run()) GTEST_SKIP() << "each run of the command copies gigabytes";
    GPUPRIM_NEED_GPU();
  }

  [[nodiscard]] static bool on_host() { return GetParam() == GPUPRIM_DEVICE_HOST; }

  [[nodiscard]] Finished bench(const std::string& options) const {
    return run(std::string("gpuprim_stand_in bench copy -o r.json --device ") + (on_host() ? "host " : "0 ") + options);
  }
};
GPUPRIM_ON_BOTH_BACK_ENDS(BenchOnDevice);

TEST_P(BenchOnDevice, TimesAndVerifiesBesideThePeer) {
  const Finished finished = bench("--n 256K --peer right,wrong,refuse,none --samples 9 --seed 7");
  ASSERT_EQ(finished.status, 0) << finished.output;
  const auto [environment, planned, rows] = results();
  EXPECT_EQ(environment.is_host(), on_host());
  EXPECT_EQ(finished.output.find("HOST BACK END") != std::string::npos, on_host());
  EXPECT_EQ(environment.seed, 7);
  ASSERT_THAT(statuses(results()), ElementsAre("ok", "ok", "ok", "ok"));

  EXPECT_EQ(rows[0].samples.size(), 9U);
  EXPECT_EQ(rows[0].stopped_by, "samples");
  EXPECT_EQ(rows[0].buffer_sets > 1, !on_host());
  EXPECT_DOUBLE_EQ(rows[0].speedup().value(), rows[0].peers.at(0).median_us() / rows[0].median_us());
  EXPECT_DOUBLE_EQ(rows[0].bandwidth_share.value(),
                   (512 << 10) / rows[0].median_us() / 1e3 / environment.copy_gb_per_s);
  EXPECT_EQ(rows[1].peers.at(0).status, Status::kWrong);
  EXPECT_FALSE(rows[1].speedup());
  EXPECT_EQ(rows[2].peers.at(0).reason, "the peer refused");
  EXPECT_TRUE(rows[3].peers.empty());
}

TEST_P(BenchOnDevice, APointThatGoesWrongBecomesARowAndTheSweepGoesOn) {
  const Finished finished = bench("--act wrong,right_once,refuse,fail,fail_in_capture,trap,right --seed 5 --samples 1");
  EXPECT_EQ(finished.status, 1);
  ASSERT_THAT(statuses(results()),
              ElementsAre("wrong", "wrong", "unsupported", "failed", "failed", on_host() ? "ok" : "failed", "ok"));
  EXPECT_THAT(finished.output, AllOf(HasSubstr("WRONG: byte 4095 differs"), HasSubstr("refused, with seed 5")));
  EXPECT_FALSE(results().rows[0].speedup());
  EXPECT_FALSE(results().rows[0].bandwidth_share);
}

TEST_P(BenchOnDevice, TheOtherModesVerifyToo) {
  for (const std::string mode : {"cold", "hot", "enqueue"}) {
    EXPECT_EQ(bench("--act right,wrong --samples 2 --mode " + mode).status, 1);
    ASSERT_THAT(statuses(results()), ElementsAre("ok", "wrong"));
    const Row row = results().rows[0];
    EXPECT_EQ(row.mode, mode);
    EXPECT_EQ(row.calls_per_sample == 1, mode == "cold");
    EXPECT_EQ(row.bandwidth_share.has_value(), mode != "enqueue");
  }
}

TEST_F(Bench, SustainedModeRunsForSeconds) {
  const Finished finished =
      run("SECONDS=0\n" + std::string(kOnHost) + "--mode sustained --no-peers && ((SECONDS >= 3))");
  EXPECT_EQ(finished.status, 0) << finished.output;
  EXPECT_GE(results().rows.at(0).samples.size(), kFewestSamples);
  EXPECT_TRUE(results().rows.at(0).peers.empty());
}

TEST_F(Bench, SurvivesACrashAndAHang) {
  EXPECT_EQ(bench("--act crash,hang,right --timeout 0.7 --samples 1").status, 1);
  ASSERT_THAT(statuses(results()), ElementsAre("failed", "failed", "ok"));
  EXPECT_THAT(results().rows[0].reason, HasSubstr("signal 9"));
  EXPECT_THAT(results().rows[1].reason, HasSubstr("no result within 0.7 s"));
}

TEST_F(Bench, WhatDoesNotFitOrIsUnsupportedIsNoFailure) {
  const Finished finished = bench("--n 2^50,9M,16 --act refuse --in-process");
  EXPECT_EQ(finished.status, 0);
  EXPECT_THAT(finished.output, HasSubstr("2 large points left out"));
  EXPECT_THAT(statuses(results()), ElementsAre("too_large", "too_large", "unsupported"));
  EXPECT_EQ(bench("--n 2^50,9M --act refuse --large-on-host").status, 0);
  EXPECT_THAT(statuses(results()), ElementsAre("too_large", "unsupported"));
}

TEST_F(Bench, WithoutAGpuItSaysSoAndUsesTheHost) {
  const Finished finished = run("CUDA_VISIBLE_DEVICES= gpuprim_stand_in bench copy --samples 1 -o r.json");
  EXPECT_EQ(finished.status, 0);
  EXPECT_THAT(finished.output, AllOf(HasSubstr("No GPU: "), HasSubstr("HOST BACK END")));
  EXPECT_TRUE(results().environment.is_host());
  EXPECT_EQ(run("CUDA_VISIBLE_DEVICES= gpuprim_stand_in bench copy --device 0").status, 3);
}

TEST_F(Bench, ASignalLeavesTheFinishedPoints) {
  for (const auto& [name, number] : {std::pair{"INT", SIGINT}, {"TERM", SIGTERM}, {"KILL", SIGKILL}}) {
    write("r.json", "");
    EXPECT_EQ(interrupt(name).status, 128 + number);
    EXPECT_THAT(statuses(results()), ElementsAre("ok", "unsupported"));
    EXPECT_EQ(results().points_planned, 4);
  }
}

TEST_F(Bench, ResumeMeasuresOnlyWhatIsMissing) {
  ASSERT_EQ(bench("--n 32 --resume").status, 0);
  const std::vector<double> samples = results().rows.at(0).samples;
  ASSERT_EQ(bench("--n 16,32,64 --resume").status, 0);
  ASSERT_EQ(results().rows.size(), 3U);
  EXPECT_EQ(results().rows[1].samples, samples);

  const std::string before = read("r.json");
  expect_refusal(kOnHost + std::string("--n 16,32 --resume"), "holds the point 'copy n=64'");
  expect_refusal(kOnHost + std::string("--n 16..64 --resume --seed 2"), "seed: '1', then '2'");
  EXPECT_EQ(read("r.json"), before);
}

TEST_F(Bench, ResumeRemembersAWrongResult) {
  ASSERT_EQ(bench("--act wrong").status, 1);
  EXPECT_EQ(bench("--act wrong,right --resume").status, 1);
}

TEST_F(Bench, ResumeRetriesWhatWasTooLarge) {
  ASSERT_EQ(bench("--n 32,9M --samples 1").status, 0);
  ASSERT_THAT(statuses(results()), ElementsAre("ok", "too_large"));
  ASSERT_EQ(bench("--n 32,9M --samples 1 --resume --large-on-host").status, 0);
  EXPECT_THAT(statuses(results()), ElementsAre("ok", "ok"));
}

TEST_F(Bench, AFullDiskLeavesAValidFile) {
  const Finished finished =
      run("(ulimit -f 4\n" + std::string(kOnHost) + "--n 2..99 --samples 1) | tail; ls; exit $PIPESTATUS");
  EXPECT_THAT(finished.output, AllOf(HasSubstr("cannot write r.json: File too large"), Not(HasSubstr(".part"))));
  EXPECT_THAT(results().rows.size(), AllOf(testing::Gt(0U), testing::Lt(98U)));

  write("r.json", "earlier");
  EXPECT_EQ(run("set -o pipefail; (ulimit -f 0\n" + std::string(kOnHost) + ") 2>&1 | cat").status, 3);
  EXPECT_EQ(read("r.json"), "earlier");
}

TEST_F(Bench, WritesThroughLinksAndIntoPipes) {
  EXPECT_EQ(run("touch real.json; ln -s real.json r.json\n" + std::string(kOnHost) + "&& test -L r.json").status, 0);
  EXPECT_EQ(results("real.json").rows.size(), 1U);
  EXPECT_EQ(run("mkfifo pipe; cat pipe >piped.json &\ngpuprim_stand_in bench copy --device host --n 2,3 -o pipe; wait")
                .status,
            0);
  EXPECT_EQ(results("piped.json").rows.size(), 2U);
}

TEST_F(Bench, TheBudgetEndsTheSweep) {
  const Finished finished = bench("--n 2..9999 --budget 0.3");
  EXPECT_EQ(finished.status, 0);
  EXPECT_THAT(finished.output, AllOf(HasSubstr("The budget ran out"), HasSubstr("--resume")));
}

TEST_F(Bench, ADryRunCountsPointsAndMemoryAndWritesNothing) {
  write("r.json", "earlier");
  const Finished finished = bench("--n 1K --n=1G --some-shape 4x5 --act crash --dry-run");
  EXPECT_EQ(finished.status, 0);
  EXPECT_THAT(finished.output,
              AllOf(HasSubstr("some_shape=4x5: 2.0 KiB"), HasSubstr("2 points; the largest needs 2.0 GiB")));
  EXPECT_EQ(read("r.json"), "earlier");
}

TEST_F(Bench, DrawsAProgressBarOnlyOnATerminal) {
  EXPECT_THAT(bench("").output, Not(HasSubstr("\r")));
  if (run("command -v script").status != 0) GTEST_SKIP() << "needs util-linux's script";
  EXPECT_THAT(run("script -qc '" + std::string(kOnHost) + "--n 2,3' /dev/null").output,
              HasSubstr("[##########..........] 1/2"));
}

TEST_F(Bench, MistakesAreNamed) {
  write("s.json", R"({"sweeps": [{"benchmark": "copy"}]})");
  write("ambiguous.json", R"({"sweeps": [{"benchmark": "copy", "axes": {"some_shape": [16, 3]}}]})");
  const std::pair<std::string, std::string> cases[] = {
      {"", "Time and verify"},
      {"bnch", "there is no command 'bnch'"},
      {"bench", "name a benchmark (copy)"},
      {"bench cpy", "there is no benchmark 'cpy'; the benchmarks are copy"},
      {"bench copy --size 4", "'--size'; the axes of copy are n, act"},
      {"bench copy --n", "--n"},
      {"bench copy --act well", "it takes one of right, wrong"},
      {"bench copy --mode fast", "it takes one of graph, cold"},
      {"bench copy --samples 0", "an integer from 1 to 1000"},
      {"bench copy --seed 1,2", "takes one value"},
      {"bench copy --resume", "--json"},
      {"bench copy --n 2 4", "'4' is not a benchmark; an axis is set as in"},
      {"bench copy n=4", "'n=4' is not a benchmark; an axis is set as in"},
      {"bench copy -o r.CSV", "bench writes JSON"},
      {"bench copy -o .", "is a folder"},
      {"bench copy -o nowhere/r.json", "cannot write nowhere/r.json: No such file"},
      {"bench --suite quik", "quick, quick/"},
      {"bench --sweep absent.json", "cannot read absent.json: No such file"},
      {"bench --sweep .", "Is a directory"},
      {"bench --sweep /dev/zero", "limit of 4.0 MiB"},
      {"bench --sweep ambiguous.json", "write '16x3' or '16,3'"},
      {"bench --sweep s.json -o ./s.json", "is also an input"},
      {"list cpy", "the benchmarks are copy"},
  };
  for (const auto& [arguments, words] : cases) expect_refusal("gpuprim_stand_in " + arguments, words);
  expect_refusal("gpuprim bench gemm --output r.json", "write -o r.json");
}

TEST_F(Bench, ListAndInfoDescribeTheRealCommand) {
  EXPECT_THAT(run("gpuprim list").output, AllOf(HasSubstr("gemm"), HasSubstr("scoreboard/gemm-large")));
  EXPECT_THAT(run("gpuprim list gemm").output, AllOf(HasSubstr("--dtype"), HasSubstr("--portable")));
  EXPECT_THAT(run("gpuprim info --device host").output, AllOf(HasSubstr("host"), HasSubstr("copy_gb_per_s")));
}

}  // namespace
}  // namespace gpuprim::cli
