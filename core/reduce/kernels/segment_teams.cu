// Segments for any operator. Each is folded in batches, by as many lanes as it can keep busy.
#include "reduce/kernels/segments.cuh"

namespace gpuprim::reduce {
namespace {

// One warp's walk along its stretch, a window of items at a time.
template <class Op, class Raw>
class TeamWalk {
 public:
  using State = typename Op::State;
  static constexpr SegmentKernel kKernel = SegmentKernel::kTeams;

  __device__ TeamWalk(const SegmentParams& params, const Op& op, unsigned char* shared, Piece<State>& piece,
                      const Stretch& stretch)
      : params_(params),
        op_(op),
        stage_(shared),
        piece_(piece),
        stretch_(stretch),
        segment_(stretch.begin.segment),
        open_begin_(params.offset(segment_)),
        carry_(op.identity()) {
    load_ends();
  }

  // Returns the first segment that it has not closed.
  __device__ int64_t run() {
    for_each_window(params_, stage_, stretch_, [&](Window window) {
      window_ = window;
      while (close_segments() == kWarp) {
      }
      if (window_.position < window.limit) {
        stage_.fold(op_, carry_, window_.position, window.limit, lane(), kWarp, index_base(0, window_.position));
        carrying_ = true;
      }
    });
    const State tail = lane_reduce(carry_, op_);
    if (lane() == 0) piece_.tail = tail;
    return segment_;
  }

 private:
  __device__ void load_ends() {
    segments_left_ = static_cast<int>(min(stretch_.end.segment - segment_, int64_t{INT32_MAX}));
    params_.load_rounds(ends_, segment_ + 1, segments_left_);
  }

  // What turns a position into an index within the round's `segment`. Only the first may have begun earlier.
  __device__ int64_t index_base(int segment, int begin) const {
    return segment == 0 ? window_.origin - open_begin_ : -begin;
  }

  // One of a round's segments, as the lane that leads it knows it.
  struct Closed {
    int segment;
    bool leads;
    int items;  // Within the window.
    State state;
  };

  // Lane i brings the bounds of segment i of `count`, which cover `span` positions together.
  __device__ Closed fold_by_teams(int count, int span, int own_begin, int own_end) {
    constexpr int kStep = kFoldItems<Op, Raw>;
    // The fewer segments there are, the more lanes each gets, unless they are too short to share.
    const int shift = span <= kStep * count ? 0 : __clz(count - 1) - 27;
    const int team = lane() >> shift;
    const int rank = lane() - (team << shift);
    const int begin = __shfl_sync(kWholeWarp, own_begin, team);
    const int end = __shfl_sync(kWholeWarp, own_end, team);
    const bool leads = rank == 0 && team < count;

    // A segment far longer than the others would keep the warp waiting, so the whole warp takes it.
    const bool outlier =
        (end - begin > (2 * kStep << shift) && (end - begin) * count > 3 * span) || (team == 0 && carrying_);
    State state = op_.identity();
    if (team < count && !outlier) stage_.fold(op_, state, begin, end, rank, 1 << shift, index_base(team, begin));
    if (shift > 0 && (count > 1 || !carrying_)) state = lane_reduce(state, op_, 1 << shift);
    for (unsigned left = __ballot_sync(kWholeWarp, leads && outlier); left != 0; left &= left - 1) {
      const int leader = __ffs(static_cast<int>(left)) - 1;
      const int from = __shfl_sync(kWholeWarp, begin, leader);
      stage_.fold(op_, carry_, from, __shfl_sync(kWholeWarp, end, leader), lane(), kWarp, index_base(leader, from));
      const State whole = lane_reduce<ResultIn::kAll>(carry_, op_);
      if (lane() == leader) state = whole;
      carry_ = op_.identity();
    }
    return {team, leads, end - begin, state};
  }

  // Closes those of the next 32 segments that end within the window. Returns how many.
  __device__ int close_segments() {
    const auto [own_begin, own_end, count] = Round::within(window_, ends_[0], lane() < segments_left_);
    if (count == 0) return 0;
    const int64_t first_segment = segment_;
    segment_ += count;
    load_ends();

    const bool inside = lane() < count;
    const int last_end = __shfl_sync(kWholeWarp, own_end, count - 1);
    const int begin = inside ? own_begin : last_end;
    const int end = inside ? own_end : last_end;
    Closed mine{lane(), inside, end - begin, op_.identity()};
    if (carrying_ || __any_sync(kWholeWarp, end - begin > kFewItems)) {
      mine = fold_by_teams(count, last_end - window_.position, begin, end);
    } else if (inside) {
      stage_.fold_few(op_, mine.state, begin, end, index_base(lane(), begin));
    }
    const int64_t items = mine.items + (lane() == 0 ? window_.origin + window_.position - open_begin_ : 0);
    if (lane() == 0 && piece_.segment < 0) {
      piece_ = {first_segment, items, mine.state, op_.identity()};
    } else if (mine.leads) {
      params_.finish(op_, mine.state, first_segment + mine.segment, items);
    }
    carrying_ = false;
    window_.position = last_end;
    open_begin_ = window_.origin + last_end;
    return count;
  }

  const SegmentParams& params_;
  const Op& op_;
  Stage<Raw> stage_;
  Piece<State>& piece_;
  const Stretch& stretch_;
  Window window_{};
  int64_t segment_;           // The open one.
  int64_t open_begin_;        // Its first item.
  OffsetWords ends_[1] = {};  // Of the segments from that one on.
  int segments_left_ = 0;
  State carry_;  // This lane's share of the open segment, from earlier windows.
  bool carrying_ = false;
};

}  // namespace

void launch_segment_teams(GpuQueue& queue, const SegmentLaunch& launch) {
  visit_operator(launch.problem.recipe, [&]<class Op, class Raw>() { launch_walks<TeamWalk, Op, Raw>(queue, launch); });
}

}  // namespace gpuprim::reduce
