// CUDA's events and graphs. They are made with their context current, and may be used and destroyed without it.
#pragma once

#include "runtime/error.hpp"
#include "runtime/queue.hpp"

namespace gpuprim {

// For destructors. Does nothing if the context is gone, as it is after a fork.
template <class Handle>
void call_quietly(CUcontext context, cudaError_t (*function)(Handle), Handle handle) noexcept {
  try {
    const ContextScope scope(context);
    ignore(function(handle));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

class GpuEvent final : public Event {
 public:
  explicit GpuEvent(CUcontext context, unsigned flags = cudaEventDefault) : Event(context) {
    check(cudaEventCreateWithFlags(&handle_, flags), "create an event");
  }
  ~GpuEvent() override { call_quietly(context(), cudaEventDestroy, handle_); }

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
      : Graph(context, std::move(faults)), finished_(context, cudaEventDisableTiming) {
    check(cudaGraphInstantiate(&handle_, recorded), "instantiate the graph");
  }

  // CUDA allows destroying a running graph, but at once gives the next graph the numbers by which its kernels wait for
  // each other under dependent launch. Both graphs can then hang.
  ~GpuGraph() override {
    call_quietly(context(), cudaEventSynchronize, finished_.handle());
    call_quietly(context(), cudaGraphExecDestroy, handle_);
  }

  void launch(cudaStream_t stream) {
    check(cudaGraphLaunch(handle_, stream), "launch a graph");
    check(cudaEventRecord(finished_.handle(), stream), "mark the end of a graph");
  }

 private:
  GpuEvent finished_;  // After the last launch, which CUDA orders behind all earlier ones.
  cudaGraphExec_t handle_ = nullptr;
};

}  // namespace gpuprim
