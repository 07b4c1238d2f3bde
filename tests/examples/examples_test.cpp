#include <gmock/gmock.h>

#include <cstdlib>
#include <string>

#include "support/fixtures.hpp"

namespace gpuprim::test {
namespace {

using testing::ContainsRegex;
using testing::EndsWith;
using testing::HasSubstr;

// What the example prints, then "ok" or "failed".
std::string run(const std::string& command) {
  testing::internal::CaptureStdout();
  const int status = std::system(("'" + program_folder().string() + "'/example_" + command + " 2>&1").c_str());
  return testing::internal::GetCapturedStdout() + (status == 0 ? "ok" : "failed");
}

TEST(Examples, RunningSum) { EXPECT_THAT(run("running_sum"), EndsWith("1 3 6 10\nok")); }

TEST(Examples, CallCostReachesItsLastOperation) {
  EXPECT_THAT(run("call_cost --host"), ContainsRegex("tile_copy +64 [ .0-9]+\nok"));
}

// The longest paths start at 2, 871 and 837,799.
TEST(Examples, WavefrontAgreesWithTheCpu) {
  GPUPRIM_NEED_GPU();
  EXPECT_EQ(run("wavefront 1"), "1 states finished in 1 rounds, as on the CPU\nok");
  EXPECT_EQ(run("wavefront 1000"), "1000 states finished in 178 rounds, as on the CPU\nok");
  if (small_run()) return;
  EXPECT_EQ(run("wavefront"), "1000000 states finished in 524 rounds, as on the CPU\nok");
}

TEST(Examples, WavefrontRefusesBadCounts) {
  for (const char* count : {"0", "-1", "12x", "99999999999999999999", "1 2"}) {
    EXPECT_THAT(run(std::string("wavefront ") + count), HasSubstr("from 1 to 67108864\nfailed"));
  }
}

}  // namespace
}  // namespace gpuprim::test
