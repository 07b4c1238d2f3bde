// Short segments. The lanes take equal shares of the items and scan them, starting afresh at each segment, so
// the cost hardly depends on the mix of lengths.
#include "reduce/kernels/scan_terms.cuh"
#include "reduce/kernels/segments.cuh"

namespace gpuprim::reduce {
namespace {

// One warp's walk along its stretch, a slab of kScanItems per lane at a time. Positions count from the slab's start.
template <class Op, class Raw>
class ScanningWalk {
 public:
  using Value = typename Op::Value;
  using State = typename Op::State;
  using Terms = ScanTerms<Op>;
  using Term = typename Terms::Term;
  using Carry = typename Terms::Carry;
  static constexpr SegmentKernel kKernel = SegmentKernel::kScan;
  static_assert(sizeof(Term) == scan_term_bytes(Op::kFamily, kIsWide<Op>, std::is_integral_v<Value>));

  __device__ ScanningWalk(const SegmentParams& params, const Op& op, unsigned char* shared, Piece<State>& piece,
                          const Stretch& stretch)
      : params_(params),
        op_(op),
        stage_(shared),
        starts_(shared + kSegmentStageBytes),
        bounds_(reinterpret_cast<uint16_t*>(starts_ + kSlabTableBytes)),
        partials_(starts_ + 2 * kSlabTableBytes),
        piece_(piece),
        stretch_(stretch),
        segment_(stretch.begin.segment),
        open_begin_(params.offset(segment_)),
        carry_(op.identity()) {
    load_ends();
    own_starts() = {};
  }

  // Returns the first segment that it has not closed.
  __device__ int64_t run() {
    for_each_window(params_, stage_, stretch_, [&](Window window) {
      int slab = 0;
      do {
        walk_slab(slab, {window.origin + slab, slab == 0 ? window.position : 0, min(window.limit - slab, kSlabItems)});
        slab += kSlabItems;
      } while (slab < window.limit);
    });
    const State tail = lane_reduce(carry_, op_);
    if (lane() == 0) piece_.tail = tail;
    return segment_;
  }

 private:
  static constexpr int kRounds = 4;
  static constexpr int kBatch = kRounds * kWarp;  // Offsets that are loaded together.
  static constexpr int kMostClosed = 2 * kBatch;  // By one scan.
  static_assert((kMostClosed + 1) * sizeof(uint16_t) <= kSlabTableBytes && kScanItems == sizeof(uint4));

  __device__ static Carry from_lane(const Carry& carry, int source) {
    return detail::move_words(carry, [=](unsigned word, int) { return __shfl_sync(kWholeWarp, word, source); });
  }

  __device__ uint4& own_starts() const { return reinterpret_cast<uint4*>(starts_)[lane()]; }

  __device__ void load_ends() {
    segments_left_ = static_cast<int>(min(stretch_.end.segment - segment_, int64_t{INT32_MAX}));
    params_.load_rounds(ends_, segment_ + 1, segments_left_);
  }

  __device__ void walk_slab(int slab, Window window) {
    while (const int count = note_segments(window)) {
      if (lane() == 0) {
        starts_[window.position] = 1;
        bounds_[0] = window.position;
      }
      __syncwarp();
      const Carry through = scan(slab);
      window.position = close_segments(count, window.origin, through);
      open_begin_ = window.origin + window.position;
      __syncwarp();
      if (count == kMostClosed) continue;
      if (window.position == window.limit) return;
      if (window.limit < kSlabItems) break;
      // The scan's last item has seen all that the slab holds of the open segment.
      const Carry tail = from_lane(through, kWarp - 1);
      if (lane() == 0) carry_ = Terms::state_of(op_, tail, window.origin - open_begin_);
      return;
    }
    stage_.fold(op_, carry_, slab + window.position, slab + window.limit, lane(), kWarp,
                window.origin - slab - open_begin_);
    spread_ = true;
  }

  // Enters the segments that end within the slab in the two tables, and moves past them. Returns how many.
  __device__ int note_segments(Window window) {
    int count = 0;
    int taken = 0;
    do {
      taken = 0;
#pragma unroll
      for (int round = 0; round < kRounds; ++round) {
        const Round found = Round::within(window, ends_[round], round * kWarp + lane() < segments_left_);
        bounds_[count + round * kWarp + lane() + 1] = found.end;
        if (lane() < found.count && found.end > found.begin) starts_[found.end] = 1;
        taken += found.count;
        if (found.count < kWarp) break;
        window.position = __shfl_sync(kWholeWarp, found.end, kWarp - 1);
      }
      if (taken == 0) break;
      count += taken;
      segment_ += taken;
      load_ends();
    } while (taken == kBatch && count < kMostClosed);
    __syncwarp();
    return count;
  }

  // Gives each item the result of its segment so far, as far as its lane has seen it. Returns the same for the lane's
  // last item, as far as the whole slab has seen it.
  __device__ Carry scan(int slab) const {
    constexpr int kWidth = kPerVector<Raw>;
    const int first = lane() * kScanItems;
    uint4 vectors[kScanItems / kWidth];
#pragma unroll
    for (int i = 0; i < kScanItems / kWidth; ++i) vectors[i] = stage_.vector(slab + first + i * kWidth);
    const uint4 flags = own_starts();
    own_starts() = {};
    const uint32_t starts[]{flags.x, flags.y, flags.z, flags.w};
    const unsigned starting_lanes = __ballot_sync(kWholeWarp, (flags.x | flags.y | flags.z | flags.w) != 0);
    const int reach = __clz(static_cast<int>(starting_lanes << (kWarp - 1 - lane())));

    Value values[kScanItems];
    decode_vectors<kReadsIntegersAsReals<Op, Raw>, Raw>(values, vectors, op_.recipe.dtype, op_.recipe.sign_bit);
    Term partials[kScanItems];
    Terms::make(op_, partials, values, first);
    Carry through;
    Terms::with_merge(op_, [&](auto merge) {
#pragma unroll
      for (int i = 1; i < kScanItems; ++i) {
        if ((starts[i / 4] & 1U << (i % 4 * 8)) == 0) partials[i] = merge(partials[i - 1], partials[i]);
      }
#pragma unroll
      for (int i = 0; i < kScanItems; i += kPerVector<Term>) {
        uint4 vector;
        memcpy(&vector, partials + i, sizeof(vector));
        partials_.vector(first + i) = vector;
      }
      through = static_cast<Carry>(partials[kScanItems - 1]);
#pragma unroll
      for (int distance = 1; distance < kWarp; distance *= 2) {
        const Carry before =
            detail::move_words(through, [=](unsigned word, int) { return __shfl_up_sync(kWholeWarp, word, distance); });
        if (reach >= distance) through = merge(before, through);
      }
    });
    __syncwarp();
    return through;
  }

  // Returns where the last of them ends.
  __device__ int close_segments(int count, int64_t origin, const Carry& through) {
    // Lanes past the count look up the last segment again.
    const auto look_up = [&](int at, int& begin, int& end) {
      begin = bounds_[min(at, count - 1)];
      end = bounds_[min(at, count - 1) + 1];
      const int last = max(end - 1, 0);
      const Carry earlier_lanes = from_lane(through, last / kScanItems - 1);
      const int64_t index_base = at == 0 ? origin - open_begin_ : -begin;
      State state = Terms::state_of(op_, static_cast<Carry>(partials_.element(last)), index_base);
      if (begin < (last & -kScanItems)) state = op_(Terms::state_of(op_, earlier_lanes, index_base), state);
      return begin == end ? op_.identity() : state;
    };
    const Axis<kPlainTensors>& segments = params_.problem.segments;
    Offsets<kPlainTensors> output = segments.at(segment_ - count + lane());
    int begin = 0;
    int end = 0;

    // Only the first segment may have begun before the slab.
    if (spread_) carry_ = lane_reduce(carry_, op_);
    State state = look_up(lane(), begin, end);
    if (lane() == 0) state = op_(carry_, state);
    const int64_t items = lane() == 0 ? origin + end - open_begin_ : end - begin;
    if (lane() == 0 && piece_.segment < 0) {
      piece_ = {segment_ - count, items, state, op_.identity()};
    } else if (lane() < count) {
      op_.finish(state, output, items);
    }
    carry_ = op_.identity();
    spread_ = false;

#pragma unroll 1
    for (int round = kWarp; round < count; round += kWarp) {
      output = segments.at(kWarp, output);
      state = look_up(round + lane(), begin, end);
      if (round + lane() < count) op_.finish(state, output, end - begin);
    }
    return __shfl_sync(kWholeWarp, end, kWarp - 1);
  }

  const SegmentParams& params_;
  const Op& op_;
  Stage<Raw> stage_;
  unsigned char* starts_;  // For each position, whether a segment starts there.
  uint16_t* bounds_;       // The positions between the noted segments.
  Stage<Term> partials_;
  Piece<State>& piece_;
  const Stretch& stretch_;
  int64_t segment_;                 // The open one.
  int64_t open_begin_;              // Its first item.
  OffsetWords ends_[kRounds] = {};  // Of the segments from that one on.
  int segments_left_ = 0;
  State carry_;          // This lane's share of the open segment, from earlier slabs.
  bool spread_ = false;  // Whether lanes other than the first have a share.
};

}  // namespace

void launch_segment_scans(GpuQueue& queue, const SegmentLaunch& launch) {
  visit_operator(launch.problem.recipe, [&]<class Op, class Raw>() {
    if constexpr (scan_term_bytes(Op::kFamily, kIsWide<Op>, std::is_integral_v<typename Op::Value>) > 0) {
      launch_walks<ScanningWalk, Op, Raw>(queue, launch);
    } else {
      fail(GPUPRIM_ERROR_INTERNAL, "the planned kernel is not built for this operator");
    }
  });
}

}  // namespace gpuprim::reduce
