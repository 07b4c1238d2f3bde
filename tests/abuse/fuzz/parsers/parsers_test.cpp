// Mutated axis values and sweep files give values that their axes take, or a UsageError that is fit to print.
#include <gmock/gmock.h>

#include <algorithm>
#include <cctype>

#include "abuse/calls/dice.hpp"
#include "abuse/fuzz/watched_case.hpp"
#include "kit/errors.hpp"
#include "kit/text.hpp"
#include "sweep/sweep_file.hpp"
#include "sweep/values.hpp"

namespace gpuprim::cli {
namespace {

using test::Dice;

Benchmark describe_stand_in() {
  return {.name = "any",
          .axes = {integer_axis("m", "", 1), integer_axis("n", "", 0, -9, 4096).or_choices({"power_law"}),
                   real_axis("x", "", 0, -10, 1e9), bool_axis("on", "", false), shape_axis("shape", "", {1}),
                   choice_axis("dtype", "", {"bf16", "f32"})}};
}

const bool kRegistered = register_benchmark(describe_stand_in);

const std::vector<std::string> kValues{"1,16, 4K", "1..4096:x4",       "0..64:+16", "2^12+1,1e3", "0.1..0.5:0.1",
                                       "16x3,8",   "8..16:x2x3..4x1K", "TRUE,no",   "bf16,F32",   "power_law,-2^2"};
const std::vector<std::string> kFiles{
    R"({"sweeps": [{"id": "a", "benchmark": "any", "axes": {"m": [1, 16], "n": "1..64:x4", "x": 0.5}}]})",
    R"({"$schema": "s", "sweeps": [{"benchmark": "ANY", "axes": {"m": "2..5", "on": true}, "tie": ["m", "n"]}]})",
    R"({"sweeps": [{"benchmark": "any", "axes": {"shape": [[4, 8], "2x2"], "x": [1, 2]}, "tie": [["shape", "x"]]},)"
    "\r\n// comment\n"
    R"({"id": "b", "benchmark": "any", "axes": {"dtype": ["bf16", "f32"], "portable": "auto"}}]})"};
const std::vector<std::string> kTokens{"..",
                                       ":",
                                       "x",
                                       "*",
                                       "^",
                                       "+",
                                       "-",
                                       ",",
                                       ".",
                                       " ",
                                       "e",
                                       "K",
                                       "TiB",
                                       "0",
                                       "1",
                                       "9",
                                       "64",
                                       "1e308",
                                       "1e-320",
                                       "nan",
                                       "inf",
                                       "9007199254740993",
                                       "18446744073709551616",
                                       "[",
                                       "]",
                                       "{",
                                       "}",
                                       "\"",
                                       "\\",
                                       "[]",
                                       "{}",
                                       "null",
                                       "true",
                                       "\"m\"",
                                       "\"tie\"",
                                       "\\u0000",
                                       "\\u001b",
                                       "\\ud800",
                                       "/*",
                                       "\n",
                                       "\xef\xbb\xbf",
                                       "\xff",
                                       "\xc3\xa9",
                                       std::string(1, '\0')};

void mutate(Dice& dice, std::string& text) {
  const size_t at = dice.between(0, std::ssize(text));
  const size_t length = dice.pick({0, 1, 1, 3, 12});
  // Most other changes to a file end at the JSON parser.
  if (const size_t colon = text.find("\": ", at); colon != std::string::npos && !dice.one_in(4)) {
    const size_t start = text.find_first_not_of('[', colon + 3);
    if (start == std::string::npos || text[start] == '{') return;
    std::string value = dice.pick(kValues);
    if (dice.one_in(2)) mutate(dice, value);
    text.replace(start, text.find_first_of(",]}", start) - start,
                 dice.one_in(4) ? dice.pick(kTokens) : '"' + value + '"');
  } else if (dice.one_in(4)) {
    const std::string piece = text.substr(at, length);
    for (int copies = dice.pick({1, 2, 40}); copies > 0; --copies) text.insert(at, piece);
  } else {
    text.replace(at, length % 12, dice.one_in(4) ? "" : dice.pick(kTokens));
  }
}

void expect_taken_by(const Axis& axis, const Value& value) {
  const auto in_bounds = [&](double number) { return number >= axis.lowest && number <= axis.highest; };
  if (const auto* integer = std::get_if<int64_t>(&value)) {
    EXPECT_PRED1(in_bounds, *integer);
  } else if (const auto* real = std::get_if<double>(&value)) {
    EXPECT_PRED1(in_bounds, *real);
  } else if (const auto* shape = std::get_if<Shape>(&value)) {
    EXPECT_TRUE(!shape->empty() && shape->size() <= GPUPRIM_MAX_RANK && std::ranges::all_of(*shape, in_bounds));
  }
  // Ids and result files spell values this way.
  EXPECT_TRUE(parse_values(axis, to_text(value)) == std::vector{value}) << to_text(value);
}

void fuzz(const std::vector<std::string>& valid, int short_run, const std::function<void(Dice&, std::string&)>& parse) {
  const int cases = test::fuzz_cases(short_run);
  int refused = 0;
  for (int seed = 0; seed < cases; ++seed) {
    Dice dice(seed);
    std::string text = dice.pick(valid);
    for (int changes = dice.pick({1, 1, 2, 4}); changes > 0; --changes) mutate(dice, text);
    const test::WatchedCase watched(
        [&] { return "seed " + std::to_string(seed) + ", " + testing::PrintToString(text); });
    try {
      parse(dice, text);
    } catch (const UsageError& error) {
      const std::string_view message = error.what();
      EXPECT_LT(message.size(), 1000U);
      EXPECT_TRUE(std::ranges::none_of(message, [](unsigned char c) { return std::iscntrl(c) != 0; })) << message;
      ++refused;
    } catch (const std::exception& error) {
      ADD_FAILURE() << error.what();
    }
    ASSERT_FALSE(testing::Test::HasFailure()) << watched.description();
  }
  EXPECT_GT(refused, cases / 20);
  EXPECT_LT(refused, cases - (cases / 20));
}

TEST(MutatedText, OfAnAxis) {
  fuzz(kValues, 2000, [](Dice& dice, const std::string& text) {
    const std::vector<Axis>& axes = benchmark_named("any").axes;
    const auto takes_it = [&](const Axis& axis) {
      try {
        return !parse_values(axis, text).empty();
      } catch (const UsageError&) {
        return false;
      }
    };
    const auto taker = std::ranges::find_if(axes.begin() + dice.between(0, 2), axes.end(), takes_it);
    const Axis& axis = taker != axes.end() ? *taker : dice.pick(axes);
    const std::vector<Value> values = parse_values(axis, text);
    ASSERT_LE(values.size(), kMostPoints);
    expect_taken_by(axis, dice.pick(values));
    expect_taken_by(axis, values.back());
  });
}

TEST(MutatedText, OfASweepFile) {
  fuzz(kFiles, 2000, [](Dice& dice, const std::string& text) {
    Refinement refinement;
    if (dice.one_in(8)) refinement.axes.push_back({dice.pick({"m", "X", "shape", ""}), dice.pick(kValues)});
    if (dice.one_in(8)) refinement.ties.push_back({dice.pick({"m", "x", "?"}), dice.pick({"n", "shape", "m"})});
    if (dice.one_in(8)) refinement.filters.push_back(dice.pick(kTokens));
    const std::vector<Point> points = list_points(parse_sweep_file(text, "f.json"), refinement);
    ASSERT_LE(points.size(), kMostPoints);
    const Point& point = dice.pick(points);
    for (const Axis& axis : point.benchmark->axes) expect_taken_by(axis, point.value(axis.name));
  });
}

}  // namespace
}  // namespace gpuprim::cli
