// What both back ends offer, and the rules that they share.
#pragma once

#include <cuda.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "gpuprim.h"
#include "runtime/driver.hpp"
#include "runtime/faults.hpp"
#include "runtime/options.hpp"
#include "runtime/overlap.hpp"
#include "runtime/plan_report.hpp"

namespace gpuprim {

// Something made by a queue that any queue of the same context may use.
class QueueObject {
 public:
  explicit QueueObject(CUcontext context) : context_(context) {}
  virtual ~QueueObject() = default;
  QueueObject(const QueueObject&) = delete;
  QueueObject& operator=(const QueueObject&) = delete;

  // Null on the host back end.
  CUcontext context() const { return context_; }

 private:
  CUcontext context_;
};

class Event : public QueueObject {
 public:
  using QueueObject::QueueObject;
  virtual void synchronize() = 0;
  // Both events are recorded, finished and of one context.
  virtual double microseconds_since(const Event& start) const = 0;

  std::atomic<bool> recorded{false};
};

class Graph : public QueueObject {
 public:
  Graph(CUcontext context, std::shared_ptr<FaultSlot> faults) : QueueObject(context), faults(std::move(faults)) {}

  std::shared_ptr<FaultSlot> faults;
  std::mutex launching;
};

enum class MemoryKind : int32_t { kDevice = GPUPRIM_MEMORY_DEVICE, kPinned = GPUPRIM_MEMORY_PINNED };

struct MemoryInfo {
  uint64_t free_bytes;
  uint64_t total_bytes;
};

// Every member but create() and context() needs a live Queue::Call.
class Queue : public QueueObject {
 public:
  // Holds the queue's lock, with its context current.
  class Call {
   public:
    explicit Call(Queue& queue);

   private:
    std::optional<ContextScope> context_;  // First, since it refuses a forked child, where the lock may be stuck.
    std::unique_lock<std::mutex> lock_;
  };

  static std::unique_ptr<Queue> create(const gpuprim_queue_args& args);

  bool on_host() const { return context() == nullptr; }
  OptionValues& options() { return options_; }
  PlanReport& plan() { return plan_; }

  // Throws a fault that earlier work raised.
  void report_faults();
  // Waits for all work, and then reports its faults.
  void finish();
  const std::shared_ptr<FaultSlot>& fault_slot() const { return faults_; }
  // For work queued now. A graph has a slot of its own, so that only the queues that launch it hear of its faults.
  const std::shared_ptr<FaultSlot>& work_fault_slot() const { return began_capture() ? capture_faults_ : faults_; }

  // Refuses memory that this back end cannot reach. Skips empty and left-out tensors.
  void check_memory(TensorList tensors);
  void check_memory(std::string_view name, uint64_t address, uint64_t bytes);
  void require_own(const QueueObject& object, std::string_view name) const;
  void require_not_capturing(std::string_view action);

  uint64_t allocate(MemoryKind kind, uint64_t bytes);
  void free(uint64_t address);
  void begin_capture();
  std::unique_ptr<Graph> end_capture();
  void launch_graph(Graph& graph);
  // Finishes the queue's work and frees what needs its context. Only the destructor may follow.
  void close();

  virtual uint64_t stream_handle() const = 0;
  virtual void synchronize() = 0;
  virtual MemoryInfo memory_info() = 0;
  virtual void copy(uint64_t destination, uint64_t source, uint64_t bytes) = 0;
  virtual void fill(uint64_t destination, uint8_t value, uint64_t bytes) = 0;
  virtual std::unique_ptr<Event> create_event() = 0;
  virtual void record(Event& event) = 0;
  virtual void wait_for(Event& event) = 0;

 protected:
  Queue(CUcontext context, bool check_pointers);

  bool began_capture() const { return capture_faults_ != nullptr; }

 private:
  // True as well when the owner of a borrowed stream is capturing it.
  virtual bool capturing() = 0;
  virtual void check_reachable(std::string_view name, uint64_t address, uint64_t bytes) = 0;
  virtual void* allocate_block(MemoryKind kind, uint64_t bytes) = 0;
  virtual void free_block(MemoryKind kind, void* block) = 0;
  virtual void start_recording() = 0;
  virtual std::unique_ptr<Graph> finish_recording(std::shared_ptr<FaultSlot> faults) = 0;
  virtual void replay(Graph& graph) = 0;
  virtual void release_resources() = 0;

  std::mutex mutex_;
  bool check_pointers_;
  OptionValues options_;
  PlanReport plan_;
  std::shared_ptr<FaultSlot> faults_;
  std::shared_ptr<FaultSlot> capture_faults_;        // Set exactly during a capture that begin_capture() began.
  std::vector<std::shared_ptr<FaultSlot>> watched_;  // Of the graphs launched since the last finish().
};

}  // namespace gpuprim
