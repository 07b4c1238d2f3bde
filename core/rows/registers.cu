// Copies rows through registers. The slab is one flat list of pieces, so rows of any size keep every lane busy, and
// each thread has several pieces in flight.
#include "rows/slab.cuh"

namespace gpuprim::rows {
namespace {

// VectorCopy's counterpart for rows whose addresses and size are all multiples of a word.
template <class Word>
class WordCopy {
 public:
  __device__ void start(const Run& run, int word, AddressRange /*readable*/) {
    const unsigned offset = word * sizeof(Word);
    word_ = global_word<Word>(run.source + offset);
    address_ = run.destination + offset;
    started_ = true;
  }

  __device__ void finish() const {
    if (started_) global_word<Word>(address_) = word_;
  }

 private:
  Word word_;
  uint64_t address_;
  bool started_ = false;
};

template <class Copy, int kPiecesPerThread>
__global__ void __launch_bounds__(kMaxThreads)
    copy_through_registers(const __grid_constant__ Slab slab, Digit piece_in_row) {
  const int pieces = begin_slab(slab) * piece_in_row.count();
  for_each_warp_batch(pieces, kWarpLanes * kPiecesPerThread, [&](int first) {
    const auto flat_piece = [&](int i) -> int { return first + i * kWarpLanes + threadIdx.x % kWarpLanes; };
    int rows[kPiecesPerThread];
    int pieces_in_row[kPiecesPerThread];
    int64_t indices[kPiecesPerThread];
#pragma unroll
    for (int i = 0; i < kPiecesPerThread; ++i) {
      rows[i] = min(flat_piece(i), pieces - 1);
      pieces_in_row[i] = piece_in_row.take(rows[i]);
      indices[i] = index_at(slab, rows[i]);
    }
    Copy copies[kPiecesPerThread];
    int64_t highest = -1;
#pragma unroll
    for (int i = 0; i < kPiecesPerThread; ++i) {
      if (flat_piece(i) < pieces && in_table(slab, indices[i])) {
        copies[i].start(run_of(slab, rows[i], indices[i]), pieces_in_row[i], slab.readable);
      }
      if (pieces_in_row[i] == 0) highest = max(highest, indices[i]);
    }
#pragma unroll
    for (const Copy& copy : copies) copy.finish();
    report_if_past_table(slab, highest);
  });
}

}  // namespace

void launch_registers(GpuQueue& queue, const Plan& plan, const Slab& slab, LaunchShape shape) {
  if (plan.method == Method::kShifted) {
    return queue.launch(copy_through_registers<VectorCopy, kShiftedVectorsPerThread>, shape, slab,
                        Digit(plan.pieces_per_row));
  }
  const auto kernel = with_word(
      plan.word_bytes, []<class Word>(Word) { return copy_through_registers<WordCopy<Word>, kWordsPerThread>; });
  queue.launch(kernel, shape, slab, Digit(slab.row_bytes / plan.word_bytes));
}

}  // namespace gpuprim::rows
