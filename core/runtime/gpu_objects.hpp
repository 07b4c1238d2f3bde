// CUDA's events and graphs. They are made with their context current, and may be used and destroyed without it.
#pragma once

#include "runtime/error.hpp"
#include "runtime/queue.hpp"

namespace gpuprim {

// Leaks the handle if the context is gone, as it is after a fork.
template <class Handle>
void destroy_in(CUcontext context, cudaError_t (*destroy)(Handle), Handle handle) noexcept {
  try {
    const ContextScope scope(context);
    ignore(destroy(handle));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

class GpuEvent final : public Event {
 public:
  explicit GpuEvent(CUcontext context) : Event(context) { check(cudaEventCreate(&handle_), "create an event"); }
  ~GpuEvent() override { destroy_in(context(), cudaEventDestroy, handle_); }

  cudaEvent_t handle() const { return handle_; }

  void synchronize() override {
    const ContextScope scope(context());
    check(cudaEventSynchronize(handle_), "wait for an event");
  }

  double microseconds_since(const Event& start) const override {
    const ContextScope scope(context());
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, static_cast<const GpuEvent&>(start).handle_, handle_), "time events");
    return milliseconds * 1000.0;
  }

 private:
  cudaEvent_t handle_ = nullptr;
};

class GpuGraph final : public Graph {
 public:
  GpuGraph(CUcontext context, std::shared_ptr<FaultSlot> faults, cudaGraph_t recorded)
      : Graph(context, std::move(faults)) {
    check(cudaGraphInstantiate(&handle_, recorded), "instantiate the graph");
  }
  ~GpuGraph() override { destroy_in(context(), cudaGraphExecDestroy, handle_); }

  cudaGraphExec_t handle() const { return handle_; }

 private:
  cudaGraphExec_t handle_ = nullptr;
};

}  // namespace gpuprim
