// Softmax of contiguous rows, each read once: staged in shared memory, reduced there, and written from there.
#include "reduce/kernels/softmax.cuh"
#include "reduce/kernels/stage.cuh"

namespace gpuprim::reduce {
namespace {

// Rows that follow one another in the input and in the output, and the threads that move them.
template <class Raw>
struct Span {
  const Raw* source;
  int64_t destination;  // In elements.
  int rows;
  int length;
  int member;
  int members;
};

template <class Real, class Raw>
__device__ void write_span(const SoftmaxParams& params, const Stage<Raw>& stage, const Span<Raw>& span,
                           const Normaliser<Real>* normalisers) {
  constexpr int kWidth = kPerVector<Raw>;
  const Recipe& recipe = params.recipe;
  const Rescaled<Real> op{recipe};
  const int count = span.rows * span.length;
  const int skew = stage.skew_of(span.source);
  Raw* destination = static_cast<Raw*>(recipe.first.data) + span.destination;
  // Dividing by multiplying is exact, since a span of several rows has at most 2^15 items.
  const unsigned inverse = span.rows > 1 ? 0x7fffffffU / span.length + 1 : 0;
  const auto normaliser_at = [&](int item) { return normalisers[__umulhi(2 * item, inverse)]; };

  const bool vectors_fit = recipe.first.dtype == recipe.dtype && elements_past_boundary(destination) == skew;
  const bool vectors_cross_rows = span.rows > 1 && (skew != 0 || span.length % kWidth != 0);
  const int head = vectors_fit ? min(elements_to_boundary(destination), count) : count;
  const int body = (count - head) & -kWidth;
#pragma unroll 2
  for (int item = head + span.member * kWidth; item < head + body; item += span.members * kWidth) {
    const uint4 vector = stage.vector(skew + item);
    Real values[kWidth];
    decode_vectors<false, Raw>(values, &vector, recipe.dtype, 0);
    if (vectors_cross_rows) {
      normalise(op, params.mode, values, [&](int i) { return normaliser_at(item + i); });
    } else {
      normalise(op, params.mode, values, [normaliser = normaliser_at(item)](int) { return normaliser; });
    }
    *reinterpret_cast<uint4*>(destination + item) = pack(values, recipe.dtype);
  }
#pragma unroll 2
  for (int edge = span.member; edge < count - body; edge += span.members) {
    const int item = edge < head ? edge : edge + body;
    Real value[1];
    decode<false>(value, &stage.element(skew + item), recipe.dtype, 0);
    normalise(op, params.mode, value, [&](int) { return normaliser_at(item); });
    store_real(recipe.first, span.destination + item, value[0]);
  }
}

template <class Real, class Raw>
__global__ void __launch_bounds__(kSoftmaxThreads, sizeof(Real) == 4 ? 2 : 1)
    softmax_rows(const __grid_constant__ SoftmaxParams params) {
  using State = typename Rescaled<Real>::State;
  extern __shared__ uint4 shared_memory[];
  const Rescaled<Real> op{params.recipe};
  const BlockTeam team = BlockTeam::of_warps();
  const int threads = team.size * team.teams;
  const auto stage_of = [&](int index) { return shared_memory + index * (params.stage_bytes / kVectorBytes); };
  auto* normalisers = reinterpret_cast<Normaliser<Real>*>(stage_of(params.packed ? 1 : team.teams));
  auto* shared = reinterpret_cast<State*>(normalisers + params.rows_per_block);

  const SoftmaxTile tile = SoftmaxTile::claim_contiguous<Raw>(params, team);
  if (tile.rows == 0) return;
  // Packed rows are one span for the whole block. Otherwise each team has a span of one row.
  const int span_row = params.packed ? 0 : team.index;
  const Offsets<kPlainTensors> start = params.layout.kept.locate(tile.first_row + min(span_row, tile.rows - 1));
  const Span<Raw> span{static_cast<const Raw*>(params.recipe.input) + start.of[kInput] + tile.first_item,
                       start.of[kFirst] + tile.first_item,
                       params.packed ? tile.rows : (span_row < tile.rows ? 1 : 0),
                       tile.items,
                       params.packed ? team.thread : team.rank,
                       params.packed ? threads : team.size};
  const Stage<Raw> stage(stage_of(span_row));
  stage.fill(span.source, span.rows * span.length, span.member, span.members);
  __syncthreads();

#pragma unroll 1
  for (int first = 0; first < tile.rows; first += team.teams) {
    const int row = first + team.index;
    State state = op.identity();
    if (params.states == nullptr) {
      const int begin = stage.skew_of(span.source) + (row - span_row) * span.length;
      if (span.length <= kFewItems && team.size == 1 && params.parts == 1) {
        if (row < tile.rows) stage.fold_few(op, state, begin, begin + span.length, 0);
      } else {
        if (row < tile.rows) stage.fold(op, state, begin, begin + span.length, team.rank, team.size, 0);
        state = cluster_reduce<ResultIn::kAll>(state, op, team, shared);
      }
    } else if (row < tile.rows) {
      state = static_cast<const State*>(params.states)[tile.first_row + row];
    }
    if (team.rank == 0) normalisers[row] = Normaliser<Real>::of(state, params.mode);
  }
  __syncthreads();
  write_span(params, stage, span, normalisers + span_row);
}

}  // namespace

void launch_softmax_rows(GpuQueue& queue, const SoftmaxLaunch& launch) {
  visit_floating(launch.recipe.dtype, [&]<class Real, class Raw>() {
    queue.launch(softmax_rows<Real, Raw>, shape_of(queue, launch.plan.ladder), SoftmaxParams::of(launch));
  });
}

}  // namespace gpuprim::reduce
