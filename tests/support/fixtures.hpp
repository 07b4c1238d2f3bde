// What a test needs from the machine. A missing GPU skips the test, or fails it under GPUPRIM_REQUIRE_GPU=1.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <memory>
#include <string>

#include "support/buffer.hpp"
#include "support/outcome.hpp"
#include "support/queue.hpp"

namespace gpuprim::test {

bool has_gpu();
// The card and this build both have TMA, wgmma and clusters.
bool has_hopper();
// GPUPRIM_TEST_SMALL=1, set for runs under compute-sanitizer: leave out huge cases, and repeat less.
bool small_run();
// Where the test programs are; the library is in ../lib.
std::filesystem::path program_folder();

void skip_or_fail_without_gpu();

#define GPUPRIM_NEED_GPU()                              \
  if (!::gpuprim::test::has_gpu()) {                    \
    return ::gpuprim::test::skip_or_fail_without_gpu(); \
  }

#define GPUPRIM_NEED_HOPPER()            \
  GPUPRIM_NEED_GPU()                     \
  if (!::gpuprim::test::has_hopper()) {  \
    GTEST_SKIP() << "needs sm_90a code"; \
  }

class QueueTest : public testing::Test {
 protected:
  void open(int device) {
    if (device != GPUPRIM_DEVICE_HOST) {
      GPUPRIM_NEED_GPU();
    }
    queue_ = std::make_unique<TestQueue>(device);
  }
  const TestQueue& queue() const { return *queue_; }

 private:
  std::unique_ptr<TestQueue> queue_;
};

class HostTest : public QueueTest {
 protected:
  void SetUp() override { open(GPUPRIM_DEVICE_HOST); }
};

class GpuTest : public QueueTest {
 protected:
  void SetUp() override { open(0); }
};

class HopperTest : public QueueTest {
 protected:
  void SetUp() override {
    GPUPRIM_NEED_HOPPER();
    open(0);
  }
};

// Derive a suite from this, write TEST_Ps, and name the suite in GPUPRIM_ON_BOTH_BACK_ENDS.
class BackEndTest : public QueueTest, public testing::WithParamInterface<int> {
 protected:
  void SetUp() override { open(GetParam()); }
};

inline std::string back_end_name(const testing::TestParamInfo<int>& info) {
  return info.param == GPUPRIM_DEVICE_HOST ? "host" : "gpu";
}

#define GPUPRIM_ON_BOTH_BACK_ENDS(suite) \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(GPUPRIM_DEVICE_HOST, 0), ::gpuprim::test::back_end_name)

}  // namespace gpuprim::test
