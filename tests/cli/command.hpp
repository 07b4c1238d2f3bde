// Runs the command as a user does: through a shell, in a folder of its own.
#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <random>
#include <string>

#include "kit/errors.hpp"
#include "results/results.hpp"
#include "support/fixtures.hpp"

namespace gpuprim::cli {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

inline auto is_refused_with(const std::string& words) { return testing::ThrowsMessage<UsageError>(HasSubstr(words)); }

// A verified row of gemm at this m, with nine samples that spread evenly around the median.
Row timed_row(int64_t m, double median_us, double spread = 0.001);

// Changes a few bytes, mostly into ones that mean something to a parser.
std::string mutate(std::string text, std::mt19937& random);

struct Finished {
  int status;
  std::string output;  // Standard output and standard error.
};

class CommandTest : public testing::Test {
 public:
  CommandTest();
  ~CommandTest() override;

 protected:
  // `gpuprim` and `gpuprim_stand_in` are on the script's PATH.
  [[nodiscard]] Finished run(const std::string& script) const;
  // Expects the exit status of bad input, and these words in the message.
  void expect_refusal(const std::string& script, const std::string& words) const;

  void write(const std::string& name, const std::string& content) const;
  void write(const std::string& name, const Results& results) const;
  [[nodiscard]] std::string read(const std::string& name) const;
  [[nodiscard]] Results results(const std::string& name = "r.json") const;

 private:
  std::filesystem::path folder_;
};

}  // namespace gpuprim::cli
