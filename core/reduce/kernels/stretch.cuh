// How segments are shared out. Consuming an item is one step of a merge path and closing a segment is several, and
// every warp takes an equal stretch of the steps.
#pragma once

#include <gpuprim/reduce.cuh>

#include "reduce/kernels/stage.cuh"

namespace gpuprim::reduce {

__device__ inline int lane() { return static_cast<int>(threadIdx.x); }

// An offset as it was loaded, so that nothing waits for it before it is used. A negative i32 comes out too large.
struct OffsetWords {
  uint32_t low;
  uint32_t high;

  __device__ uint64_t bits() const { return uint64_t{high} << 32 | low; }
};

struct SegmentParams {
  SegmentedProblem problem;
  int64_t largest_offset;
  int offset_words;
  int closing_shift;  // Closing a segment counts as two to the power of this many items.
  int warm_bytes;
  double share;  // Of the steps, that one stretch has.
  unsigned long long* slots;
  FaultWord faults;

  __device__ const uint32_t* address_of(int64_t at) const {
    return static_cast<const uint32_t*>(problem.offsets) + at * offset_words;
  }

  __device__ int64_t offset(int64_t at) const {
    const uint32_t* words = address_of(at);
    return static_cast<int64_t>(OffsetWords{words[0], offset_words == 2 ? words[1] : 0}.bits());
  }

  // Loads up to `count` offsets from `first` on, one per lane and round, and brings later ones into L2. The high words
  // of narrow offsets are left as they are.
  template <int kRounds>
  __device__ void load_rounds(OffsetWords (&offsets)[kRounds], int64_t first, int count) const {
    constexpr int kLookAhead = 4 * kWarp;
    const auto load = [&]<class Offset>(const Offset* all, auto keep) {
      const Offset* own = all + first + lane();
#pragma unroll
      for (int round = 0; round < kRounds; ++round) {
        if (lane() < count - round * kWarp) keep(offsets[round], own[round * kWarp]);
      }
      if (lane() * kRounds < count - kLookAhead) prefetch_to_l2(own + (kLookAhead + lane() * (kRounds - 1)));
    };
    if (offset_words == 2) {
      load(static_cast<const uint2*>(problem.offsets), [](OffsetWords& to, uint2 from) { to = {from.x, from.y}; });
    } else {
      load(static_cast<const uint32_t*>(problem.offsets), [](OffsetWords& to, uint32_t from) { to.low = from; });
    }
  }

  template <class Op>
  __device__ void finish(const Op& op, const typename Op::State& state, int64_t segment, int64_t items) const {
    op.finish(state, problem.segments.at(segment), items);
  }
};

// What a stretch leaves undone: the end of the first segment that it closes, and the start of the one it leaves open.
template <class State>
struct Piece {
  int64_t segment;  // That first segment, or -1 if the stretch closes none.
  int64_t items;    // In the whole of it.
  State head;
  State tail;
};

// A place on the merge path: the next segment to close and the next item.
struct Cut {
  int64_t segment;
  int64_t item;
};

struct Stretch {
  Cut begin;
  Cut end;
};

// The stretch of warp `stretch`. Each half of the warp finds one end, by a 16-way search.
__device__ inline bool find_stretch(const SegmentParams& params, int stretch, int stretches, Stretch& found) {
  constexpr int kHalf = kWarp / 2;
  const int probe = lane() % kHalf;
  const int boundary = stretch + lane() / kHalf;
  const int64_t segments = params.problem.segments.size;
  const double fraction = boundary * params.share;
  const auto share_of = [&](int64_t total) {
    return boundary == stretches ? total : static_cast<int64_t>(fraction * static_cast<double>(total));
  };

  // The first probes lie where equal lengths would put the cut. They need no offset, so all three loads overlap.
  int64_t first_probe = max(share_of(segments) - kHalf / 2, int64_t{0});
  int64_t spacing = 1;
  int64_t probed_end = params.offset(min(first_probe + probe + 1, segments));
  const int64_t first = params.offset(0);
  const int64_t last = params.offset(segments);
  if (first < 0 || first > last || last > params.largest_offset) {
    const bool first_is_bad = first < 0 || first > params.largest_offset;
    if (stretch == 0 && lane() == 0) params.faults.raise(Fault::kBadOffsets, first_is_bad ? 0 : segments);
    return false;
  }

  const int64_t steps = share_of(last - first + (segments << params.closing_shift));
  int64_t low = boundary == stretches ? segments : 0;
  int64_t high = min(steps >> params.closing_shift, segments);
  while (true) {
    const int64_t segment = first_probe + probe * spacing;
    const bool closed =
        segment < low || (segment < high && probed_end <= first + steps - ((segment + 1) << params.closing_shift));
    const int count = __ffs(static_cast<int>(~(__ballot_sync(kWholeWarp, closed) >> (lane() - probe) & 0xffff))) - 1;
    if (count > 0) low = max(low, first_probe + (count - 1) * spacing + 1);
    if (count < kHalf) high = min(high, first_probe + count * spacing);
    if (__all_sync(kWholeWarp, low >= high)) break;
    spacing = max((high - low + kHalf - 1) / kHalf, int64_t{1});
    first_probe = low + spacing - 1;
    probed_end = params.offset(min(first_probe + probe * spacing + 1, segments));
  }
  // A cut within the steps of closing a segment comes after that segment's last item.
  const int64_t item =
      max(min(min(first + steps - (low << params.closing_shift), last), params.offset(min(low + 1, segments))), first);
  auto& [begin, end] = found;
  begin = {__shfl_sync(kWholeWarp, low, 0), __shfl_sync(kWholeWarp, item, 0)};
  end = {__shfl_sync(kWholeWarp, low, kHalf), __shfl_sync(kWholeWarp, item, kHalf)};
  const bool forwards = begin.segment <= end.segment && begin.item <= end.item;
  if (!forwards && lane() == 0) params.faults.raise(Fault::kBadOffsets, begin.segment);
  return forwards;
}

// The staged items that are still to be consumed.
struct Window {
  int64_t origin;  // The item at position 0.
  int position;
  int limit;
};

// Stages a stretch's items and visits them, at least once even if there are none.
template <class Raw, class Visit>
__device__ void for_each_window(const SegmentParams& params, const Stage<Raw>& stage, const Stretch& stretch,
                                Visit visit) {
  constexpr int kRoundBytes = 1024;
  const int64_t stride = params.problem.item_stride;
  int64_t next = stretch.begin.item;
  do {
    const Raw* source = static_cast<const Raw*>(params.problem.recipe.input) + next * stride;
    // Windows end on round addresses, so that all but the first also start on one, which DRAM serves faster.
    const auto past_round = static_cast<int>(reinterpret_cast<uintptr_t>(source) % kRoundBytes);
    const int room = (kSegmentWindowBytes - past_round) / static_cast<int>(sizeof(Raw));
    const int skew = stage.skew_of(source);
    const int count = static_cast<int>(min(stretch.end.item - next, int64_t{room}));
    stage.template fill<true>(source, count, lane(), kWarp, stride);
    __syncwarp();
    visit(Window{next - skew, skew, skew + count});
    __syncwarp();
    next += count;
  } while (next < stretch.end.item);
}

// Those of the next 32 segments that end within a window, one per lane. A segment with a bad offset never does, and
// is still open when the stretch ends.
struct Round {
  int begin;
  int end;
  int count;

  __device__ static Round within(const Window& window, OffsetWords own_end, bool present) {
    const uint64_t distance = own_end.bits() - static_cast<uint64_t>(window.origin);
    const int end = static_cast<int>(distance);
    const int previous = __shfl_up_sync(kWholeWarp, end, 1);
    const int begin = lane() == 0 ? window.position : previous;
    const bool inside = present && distance <= static_cast<unsigned>(window.limit) && begin <= end;
    return {begin, end, __clz(static_cast<int>(__brev(~__ballot_sync(kWholeWarp, inside))))};
  }
};

}  // namespace gpuprim::reduce
