// What the host hands to each kernel.
#pragma once

#include "gemm/plan.hpp"
#include "runtime/gpu_queue.hpp"
#include "tile_copy/vectors.hpp"

namespace gpuprim::gemm {

// A, or B transposed: `count` matrices of `rows` x K.
struct Operand {
  Matrix matrix;
  Layout layout;
  bool is_copy;  // Written by the kernel before.
  int count;
  int rows;
  AddressRange span;  // From its first element to its last.
};

struct Job {
  Schedule schedule;
  Operand a;
  Operand b;
  int k;
  Epilogue epilogue;
  Output output;
  bool keeps_sums;         // The epilogue changes nothing.
  bool stores_plain_sums;  // And D has rows of adjacent f32.
  float* partials;         // One row-major tile for each slot.
};

// For a split product, each operand is the first of its parts, which lie one batch stride apart.
void launch_wgmma(GpuQueue& queue, const Plan& plan, const Job& job);
void launch_wgmma_realign(GpuQueue& queue, const Plan& plan, const Job& job);
void launch_wgmma_stream(GpuQueue& queue, const Plan& plan, const Job& job);
void launch_mma(GpuQueue& queue, const Plan& plan, const Job& job);
void launch_mma_split(GpuQueue& queue, const Plan& plan, const Job& job);
void launch_fma(GpuQueue& queue, const Plan& plan, const Job& job);
void launch_dot(GpuQueue& queue, const Job& job);

// Adds the partial sums of the job's sliced tiles, and applies its epilogue.
void launch_sum_slices(GpuQueue& queue, const Job& job);

// Fills the table of the schedule. Bad offsets or a bad length are a fault, and leave the table empty.
void launch_row_table(GpuQueue& queue, const Problem& problem, const Schedule& schedule, FaultWord faults);

// Writes the bf16 parts of the f32 operands of `whole` to those of `parts`, and whether they can stand in for them.
void launch_split(GpuQueue& queue, const Job& whole, const Job& parts, bool* splittable);

// Calls launch.template operator()<I>() for the I at which kFamily holds `member`, which is one of `Kernels`.
template <Kernel... Kernels, class Launch>
void with_member(const Member& member, Launch launch) {
  const auto launch_if_it_is = [&]<size_t I>() {
    if constexpr (((kFamily[I].kernel == Kernels) || ...)) {
      if (kFamily[I] == member) launch.template operator()<I>();
    }
  };
  [&]<size_t... I>(std::index_sequence<I...>) {
    (launch_if_it_is.template operator()<I>(), ...);
  }(std::make_index_sequence<kFamily.size()>{});
}

}  // namespace gpuprim::gemm
