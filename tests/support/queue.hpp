// Owners of queues and graphs.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "gpuprim.h"

namespace gpuprim::test {

using TestGraph = std::unique_ptr<gpuprim_graph, decltype(&gpuprim_graph_destroy)>;

class TestQueue {
 public:
  explicit TestQueue(int device, uint32_t flags = 0, void* stream = nullptr);
  ~TestQueue();
  TestQueue(const TestQueue&) = delete;
  TestQueue& operator=(const TestQueue&) = delete;

  operator gpuprim_queue*() const { return queue_; }

  bool on_host() const { return device_ == GPUPRIM_DEVICE_HOST; }
  void* stream() const;
  void set_option(const std::string& name, const std::string& value) const;
  std::string plan() const;
  void synchronize() const;
  TestGraph capture(const std::function<void()>& calls) const;

 private:
  int device_;
  gpuprim_queue* queue_ = nullptr;
};

}  // namespace gpuprim::test
