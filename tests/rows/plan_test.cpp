#include "rows/plan.hpp"

#include <gtest/gtest.h>

#include "runtime/error.hpp"
#include "support/buffer.hpp"

namespace gpuprim::test {
namespace {

using rows::make_plan;
using rows::Method;
using rows::Operation;
using rows::Plan;

struct Copy {
  int64_t count;
  int64_t row_bytes;
  Operation operation = Operation::kGather;
  int64_t table_gap = 0;
  int64_t rows_offset = 0;
  bool has_length = false;
};

Plan plan_for(const Copy& copy, const rows::Choices& choices = {}, const DeviceProperties& device = {}) {
  constexpr uint64_t kApart = uint64_t{1} << 44;
  rows::Problem problem = rows::Problem::checked(gpuprim_gather_args{
      .table = view_of(kApart, GPUPRIM_DTYPE_U8, {100, copy.row_bytes}, {copy.row_bytes + copy.table_gap, 1}),
      .indices = view_of(2 * kApart, GPUPRIM_DTYPE_I32, {copy.count}),
      .length = copy.has_length ? view_of(3 * kApart, GPUPRIM_DTYPE_I64, {}) : gpuprim_tensor{},
      .rows = view_of(4 * kApart + copy.rows_offset, GPUPRIM_DTYPE_U8, {copy.count, copy.row_bytes})});
  problem.operation = copy.operation;
  return make_plan(problem, device, choices);
}

TEST(RowsPlan, WordSuitsSizeAddressesAndStrides) {
  EXPECT_EQ(plan_for({1000, 64}).word_bytes, 16);
  EXPECT_EQ(plan_for({1000, 24}).word_bytes, 8);
  EXPECT_EQ(plan_for({.count = 1000, .row_bytes = 64, .table_gap = 4}).word_bytes, 4);
  EXPECT_EQ(plan_for({.count = 1000, .row_bytes = 64, .rows_offset = 2}).word_bytes, 2);
}

TEST(RowsPlan, ShiftsOnlyLongRowsOfNarrowWords) {
  EXPECT_EQ(plan_for({1000, 1001}).method, Method::kShifted);
  EXPECT_EQ(plan_for({1000, 1000}).method, Method::kRegisters);
  EXPECT_EQ(plan_for({1000, 7}).method, Method::kRegisters);
  EXPECT_EQ(plan_for({1000, 62}).method, Method::kShifted);
  EXPECT_EQ(plan_for({1000, 62, Operation::kScatterUnique}).method, Method::kRegisters);
}

TEST(RowsPlan, PipelinesOnlyManyWideRowsThatMayLose) {
  EXPECT_EQ(plan_for({1 << 20, 1024, Operation::kScatterLastWins}).method, Method::kStages4);
  EXPECT_EQ(plan_for({1 << 20, 1024, Operation::kScatterUnique}).method, Method::kRegisters);
  EXPECT_EQ(plan_for({1000, 1024, Operation::kScatterLastWins}).method, Method::kRegisters);
  EXPECT_EQ(plan_for({1000, 1 << 20, Operation::kScatterLastWins}).method, Method::kRegisters);
}

TEST(RowsPlan, SlabsKeepCountsWithin32Bits) {
  for (const Copy& copy :
       {Copy{int64_t{1} << 33, 1}, Copy{1 << 24, 4096}, Copy{1 << 24, 4097}, Copy{3, int64_t{1} << 33}}) {
    const Plan plan = plan_for(copy);
    EXPECT_GE(plan.slab_rows, 1);
    EXPECT_LE(int64_t{plan.slab_rows} * plan.pieces_per_row, 1 << 30);
  }
  EXPECT_EQ(plan_for({1 << 24, 16, Operation::kScatterLastWins}).slab_rows, rows::kMostClaims);
}

TEST(RowsPlan, GridSuitsTheBatch) {
  EXPECT_GE(plan_for({1024, 256}).blocks, 128);
  EXPECT_EQ(plan_for({1 << 22, 256}).blocks, 1 << 16);
  EXPECT_EQ(plan_for({.count = 1 << 22, .row_bytes = 256, .has_length = true}).blocks, 4 * 8 * 132);
  EXPECT_EQ(plan_for({1 << 22, 256}, {.occupancy = 25}).blocks, 2 * 132);
}

TEST(RowsPlan, RefusesAForcedMethodThatCannotCopy) {
  EXPECT_NO_THROW(plan_for({1000, 32}, {Method::kBulk}));
  EXPECT_THROW(plan_for({1000, 32}, {Method::kBulk}, {.hopper = false}), Error);
  EXPECT_THROW(plan_for({1000, 24}, {Method::kStages4}), Error);
}

}  // namespace
}  // namespace gpuprim::test
