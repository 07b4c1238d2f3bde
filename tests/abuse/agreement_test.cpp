// Random shapes, layouts, dtypes and forced options, which nobody tuned for, against the host back end.
#include <sstream>

#include "abuse/job.hpp"

namespace gpuprim::test {
namespace {

std::string draw_value(Dice& dice, const std::string& values) {
  if (const size_t dots = values.find(".."); dots != std::string::npos) {
    return std::to_string(dice.between(std::stoll(values), std::stoll(values.substr(dots + 2))));
  }
  std::vector<std::string> choices;
  std::istringstream list(values);
  for (std::string choice; std::getline(list, choice, ',');) choices.push_back(choice);
  return dice.pick(choices);
}

// Sets every option, most of them to auto. Returns the others.
std::string draw_options(const TestQueue& queue, Dice& dice, bool force) {
  std::string forced;
  for (uint32_t index = 0; index < gpuprim_option_count(); ++index) {
    auto option = sized<gpuprim_option_info>();
    must(gpuprim_option_get_info, index, &option);
    const std::string value = force && dice.one_in(4) ? draw_value(dice, option.values) : "auto";
    queue.set_option(option.name, value);
    if (value != "auto") forced += std::string(option.name) + "=" + value + " ";
  }
  return forced;
}

class RandomCalls : public GpuTest, public testing::WithParamInterface<Operation> {
 protected:
  void compare_with_host(bool force_options) {
    constexpr int kMostFailures = 5;
    int failures = 0;
    int ran = 0;
    for (int seed = 0; seed < fuzz_cases(small_run() ? 15 : 100) && failures < kMostFailures; ++seed) {
      Dice dice(seed);
      const Job job(queue(), Call::draw(GetParam(), dice, 1 << dice.pick({8, 13, 16, small_run() ? 16 : 20})));
      const std::string forced = draw_options(queue(), dice, force_options);
      SCOPED_TRACE(testing::Message() << "seed " << seed << " " << forced);
      const Outcome outcome = job.run(queue());
      if (force_options &&
          (outcome.status == GPUPRIM_ERROR_UNSUPPORTED || outcome.status == GPUPRIM_ERROR_INVALID_ARGUMENT)) {
        ASSERT_TRUE(job.untouched(queue())) << outcome << "\n" << job.description();
        continue;
      }
      ASSERT_THAT(outcome, Succeeds()) << job.description();
      ASSERT_THAT(call(gpuprim_queue_synchronize, queue()), Succeeds()) << queue().plan() << "\n" << job.description();
      const testing::AssertionResult agrees = job.holds_answer(queue());
      EXPECT_TRUE(agrees) << queue().plan();
      failures += agrees ? 0 : 1;
      ++ran;
    }
    EXPECT_GT(ran, 0);
  }
};

INSTANTIATE_TEST_SUITE_P(, RandomCalls, testing::ValuesIn(operations().begin(), operations().end()),
                         testing::PrintToStringParamName());

TEST_P(RandomCalls, AgreeWithTheHost) { compare_with_host(false); }
TEST_P(RandomCalls, AgreeWithTheHostOrAreRefusedUnderForcedOptions) { compare_with_host(true); }

}  // namespace
}  // namespace gpuprim::test
