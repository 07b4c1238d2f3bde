// Forcing each compiled kernel.
#pragma once

#include <string>

#include "gemm/family.hpp"
#include "support/fixtures.hpp"

namespace gpuprim::test {

inline std::string name_of(const gemm::TileShape& tile) {
  return std::to_string(tile.m) + "x" + std::to_string(tile.n);
}
inline std::string name_of(gemm::Kernel kernel) { return gemm::kKernelNames.at(static_cast<size_t>(kernel)); }

// The parameter is an index into the family.
class KernelTest : public QueueTest, public testing::WithParamInterface<size_t> {
 protected:
  static const gemm::Member& member() { return gemm::kFamily.at(GetParam()); }

  void SetUp() override {
    if (member().uses_tma()) {
      GPUPRIM_NEED_HOPPER();
    }
    GPUPRIM_NEED_GPU();
    open(0);
    queue().set_option("gemm.kernel", name_of(member().kernel));
    queue().set_option("gemm.tile", name_of(member().tile));
  }
};

#define GPUPRIM_ON_EVERY_KERNEL(suite)                                                                      \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Range<size_t>(0, gemm::kFamily.size()), [](const auto& info) { \
    return name_of(gemm::kFamily.at(info.param).kernel) + "_" + name_of(gemm::kFamily.at(info.param).tile); \
  })

}  // namespace gpuprim::test
