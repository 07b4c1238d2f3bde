// The rescaled reduction with weights, each of which has strides of its own.
#include "reduce/kernels/teams.cuh"

namespace gpuprim::reduce {
namespace {

template <class Real>
using Weighted = Rescaled<Real, 1 + GPUPRIM_MAX_WEIGHTS>;

template <class Real, class Raw, class RawWeight>
struct WeightedReader : ReaderBase<Weighted<Real>, Raw, Kernel::kStrided, kAllTensors> {
  __device__ static void fold(const Weighted<Real>& op, const TeamParams<kAllTensors>& params,
                              typename Weighted<Real>::State* state, const Offsets<kAllTensors>* output,
                              const Offsets<kAllTensors>& run, const Share& share) {
    constexpr int kBatch = WeightedReader::kBatch;
    const Recipe& recipe = params.recipe;
    // Registers hold too few bytes of a batch to cover the memory's latency, so the next chunk waits in L2.
    const auto prefetch_chunk = [&](int64_t start) {
      const int64_t item = start + share.lane * kBatch;
      const auto fetch = [&](const auto* data, int tensor) {
        if (params.layout.run.strides[tensor] == 1) prefetch_to_l2(data + output->of[tensor] + run.of[tensor] + item);
      };
      if (item >= share.run_length) return;
      fetch(static_cast<const Raw*>(recipe.input), kInput);
#pragma unroll
      for (int j = 0; j < GPUPRIM_MAX_WEIGHTS; ++j) {
        if (j < recipe.weights.count) fetch(static_cast<const RawWeight*>(recipe.weights.data[j]), kWeights + j);
      }
    };
    ElementBatch<kBatch, kAllTensors>::for_each(params.layout.run, run, share, [&](const auto& batch) {
      Raw raw[kBatch];
      RawWeight raw_weights[GPUPRIM_MAX_WEIGHTS][kBatch];
      batch.load(raw, recipe.input, kInput, *output);
#pragma unroll
      for (int j = 0; j < GPUPRIM_MAX_WEIGHTS; ++j) {
        if (j < recipe.weights.count) batch.load(raw_weights[j], recipe.weights.data[j], kWeights + j, *output);
      }
      prefetch_chunk(batch.first - share.lane + share.advance);

      Real factors[kBatch];
      decode<false>(factors, raw, recipe.dtype, 0);
      const uint32_t present = recipe.skip_nan ? batch.mask & ~nan_mask(factors) : batch.mask;
      bool counts[kBatch];
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        if ((present >> i & 1) == 0) factors[i] = kLowest<Real>;
        counts[i] = factors[i] != kLowest<Real>;  // A masked item's weight is ignored, even if it is NaN.
      }
      op.admit(*state, factors);
#pragma unroll
      for (int j = 0; j < GPUPRIM_MAX_WEIGHTS; ++j) {
        if (j >= recipe.weights.count) break;
        Real weights[kBatch];
        decode<false>(weights, raw_weights[j], recipe.weights.dtype, 0);
        state->sums[1 + j] += sum_of<kBatch>([&](int i) { return counts[i] ? weights[i] * factors[i] : 0; });
      }
    });
  }
};

}  // namespace

void launch_weighted(GpuQueue& queue, const DenseLaunch& launch) {
  if (launch.recipe.weights.dtype != launch.recipe.dtype) {
    launch_teams<WeightedReader<float, uint16_t, uint32_t>>(queue, launch);
    return;
  }
  visit_floating(launch.recipe.dtype,
                 [&]<class Real, class Raw>() { launch_teams<WeightedReader<Real, Raw, Raw>>(queue, launch); });
}

}  // namespace gpuprim::reduce
