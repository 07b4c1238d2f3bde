// Puts together the segments that cross stretches. The warp that closes one gathers the tails before it, back to the
// previous stretch that closed anything. So the usual segment waits for one neighbour, not for the whole grid.
#pragma once

#include "reduce/kernels/stretch.cuh"

namespace gpuprim::reduce {

// What every block but the last publishes. Exactly one later block collects it, whatever the offsets hold.
template <class State>
struct BlockTail {
  State state;
  int closes;  // Whether the block closed a segment, so that the state has all of the open one so far.
};

// The open segment's state at the start of this block, in the first lane. Earlier blocks never wait for later ones.
template <class Op>
__device__ typename Op::State collect_earlier_blocks(const Op& op, unsigned long long* slots) {
  using Tail = BlockTail<typename Op::State>;
  typename Op::State earlier = op.identity();
  unsigned closers = 0;
#pragma unroll 1
  for (int block = static_cast<int>(blockIdx.x) - 1 - lane(); closers == 0; block -= kWarp) {
    unsigned long long* own = slots + grid_reduce_slots(sizeof(Tail), 1, max(block, 0));
    Tail tail{op.identity(), 1};
    unsigned wanted = 0;
    unsigned arrived = 0;
    do {
      const bool ready = block < 0 || detail::try_collect(tail, own, 1);
      arrived = __ballot_sync(kWholeWarp, ready);
      closers = __ballot_sync(kWholeWarp, ready && tail.closes != 0);
      wanted = closers ^ (closers - 1);  // Up to the nearest. Those beyond it belong to another block.
    } while ((wanted & ~arrived) != 0);
    const bool taken = (wanted >> lane() & 1) != 0;
    if (taken && block >= 0) detail::clear_slots<Tail>(own, 1);
    earlier = op(lane_reduce(taken ? tail.state : op.identity(), op), earlier);
  }
  return earlier;
}

// Every warp of the block calls this, once all their pieces are in shared memory.
template <class Op>
__device__ void join_pieces(const SegmentParams& params, const Op& op, const Piece<typename Op::State>* pieces) {
  using State = typename Op::State;
  const int warp = static_cast<int>(threadIdx.y);
  const int warps = static_cast<int>(blockDim.y);
  const bool last_block = blockIdx.x + 1 == gridDim.x;
  const unsigned closers = __ballot_sync(kWholeWarp, lane() < warps && pieces[lane()].segment >= 0);
  const auto closers_before = [&](int end) { return closers & ~0U >> (kWarp - end); };
  const auto tails_before = [&](int end) {
    const int nearest = kWarp - 1 - __clz(static_cast<int>(closers_before(end)));
    return lane_reduce(lane() >= nearest && lane() < end ? pieces[lane()].tail : op.identity(), op);
  };

  if (warp + 1 == warps && !last_block) {
    const BlockTail<State> tail{tails_before(warps), closers != 0 ? 1 : 0};
    if (lane() == 0) detail::publish(tail, params.slots + grid_reduce_slots(sizeof(tail), 1, blockIdx.x), 1);
  }
  // Only bad offsets leave the last block without a closed segment, and it must still clear the slots.
  const bool closes = (closers >> warp & 1) != 0;
  if (!closes && !(last_block && closers == 0 && warp == 0)) return;
  State state = warp > 0 ? op(tails_before(warp), pieces[warp].head) : pieces[warp].head;
  if (warp == 0 || closers_before(warp) == 0) state = op(collect_earlier_blocks(op, params.slots), state);
  if (closes && lane() == 0) params.finish(op, state, pieces[warp].segment, pieces[warp].items);
}

}  // namespace gpuprim::reduce
