// Takes single samples. What each mode means is decided here and in rotation.hpp.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "kit/device.hpp"
#include "measure/memory_probes.hpp"
#include "measure/settings.hpp"

namespace gpuprim::cli {

// Queues one call on the given set of buffers.
using Call = std::function<void(size_t set)>;

class Timer {
 public:
  explicit Timer(const Device& device);

  [[nodiscard]] const Device& device() const { return *device_; }

  // Microseconds that the device spends on what `work` queues.
  double time(const std::function<void()>& work) const;
  // The same, starting from an empty L2.
  double time_cold(const std::function<void()>& work) const;

 private:
  using Event = std::unique_ptr<gpuprim_event, decltype(&gpuprim_event_destroy)>;
  [[nodiscard]] Event create_event() const;

  const Device* device_;
  CacheEvictor evictor_;
  Event start_;
  Event end_;
};

// Times a batch of calls that take the sets of buffers in turn.
class Sampler {
 public:
  Sampler(const Timer& timer, Mode mode, Call call, size_t calls, size_t sets);

  // Queues the batch.
  void run() const;
  // Microseconds per call.
  double sample();

  [[nodiscard]] size_t calls_per_sample() const { return calls_ * batches_; }
  [[nodiscard]] size_t last_set() const { return (calls_ - 1) % sets_; }

 private:
  void call_directly() const;
  void capture();
  double time_batches();

  const Timer* timer_;
  Mode mode_;
  Call call_;
  size_t calls_;
  size_t sets_;
  size_t batches_ = 1;
  std::unique_ptr<gpuprim_graph, decltype(&gpuprim_graph_destroy)> graph_{nullptr, gpuprim_graph_destroy};
};

}  // namespace gpuprim::cli
