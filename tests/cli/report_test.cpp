#include "command.hpp"
#include "kit/text.hpp"
#include "report/formats.hpp"
#include "report/slices.hpp"
#include "results/result_json.hpp"

namespace gpuprim::cli {
namespace {

Row with_peer(Row row, double peer_us) {
  PeerOutcome& peer = row.peers.emplace_back();
  peer.name = "cuBLAS";
  peer.samples = {peer_us};
  return row;
}

Results sweep_along_m() {
  return {{.backend = "gpu", .device = "Some GPU", .copy_gb_per_s = 1000},
          4,
          {with_peer(timed_row(1, 10), 40), with_peer(timed_row(16, 20), 20), timed_row(256, 40)}};
}

// Puts the text into every field that a report shows.
Results saying(const std::string& text) {
  Results results = sweep_along_m();
  results.environment.device = results.environment.library = results.environment.command = text;
  for (Row& row : results.rows) {
    row.id = row.benchmark = row.mode = row.plan = row.reason = text;
    row.throttled = {text};
    row.axes = {{text, text + to_text(row.axes[0].second)}};
    for (PeerOutcome& peer : row.peers) peer.name = text;
  }
  results.rows.back().status = Status::kWrong;
  return results;
}

// "m,n: 2 2" is a slice along m and n with two series of two rows each.
std::vector<std::string> slices(const std::vector<std::array<int64_t, 3>>& sizes) {
  std::vector<Row> rows;
  for (const auto& [m, n, k] : sizes) rows.emplace_back(timed_row(m, 1)).axes = {{"m", m}, {"n", n}, {"k", k}};
  std::vector<const Row*> pointers;
  for (const Row& row : rows) pointers.push_back(&row);
  std::vector<std::string> texts;
  for (const Slice& slice : slices_of(pointers)) {
    std::string& text = texts.emplace_back(join(slice.axes, ",") + ":");
    for (const Series& series : slice.series) text += " " + std::to_string(series.rows.size());
  }
  return texts;
}

TEST(Slices, RunAlongEachAxisThatVaries) {
  EXPECT_THAT(slices({{1, 1, 9}, {2, 1, 9}, {3, 1, 9}, {1, 2, 9}, {2, 2, 9}}), ElementsAre("m: 3 2", "n: 2 2"));
  EXPECT_THAT(slices({{1, 1, 1}, {2, 2, 2}, {4, 4, 4}}), ElementsAre("m,n,k: 3"));
  EXPECT_THAT(slices({{1, 1, 1}}), ElementsAre());
}

TEST(Reports, MarkdownHasTheFiguresAndTheSetUp) {
  EXPECT_THAT(markdown_report(sweep_along_m()),
              AllOf(HasSubstr("| gemm m=1 | 10.00 | 0.1% | 100 | 40.00 | 4.000x | cuBLAS |\n"),
                    HasSubstr("geometric mean 2.000x, worst 1.000x"), HasSubstr("1 point to go"),
                    HasSubstr("| device | Some GPU |")));
}

TEST(Reports, CsvHasALinePerPointAndAColumnPerAxis) {
  const std::vector<std::string> lines = split(csv_report(sweep_along_m()), "\n");
  ASSERT_EQ(lines.size(), 5U);
  EXPECT_THAT(lines[0], AllOf(testing::StartsWith("id,benchmark,"), testing::EndsWith(",m")));
  EXPECT_THAT(lines[2], AllOf(testing::StartsWith("gemm m=16,gemm,Some GPU,graph,ok,20,"),
                              testing::EndsWith(",9,50,,,cuBLAS,20,1,,,,16")));
}

TEST(Reports, HtmlPlotsThroughputAndSpeedUpAndFetchesNothing) {
  const std::string page = html_report(sweep_along_m());
  EXPECT_THAT(page, AllOf(HasSubstr("GB/s along m"), HasSubstr("speed-up over the fastest peer along m"),
                          HasSubstr("gemm m=1: cuBLAS, 25.0 GB/s"), HasSubstr("hardware limit</li>")));
  for (const char* unwanted : {"<script", "src=", "://", "nan", "inf"}) EXPECT_THAT(page, Not(HasSubstr(unwanted)));
}

TEST(Reports, TextStaysText) {
  EXPECT_THAT(html_report(saying("\"><img src=x onerror='y'>&amp;")),
              AllOf(Not(HasSubstr("<img")), Not(HasSubstr("'y'")), Not(HasSubstr("&amp;")), HasSubstr("&#60;img")));

  const std::string markdown = markdown_report(saying("<b>|[a](b)\n# _c_ d_e http://f www.g"));
  EXPECT_THAT(markdown,
              AllOf(HasSubstr(R"(| \<b\>\|\[a\](b)?\# \_c\_ d_e http\://f www\.g |)"), Not(HasSubstr("<b>"))));
}

TEST(Reports, ASpreadsheetRunsNoFormula) {
  for (const std::string start : {"=", "+", "-", "@", " ="}) {
    const std::string csv = csv_report(saying(start + "A1"));
    EXPECT_THAT(csv, AllOf(HasSubstr("\n'" + start + "A1,"), Not(HasSubstr("," + start))));
  }
  EXPECT_THAT(csv_report(saying("a\",=1\nb")), HasSubstr("\n\"a\"\",=1?b\","));
}

TEST(Reports, MutatedRowsAreRefusedOrReported) {
  std::mt19937 random(1);
  int reported = 0;
  for (int round = 0; round < 2000; ++round) {
    Results results = sweep_along_m();
    try {
      results.rows[0] = decode_row(mutate(encode(results.rows[0]), random));
    } catch (const UsageError&) {
      continue;
    }
    ++reported;
    EXPECT_THAT(html_report(results) + markdown_report(results) + csv_report(results), Not(HasSubstr("nan")));
  }
  EXPECT_GT(reported, 100);
}

using Report = CommandTest;

TEST_F(Report, ChoosesTheFormatByNameOrOption) {
  write("r.json", sweep_along_m());
  EXPECT_THAT(run("gpuprim report r.json").output, testing::StartsWith("# gpuprim"));
  EXPECT_THAT(run("gpuprim report r.json --format CSV").output, testing::StartsWith("id,"));
  EXPECT_EQ(run("gpuprim report r.json -o r.HTML").status, 0);
  EXPECT_THAT(read("r.HTML"), testing::StartsWith("<!DOCTYPE html>"));
  expect_refusal("gpuprim report r.json -o r.pdf", "end the name in .md, .csv or .html");
  expect_refusal("gpuprim report r.json -o r.json --format md", "is also an input");
  EXPECT_EQ(run("gpuprim report r.json >/dev/full").status, 3);
}

}  // namespace
}  // namespace gpuprim::cli
