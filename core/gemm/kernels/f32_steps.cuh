// Streams f32 operands of any strides through shared memory, straight from where they lie.
#pragma once

#include <gpuprim/async_copy.cuh>

#include "gemm/kernels/block_gemm.cuh"

namespace gpuprim::gemm {

inline constexpr int kF32Depth = 32;

// One step of an operand, with K as the outer axis however it lies in global memory.
template <int Rows>
struct F32Stage {
  static constexpr int kPitch = Rows + 4;
  alignas(16) float values[kF32Depth][kPitch];

  __device__ void start_loading(OperandLines<float>& lines, bool aligned) {
    if (lines.k_major) {
      start_copies<kF32Depth, 1, 1, kPitch>(lines);
    } else if (Rows >= 32 && aligned && lines.rows % 4 == 0) {  // memcheck counts a partial vector as whole.
      start_copies<Rows, 4, kPitch, 1>(lines);
    } else {
      start_copies<Rows, 1, kPitch, 1>(lines);
    }
    lines.advance(kF32Depth);
  }

 private:
  // Threads run along lines of `Length`, `Width` elements each. The last two are the strides within `values`.
  template <int Length, int Width, int NextLine, int NextElement>
  __device__ void start_copies(const OperandLines<float>& lines) {
    constexpr int kLinesAtOnce = kBlockThreads * Width / Length;
    const unsigned thread = thread_read_anew();
    const auto element = static_cast<int>(thread * Width % Length);
    const auto line = static_cast<int>(thread * Width / Length);
    const int bytes = 4 * max(min(lines.line_length() - element, Width), 0);
    const int lines_left = lines.lines() - line;
    const float* from = lines.at(line, element);
    float* to = &values[0][0] + line * NextLine + element * NextElement;
#pragma unroll
    for (int i = 0; i < Rows * kF32Depth / Length / kLinesAtOnce * kLinesAtOnce; i += kLinesAtOnce) {
      copy_async<4 * Width>(to + i * NextLine, from, i < lines_left ? bytes : 0);
      from += kLinesAtOnce * lines.line_stride;
    }
  }
};

template <TileShape Tile>
struct F32Step {
  // Two fit the shared memory of every card.
  static constexpr int kStages = Tile.m + Tile.n >= 192 ? 2 : 3;

  F32Stage<Tile.m> a;
  F32Stage<Tile.n> b;

  // Calls multiply(step, how much of K is left) in every thread, in the order of K. Shared memory is free again
  // afterwards.
  template <class Multiply>
  __device__ static void for_each(const Job& job, const Work& work, float* shared, Multiply multiply) {
    auto* stages = reinterpret_cast<F32Step*>(shared);
    auto a = OperandLines<float>::of_a(job, work, kF32Depth);
    auto b = OperandLines<float>::of_b(job, work, kF32Depth);
#pragma unroll 1
    for (int step = 1 - kStages; step < work.steps; ++step) {
      if (step >= 0) {
        wait_for_copies<kStages - 2>();
        __syncthreads();
      }
      if (const int ahead = step + kStages - 1; ahead < work.steps) {
        F32Step& stage = stages[static_cast<unsigned>(ahead) % kStages];
        stage.b.start_loading(b, job.b.layout.aligned);
        stage.a.start_loading(a, job.a.layout.aligned);
      }
      commit_copies();
      if (step >= 0)
        multiply(stages[static_cast<unsigned>(step) % kStages], job.k - kF32Depth * (work.first_step + step));
    }
    __syncthreads();
  }
};

}  // namespace gpuprim::gemm
