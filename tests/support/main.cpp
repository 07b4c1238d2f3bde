#include <cstdlib>
#include <iostream>
#include <string_view>

#include "support/fixtures.hpp"

namespace gpuprim::test {
namespace {

int skipped_for_no_gpu = 0;

bool is_set(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && std::string_view(value) == "1";
}

const Outcome& gpu_search() {
  static const Outcome outcome = [] {
    int32_t count = 0;
    return call(gpuprim_device_count, &count);
  }();
  return outcome;
}

}  // namespace

bool has_gpu() { return gpu_search().status == GPUPRIM_OK; }

bool has_hopper() {
  auto info = sized<gpuprim_device_info>();
  return GPUPRIM_HAS_SM90A != 0 && call(gpuprim_device_get_info, 0, &info).status == GPUPRIM_OK &&
         info.compute_capability == 90;
}

bool small_run() { return is_set("GPUPRIM_TEST_SMALL"); }

std::filesystem::path program_folder() { return std::filesystem::read_symlink("/proc/self/exe").parent_path(); }

void skip_or_fail_without_gpu() {
  if (is_set("GPUPRIM_REQUIRE_GPU")) FAIL() << "GPUPRIM_REQUIRE_GPU=1, but " << gpu_search().message;
  ++skipped_for_no_gpu;
  GTEST_SKIP() << "needs a GPU";
}

}  // namespace gpuprim::test

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  const int result = RUN_ALL_TESTS();
  if (gpuprim::test::skipped_for_no_gpu != 0) {
    std::cout << gpuprim::test::skipped_for_no_gpu << " GPU tests skipped: " << gpuprim::test::gpu_search().message
              << '\n';
  }
  return result;
}
