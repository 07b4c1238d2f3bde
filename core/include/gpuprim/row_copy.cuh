// A group of lanes copies its members' rows through a cp.async pipeline, from inside a heavier kernel. Needs sm_80.
//
// The rows in flight wait in shared memory rather than in registers, which such a kernel cannot spare.
#pragma once

#include <gpuprim/async_copy.cuh>

namespace gpuprim {

// Stages:    the words that each lane keeps in flight.
// Lanes:     the consecutive lanes of a warp that form a group.
// WordBytes: 4, 8 or 16. Every row's size, and both its addresses, are multiples of it.
// Drained:   waits for the prefetches too. It is here to measure what that costs.
template <int Stages = 4, int Lanes = 32, int WordBytes = 16, bool Drained = false>
class RowCopy {
  // When a word is stored, the later stages may all still be loading.
  static constexpr int kPending = Drained ? 0 : Stages - 1;

  static_assert(Lanes >= 1 && Lanes <= 32 && (Lanes & (Lanes - 1)) == 0, "a group is 1, 2, 4, 8, 16 or 32 lanes");
  static_assert(Stages >= 1, "a pipeline needs a stage");

  struct alignas(WordBytes) Word {
    unsigned parts[WordBytes / sizeof(unsigned)];
  };

 public:
  // In shared memory, one for each group. It may be used again, or for something else, as soon as copy() returns.
  struct Storage {
    Word stages[Stages][Lanes];
    const Word* sources[Lanes];
    Word* destinations[Lanes];
  };

  // Every lane of the group calls this, with a row of its own in global memory and the same `row_bytes`. A lane with a
  // null destination has no row, and its source is not read. No destination may overlap another row of the call.
  //
  // On return, the group's lanes see all its rows written.
  __device__ static void copy(Storage& storage, void* destination, const void* source, unsigned row_bytes) {
    unsigned warp_lane = 0;
    asm("mov.u32 %0, %%laneid;" : "=r"(warp_lane));
    const unsigned lane = warp_lane % Lanes;
    const unsigned group = ~0U >> (32 - Lanes) << (warp_lane - lane);
    const unsigned with_rows = __ballot_sync(group, destination != nullptr && row_bytes != 0) & group;
    if (destination != nullptr) {
      const int row = __popc(with_rows & ((1U << warp_lane) - 1));
      storage.sources[row] = static_cast<const Word*>(source);
      storage.destinations[row] = static_cast<Word*>(destination);
    }
    __syncwarp(group);
    if (with_rows != 0) stream(storage, lane, __popc(with_rows), row_bytes / WordBytes);
    __syncwarp(group);
  }

 private:
  // The rows are one flat list of words, of which a lane takes every Lanes-th: skipped and narrow rows idle no lane.
  class Cursor {
   public:
    __device__ Cursor(unsigned lane, unsigned row_words)
        : row(lane / row_words),
          word(lane % row_words),
          row_words_(row_words),
          row_step_(Lanes / row_words),
          word_step_(Lanes % row_words) {}

    __device__ void advance() {
      row += row_step_;
      word += word_step_;
      if (word >= row_words_) {
        word -= row_words_;
        ++row;
      }
    }

    unsigned row;
    unsigned word;

   private:
    unsigned row_words_;
    unsigned row_step_;
    unsigned word_step_;
  };

  // A lane stores only the words that it loaded itself, so the loop needs no synchronisation.
  __device__ static void stream(Storage& storage, unsigned lane, unsigned rows, unsigned row_words) {
    Cursor loading(lane, row_words);
    Cursor storing = loading;
    const auto load_into = [&](int stage) {
      if (loading.row < rows) {
        copy_async<WordBytes>(&storage.stages[stage][lane], storage.sources[loading.row] + loading.word);
      }
      commit_copies();
      loading.advance();
    };
#pragma unroll
    for (int stage = 0; stage < Stages - 1; ++stage) load_into(stage);
    for (;;) {
#pragma unroll
      for (int stage = 0; stage < Stages; ++stage) {
        if (storing.row >= rows) return;
        load_into((stage + Stages - 1) % Stages);
        wait_for_copies<kPending>();
        Word* target = storage.destinations[storing.row] + storing.word;
        __builtin_assume(__isGlobal(target));
        *target = storage.stages[stage][lane];
        storing.advance();
      }
    }
  }
};

}  // namespace gpuprim
