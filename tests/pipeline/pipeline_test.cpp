#include <numeric>
#include <set>

#include "pipeline/relay.hpp"
#include "support/fixtures.hpp"

namespace gpuprim::test {
namespace {

TEST(Tile, SwizzleSpreadsAColumnOverEveryBank) {
  using Swizzled = Tile<int32_t, 8, 32, Swizzle::k128B>;
  std::set<unsigned> chunks;
  for (unsigned row = 0; row < 8; ++row) chunks.insert(Swizzled::index(row, 4) % 32 / 4);
  EXPECT_EQ(chunks.size(), 8U);
  EXPECT_EQ(Swizzled::index(3, 9), 3U * 32 + (2 ^ 3) * 4 + 1);
  EXPECT_EQ((Tile<int32_t, 8, 12>::index(5, 9)), 5U * 12 + 9);
}

#if GPUPRIM_HAS_SM90A

// Source elements count up from 1, so that each is unique and none looks like the zero fill.
std::vector<int32_t> expected_sums(const Relay& job, int columns) {
  const auto source = [&](int plane, int row, int column) {
    row += job.first_row;
    column += job.first_column;
    const bool inside = row >= 0 && row < job.source_rows && column >= 0 && column < job.source_columns;
    return inside ? 1 + (plane * job.source_rows + row) * job.source_columns + column : 0;
  };
  constexpr int kRows = kRelayRows;
  constexpr int kGrid = kRelayGrid;
  std::vector<int32_t> sums;
  for (int block = 0; block < kGrid * kGrid * kGrid; ++block) {
    const int x = block % kGrid;
    const int y = block / kGrid % kGrid;
    const int z = block / kGrid / kGrid;
    for (int row = 0; row < kRows; ++row) {
      for (int i = 0; i < job.steps * columns; ++i) {
        sums.push_back(source(z, y * kRows + row, i) +
                       source(z, x * kRows + kRows - 1 - row, i - i % columns + (i + 5) % columns));
      }
    }
  }
  return sums;
}

class PipelineTest : public HopperTest {
 protected:
  // The tiles overhang the source on all four sides.
  void relay_on_every_variant(Relay job) {
    job.source_rows = kRelayGrid * kRelayRows - 9;
    job.first_row = -3;
    job.first_column = -4;
    for (const RelayVariant& variant : relay_variants()) {
      SCOPED_TRACE(testing::Message() << variant.stages << " stages, cluster " << variant.cluster.x << "x"
                                      << variant.cluster.y << "x" << variant.cluster.z);
      const auto columns = static_cast<int>(relay_columns(variant.pattern));
      job.source_columns = std::max(job.steps * columns - 8, 4);
      std::vector<int32_t> values(size_t{kRelayGrid} * job.source_rows * job.source_columns);
      std::iota(values.begin(), values.end(), 1);
      const std::vector<int32_t> expected = expected_sums(job, columns);
      const Buffer source(queue(), values);
      const Buffer sums(queue(), expected.size() * sizeof(int32_t));
      job.source = source.data<int32_t>();
      job.sums = sums.data<int32_t>();
      variant.launch(job, static_cast<cudaStream_t>(queue().stream()));
      ASSERT_TRUE(sums.read<int32_t>() == expected);
    }
  }

  static int several_laps() { return small_run() ? 11 : 27; }
};

TEST_F(PipelineTest, RelaysEveryTile) { relay_on_every_variant({.steps = several_laps()}); }
TEST_F(PipelineTest, EndsBeforeTheRingIsFull) { relay_on_every_variant({.steps = 1}); }
TEST_F(PipelineTest, WaitsForASlowProducer) {
  relay_on_every_variant({.steps = several_laps(), .slow_producer = true});
}
TEST_F(PipelineTest, WaitsForSlowConsumers) {
  relay_on_every_variant({.steps = several_laps(), .slow_consumer = true});
}
TEST_F(PipelineTest, LetsAConsumerProduce) {
  relay_on_every_variant({.steps = several_laps(), .slow_consumer = true, .producer_consumes = true});
}

#endif

}  // namespace
}  // namespace gpuprim::test
