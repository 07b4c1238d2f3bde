#include "runtime/host_queue.hpp"

#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "runtime/error.hpp"
#include "runtime/host_memory.hpp"

namespace gpuprim {
namespace {

constexpr size_t kAlignment = 256;

struct HostEvent final : Event {
  HostEvent() : Event(nullptr) {}
  void synchronize() override {}
  double microseconds_since(const Event& start) const override {
    const auto elapsed = time.load() - static_cast<const HostEvent&>(start).time.load();
    return std::chrono::duration<double, std::micro>(elapsed).count();
  }

  std::atomic<std::chrono::steady_clock::time_point> time;
};

struct HostGraph final : Graph {
  HostGraph(std::shared_ptr<FaultSlot> faults, std::vector<HostQueue::Work> steps)
      : Graph(nullptr, std::move(faults)), steps(std::move(steps)) {}

  std::vector<HostQueue::Work> steps;
};

}  // namespace

void HostQueue::submit(Work work) {
  if (began_capture()) {
    recorded_.push_back(std::move(work));
  } else {
    work();
  }
}

MemoryInfo HostQueue::memory_info() {
  const auto bytes = [](int pages) { return static_cast<uint64_t>(sysconf(pages) * sysconf(_SC_PAGESIZE)); };
  return {bytes(_SC_AVPHYS_PAGES), bytes(_SC_PHYS_PAGES)};
}

void HostQueue::copy(uint64_t destination, uint64_t source, uint64_t bytes) {
  submit([=] { std::memmove(reinterpret_cast<void*>(destination), reinterpret_cast<const void*>(source), bytes); });
}

void HostQueue::fill(uint64_t destination, uint8_t value, uint64_t bytes) {
  submit([=] { std::memset(reinterpret_cast<void*>(destination), value, bytes); });
}

std::unique_ptr<Event> HostQueue::create_event() { return std::make_unique<HostEvent>(); }

void HostQueue::record(Event& event) { static_cast<HostEvent&>(event).time = std::chrono::steady_clock::now(); }

void HostQueue::check_reachable(std::string_view name, uint64_t address, uint64_t bytes) {
  require(!unreadable_by_host(address), name, " at ", Hex{address},
          " is not host memory; the host back end cannot use a GPU's buffers");
  require(!unreadable_by_host(address + bytes - 1), name, " at ", Hex{address}, " needs ", bytes,
          " bytes, which runs past the end of its memory; check its shape and strides");
}

void* HostQueue::allocate_block(MemoryKind /*kind*/, uint64_t bytes) {
  void* block = nullptr;
  if (posix_memalign(&block, kAlignment, bytes) != 0) {
    fail(GPUPRIM_ERROR_OUT_OF_MEMORY, "cannot allocate ", bytes, " bytes: out of memory");
  }
  return block;
}

void HostQueue::free_block(MemoryKind /*kind*/, void* block) { std::free(block); }

std::unique_ptr<Graph> HostQueue::finish_recording(std::shared_ptr<FaultSlot> faults) {
  return std::make_unique<HostGraph>(std::move(faults), std::exchange(recorded_, {}));
}

void HostQueue::replay(Graph& graph) {
  for (const Work& step : static_cast<HostGraph&>(graph).steps) step();
}

}  // namespace gpuprim
