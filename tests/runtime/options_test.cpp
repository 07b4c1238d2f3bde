// Tuning options and plan reports.
#include <algorithm>
#include <array>
#include <sstream>

#include "runtime/plan_report.hpp"
#include "runtime/workload.hpp"

namespace gpuprim::test {
namespace {

std::vector<gpuprim_option_info> all_options() {
  std::vector<gpuprim_option_info> options(gpuprim_option_count(), sized<gpuprim_option_info>());
  for (uint32_t index = 0; index < options.size(); ++index) must(gpuprim_option_get_info, index, &options[index]);
  return options;
}

class Options : public HostTest {
 protected:
  Outcome set(const char* name, const std::string& value) const {
    return call(gpuprim_queue_set_option, queue(), name, value.c_str());
  }
};

TEST_F(Options, AreListedInOrderAndWhole) {
  std::string previous;
  for (const gpuprim_option_info& option : all_options()) {
    EXPECT_LT(previous, option.name);
    previous = option.name;
    EXPECT_STRNE(option.description, "");
    EXPECT_LT(std::string_view(option.description).size(), sizeof(option.description) - 1) << option.name;
    EXPECT_LT(std::string_view(option.values).size(), sizeof(option.values) - 1) << option.name;
  }
  EXPECT_NE(previous, "");
  auto info = sized<gpuprim_option_info>();
  EXPECT_THAT(call(gpuprim_option_get_info, gpuprim_option_count(), &info), IsRefusedWith("index is"));
}

TEST_F(Options, TakeExactlyTheListedValues) {
  for (const gpuprim_option_info& option : all_options()) {
    const std::string values = option.values;
    std::vector<std::string> good{"auto"};
    std::vector<std::string> bad{"", "nonsense", "99999999999"};
    if (const size_t dots = values.find(".."); dots != std::string::npos) {
      const int lowest = std::stoi(values);
      const int highest = std::stoi(values.substr(dots + 2));
      good.insert(good.end(), {std::to_string(lowest), std::to_string(highest)});
      bad.insert(bad.end(), {std::to_string(lowest - 1), std::to_string(highest + 1L), good.back() + "x"});
    } else {
      std::istringstream list(values);
      for (std::string choice; std::getline(list, choice, ',');) good.push_back(choice);
    }
    for (const std::string& value : good) EXPECT_THAT(set(option.name, value), Succeeds());
    for (const std::string& value : bad) EXPECT_THAT(set(option.name, value), IsRefusedWith(values)) << value;
  }
}

TEST_F(Options, AnUnknownNameIsRefused) {
  EXPECT_THAT(set("portible", "true"), IsRefusedWith("no option \"portible\""));
}

TEST_F(Options, AMistypedNameIsAnsweredWithTheRightOne) {
  for (const gpuprim_option_info& option : all_options()) {
    const std::string mistyped = std::string(option.name) + "x";
    const std::string message = set(mistyped.c_str(), "auto").message;
    EXPECT_THAT(message.substr(message.find(';')), testing::HasSubstr(option.name));
  }
}

TEST(PlanReport, JoinsWordsNumbersAndSizes) {
  PlanReport report;
  report.set({{"old", 1}});
  report.set({{"kernel", "wgmma"}, {"tile", 128, 256}});
  report.add({"stages", 4});
  EXPECT_EQ(report.text(), "kernel=wgmma tile=128x256 stages=4");
}

class Plans : public WorkloadTest {};
GPUPRIM_WITH_EACH_OPERATION(Plans, GPUPRIM_DEVICE_HOST, 0);

TEST_P(Plans, DescribeTheLastOperationThatRan) {
  const Workload work(queue(), operation());
  EXPECT_EQ(queue().plan(), "");
  ASSERT_TRUE(work.works(queue()));
  const std::string plan = queue().plan();
  EXPECT_THAT(plan, testing::MatchesRegex("[a-z_]+=[^ =]+( [a-z_0-9]+=[^ =]+)*"));
  EXPECT_EQ(plan == "kernel=host", queue().on_host());
  EXPECT_THAT(work.run_on(queue(), 0), IsRefusedWith("null address"));
  EXPECT_EQ(queue().plan(), plan);

  std::array<char, GPUPRIM_PLAN_CAPACITY> text{};
  EXPECT_THAT(call(gpuprim_queue_get_plan, queue(), text.data(), plan.size()), IsRefusedWith("capacity is"));
  EXPECT_STREQ(text.data(), "");
  EXPECT_THAT(call(gpuprim_queue_get_plan, queue(), text.data(), plan.size() + 1), Succeeds());
  EXPECT_EQ(text.data(), plan);
}

TEST_P(Plans, OptionsBelongToOneQueueAndAutoUndoesThem) {
  const Workload work(queue(), operation());
  ASSERT_TRUE(work.works(queue()));
  const std::string planned = queue().plan();

  const TestQueue forced(device());
  for (const char* option : {"pdl", "portable"}) {
    for (const char* value : {"true", "false"}) {
      forced.set_option(option, value);
      EXPECT_TRUE(work.works(forced)) << option << "=" << value;
      EXPECT_TRUE(work.works(queue()));
      EXPECT_EQ(queue().plan(), planned);
    }
    forced.set_option(option, "auto");
  }
  EXPECT_TRUE(work.works(forced));
  EXPECT_EQ(forced.plan(), planned);
}

}  // namespace
}  // namespace gpuprim::test
