// Folds a contiguous run: aligned 16-byte loads for its body, single elements for what lies before and after that.
#pragma once

#include "reduce/kernels/operators.cuh"

namespace gpuprim::reduce {

// What one crew takes of a run: a chunk of one batch per lane at `start`, and again after every `advance` items.
struct Share {
  int64_t run_length;
  int64_t start;
  int advance;
  int lane;
  int lanes;
};

// Every thread calls `ready()` before each load, as late as possible.
template <class Raw, class Op, class IndexOf, class Ready>
__device__ void fold_run(const Op& op, typename Op::State& state, const Raw* run, const Share& share, IndexOf index_of,
                         Ready ready) {
  constexpr int kWidth = kPerVector<Raw>;
  constexpr int kFoldVectors = kFoldItems<Op, Raw> / kWidth;
  const int head = static_cast<int>(min(int64_t{elements_to_boundary(run)}, share.run_length));
  const int tail = static_cast<int>((share.run_length - head) & (kWidth - 1));
  const int64_t body_end = share.run_length - tail;
  const int step = share.lanes * kWidth;

#pragma unroll 1
  for (int64_t first = head + share.start + share.lane * kWidth; first < body_end; first += share.advance) {
    const int left = static_cast<int>(min(body_end - first, int64_t{INT32_MAX}));
    ready();
    uint4 vectors[kRowVectors] = {};
    uint32_t masks[kRowVectors / kFoldVectors] = {};
#pragma unroll
    for (int i = 0; i < kRowVectors; ++i) {
      if (i > 0 && i * step >= left) continue;
      vectors[i] = __ldcs(reinterpret_cast<const uint4*>(run + first) + i * share.lanes);
      masks[i / kFoldVectors] |= kFullMask<kWidth> << (i % kFoldVectors * kWidth);
    }
#pragma unroll
    for (int i = 0; i < kRowVectors; i += kFoldVectors) {
      fold_vectors<kFoldItems<Op, Raw>, Raw>(op, state, vectors + i, masks[i / kFoldVectors], [&](int k) {
        return index_of(first + ((i + k / kWidth) * step + k % kWidth));
      });
    }
  }

  ready();
  if (head + tail == 0 || share.start != 0) return;
#pragma unroll 1
  for (int edge = share.lane; edge < head + tail; edge += share.lanes) {
    const int64_t item = edge < head ? edge : body_end + (edge - head);
    fold_elements<1>(op, state, run + item, 1, [&](int) { return index_of(item); });
  }
}

}  // namespace gpuprim::reduce
