// Softmax of a few contiguous rows, which takes as long as its chain of instructions. A block holds a slice of one row
// in registers, so nothing is staged, and each item's exponential is computed once and then only rescaled.
#include "reduce/kernels/softmax.cuh"

namespace gpuprim::reduce {
namespace {

// A thread's items: aligned vectors, and last of all one of those that lie before and after the slice's vectors.
template <class Raw>
class HeldItems {
 public:
  static constexpr int kWidth = kPerVector<Raw>;
  static constexpr int kVectors = kSoftmaxHeldItems / kWidth;
  using Values = float[kSoftmaxHeldItems + 1];

  __device__ HeldItems(const Raw* source, int count, const BlockTeam& team) : step_(team.size * kWidth) {
    const int head = min(elements_to_boundary(source), count);
    const int body = (count - head) & -kWidth;
    first_ = head + team.rank * kWidth;
    body_end_ = head + body;
    edge_ = team.rank < head ? team.rank : team.rank + body;
    has_edge_ = edge_ < count;
  }

  // Gives the items scaled, and -inf for those that the slice lacks.
  __device__ void load(Values& values, const Rescaled<float>& op, const Raw* source) const {
    uint4 vectors[kVectors] = {};
    const Raw* next = source + first_;
#pragma unroll
    for (int i = 0; i < kVectors; ++i, next += step_) {
      if (has_vector(i)) vectors[i] = *reinterpret_cast<const uint4*>(next);
    }
    const Raw raw_edge = has_edge_ ? source[edge_] : Raw{};
    float body[kSoftmaxHeldItems];
    float edge[1];
    decode_vectors<false, Raw>(body, vectors, op.recipe.dtype, 0);
    decode<false>(edge, &raw_edge, op.recipe.dtype, 0);
#pragma unroll
    for (int i = 0; i < kSoftmaxHeldItems; ++i) values[i] = op.scaled(body[i]);
    if (!has_vector(kVectors - 1)) {
#pragma unroll
      for (int i = 0; i < kSoftmaxHeldItems; ++i) values[i] = has_vector(i / kWidth) ? values[i] : kLowest<float>;
    }
    values[kSoftmaxHeldItems] = has_edge_ ? op.scaled(edge[0]) : kLowest<float>;
  }

  __device__ void store(const Values& values, const Target& output, int64_t start) const {
    Raw* destination = static_cast<Raw*>(output.data) + start + first_;
#pragma unroll
    for (int i = 0; i < kVectors; ++i, destination += step_) {
      float vector[kWidth];
      memcpy(vector, values + i * kWidth, sizeof(vector));
      if (has_vector(i)) *reinterpret_cast<uint4*>(destination) = pack(vector, output.dtype);
    }
    if (has_edge_) store_real(output, start + edge_, values[kSoftmaxHeldItems]);
  }

 private:
  __device__ bool has_vector(int i) const { return first_ + i * step_ < body_end_; }

  int step_;
  int first_;
  int body_end_;
  int edge_;
  bool has_edge_;
};

template <class Raw, bool kLogarithm>
__global__ void __launch_bounds__(kSoftmaxThreads, 2) softmax_registers(const __grid_constant__ SoftmaxParams params) {
  using State = Rescaled<float>::State;
  extern __shared__ uint4 shared_memory[];
  const Rescaled<float> op{params.recipe};
  const int thread = static_cast<int>(threadIdx.x);
  __builtin_assume(blockDim.x >= kWarp);
  const BlockTeam team{true, thread, static_cast<int>(blockDim.x), 0, 1, thread, 1};
  const SoftmaxTile tile = SoftmaxTile::claim_contiguous<Raw>(params, team);
  if (tile.rows == 0) return;
  const Offsets<kPlainTensors> start = params.layout.kept.locate(tile.first_row);
  const Raw* source = static_cast<const Raw*>(params.recipe.input) + start.of[kInput] + tile.first_item;
  const HeldItems<Raw> held(source, tile.items, team);
  typename HeldItems<Raw>::Values values;
  held.load(values, op, source);

  State own{largest_of(values)};
  const float reference = op.reference_for(own.anchor);
  own.sums[0] = sum_of<kSoftmaxHeldItems + 1>([&](int i) {
    const float factor = op.factor(values[i], reference);
    if constexpr (!kLogarithm) values[i] = factor;
    return factor;
  });
  const State whole = cluster_reduce<ResultIn::kAll>(own, op, team, reinterpret_cast<State*>(shared_memory));
  const auto normaliser = Normaliser<float>::of(whole, {kLogarithm, params.mode.zero_masked});
  if constexpr (kLogarithm) {
#pragma unroll
    for (float& value : values) value = (value - normaliser.reference) - normaliser.term;
  } else {
    const float rescale = op.factor(own.anchor, normaliser.reference) * normaliser.term;
#pragma unroll
    for (float& value : values) value *= rescale;
  }
  held.store(values, params.recipe.first, start.of[kFirst] + tile.first_item);
}

}  // namespace

void launch_softmax_registers(GpuQueue& queue, const SoftmaxLaunch& launch) {
  const auto launch_for = [&]<class Raw>() {
    queue.launch(launch.mode.logarithm ? softmax_registers<Raw, true> : softmax_registers<Raw, false>,
                 shape_of(queue, launch.plan.ladder), SoftmaxParams::of(launch));
  };
  launch.recipe.dtype == Dtype::kF32 ? launch_for.operator()<uint32_t>() : launch_for.operator()<uint16_t>();
}

}  // namespace gpuprim::reduce
