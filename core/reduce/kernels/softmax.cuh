// What the softmax kernels share.
#pragma once

#include <gpuprim/dependent_launch.cuh>
#include <gpuprim/reduce.cuh>

#include "reduce/kernels/teams.cuh"
#include "reduce/kernels/visit.cuh"
#include "reduce/launch.hpp"

namespace gpuprim::reduce {

struct SoftmaxParams {
  int parts;
  int slice;
  int rows_per_block;
  int stage_bytes;
  bool packed;
  SoftmaxMode mode;
  const void* states;
  FaultWord faults;
  Recipe recipe;
  Layout<kPlainTensors> layout;

  static SoftmaxParams of(const SoftmaxLaunch& launch) {
    const SoftmaxPlan& plan = launch.plan;
    return {plan.ladder.parts,
            plan.slice,
            plan.ladder.outputs_per_block,
            plan.stage_bytes,
            plan.packed,
            launch.mode,
            launch.states,
            launch.faults,
            launch.recipe,
            narrowed<kPlainTensors>(launch.layout)};
  }
};

// The rows that a block works on, and its slice of each.
struct SoftmaxTile {
  int64_t first_row;
  int64_t first_item;
  int rows;
  int items;

  // Waits for the previous kernel, since the length may come from it.
  // Until then, `meanwhile(first_row, first_item)` may prepare.
  template <class Meanwhile>
  __device__ static SoftmaxTile claim(const SoftmaxParams& params, const BlockTeam& team, Meanwhile meanwhile) {
    unsigned tile = blockIdx.x / params.parts;
    unsigned part = blockIdx.x - tile * params.parts;
    if (params.states != nullptr) {
      // A second pass starts where the first one ended, with what is still in L2.
      const unsigned tiles = gridDim.x / params.parts;
      part = (gridDim.x - 1 - blockIdx.x) / tiles;
      tile = gridDim.x - 1 - blockIdx.x - part * tiles;
    }
    const int64_t first_row = int64_t{tile} * params.rows_per_block;
    const int64_t first_item = int64_t{part} * params.slice;
    meanwhile(first_row, first_item);
    wait_for_previous_kernel();
    allow_next_kernel();
    const Extents extents = params.layout.extents(params.faults, blockIdx.x == 0 && team.thread == 0);
    const auto within = [](int64_t left, int most) {
      return static_cast<int>(max(min(left, int64_t{most}), int64_t{0}));
    };
    return {first_row, first_item, within(extents.outputs - first_row, params.rows_per_block),
            within(extents.run_length - first_item, params.slice)};
  }

  // Likewise, while the first row's slice comes into L2.
  template <class Raw>
  __device__ static SoftmaxTile claim_contiguous(const SoftmaxParams& params, const BlockTeam& team) {
    const Extents& bounds = params.layout.bounds;
    return claim(params, team, [&](int64_t row, int64_t item) {
      if (blockIdx.x >= kEarlyBlocks || team.thread != 0 || params.states != nullptr || row >= bounds.outputs) return;
      warm_l2(static_cast<const Raw*>(params.recipe.input) + params.layout.kept.locate(row).of[kInput] + item,
              min(bounds.run_length - item, int64_t{params.slice}));
    });
  }
};

// Calls visit(first item, mask) for this thread's batches of a slice. Full ones get code of their own, without tests.
template <int kBatch, class Visit>
__device__ void for_each_batch(int items, const BlockTeam& team, Visit visit) {
  int item = team.rank;
#pragma unroll 1
  for (; item + (kBatch - 1) * team.size < items; item += kBatch * team.size) visit(item, kFullMask<kBatch>);
  if (item < items) visit(item, mask_within<kBatch>(items - item, team.size));
}

// Turns a row's items into its results.
template <class Real>
struct alignas(2 * sizeof(Real)) Normaliser {
  Real reference;
  Real term;  // The logarithm or the reciprocal of the sum.

  __device__ static Normaliser of(const typename Rescaled<Real>::State& state, SoftmaxMode mode) {
    const Real sum = state.anchor == kHighest<Real> ? std::numeric_limits<Real>::quiet_NaN() : state.sums[0];
    const Real divisor = mode.zero_masked && sum == 0 ? 1 : sum;
    return {Rescaled<Real>::reference_for(state.anchor), mode.logarithm ? log(divisor) : 1 / divisor};
  }
};

template <class Real, int kCount, class NormaliserOf>
__device__ void normalise(const Rescaled<Real>& op, SoftmaxMode mode, Real (&values)[kCount], NormaliserOf of) {
  if (mode.logarithm) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) values[i] = (op.scaled(values[i]) - of(i).reference) - of(i).term;
  } else {
#pragma unroll
    for (int i = 0; i < kCount; ++i) values[i] = op.factor(op.scaled(values[i]), of(i).reference) * of(i).term;
  }
}

template <class Real, int kCount>
__device__ uint4 pack(const Real (&values)[kCount], Dtype dtype) {
  uint4 vector;
  const auto pairs = [&](auto convert) {
    uint32_t words[4];
#pragma unroll
    for (int i = 0; i < kCount / 2; ++i) {
      const auto pair = convert(values[2 * i], values[2 * i + 1]);
      words[i] = uint32_t{pair.y} << 16 | pair.x;
    }
    memcpy(&vector, words, sizeof(vector));
  };
  if constexpr (sizeof(values) == sizeof(vector)) {
    memcpy(&vector, values, sizeof(vector));
  } else if (dtype == Dtype::kBf16) {
    pairs([](float low, float high) { return static_cast<__nv_bfloat162_raw>(__floats2bfloat162_rn(low, high)); });
  } else {
    pairs([](float low, float high) { return static_cast<__half2_raw>(__floats2half2_rn(low, high)); });
  }
  return vector;
}

}  // namespace gpuprim::reduce
