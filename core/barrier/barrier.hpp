// The state of a grid barrier, and the host's side of its life.
#pragma once

#include <memory>

#include "runtime/gpu_queue.hpp"

namespace gpuprim::barrier {

// Refuses the host back end, which has no kernels to meet.
GpuQueue& require_gpu(Queue& queue);

class Barrier final : public QueueObject {
 public:
  // Returns once the state is ready for a kernel on any stream.
  Barrier(GpuQueue& queue, const gpuprim_barrier_args& args);

  uint64_t handle() const { return state_; }
  void reset(GpuQueue& queue) const;
  // Only the destructor may follow.
  void free(GpuQueue& queue) const;

 private:
  std::shared_ptr<FaultSlot> faults_;
  uint64_t state_ = 0;
  size_t state_bytes_ = 0;
};

}  // namespace gpuprim::barrier
