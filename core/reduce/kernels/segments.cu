// Segments of any lengths. Consuming an item is one step of a merge path and closing a segment is several; every warp
// takes an equal stretch of the steps. Segments that cross stretches are put together by the ladder.
#include <gpuprim/dependent_launch.cuh>
#include <gpuprim/reduce.cuh>

#include "reduce/kernels/stage.cuh"
#include "reduce/kernels/visit.cuh"
#include "reduce/launch.hpp"

namespace gpuprim::reduce {
namespace {

constexpr unsigned kWholeWarp = ~0U;
constexpr int kClosingShift = 4;       // Closing a segment costs about as much as 2^4 items.
constexpr int kLookAhead = 4 * kWarp;  // Offsets this far ahead are brought into L2.

struct SegmentParams {
  SegmentedProblem problem;
  int64_t largest_offset;
  bool wide_offsets;
  unsigned long long* slots;
  FaultWord faults;

  __device__ const uint32_t* address_of(int64_t at) const {
    return static_cast<const uint32_t*>(problem.offsets) + at * (wide_offsets ? 2 : 1);
  }

  // By halves, so that nothing has to wait for the load. A negative i32 comes out above largest_offset.
  __device__ int64_t offset_at(const uint32_t* words) const {
    const uint32_t low = words[0];
    const uint32_t high = wide_offsets ? words[1] : 0;
    return static_cast<int64_t>(uint64_t{high} << 32 | low);
  }

  __device__ int64_t offset(int64_t at) const { return offset_at(address_of(at)); }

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

// The stretch of warp `stretch`. Each half of the warp finds one end, by a 16-way search.
__device__ bool find_stretch(const SegmentParams& params, int stretch, int stretches, Cut& begin, Cut& end) {
  constexpr int kHalf = kWarp / 2;
  const int lane = static_cast<int>(threadIdx.x);
  const int probe = lane % kHalf;
  const int boundary = stretch + lane / kHalf;
  const int64_t segments = params.problem.segments.size;
  const double fraction = static_cast<double>(boundary) / stretches;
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
    if (stretch == 0 && lane == 0) params.faults.raise(Fault::kBadOffsets, first_is_bad ? 0 : segments);
    return false;
  }

  const int64_t steps = share_of(last - first + (segments << kClosingShift));
  int64_t low = boundary == stretches ? segments : 0;
  int64_t high = min(steps >> kClosingShift, segments);
  while (true) {
    const int64_t segment = first_probe + probe * spacing;
    const bool closed =
        segment < low || (segment < high && probed_end <= first + steps - ((segment + 1) << kClosingShift));
    const int count = __ffs(static_cast<int>(~(__ballot_sync(kWholeWarp, closed) >> (lane - probe) & 0xffff))) - 1;
    if (count > 0) low = max(low, first_probe + (count - 1) * spacing + 1);
    if (count < kHalf) high = min(high, first_probe + count * spacing);
    if (__all_sync(kWholeWarp, low >= high)) break;
    spacing = max((high - low + kHalf - 1) / kHalf, int64_t{1});
    first_probe = low + spacing - 1;
    probed_end = params.offset(min(first_probe + probe * spacing + 1, segments));
  }
  // A cut within the steps of closing a segment comes after that segment's last item.
  const int64_t item =
      max(min(min(first + steps - (low << kClosingShift), last), params.offset(min(low + 1, segments))), first);
  begin = {__shfl_sync(kWholeWarp, low, 0), __shfl_sync(kWholeWarp, item, 0)};
  end = {__shfl_sync(kWholeWarp, low, kHalf), __shfl_sync(kWholeWarp, item, kHalf)};
  const bool forwards = begin.segment <= end.segment && begin.item <= end.item;
  if (!forwards && lane == 0) params.faults.raise(Fault::kBadOffsets, begin.segment);
  return forwards;
}

// One warp's walk along its stretch, a window of items at a time.
template <class Op, class Raw>
class Walk {
 public:
  using State = typename Op::State;

  __device__ Walk(const SegmentParams& params, void* window, Piece<State>& piece, Cut begin, Cut end)
      : params_(params),
        op_{params.problem.recipe},
        stage_(window),
        piece_(piece),
        end_(end),
        segment_(begin.segment),
        origin_(begin.item),
        open_begin_(params.offset(begin.segment)),
        carry_(op_.identity()) {
    load_ends();
  }

  __device__ void run() {
    const int64_t stride = params_.problem.item_stride;
    do {
      // From here on, positions count from origin_.
      const Raw* source = static_cast<const Raw*>(op_.recipe.input) + origin_ * stride;
      position_ = stage_.skew_of(source);
      origin_ -= position_;
      // Windows end on whole lines, so that all but the first also start on one.
      const auto past_line = static_cast<int>(reinterpret_cast<uintptr_t>(source) % kStageLineBytes / sizeof(Raw));
      const int room = kSegmentWindowBytes / static_cast<int>(sizeof(Raw)) - (past_line - position_);
      const int limit = static_cast<int>(min(end_.item - origin_, int64_t{room}));
      stage_.fill(source, limit - position_, lane(), kWarp, stride);
      __syncwarp();
      int closed = 0;
      do {
        if (only_few_) close_rounds_of_few(limit);
        closed = close_segments(limit);
        if (closed < 0) return;
      } while (closed == kWarp);
      if (position_ < limit) {
        stage_.fold(op_, carry_, position_, limit, lane(), kWarp, index_base(0, position_));
        carrying_ = true;
        only_few_ = false;
      }
      __syncwarp();
      origin_ += limit;
    } while (origin_ < end_.item);
    const State tail = lane_reduce(carry_, op_);
    if (lane() == 0) piece_.tail = tail;
  }

 private:
  __device__ static int lane() { return static_cast<int>(threadIdx.x); }
  __device__ bool has_segment() const { return lane() < segments_left_; }

  __device__ void load_ends() {
    segments_left_ = static_cast<int>(min(end_.segment - segment_, int64_t{INT32_MAX}));
    const int64_t next = segment_ + (lane() + 1);
    if (has_segment()) lane_end_ = params_.offset(next);
    if (lane() + kLookAhead < segments_left_) prefetch(params_.address_of(next + kLookAhead));
  }

  // What turns a position into an index within the round's `segment`. Only the first may have begun earlier.
  __device__ int64_t index_base(int segment, int begin) const { return segment == 0 ? origin_ - open_begin_ : -begin; }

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

  // As close_segments, for as long as whole rounds of segments have a few items each. Those are bound by instructions,
  // and this has half as many. Anything else, a bad offset included, is left to close_segments.
  __device__ void close_rounds_of_few(int limit) {
    const Axis<kPlainTensors>& segments = params_.problem.segments;
    Offsets<kPlainTensors> output = segments.at(segment_ + lane());
    const uint32_t* next = params_.address_of(segment_ + lane() + 1);
    const int words = params_.wide_offsets ? 2 * kWarp : kWarp;
    const int before = segments_left_;
    while (segments_left_ >= kWarp + kLookAhead) {
      const auto distance = static_cast<uint64_t>(lane_end_) - static_cast<uint64_t>(origin_);
      const int end = static_cast<int>(distance);
      const int previous = __shfl_up_sync(kWholeWarp, end, 1);
      const int begin = lane() == 0 ? position_ : previous;
      const unsigned items = static_cast<unsigned>(end) - static_cast<unsigned>(begin);
      if (!__all_sync(kWholeWarp, distance <= static_cast<unsigned>(limit) && items <= kFewItems)) break;
      next += words;
      lane_end_ = params_.offset_at(next);
      prefetch(next + (kLookAhead / kWarp - 1) * words);
      segments_left_ -= kWarp;
      position_ = __shfl_sync(kWholeWarp, end, kWarp - 1);
      State state = op_.identity();
      stage_.fold_few(op_, state, begin, end, -begin);
      op_.finish(state, output, items);
      output = segments.at(kWarp, output);
    }
    segment_ += before - segments_left_;
    open_begin_ = origin_ + position_;
  }

  // Closes those of the next 32 segments that end within the window. Returns how many, or -1 after a fault.
  __device__ int close_segments(int limit) {
    // Whatever lies beyond the window counts as one past it, and is checked when its turn comes.
    const bool inside = has_segment() && lane_end_ <= origin_ + limit;
    const int own_end = inside ? static_cast<int>(max(lane_end_, origin_ - 1) - origin_) : limit + 1;
    const int previous = __shfl_up_sync(kWholeWarp, own_end, 1);
    const int own_begin = lane() == 0 ? position_ : previous;
    const bool bad = has_segment() && (own_end < own_begin || lane_end_ > end_.item);
    if (const unsigned offenders = __ballot_sync(kWholeWarp, bad); offenders != 0) {
      if (lane() == 0) params_.faults.raise(Fault::kBadOffsets, segment_ + __ffs(static_cast<int>(offenders)));
      return -1;
    }
    const int count = __popc(__ballot_sync(kWholeWarp, inside));
    if (count == 0) return 0;
    const int64_t first_segment = segment_;
    segment_ += count;
    load_ends();

    const int last_end = __shfl_sync(kWholeWarp, own_end, count - 1);
    Closed mine{lane(), inside, own_end - own_begin, op_.identity()};
    only_few_ = !__any_sync(kWholeWarp, inside && own_end - own_begin > kFewItems);
    if (carrying_ || !only_few_) {
      mine = fold_by_teams(count, last_end - position_, own_begin, own_end);
    } else if (inside) {
      stage_.fold_few(op_, mine.state, own_begin, own_end, index_base(lane(), own_begin));
    }
    const int64_t items = mine.items + (lane() == 0 ? origin_ + position_ - open_begin_ : 0);
    if (lane() == 0 && !closed_any_) {
      piece_ = {first_segment, items, mine.state, op_.identity()};
    } else if (mine.leads) {
      params_.finish(op_, mine.state, first_segment + mine.segment, items);
    }
    closed_any_ = true;
    carrying_ = false;
    position_ = last_end;
    open_begin_ = origin_ + last_end;
    return count;
  }

  const SegmentParams& params_;
  Op op_;
  Stage<Raw> stage_;
  Piece<State>& piece_;
  Cut end_;
  int64_t segment_;       // The open one.
  int64_t origin_;        // The item at the window's position 0.
  int64_t open_begin_;    // The open segment's first item.
  int64_t lane_end_ = 0;  // Of segment segment_ + lane.
  int segments_left_ = 0;
  int position_ = 0;  // Of the next item.
  State carry_;       // This lane's share of the open segment, from earlier windows.
  bool carrying_ = false;
  bool closed_any_ = false;
  bool only_few_ = false;  // Whether the last round had nothing but segments of a few items, and left none open.
};

template <class Op, class Raw>
__global__ void __launch_bounds__(kWarp* most_segment_warps(Op::kFamily, kIsWide<Op>), 1)
    reduce_segments(const __grid_constant__ SegmentParams params) {
  using OurPiece = Piece<typename Op::State>;
  static_assert(sizeof(OurPiece) <= kMostSegmentPieceBytes);
  extern __shared__ uint4 shared_memory[];
  const Op op{params.problem.recipe};
  const int lane = static_cast<int>(threadIdx.x);
  const int warp = static_cast<int>(threadIdx.y);
  const int warps = static_cast<int>(blockDim.y);
  const int parts = static_cast<int>(gridDim.x);
  const int part = grid_reduce_part(static_cast<int>(blockIdx.x), parts);
  const auto window = [&](int owner) { return shared_memory + owner * (kSegmentStageBytes / kVectorBytes); };
  auto* pieces = reinterpret_cast<OurPiece*>(window(warps));
  const OurPiece nothing{-1, 0, op.identity(), op.identity()};
  if (lane == 0) pieces[warp] = nothing;

  wait_for_previous_kernel();
  allow_next_kernel();
  Cut begin{};
  Cut end{};
  if (find_stretch(params, part * warps + warp, parts * warps, begin, end)) {
    Walk<Op, Raw>(params, window(warp), pieces[warp], begin, end).run();
  }
  __syncthreads();
  if (warp != 0) return;

  // Where two pieces that close segments meet, the segment between them is complete.
  const auto join = [&](OurPiece a, const OurPiece& b) {
    const auto seam = op(a.tail, b.segment < 0 ? b.tail : b.head);
    if (b.segment < 0) return OurPiece{a.segment, a.items, a.head, seam};
    if (a.segment < 0) return OurPiece{b.segment, b.items, seam, b.tail};
    params.finish(op, seam, b.segment, b.items);
    return OurPiece{a.segment, a.items, a.head, b.tail};
  };
  const BlockTeam first_warp{true, lane, kWarp, 0, 1, lane, 1};
  const OurPiece all =
      grid_reduce(lane < warps ? pieces[lane] : nothing, join, first_warp, pieces, params.slots, part, parts);
  if (part == 0 && lane == 0 && all.segment >= 0) params.finish(op, all.head, all.segment, all.items);
}

}  // namespace

void launch_segments(GpuQueue& queue, const SegmentedProblem& problem, const SegmentPlan& plan, FaultWord faults,
                     unsigned long long* slots) {
  const int64_t largest = problem.offsets_dtype == Dtype::kI32 ? INT32_MAX : INT64_MAX;
  const SegmentParams params{problem, std::min(problem.items, largest), size_of(problem.offsets_dtype) == 8, slots,
                             faults};
  const LaunchShape shape{.grid = dim3(plan.blocks),
                          .block = dim3(kWarp, plan.warps),
                          .shared_bytes = static_cast<size_t>(plan.warps) * kSegmentWarpBytes,
                          .dependent = queue.dependent(true)};
  visit_operator(problem.recipe, [&]<class Op, class Raw>() { queue.launch(reduce_segments<Op, Raw>, shape, params); });
}

}  // namespace gpuprim::reduce
