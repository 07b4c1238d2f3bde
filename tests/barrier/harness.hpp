// Barriers and launches through the C ABI.
#pragma once

#include <utility>
#include <vector>

#include "barrier/exercise.cuh"
#include "support/fixtures.hpp"

namespace gpuprim::test {

class TestBarrier {
 public:
  TestBarrier(gpuprim_queue* queue, unsigned blocks, uint64_t timeout_microseconds = 0,
              int32_t memory = GPUPRIM_MEMORY_DEVICE)
      : queue_(queue) {
    const gpuprim_barrier_args args{sizeof(args), 0, static_cast<int32_t>(blocks), memory, timeout_microseconds};
    must(gpuprim_barrier_create, queue, &args, &barrier_);
  }
  ~TestBarrier() { EXPECT_THAT(call(gpuprim_barrier_destroy, queue_, barrier_), Succeeds()); }
  TestBarrier(const TestBarrier&) = delete;
  TestBarrier& operator=(const TestBarrier&) = delete;

  gpuprim_barrier* get() const { return barrier_; }

  BarrierHandle handle() const {
    uint64_t value = 0;
    must(gpuprim_barrier_get_handle, barrier_, &value);
    return value;
  }

 private:
  gpuprim_queue* queue_;
  gpuprim_barrier* barrier_ = nullptr;
};

struct Extent {
  unsigned x;
  unsigned y = 1;
  unsigned z = 1;

  unsigned volume() const { return x * y * z; }
};

inline gpuprim_barrier_launch_args launch_args(uint64_t function, Extent grid, Extent block) {
  return {sizeof(gpuprim_barrier_launch_args), 0, function, {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}};
}

template <class Parameters>
Outcome launch(gpuprim_queue* queue, const gpuprim_barrier_launch_args& args, const Parameters& parameters) {
  return call(gpuprim_barrier_launch, queue, &args, &parameters, sizeof(parameters));
}

inline unsigned max_blocks(gpuprim_queue* queue, const gpuprim_barrier_launch_args& args) {
  int32_t blocks = 0;
  must(gpuprim_barrier_max_blocks, queue, &args, &blocks);
  return blocks;
}

// Fewer under compute-sanitizer.
inline unsigned scaled(unsigned rounds) { return small_run() ? rounds / 100 + 5 : rounds; }

// The memory of an Exercise, and what its threads saw.
class Playground {
 public:
  Playground(gpuprim_queue* queue, unsigned threads_in_all)
      : messages_(queue, 2 * threads_in_all * sizeof(unsigned)), tallies_(queue, threads_in_all * sizeof(Tally)) {
    clear();
  }

  // Each exercise numbers its rounds after the last one's, so that no old message looks new.
  Exercise next(const TestBarrier& barrier, unsigned rounds, Meeting meeting = Meeting::kAny) {
    const unsigned first = std::exchange(next_round_, next_round_ + rounds);
    return {barrier.handle(), messages_.data<unsigned>(), tallies_.data<Tally>(), first, rounds, 2000, kNobody,
            meeting};
  }

  void clear() const { tallies_.fill(0); }

  uint64_t stale_messages() const {
    uint64_t stale = 0;
    for (const Tally& tally : tallies_.read<Tally>()) stale += tally.stale_messages;
    return stale;
  }

  testing::AssertionResult all_passed(unsigned rounds) const {
    const std::vector<Tally> tallies = tallies_.read<Tally>();
    for (const Tally& tally : tallies) {
      if (tally.rounds_passed == rounds && tally.stale_messages == 0 && tally.wrong_results == 0) continue;
      return testing::AssertionFailure() << "thread " << &tally - tallies.data() << " passed " << tally.rounds_passed
                                         << " of " << rounds << " rounds, with " << tally.stale_messages
                                         << " stale messages and " << tally.wrong_results << " wrong results";
    }
    return testing::AssertionSuccess();
  }

 private:
  Buffer messages_;
  Buffer tallies_;
  unsigned next_round_ = 1;
};

}  // namespace gpuprim::test
