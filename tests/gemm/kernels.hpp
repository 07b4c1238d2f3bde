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
    if (member().needs_hopper()) {
      GPUPRIM_NEED_HOPPER();
    }
    GPUPRIM_NEED_GPU();
    open(0);
    queue().set_option("gemm.kernel", name_of(member().kernel));
    queue().set_option("gemm.tile", name_of(member().tile));
  }
};

template <class Predicate>
std::vector<size_t> kernels_where(Predicate wanted) {
  std::vector<size_t> indices;
  for (size_t i = 0; i < gemm::kFamily.size(); ++i) {
    if (std::invoke(wanted, gemm::kFamily.at(i))) indices.push_back(i);
  }
  return indices;
}

inline std::string kernel_name(const testing::TestParamInfo<size_t>& info) {
  return name_of(gemm::kFamily.at(info.param).kernel) + "_" + name_of(gemm::kFamily.at(info.param).tile);
}

#define GPUPRIM_ON_KERNELS(suite, wanted) \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(kernels_where(wanted)), kernel_name)

}  // namespace gpuprim::test
