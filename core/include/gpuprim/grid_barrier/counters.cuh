// Meeting through counters: a block adds to every replica of its group's counter, then polls one replica of every
// group's. One atomic both counts the arrival and adds a 32-bit value, so a sum costs nothing more.
#pragma once

#include "member.cuh"

namespace gpuprim::barrier_detail {

// What one call does, as bits.
inline constexpr unsigned kArrive = 1;
inline constexpr unsigned kWait = 2;
inline constexpr unsigned kAddValue = 4;
inline constexpr unsigned kOrderMemory = 8;

template <class Machine>
class Counters {
 public:
  GPUPRIM_BARRIER_INLINE explicit Counters(const Member<Machine>& member)
      : round_(member.progress().counter_round),
        addend_(member.progress().addends[0]),
        other_addend_(member.progress().addends[1]) {
    const CounterPlan plan = member.state->settings.counters;
    const unsigned lane = member.lane();
    const unsigned group = lane & (plan.groups() - 1);
    added_ = Machine::keep(lane < plan.replicas() ? offset(member, lane, member.rank & (plan.groups() - 1)) : 0);
    polled_ = Machine::keep(offset(member, member.rank & (plan.replicas() - 1), group));
    const unsigned members = (member.blocks + plan.groups() - 1 - group) >> plan.group_bits();
    plan_ = Machine::keep(plan.bits | members << kHighCountShift);
    if (round_ % 2 != 0) swap_addends();
  }

  // Replaces the block's `value` with this lane's part of the sum.
  template <unsigned kLanes, unsigned kActs>
  GPUPRIM_BARRIER_INLINE bool meet(const Member<Machine>& member, unsigned& value) {
    constexpr bool kOrdered = (kActs & kOrderMemory) != 0;
    constexpr bool kWithValue = (kActs & kAddValue) != 0;
    const CounterPlan plan{Machine::keep(plan_)};
    if constexpr ((kActs & kArrive) != 0) {
      // The counters still hold the sum of two rounds ago, so a block adds only what its own share has changed by.
      arrive<kLanes, kOrdered>(member, plan, kWithValue ? Word{value} - addend_ : 0);
      if constexpr ((kActs & kWait) != 0) member.pause(kLanes == kWarp ? plan.delay() : less_loop_time(plan.delay()));
    }
    // Every instruction up to here delays the whole grid, so the book-keeping is done while the first poll travels.
    const Word* counter = member.word_at(polled_);
    Word seen = (kActs & kWait) != 0 && kLanes == kWarp ? poll<kOrdered>(counter) : 0;
    if constexpr ((kActs & kArrive) != 0) note_arrival<kLanes, kWithValue>(member, value);
    if constexpr ((kActs & kWait) == 0) return true;

    polled_ ^= kSectorBytes;
    const bool met = wait<kLanes, kOrdered, kWithValue>(member, plan, counter, seen);
    value = member.template lane<kLanes>() < plan.groups() ? static_cast<unsigned>(seen) : 0;
    return met;
  }

 private:
  static constexpr unsigned kCounterWords = sizeof(Counter) / sizeof(Word);
  static constexpr unsigned kSectorBytes = sizeof(Counter::sectors[0]);
  static constexpr unsigned kHighCountShift = Counter::kCountShift - 32;
  static constexpr unsigned kCountMask = ~0U << kHighCountShift;
  static_assert(CounterPlan::kUsedBits <= kHighCountShift);

  GPUPRIM_BARRIER_INLINE unsigned offset(const Member<Machine>& member, unsigned replica, unsigned group) const {
    return member.offset_of(member.state->counters[replica][group].sectors[round_ % 2]);
  }

  template <unsigned kLanes, bool kOrdered>
  GPUPRIM_BARRIER_INLINE void arrive(const Member<Machine>& member, CounterPlan plan, Word change) const {
    const Word step = (Word{1} << Counter::kCountShift) + change;
    Word* counter = member.word_at(added_);
    if constexpr (kOrdered) Machine::release();
    Machine::add_if(added_ > kSectorBytes, counter, step);
    GPUPRIM_BARRIER_ROLLED
    for (unsigned replica = 1; kLanes == 1 && replica < plan.replicas(); ++replica) {
      Machine::add_if(true, counter + replica * kMaxGroups * kCounterWords, step);
    }
  }

  // A full warp brings its first poll in `seen`. No counter exceeds its own goal, so a lone lane can check their total.
  template <unsigned kLanes, bool kOrdered, bool kWithValue>
  GPUPRIM_BARRIER_INLINE bool wait(const Member<Machine>& member, CounterPlan plan, const Word* counter,
                                   Word& seen) const {
    constexpr bool kTogether = kLanes == kWarp && kWithValue;
    const unsigned arrivals_a_round = kLanes == kWarp ? plan.bits & kCountMask : member.blocks << kHighCountShift;
    const unsigned goal = (round_ + 1) / 2 * arrivals_a_round;
    const auto complete = [&] { return (static_cast<unsigned>(seen >> 32) & kCountMask) == goal; };
    const auto poll_again = [&] {
      if constexpr (kLanes == 1) {
        seen = poll_all<kOrdered, kWithValue ? 4 : 8>(counter, plan.groups());
      } else if (!kTogether || !complete()) {
        seen = poll<kOrdered>(counter);
      }
      return complete();
    };
    const bool at_once = kLanes == kWarp && member.template all<kTogether>(complete());
    const bool met = at_once || member.template wait_until<kTogether>(poll_again);
    if constexpr (kOrdered) Machine::acquire_polled();
    return met;
  }

  // A lone lane's loops already take part of the delay.
  static GPUPRIM_BARRIER_INLINE unsigned less_loop_time(unsigned cycles) { return cycles > 256 ? cycles - 256 : 0; }

  template <bool kOrdered>
  static GPUPRIM_BARRIER_INLINE Word poll(const Word* counter) {
    return kOrdered ? Machine::poll_to_acquire(counter) : Machine::load(counter);
  }

  // The halves are added apart, so that a caller with no use for the low one holds no registers for it.
  template <bool kOrdered, int kInFlight>
  static GPUPRIM_BARRIER_INLINE Word poll_all(const Word* counter, int groups) {
    unsigned high = 0;
    unsigned low = 0;
    GPUPRIM_BARRIER_ROLLED
    do {
      Word seen[kInFlight] = {};
      for (int group = 0; group < kInFlight; ++group) {
        if (group < groups) seen[group] = poll<kOrdered>(counter + group * kCounterWords);
      }
      for (const Word word : seen) {
        high += static_cast<unsigned>(word >> 32);
        low += static_cast<unsigned>(word);
      }
      counter += kInFlight * kCounterWords;
    } while ((groups -= kInFlight) > 0);
    return Word{high} << 32 | low;
  }

  GPUPRIM_BARRIER_INLINE void swap_addends() {
    const unsigned first = addend_;
    addend_ = other_addend_;
    other_addend_ = first;
  }

  template <unsigned kLanes, bool kWithValue>
  GPUPRIM_BARRIER_INLINE void note_arrival(const Member<Machine>& member, unsigned value) {
    if (member.template lane<kLanes>() == 0) {
      if constexpr (kWithValue) member.progress().addends[round_ % 2] = value;
      member.progress().counter_round = static_cast<unsigned short>(round_ + 1);
    }
    if constexpr (kWithValue) addend_ = value;
    swap_addends();
    ++round_;
    added_ ^= kSectorBytes;
  }

  // These stay in registers for the whole of the caller's kernel, so they are few.
  unsigned round_;   // How often this block has arrived.
  unsigned addend_;  // Its share of the sum in the counters of its next arrival.
  unsigned other_addend_;
  unsigned added_;  // The offset of the counter that this lane adds to next, or at most kSectorBytes for none.
  unsigned polled_;
  unsigned plan_;  // With the size of the polled group in its top bits.
};

}  // namespace gpuprim::barrier_detail
