#include "command.hpp"
#include "results/comparison.hpp"

namespace gpuprim::cli {
namespace {

Row with_status(Row row, Status status) {
  row.status = status;
  row.reason = "some reason";
  return row;
}

std::vector<std::string> verdicts(const std::vector<Row>& before, const std::vector<Row>& after) {
  std::vector<std::string> names;
  for (const Comparison& comparison : compare_rows(before, after, 0.02))
    names.emplace_back(name_of(comparison.verdict));
  return names;
}

std::string verdict(const Row& before, const Row& after) { return verdicts({before}, {after}).at(0); }

TEST(Comparison, JudgesFromTheSamples) {
  const Row old = timed_row(1, 100);
  EXPECT_EQ(verdict(old, timed_row(1, 103)), "slower");
  EXPECT_EQ(verdict(old, timed_row(1, 97)), "faster");
  EXPECT_EQ(verdict(old, timed_row(1, 101)), "same");
  EXPECT_EQ(verdict(old, timed_row(1, 102)), "unclear");
  EXPECT_EQ(verdict(old, timed_row(1, 110, 0.2)), "unclear");
  EXPECT_EQ(verdict(timed_row(1, 100, 0.2), old), "unclear");

  Row changed = old;
  changed.samples.back() = 1e4;
  EXPECT_EQ(verdict(old, changed), "same");
  changed.samples = {500, 500, 500};
  EXPECT_EQ(verdict(old, changed), "unclear");
}

TEST(Comparison, AWrongResultIsNeverFaster) {
  const Row wrong = with_status(timed_row(1, 1), Status::kWrong);
  EXPECT_EQ(verdict(timed_row(1, 100), wrong), "broken");
  EXPECT_EQ(verdict(wrong, timed_row(1, 100)), "fixed");
  EXPECT_EQ(verdict(wrong, wrong), "untimed");
}

TEST(Comparison, PairsByWorkAndThenById) {
  EXPECT_THAT(verdicts({timed_row(1, 10), timed_row(2, 20)}, {timed_row(3, 30), timed_row(2, 20)}),
              ElementsAre("only in new", "same", "only in old"));
  Row renamed = timed_row(1, 10);
  renamed.id = "renamed";
  EXPECT_EQ(verdict(timed_row(1, 10), renamed), "same");
  Row tuned = timed_row(1, 5);
  tuned.axes.emplace_back("stages", int64_t{4});
  EXPECT_EQ(verdict(timed_row(1, 10), tuned), "faster");
  Row other_work = timed_row(2, 5);
  other_work.id = tuned.id;
  EXPECT_EQ(verdict(tuned, other_work), "only in new");
}

using Compare = CommandTest;

TEST_F(Compare, NamesWhatDiffersAndExitsByTheVerdicts) {
  write("a.json", Results{{.device = "A"}, 0, {timed_row(1, 100), timed_row(2, 100)}});
  write("b.json", Results{{.device = "B"}, 0, {timed_row(1, 110)}});
  const Finished finished = run("gpuprim compare a.json b.json");
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.output, AllOf(HasSubstr("device: 'A', then 'B'"), HasSubstr("+10.0%"),
                                     HasSubstr("2 points: 1 slower, 1 only in old")));
  EXPECT_EQ(run("gpuprim compare b.json a.json").status, 0);
  EXPECT_EQ(run("gpuprim compare a.json b.json --threshold 15").status, 0);
}

TEST_F(Compare, RefusesWhatIsNoResultFile) {
  write("a.json", Results{{}, 0, {timed_row(1, 100, 0)}});
  write("b.json", Results{{}, 0, {timed_row(2, 100)}});
  expect_refusal("gpuprim compare a.json b.json", "no point in common");
  expect_refusal("gpuprim compare a.json absent.json", "cannot read absent.json");
  const std::pair<std::string, std::string> damages[] = {
      {"$d", "not valid JSON"},
      {"s/schema_version/version/", "not a result file"},
      {R"(s/"schema_version":1/"schema_version":2/)", "'schema_version' is '2', but must be 1"},
      {R"(s/"status":"ok"/"status":"fine"/)", "c.json, result 1: 'status' is"},
      {R"(s/"samples":\[100.0/"samples":[0/)", "a positive time"},
      {R"(s/"samples":\[100.0/"samples":["1"/)", "a number"},
      {R"(s/"samples"/"others"/)", "has no samples"},
      {R"(s/"peers":\[/&7/)", "in place of an object"},
  };
  for (const auto& [edit, words] : damages) {
    expect_refusal("sed '" + edit + "' a.json >c.json; gpuprim compare a.json c.json", words);
  }
}

}  // namespace
}  // namespace gpuprim::cli
