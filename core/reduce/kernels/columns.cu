// Several outputs per thread, for outputs that are neighbours in the input: one vector per row where they are aligned.
#include "reduce/kernels/teams.cuh"

namespace gpuprim::reduce {
namespace {

template <class Op, class Raw>
struct ColumnReader : ReaderBase<Op, Raw, Kernel::kColumns> {
  __device__ static void fold(const Op& op, const TeamParams<kPlainTensors>& params, typename Op::State* states,
                              const Offsets<kPlainTensors>* outputs, const Offsets<kPlainTensors>& run,
                              const Share& share) {
    constexpr int kBatch = ColumnReader::kBatch;
    ElementBatch<kBatch, kPlainTensors>::for_each(params.layout.run, run, share, [&](const auto& batch) {
      Raw raw[kColumnsPerThread][kBatch];
      if (params.vector_loads) {
        using Words = std::conditional_t<sizeof(Raw) == 4, uint4, uint2>;
        const Raw* first = static_cast<const Raw*>(params.recipe.input) + outputs->of[kInput] + batch.offset(kInput);
        Words rows[kBatch];
        load_batch(rows, reinterpret_cast<const Words*>(first), batch.step(kInput) / kColumnsPerThread, batch.mask);
#pragma unroll
        for (int row = 0; row < kBatch; ++row) {
          Raw elements[kColumnsPerThread];
          unpack(elements, &rows[row]);
#pragma unroll
          for (int column = 0; column < kColumnsPerThread; ++column) raw[column][row] = elements[column];
        }
      } else {
#pragma unroll
        for (int column = 0; column < kColumnsPerThread; ++column) {
          batch.load(raw[column], params.recipe.input, kInput, outputs[column]);
        }
      }
#pragma unroll
      for (int column = 0; column < kColumnsPerThread; ++column) {
        fold_elements<kBatch>(op, states[column], raw[column], batch.mask, batch);
      }
    });
  }
};

}  // namespace

void launch_columns(GpuQueue& queue, const DenseLaunch& launch) {
  visit_common_operator(launch.recipe,
                        [&]<class Op, class Raw>() { launch_teams<ColumnReader<Op, Raw>>(queue, launch); });
}

}  // namespace gpuprim::reduce
