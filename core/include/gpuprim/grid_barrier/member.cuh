// One block's place in a barrier, as each of its threads sees it, and waiting that gives up.
#pragma once

#include "gpu.cuh"

namespace gpuprim::barrier_detail {

// Only a block's lanes touch the state. They are its first warp or, if it has no full warp, its first thread alone.
// Their number is a template parameter wherever it matters, so that the usual case has no loops.
template <class Machine>
struct Member {
  // A thread's role is its number in a full first warp, or one of these.
  static constexpr unsigned kAlone = kWarp;
  static constexpr unsigned kBystander = kWarp + 1;
  static constexpr unsigned kBroken = kWarp + 2;  // Neither signals nor waits, and fails every call.

  State* state;
  unsigned rank;
  unsigned blocks;
  unsigned role;

  GPUPRIM_BARRIER_INLINE Member(Word handle, unsigned block_rank, unsigned block_count)
      : state(reinterpret_cast<State*>(handle)),
        rank(block_rank),
        blocks(block_count),
        role(Machine::thread() < kWarp ? Machine::thread() : kBystander) {
    if (Machine::threads() < kWarp) role = role == 0 ? kAlone : kBystander;
  }

  // Apart from the constructor, so that all the loads that set up a barrier are under way before any is needed.
  GPUPRIM_BARRIER_INLINE void check() {
    unsigned broken = Machine::thread() == 0 ? Machine::load(&progress().broken) : 0;
    const bool mismatched = blocks != state->settings.blocks;
    if (role < kWarp) broken = Machine::first_lane(broken);
    role = Machine::keep(broken != 0 || mismatched || rank >= blocks ? kBroken : role);
    if (role != kBroken || Machine::thread() != 0) return;
    const Fault by_rank = rank >= blocks ? Fault::kIndexOutOfRange : Fault::kBarrierTimeout;
    state->settings.fault.raise(mismatched ? Fault::kBarrierMismatch : by_rank, mismatched ? blocks : rank);
  }

  // Even for a wrong rank, it is inside the state.
  GPUPRIM_BARRIER_INLINE Progress& progress() const { return state->progress[rank % kMaxBlocks]; }

  // An offset takes one register, and a pointer two.
  GPUPRIM_BARRIER_INLINE unsigned offset_of(const Word* word) const {
    return static_cast<unsigned>(reinterpret_cast<const char*>(word) - reinterpret_cast<const char*>(state));
  }
  GPUPRIM_BARRIER_INLINE Word* word_at(unsigned offset) const {
    return reinterpret_cast<Word*>(reinterpret_cast<char*>(state) + offset);
  }

  template <unsigned kLanes = 0>
  GPUPRIM_BARRIER_INLINE unsigned lane() const {
    return kLanes == kWarp ? role : (kLanes == 1 ? 0 : role % kWarp);
  }

  static GPUPRIM_BARRIER_INLINE void pause(unsigned cycles) {
    if (cycles == 0) return;
    for (const unsigned start = Machine::cycles(); Machine::cycles() - start < cycles;) {
    }
  }

  // With kTogether the whole warp asks, and gets one answer. Lanes that leave a polling loop one by one stay apart, and
  // their shuffles then take several times as long.
  template <bool kTogether>
  static GPUPRIM_BARRIER_INLINE bool all(bool flag) {
    return kTogether ? Machine::warp_all(flag) : flag;
  }

  // Calls `poll` until it returns true. False if the barrier breaks first.
  template <bool kTogether, class Poll>
  GPUPRIM_BARRIER_INLINE bool wait_until(Poll poll) const {
    unsigned waited = 0;
    unsigned checked_at = 0;
    unsigned polls = 0;
    GPUPRIM_BARRIER_ROLLED
    while (!all<kTogether>(poll())) {
      if (++polls % kPollsPerCheck != 0) continue;
      const unsigned now = Machine::nanoseconds() >> kTickBits;
      const unsigned step = (now - checked_at) & (~0U >> kTickBits);
      if (polls != kPollsPerCheck) waited += step < kLongestStep ? step : kLongestStep;
      checked_at = now;
      if (!all<kTogether>(!should_give_up(waited))) return false;
    }
    return true;
  }

 private:
  static constexpr unsigned kPollsPerCheck = 1024;
  // A quarter of a second. A longer gap between checks means that the whole kernel was stopped, as by a debugger.
  static constexpr unsigned kLongestStep = 4096;

  GPUPRIM_BARRIER_INLINE bool should_give_up(unsigned waited) const {
    if (Machine::load(&progress().broken) != 0) return true;
    if (waited < state->settings.timeout_ticks) return false;
    state->settings.fault.raise(Fault::kBarrierTimeout, Machine::keep(rank));
    // The absent block is told too: in a later launch, its arrival would complete this round.
    GPUPRIM_BARRIER_ROLLED
    for (unsigned left = state->settings.blocks; left != 0; --left) {
      Machine::store(&state->progress[left - 1].broken, 1U);
    }
    return true;
  }
};

}  // namespace gpuprim::barrier_detail
