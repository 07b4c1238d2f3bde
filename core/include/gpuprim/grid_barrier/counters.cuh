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
    plan_ = Machine::keep(plan.bits | count_step(member, plan, group));
    if (round_ % 2 != 0) swap_addends();
  }

  // Replaces the block's `value` with this lane's part of the sum.
  template <unsigned kLanes, unsigned kActs>
  GPUPRIM_BARRIER_INLINE bool meet(const Member<Machine>& member, unsigned& value) {
    constexpr bool kOrdered = (kActs & kOrderMemory) != 0;
    const CounterPlan plan{Machine::keep(plan_)};
    if constexpr ((kActs & kArrive) != 0) {
      // The counters still hold the sum of two rounds ago, so a block adds only what its own share has changed by.
      const Word step = (Word{1} << Counter::kCountShift) + ((kActs & kAddValue) != 0 ? Word{value} - addend_ : 0);
      Word* counter = member.word_at(added_);
      if constexpr (kOrdered) Machine::release();
      Machine::add_if(added_ >= sizeof(Counter), counter, step);
      GPUPRIM_BARRIER_ROLLED
      for (unsigned replica = 1; kLanes == 1 && replica < plan.replicas(); ++replica) {
        Machine::add_if(true, counter + replica * kMaxGroups * kCounterWords, step);
      }
      if constexpr ((kActs & kWait) != 0) member.pause(plan.delay());
    }
    // Every instruction up to here delays the whole grid, so the book-keeping is done while the first poll travels.
    const Word* counter = member.word_at(polled_);
    Word seen = (kActs & kWait) != 0 && kLanes == kWarp ? poll<kOrdered>(counter) : 0;
    if constexpr ((kActs & kArrive) != 0) note_arrival<kLanes, (kActs & kAddValue) != 0>(member, value);
    if constexpr ((kActs & kWait) == 0) return true;

    polled_ ^= kLineBytes;
    bool met = true;
    value = 0;
    if constexpr (kLanes == kWarp) {
      const unsigned goal = goal_for(plan.bits & kCountMask);
      if (!reached(goal, seen)) met = poll_until<kOrdered>(member, counter, goal, seen);
      if (member.role < plan.groups()) value = static_cast<unsigned>(seen);
    } else {
      GPUPRIM_BARRIER_ROLLED
      for (unsigned group = 0; group < plan.groups() && met; ++group, counter += kCounterWords) {
        met = poll_until<kOrdered>(member, counter, goal_for(count_step(member, plan, group)), seen);
        value += static_cast<unsigned>(seen);
      }
    }
    if constexpr (kOrdered) Machine::acquire_polled();
    return met;
  }

 private:
  static constexpr unsigned kCounterWords = sizeof(Counter) / sizeof(Word);
  static constexpr unsigned kLineBytes = sizeof(Counter::lines[0]);
  static constexpr unsigned kHighCountShift = Counter::kCountShift - 32;
  static constexpr unsigned kCountMask = ~0U << kHighCountShift;
  static_assert(CounterPlan::kUsedBits <= kHighCountShift);

  GPUPRIM_BARRIER_INLINE unsigned offset(const Member<Machine>& member, unsigned replica, unsigned group) const {
    return member.offset_of(member.state->counters[replica][group].lines[round_ % 2]);
  }

  // What the arrivals of a whole group add to the high half of its counter.
  static GPUPRIM_BARRIER_INLINE unsigned count_step(const Member<Machine>& member, CounterPlan plan, unsigned group) {
    return (member.blocks + plan.groups() - 1 - group) >> plan.group_bits() << kHighCountShift;
  }
  GPUPRIM_BARRIER_INLINE unsigned goal_for(unsigned step) const { return (round_ + 1) / 2 * step; }
  static GPUPRIM_BARRIER_INLINE bool reached(unsigned goal, Word seen) {
    return (static_cast<unsigned>(seen >> 32) & kCountMask) == goal;
  }

  template <bool kOrdered>
  static GPUPRIM_BARRIER_INLINE Word poll(const Word* counter) {
    return kOrdered ? Machine::poll_to_acquire(counter) : Machine::load(counter);
  }

  template <bool kOrdered>
  static GPUPRIM_BARRIER_INLINE bool poll_until(const Member<Machine>& member, const Word* counter, unsigned goal,
                                                Word& seen) {
    return member.wait_until([&] { return reached(goal, seen = poll<kOrdered>(counter)); });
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
    added_ ^= kLineBytes;
  }

  // These stay in registers for the whole of the caller's kernel, so they are few.
  unsigned round_;   // How often this block has arrived.
  unsigned addend_;  // Its share of the sum in the counters of its next arrival.
  unsigned other_addend_;
  unsigned added_;  // The offset of the counter that this lane adds to next, or less than a counter's size for none.
  unsigned polled_;
  unsigned plan_;  // With the count step of the polled group in its spare bits.
};

}  // namespace gpuprim::barrier_detail
