// Rounds of message passing and reductions, which run both on the GPU and on host threads.
#pragma once

#include <gpuprim/grid_barrier.cuh>

namespace gpuprim::test {

enum class Meeting : unsigned { kSync, kSplit, kCountedSum, kNarrowMax, kWideSum, kAny };

inline constexpr unsigned kNobody = ~0U;

// What one thread saw.
struct Tally {
  unsigned rounds_passed;
  unsigned stale_messages;
  unsigned wrong_results;
};

struct Exercise {
  BarrierHandle barrier;
  unsigned* messages;  // Two for each thread.
  Tally* tallies;      // One for each thread, added to.
  unsigned first_round;
  unsigned rounds;
  unsigned longest_delay;  // In cycles.
  unsigned absent_block;   // Leaves before the last round.
  Meeting meeting;
};

GPUPRIM_BARRIER_INLINE unsigned scramble(unsigned seed) {
  seed = (seed ^ seed >> 15) * 0x2c1b3c6dU;
  seed = (seed ^ seed >> 12) * 0x297a2d39U;
  return seed ^ seed >> 15;
}

// With kSyncOnly, the kernel needs no more registers than sync() does.
template <class Machine, bool kSyncOnly = false>
class Participant {
 public:
  GPUPRIM_BARRIER_INLINE Participant(const Exercise& exercise, unsigned rank, unsigned blocks)
      : exercise_(exercise), barrier_(exercise.barrier, rank, blocks), rank_(rank), blocks_(blocks) {}

  GPUPRIM_BARRIER_INLINE void run() {
    const unsigned threads = Machine::threads();
    const unsigned rounds = exercise_.rounds - (rank_ == exercise_.absent_block ? 1 : 0);
    unsigned passed = 0;
    unsigned stale = 0;
    unsigned sender = rank_;
    for (; passed < rounds; ++passed) {
      const unsigned round = exercise_.first_round + passed;
      unsigned* messages = exercise_.messages + round % 2 * blocks_ * threads;
      dawdle(round);
      messages[rank_ * threads + Machine::thread()] = round;
      // Keeping to one sender for a while leaves its older messages in L1, for a missing acquire to find.
      if (passed % 16 == 0) sender = scramble(round + rank_) % blocks_;
      if (!meet(round)) break;
      stale += messages[(sender + 1) * threads - 1 - Machine::thread()] != round ? 1 : 0;
    }
    Tally& tally = exercise_.tallies[rank_ * threads + Machine::thread()];
    tally = {tally.rounds_passed + passed, tally.stale_messages + stale, tally.wrong_results + wrong_};
  }

 private:
  // In one round of four, a few warps are late.
  GPUPRIM_BARRIER_INLINE void dawdle(unsigned round) const {
    const unsigned chance = scramble(round);
    if (chance % 4 != 0) return;
    const unsigned draw = scramble(chance + rank_ * 32 + Machine::thread() / 32);
    const unsigned cycles = draw % 8 == 0 ? (draw >> 16) * exercise_.longest_delay >> 16 : 0;
    barrier_detail::Member<Machine>::pause(cycles);
  }

  GPUPRIM_BARRIER_INLINE bool meet(unsigned round) {
    if constexpr (kSyncOnly) {
      return barrier_.sync();
    } else {
      Meeting meeting = exercise_.meeting;
      if (meeting == Meeting::kAny) {
        // Relaxed reductions share their counters and boards with the ordered ones.
        for (unsigned draw = scramble(round) >> 8; draw % 2 != 0; draw /= 8) {
          if (!reduce<false>(static_cast<Meeting>(2 + draw / 2 % 3), draw)) return false;
        }
        meeting = static_cast<Meeting>(scramble(~round) % 5);
      }
      if (meeting == Meeting::kSync) return barrier_.sync();
      if (meeting != Meeting::kSplit) return reduce<true>(meeting, round);
      barrier_.arrive();
      dawdle(~round);
      return barrier_.wait();
    }
  }

  template <bool kOrdered>
  GPUPRIM_BARRIER_INLINE bool reduce(Meeting meeting, unsigned seed) {
    const unsigned base = scramble(seed);
    const unsigned ranks = blocks_ * (blocks_ - 1) / 2;
    if (meeting == Meeting::kCountedSum) return expect<kOrdered, GridOp::kSum>(base + rank_, base * blocks_ + ranks);
    if (meeting == Meeting::kNarrowMax) {
      const auto largest = static_cast<float>(base >> 16);
      return expect<kOrdered, GridOp::kMax>(rank_ == base % blocks_ ? largest : -1.0F, largest);
    }
    const long long wide = base * -999'983LL;
    return expect<kOrdered, GridOp::kSum>(wide + rank_, wide * blocks_ + ranks);
  }

  template <bool kOrdered, GridOp kOp, class T>
  GPUPRIM_BARRIER_INLINE bool expect(T own, T expected) {
    const T given = Machine::thread() == 0 ? own : T{77};
    T value = given;
    const bool met =
        kOrdered ? barrier_.template all_reduce<kOp>(value) : barrier_.template all_reduce_relaxed<kOp>(value);
    wrong_ += value != (met ? expected : given) ? 1 : 0;
    return met;
  }

  const Exercise& exercise_;
  BasicGridBarrier<Machine> barrier_;
  unsigned rank_;
  unsigned blocks_;
  unsigned wrong_ = 0;
};

// Machines that leave a fence out, to show that the tests notice.
template <class Machine>
struct WithoutRelease : Machine {
  static GPUPRIM_BARRIER_INLINE void release() {}
};

template <class Machine>
struct WithoutAcquire : Machine {
  static GPUPRIM_BARRIER_INLINE void acquire() {}
  static GPUPRIM_BARRIER_INLINE void acquire_polled() {}
  static GPUPRIM_BARRIER_INLINE auto poll_to_acquire(const barrier_detail::Word* word) { return Machine::load(word); }
};

}  // namespace gpuprim::test
