#include "command.hpp"

namespace gpuprim::cli {
namespace {

class Schemas : public CommandTest {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(GPUPRIM_REPOSITORY "/cli/schemas")) GTEST_SKIP() << "needs the repository";
    constexpr int kNoValidator = 77;
    const Finished suites = validate("sweep", "'" GPUPRIM_REPOSITORY "'/cli/suites/*/*.json");
    if (suites.status == kNoValidator) GTEST_SKIP() << "needs Python's jsonschema: " << suites.output;
    ASSERT_EQ(suites.status, 0) << suites.output;
  }

  [[nodiscard]] Finished validate(const std::string& schema, const std::string& files) const {
    return run("'" GPUPRIM_REPOSITORY "/tests/cli/validate-json' '" GPUPRIM_REPOSITORY "/cli/schemas/" + schema +
               ".schema.json' " + files);
  }
};

TEST_F(Schemas, DescribeTheSuitesAndEveryKindOfRow) {
  ASSERT_EQ(run("gpuprim_stand_in bench copy --device host --n 16,2^50 --act right,wrong,refuse,crash "
                "--peer right,wrong,refuse --max-time 0 -o r.json")
                .status,
            1);
  ASSERT_EQ(run("gpuprim bench gemm --m 2 --n 2 --k 2 --samples 1 --seed 0 --mode enqueue -o real.json").status, 0);
  const Finished valid = validate("result", "r.json real.json");
  EXPECT_EQ(valid.status, 0) << valid.output;

  ASSERT_EQ(run(R"(sed 's/"verified":false/"verified":true/' r.json >lying.json)").status, 0);
  EXPECT_THAT(validate("result", "lying.json").output, HasSubstr("False was expected"));
}

}  // namespace
}  // namespace gpuprim::cli
