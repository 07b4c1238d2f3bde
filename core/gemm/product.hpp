// One planned product on the GPU: where its scratch lies, and the kernels that it takes.
#pragma once

#include "gemm/kernels/launch.hpp"

namespace gpuprim::gemm {

// Deals out a block of scratch memory. Without one it only measures.
class ScratchCursor {
 public:
  explicit ScratchCursor(void* block = nullptr) : start_(reinterpret_cast<uintptr_t>(block)) {}

  template <class T>
  T* take(int64_t count) {
    const uintptr_t address = start_ + used_;
    used_ += round_up(count * static_cast<int64_t>(sizeof(T)), 256);
    return reinterpret_cast<T*>(address);
  }

  int64_t used() const { return used_; }

 private:
  uintptr_t start_;
  int64_t used_ = 0;
};

// The scratch that a plan's copies of the operands take.
int64_t copy_bytes(const Plan& plan, const Shape& unswapped);

class Product {
 public:
  Product(const Problem& problem, const DeviceProperties& device, const Choices& forced, ScratchCursor& scratch);

  void launch(GpuQueue& queue, const FaultSource& source) const;
  void report(PlanReport& report) const;

 private:
  // A main kernel, with its row table before and its sum of slices after.
  struct Pass {
    Plan plan;
    Job job;
  };

  Pass lay_out(const Plan& plan, ScratchCursor& scratch) const;
  void repack(GpuQueue& queue) const;

  Problem problem_;  // Swapped, if the plan says so.
  Shape shape_;
  Pass main_;
  Operand given_a_;
  Operand given_b_;
  // For a split product, the plain one that runs instead if the values call for it.
  std::optional<Pass> fallback_;
  bool* splittable_ = nullptr;
};

}  // namespace gpuprim::gemm
