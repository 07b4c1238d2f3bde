// What only shows after a billion launches, reached by setting the epoch.
#include "scan/tile_chain.cuh"
#include "support/fixtures.hpp"

namespace gpuprim::test {
namespace {

using State = ChainState<uint64_t>;

__global__ void add_up_tiles(State* state, uint64_t per_tile, uint64_t* total) {
  __shared__ TileChain<uint64_t>::Storage storage;
  TileChain<uint64_t> chain(state, storage);
  chain.publish(per_tile);
  const bool last = blockIdx.x == gridDim.x - 1;
  const uint64_t sum = chain.look_back(last).total;
  if (last && threadIdx.x == 0) *total = sum;
}

class TileChainTest : public GpuTest {
 protected:
  static void set_epoch(const Buffer& state, unsigned epoch) { state.write<unsigned>({epoch}); }

  uint64_t total_of(const Buffer& state, unsigned tiles, uint64_t per_tile) const {
    const Buffer total(queue(), sizeof(uint64_t));
    add_up_tiles<<<tiles, 32, 0, static_cast<cudaStream_t>(queue().stream())>>>(state.data<State>(), per_tile,
                                                                                total.data<uint64_t>());
    return total.read<uint64_t>()[0];
  }
};

TEST_F(TileChainTest, SurvivesTheEpochWrapping) {
  const Buffer state(queue(), sizeof(State));
  state.fill(0);
  set_epoch(state, UINT32_MAX - 1);
  for (uint64_t launch = 1; launch <= 4; ++launch) {
    EXPECT_EQ(total_of(state, 100, launch * UINT32_MAX), 100 * launch * UINT32_MAX);
  }
}

TEST_F(TileChainTest, SmallLaunchesWipeWhatALargeOneLeft) {
  constexpr unsigned kSlot = 50;
  const Buffer state(queue(), sizeof(State));
  state.fill(0);
  const auto slot = [&] { return state.read<uint64_t>((offsetof(State, slots) / sizeof(uint64_t)) + (2 * kSlot), 2); };
  total_of(state, 100, 1);
  EXPECT_THAT(slot(), testing::Each(testing::Ne(0)));
  set_epoch(state, kMaxChainTiles + kSlot);
  total_of(state, 2, 1);
  EXPECT_THAT(slot(), testing::Each(0));
}

}  // namespace
}  // namespace gpuprim::test
