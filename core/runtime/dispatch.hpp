// Hands a checked problem to the queue's back end.
#pragma once

#include "runtime/gpu_queue.hpp"
#include "runtime/host_queue.hpp"

namespace gpuprim {

// Calls on_gpu(GpuQueue&, problem), which reports its own plan, or on_host(problem, FaultWord).
template <class Problem, class OnHost, class OnGpu>
void dispatch(Queue& queue, const FaultSource& source, const Problem& problem, OnHost on_host, OnGpu on_gpu) {
  if (!queue.on_host()) {
    on_gpu(static_cast<GpuQueue&>(queue), problem);
    return;
  }
  const FaultWord faults = queue.work_fault_slot()->word(source);
  static_cast<HostQueue&>(queue).submit([=] { on_host(problem, faults); });
  queue.plan().set({{"kernel", "host"}});
}

}  // namespace gpuprim
