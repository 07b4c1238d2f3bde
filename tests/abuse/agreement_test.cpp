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
  // A forced option may not suit the call.
  void compare_with_host(const Job& job, const std::string& forced) {
    SCOPED_TRACE(forced);
    job.reset(queue());
    const Outcome outcome = job.run(queue());
    const bool refused =
        outcome.status == GPUPRIM_ERROR_UNSUPPORTED || outcome.status == GPUPRIM_ERROR_INVALID_ARGUMENT;
    if (refused && !forced.empty()) {
      ASSERT_TRUE(job.untouched(queue())) << outcome << "\n" << job.description();
      return;
    }
    ASSERT_THAT(outcome, Succeeds()) << job.description();
    ASSERT_THAT(call(gpuprim_queue_synchronize, queue()), Succeeds()) << queue().plan() << "\n" << job.description();
    EXPECT_TRUE(job.holds_answer(queue())) << queue().plan();
  }
};

INSTANTIATE_TEST_SUITE_P(, RandomCalls, testing::ValuesIn(operations().begin(), operations().end()),
                         testing::PrintToStringParamName());

TEST_P(RandomCalls, AgreeWithTheHostWhateverIsForced) {
  for (int seed = 0; seed < fuzz_cases(small_run() ? 4 : 40); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Dice dice(seed);
    const int size_bits = dice.pick({8, 12, 14, 16, 16, small_run() ? 14 : 20});
    const Job job(queue(), Call::draw(GetParam(), dice, 1 << size_bits));
    for (const bool force : {false, true, true}) {
      ASSERT_NO_FATAL_FAILURE(compare_with_host(job, draw_options(queue(), dice, force)));
    }
  }
}

}  // namespace
}  // namespace gpuprim::test
