// What the kernels without TMA share: blocks of 256 threads that all load and all multiply.
#pragma once

#include "gemm/kernels/epilogue.cuh"
#include "gemm/kernels/pieces.cuh"
#include "gemm/kernels/warm_up.cuh"

namespace gpuprim::gemm {

inline constexpr int kBlockThreads = 256;

// What follows from threadIdx.x is kept in registers across steps, for every variant of a loader, and would spill.
__device__ inline unsigned thread_read_anew() {
  unsigned thread = 0;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(thread));
  return thread;
}

// `Multiplier::sum_tile` leaves a tile of sums at the start of shared memory, of which it needs `kSharedBytes`.
template <class Multiplier>
__global__ __launch_bounds__(kBlockThreads,
                             Multiplier::kMember.resident_blocks()) void block_gemm(const __grid_constant__ Job job) {
  extern __shared__ __align__(16) float sums[];
  Pieces pieces(job.schedule, blockIdx.x, gridDim.x);
  pieces.prepare();
  pieces.peek([&](const Work& first) { warm_up(job, first, Multiplier::kMember.depth(), threadIdx.x, kBlockThreads); });
  pieces.open();
  __shared__ Work work;  // The large tiles have no registers for it.
  pieces.for_each([&](const Work& placed) {
    if (threadIdx.x == 0) work = placed;
    __syncthreads();
    Multiplier::sum_tile(job, work, sums);
    __syncthreads();
    store_sums<Multiplier::kMember.tile>(job, work, sums);
    pieces.look_ahead();
    __syncthreads();
  });
}

template <Kernel Kind, template <Member> class Multiplier>
void launch_block_gemm(GpuQueue& queue, const Plan& plan, const Job& job) {
  with_member<Kind>(plan.member, [&]<size_t I>() {
    using Chosen = Multiplier<kFamily[I]>;
    const LaunchShape shape{.grid = dim3(std::min(job.schedule.pieces(), plan.wave)),
                            .block = kBlockThreads,
                            .shared_bytes = Chosen::kSharedBytes,
                            .dependent = queue.dependent(true)};
    queue.launch(block_gemm<Chosen>, shape, job);
  });
}

// An operand's tile for one piece of work, seen as lines along its denser axis.
template <class T>
struct OperandLines {
  const T* corner;  // At the work's first step.
  bool k_major;
  int64_t line_stride;
  int64_t element_stride;
  int rows;   // That exist, from the corner on.
  int depth;  // Likewise, along K.

  __device__ OperandLines(const Operand& operand, int matrix, int row, int row_end, int first_k, int k)
      : corner(static_cast<const T*>(operand.matrix.data) + operand.matrix.offset(matrix, row, first_k)),
        k_major(operand.layout.row_major),
        line_stride(k_major ? operand.matrix.row_stride : operand.matrix.column_stride),
        element_stride(k_major ? operand.matrix.column_stride : operand.matrix.row_stride),
        rows(row_end - row),
        depth(k - first_k) {}

  __device__ static OperandLines of_a(const Job& job, const Work& work, int step_depth) {
    return {job.a, work.batch, work.row, work.row_end, work.first_step * step_depth, job.k};
  }
  __device__ static OperandLines of_b(const Job& job, const Work& work, int step_depth) {
    return {job.b, work.b_index, work.column, work.column_end, work.first_step * step_depth, job.k};
  }

  __device__ int lines() const { return k_major ? rows : depth; }
  __device__ int line_length() const { return k_major ? depth : rows; }
  __device__ const T* at(int line, int element) const { return corner + line * line_stride + element * element_stride; }

  __device__ void move_to(int line, int element) {
    corner = at(line, element);
    rows -= k_major ? line : element;
    depth -= k_major ? element : line;
  }

  __device__ void advance(int step_depth) {
    corner += step_depth * (k_major ? element_stride : line_stride);
    depth -= step_depth;
  }
};

}  // namespace gpuprim::gemm
