// A barrier for the blocks of a persistent kernel, with a timeout and an all-reduce. See docs/barrier.md.
// Needs C++17, compute capability 8.0 and no other headers, so it compiles under NVRTC as well as nvcc.
//
//   __global__ void kernel(gpuprim::BarrierHandle handle) {
//     gpuprim::GridBarrier barrier(handle);
//     ...
//     if (!barrier.sync()) return;
//
// Every thread of every member block makes the same calls in the same order, under the rules of __syncthreads().
// A call returns false, in all threads of the block, if the barrier has timed out. The queue then reports a fault.
#pragma once

#include "grid_barrier/board.cuh"
#include "grid_barrier/counters.cuh"

namespace gpuprim {

// From gpuprim_barrier_get_handle. It is uint64_t, which has no header under NVRTC.
using BarrierHandle = unsigned long;
static_assert(sizeof(BarrierHandle) == 8);

// Use it through GridBarrier, below. A block has one object for each barrier at a time, and passes it by reference.
template <class Machine>
class BasicGridBarrier {
 public:
  // For a barrier over the whole grid.
  GPUPRIM_BARRIER_INLINE explicit BasicGridBarrier(BarrierHandle handle)
      : BasicGridBarrier(handle, Machine::block(), Machine::blocks()) {}

  // For a barrier over `blocks` of the grid's blocks. Only they construct it, each with its own rank below `blocks`.
  GPUPRIM_BARRIER_INLINE BasicGridBarrier(BarrierHandle handle, unsigned rank, unsigned blocks)
      : member_(handle, rank, blocks), counters_(member_), narrow_board_(member_), wide_board_(member_) {
    member_.check();
  }

  BasicGridBarrier(const BasicGridBarrier&) = delete;
  BasicGridBarrier& operator=(const BasicGridBarrier&) = delete;

  // Waits for all blocks. What any of their threads wrote before the call, every thread sees after it.
  [[nodiscard]] GPUPRIM_BARRIER_INLINE bool sync() {
    Machine::block_sync();
    return agree(count<barrier_detail::kArrive | barrier_detail::kWait>());
  }

  // The halves of sync(). What was written before arrive() is seen after wait(). The block may do other work between
  // the two, but make no other call on this barrier. A block's last arrive() in a kernel needs no wait().
  GPUPRIM_BARRIER_INLINE void arrive() {
    Machine::block_sync();
    count<barrier_detail::kArrive>();
  }
  [[nodiscard]] GPUPRIM_BARRIER_INLINE bool wait() { return agree(count<barrier_detail::kWait>()); }

  // A sync() that also combines one value from each block, that of its first thread, and gives every thread the result.
  // T is an integer or floating-point type of 32 or 64 bits. On failure, `value` is unchanged.
  template <GridOp kOp, class T>
  [[nodiscard]] GPUPRIM_BARRIER_INLINE bool all_reduce(T& value) {
    return reduce<true, kOp>(value);
  }

  // The same result sooner, but it orders no memory: what other blocks wrote before the call may not be visible after.
  template <GridOp kOp, class T>
  [[nodiscard]] GPUPRIM_BARRIER_INLINE bool all_reduce_relaxed(T& value) {
    return reduce<false, kOp>(value);
  }

 private:
  using Member = barrier_detail::Member<Machine>;
  static constexpr unsigned kWarp = barrier_detail::kWarp;

  GPUPRIM_BARRIER_INLINE bool agree(bool met) {
    if (Machine::block_all(met)) return true;
    member_.role = Member::kBroken;
    return false;
  }

  template <unsigned kActs>
  GPUPRIM_BARRIER_INLINE bool count() {
    constexpr unsigned kOrderedActs = kActs | barrier_detail::kOrderMemory;
    unsigned no_value = 0;
    if (member_.role < kWarp) return counters_.template meet<kWarp, kOrderedActs>(member_, no_value);
    if (member_.role == Member::kAlone) return counters_.template meet<1, kOrderedActs>(member_, no_value);
    return member_.role != Member::kBroken;
  }

  template <bool kOrdered, GridOp kOp, class T>
  GPUPRIM_BARRIER_INLINE bool reduce(T& value) {
    using Op = barrier_detail::Operator<kOp, T>;
    Machine::block_sync();  // Even if relaxed: every thread must have read the last result before it is replaced.
    bool met = member_.role != Member::kBroken;
    if (member_.role < kWarp) {
      met = reduce_to_mailbox<kWarp, kOrdered, Op>(Op::encode(value));
    } else if (member_.role == Member::kAlone) {
      met = reduce_to_mailbox<1, kOrdered, Op>(Op::encode(value));
    }
    if (!agree(met)) return false;
    value = Op::decode(static_cast<typename Op::Bits>(Machine::block_mailbox()));
    return true;
  }

  template <unsigned kLanes, bool kOrdered, class Op>
  GPUPRIM_BARRIER_INLINE bool reduce_to_mailbox(typename Op::Bits bits) {
    using namespace barrier_detail;
    bool met = false;
    if constexpr (Op::kCounted) {
      constexpr unsigned kActs = kArrive | kWait | kAddValue | (kOrdered ? kOrderMemory : 0);
      if constexpr (kLanes == kWarp) bits = Machine::first_lane(bits);
      met = counters_.template meet<kLanes, kActs>(member_, bits);
    } else if constexpr (sizeof(bits) == 4) {
      met = narrow_board_.template meet<kLanes, kOrdered, Op>(member_, bits);
    } else {
      met = wide_board_.template meet<kLanes, kOrdered, Op>(member_, bits);
    }
    bits = Op::template combine_lanes<Machine, kLanes>(bits);
    if (member_.template lane<kLanes>() == 0) Machine::block_mailbox() = bits;
    return met;
  }

  Member member_;
  barrier_detail::Counters<Machine> counters_;
  barrier_detail::Board<Machine, 1> narrow_board_;
  barrier_detail::Board<Machine, 2> wide_board_;
};

#ifdef __CUDACC__
using GridBarrier = BasicGridBarrier<barrier_detail::Gpu>;
#endif

}  // namespace gpuprim
