#include "runtime/queue.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "runtime/error.hpp"
#include "runtime/gpu_queue.hpp"
#include "runtime/host_queue.hpp"
#include "runtime/scratch.hpp"

namespace gpuprim {
namespace {

// What gpuprim_allocate handed out, so that a stray or second free is an error rather than corruption.
struct Allocations {
  struct Entry {
    CUcontext context;
    MemoryKind kind;
  };
  std::mutex mutex;
  std::unordered_map<uint64_t, Entry> by_address;
};

Allocations& allocations() {
  static auto* const all = new Allocations;
  return *all;
}

MemoryKind forget_allocation(uint64_t address, CUcontext context) {
  const std::scoped_lock lock(allocations().mutex);
  const auto found = allocations().by_address.find(address);
  require(found != allocations().by_address.end(), "address ", Hex{address},
          " did not come from gpuprim_allocate, or is already freed");
  require(found->second.context == context, "address ", Hex{address},
          " belongs to another device or context; free it through a queue of that one");
  return allocations().by_address.extract(found).mapped().kind;
}

}  // namespace

Queue::Call::Call(Queue& queue) {
  if (!queue.on_host()) {
    context_.emplace(queue.context());
    Scratch::free_retired(queue.context());
  }
  lock_ = std::unique_lock(queue.mutex_);
}

Queue::Queue(CUcontext context, bool check_pointers)
    : QueueObject(context), check_pointers_(check_pointers), faults_(std::make_shared<FaultSlot>(context)) {}

std::unique_ptr<Queue> Queue::create(const gpuprim_queue_args& args) {
  require_known_flags("args", args.flags, GPUPRIM_QUEUE_BORROW_STREAM | GPUPRIM_QUEUE_UNCHECKED_POINTERS);
  require(args.reserved == 0, "args.reserved is ", args.reserved, "; it must be 0");
  const bool borrow = (args.flags & GPUPRIM_QUEUE_BORROW_STREAM) != 0;
  const bool check_pointers = (args.flags & GPUPRIM_QUEUE_UNCHECKED_POINTERS) == 0;
  require(borrow || args.stream == 0, "args.stream is ", Hex{args.stream},
          " but GPUPRIM_QUEUE_BORROW_STREAM is not set; set the flag to use that stream");
  if (args.device == GPUPRIM_DEVICE_HOST) {
    require(!borrow, "the host back end has no streams; clear GPUPRIM_QUEUE_BORROW_STREAM");
    return std::make_unique<HostQueue>(check_pointers);
  }
  const auto stream = borrow ? std::optional(reinterpret_cast<cudaStream_t>(args.stream)) : std::nullopt;
  return GpuQueue::create(args.device, stream, check_pointers);
}

void Queue::report_faults() {
  faults_->report();
  // A slot that nobody else holds can no longer be raised.
  std::erase_if(watched_, [](const auto& slot) { return slot.use_count() == 1 && !slot->raised(); });
  for (const auto& slot : watched_) slot->report();
}

void Queue::finish() {
  synchronize();
  // What these graphs raise from now on is for the queue that launches them next.
  std::erase_if(watched_, [](const auto& slot) { return !slot->raised(); });
  faults_->report();
  while (!watched_.empty()) {
    const std::shared_ptr<FaultSlot> slot = std::move(watched_.back());
    watched_.pop_back();
    slot->report();
  }
}

void Queue::check_memory(TensorList tensors) {
  for (const Tensor& tensor : tensors) check_memory(tensor.name, tensor.address, tensor.span_bytes);
}

void Queue::check_memory(std::string_view name, uint64_t address, uint64_t bytes) {
  if (bytes == 0) return;
  require(address != 0, name, " has a null address but is not empty");
  require(address + bytes > address, name, " at ", Hex{address}, " with ", bytes, " bytes wraps around memory");
  if (check_pointers_) check_reachable(name, address, bytes);
}

void Queue::require_own(const QueueObject& object, std::string_view name) const {
  require(object.context() == context(), name, " belongs to another device or context than this queue");
}

void Queue::require_not_capturing(std::string_view action) {
  require(!capturing(), "cannot ", action, " while the queue is being captured; end the capture first");
}

uint64_t Queue::allocate(MemoryKind kind, uint64_t bytes) {
  require(kind == MemoryKind::kDevice || kind == MemoryKind::kPinned, "kind is ", static_cast<int>(kind),
          "; use GPUPRIM_MEMORY_DEVICE or GPUPRIM_MEMORY_PINNED");
  if (bytes == 0) return 0;
  const auto address = reinterpret_cast<uint64_t>(allocate_block(kind, bytes));
  const std::scoped_lock lock(allocations().mutex);
  allocations().by_address[address] = {context(), kind};
  return address;
}

void Queue::free(uint64_t address) {
  if (address == 0) return;
  require_not_capturing("free memory");
  synchronize();
  free_block(forget_allocation(address, context()), reinterpret_cast<void*>(address));
}

void Queue::begin_capture() {
  require_not_capturing("begin a capture");
  auto faults = std::make_shared<FaultSlot>(context());
  start_recording();
  capture_faults_ = std::move(faults);
}

std::unique_ptr<Graph> Queue::end_capture() {
  require(began_capture(), "the queue has no capture to end; call gpuprim_capture_begin first");
  return finish_recording(std::exchange(capture_faults_, nullptr));
}

void Queue::launch_graph(Graph& graph) {
  require_own(graph, "graph");
  require_not_capturing("launch a graph");
  if (std::ranges::find(watched_, graph.faults) == watched_.end()) watched_.push_back(graph.faults);
  const std::scoped_lock lock(graph.launching);
  replay(graph);
}

void Queue::close() {
  if (!began_capture()) require_not_capturing("destroy the queue");
  release_resources();
}

}  // namespace gpuprim
