// The CPU back end: work runs at once, in the calling thread, or is recorded during a capture.
#pragma once

#include <functional>
#include <vector>

#include "runtime/queue.hpp"

namespace gpuprim {

class HostQueue final : public Queue {
 public:
  using Work = std::function<void()>;

  explicit HostQueue(bool check_pointers) : Queue(nullptr, check_pointers) {}

  // `work` may be replayed long after the call, so it captures by value.
  void submit(Work work);

  uint64_t stream_handle() const override { return 0; }
  void synchronize() override {}
  MemoryInfo memory_info() override;
  void copy(uint64_t destination, uint64_t source, uint64_t bytes) override;
  void fill(uint64_t destination, uint8_t value, uint64_t bytes) override;
  std::unique_ptr<Event> create_event() override;
  void record(Event& event) override;
  void wait_for(Event& /*event*/) override {}

 private:
  bool capturing() override { return began_capture(); }
  void check_reachable(std::string_view name, uint64_t address, uint64_t bytes) override;
  void* allocate_block(MemoryKind kind, uint64_t bytes) override;
  void free_block(MemoryKind kind, void* block) override;
  void start_recording() override {}
  std::unique_ptr<Graph> finish_recording(std::shared_ptr<FaultSlot> faults) override;
  void replay(Graph& graph) override;
  void release_resources() override {}

  std::vector<Work> recorded_;
};

}  // namespace gpuprim
