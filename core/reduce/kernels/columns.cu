// Several outputs per thread, for outputs that are neighbours in the input: one vector per row where they are aligned.
#include "reduce/kernels/teams.cuh"

namespace gpuprim::reduce {
namespace {

template <class Op, class Raw>
struct ColumnReader : ReaderBase<Op, Raw, Kernel::kColumns> {
  static constexpr int kColumns = kColumnsPerThread;
  static constexpr int kBatch = ColumnReader::ReaderBase::kBatch;
  static constexpr int kRowBytes = kColumns * sizeof(Raw);
  using Batch = ElementBatch<kBatch, kPlainTensors>;
  using Words = std::conditional_t<kRowBytes == 16, uint4, std::conditional_t<kRowBytes == 8, uint2, uint32_t>>;

  __device__ static void fold(const Op& op, const TeamParams<kPlainTensors>& params, typename Op::State* states,
                              const Offsets<kPlainTensors>* outputs, const Offsets<kPlainTensors>& run,
                              const Share& share) {
    Batch::for_each(params.layout.run, run, share, [&](const Batch& batch) {
      if (params.vector_loads) {
        fold_vectors(op, states, outputs->of[kInput], batch, share);
      } else {
        fold_items(op, states, outputs, batch);
      }
    });
  }

  __device__ static void fold_vectors(const Op& op, typename Op::State* states, int64_t start, const Batch& batch,
                                      const Share& share) {
    const Raw* first = static_cast<const Raw*>(op.recipe.input) + start + batch.offset(kInput);
    Words rows[kBatch];
    load_batch(rows, reinterpret_cast<const Words*>(first), batch.step(kInput) / kColumns, batch.mask);
    if constexpr (sizeof(Raw) < 4) {
      // Folding so many items takes long, so neighbouring threads each bring another row of the next batch into L2.
      const int ahead = share.advance + static_cast<int>(threadIdx.x) % kBatch * share.lanes;
      if (batch.first + ahead < share.run_length) prefetch_to_l2(first + ahead * batch.axis.strides[kInput]);
    }
#pragma unroll
    for (int column = 0; column < kColumns; ++column) {
      Raw raw[kBatch];
#pragma unroll
      for (int row = 0; row < kBatch; ++row) {
        Raw elements[kColumns];
        unpack(elements, &rows[row]);
        raw[row] = elements[column];
      }
      fold_elements<kBatch>(op, states[column], raw, batch.mask, batch);
    }
  }

  __device__ static void fold_items(const Op& op, typename Op::State* states, const Offsets<kPlainTensors>* outputs,
                                    const Batch& batch) {
    constexpr int kTogether = 32 / kBatch;  // Each item under way takes a register.
#pragma unroll
    for (int first = 0; first < kColumns; first += kTogether) {
      Raw raw[kTogether][kBatch];
#pragma unroll
      for (int i = 0; i < kTogether; ++i) batch.load(raw[i], op.recipe.input, kInput, outputs[first + i]);
#pragma unroll
      for (int i = 0; i < kTogether; ++i) fold_elements<kBatch>(op, states[first + i], raw[i], batch.mask, batch);
    }
  }
};

}  // namespace

void launch_columns(GpuQueue& queue, const DenseLaunch& launch) {
  visit_common_operator(launch.recipe,
                        [&]<class Op, class Raw>() { launch_teams<ColumnReader<Op, Raw>>(queue, launch); });
}

}  // namespace gpuprim::reduce
