#include "runtime/gpu_queue.hpp"

#include "runtime/error.hpp"
#include "runtime/gpu_objects.hpp"

namespace gpuprim {
namespace {

// Never released: buffers and graphs may outlive every queue, and making a context again takes a third of a second.
CUcontext primary_context(int device) {
  CUcontext context = nullptr;
  check(GPUPRIM_DRIVER(cuDevicePrimaryCtxRetain)(&context, device), "create the device's context");
  return context;
}

CUcontext context_of(cudaStream_t stream, int device) {
  if (stream == nullptr || stream == cudaStreamLegacy) return primary_context(device);
  CUcontext context = nullptr;
  check(GPUPRIM_DRIVER(cuStreamGetCtx)(stream, &context), "find the context of args.stream");
  const ContextScope scope(context);
  CUdevice owner = 0;
  check(GPUPRIM_DRIVER(cuCtxGetDevice)(&owner), "find the device of args.stream");
  require(owner == device, "args.stream belongs to device ", owner, " but args.device is ", device);
  return context;
}

}  // namespace

std::unique_ptr<GpuQueue> GpuQueue::create(int device, std::optional<cudaStream_t> borrowed, bool check_pointers) {
  require(borrowed != cudaStreamPerThread,
          "args.stream is the per-thread default stream, which differs between the threads that may use a queue; "
          "pass a stream that you created");
  const DeviceProperties properties = device_properties(device);
  CUcontext context = context_of(borrowed.value_or(nullptr), device);
  const ContextScope scope(context);
  return std::unique_ptr<GpuQueue>(new GpuQueue(context, device, properties, borrowed, check_pointers));
}

GpuQueue::GpuQueue(CUcontext context, int device, const DeviceProperties& properties,
                   std::optional<cudaStream_t> borrowed, bool check_pointers)
    : Queue(context, check_pointers),
      device_(device),
      properties_(properties),
      owns_stream_(!borrowed),
      stream_(borrowed.value_or(nullptr)) {
  if (owns_stream_) check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "create a stream");
  direct_scratch_.emplace(stream_);
}

void GpuQueue::release_resources() {
  if (began_capture()) {
    cudaGraph_t abandoned = nullptr;
    ignore(cudaStreamEndCapture(stream_, &abandoned));
    if (abandoned != nullptr) ignore(cudaGraphDestroy(abandoned));
  }
  direct_scratch_.reset();
  ignore(cudaStreamSynchronize(stream_));  // This is also when the pool gives the scratch back.
  if (owns_stream_) ignore(cudaStreamDestroy(stream_));
}

Scratch& GpuQueue::scratch() {
  if (!capturing()) return *direct_scratch_;  // A third of the cost of the full question.
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  unsigned long long id = 0;
  cudaGraph_t graph = nullptr;
  check(cudaStreamGetCaptureInfo(stream_, &status, &id, &graph), "ask whether the stream is being captured");
  if (status == cudaStreamCaptureStatusNone) return *direct_scratch_;
  if (status == cudaStreamCaptureStatusInvalidated) check(cudaErrorStreamCaptureInvalidated, "add to the capture");
  if (capture_scratch_ == nullptr || id != capture_id_) {
    capture_scratch_ = &Scratch::owned_by(graph, context(), work_fault_slot());
    capture_id_ = id;
  }
  return *capture_scratch_;
}

FaultWord GpuQueue::fault_word(const FaultSource& source) {
  scratch();  // Through its scratch, a graph being captured keeps the word alive.
  return work_fault_slot()->word(source);
}

bool GpuQueue::capturing() {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  // A broken context is for the next real call to report: its queue must still be destroyable.
  const CUresult asked = GPUPRIM_DRIVER(cuStreamIsCapturing)(stream_, &status);
  return asked == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT || status != CU_STREAM_CAPTURE_STATUS_NONE;
}

void GpuQueue::synchronize() { check(cudaStreamSynchronize(stream_), "finish the queue's work"); }

MemoryInfo GpuQueue::memory_info() {
  MemoryInfo info{};
  check(cudaMemGetInfo(&info.free_bytes, &info.total_bytes), "measure free memory");
  return info;
}

void* GpuQueue::allocate_block(MemoryKind kind, uint64_t bytes) {
  void* block = nullptr;
  check(kind == MemoryKind::kDevice ? cudaMalloc(&block, bytes)
                                    : cudaHostAlloc(&block, bytes, cudaHostAllocPortable | cudaHostAllocMapped),
        concat("allocate ", bytes, " bytes"));
  return block;
}

void GpuQueue::free_block(MemoryKind kind, void* block) {
  check(kind == MemoryKind::kDevice ? cudaFree(block) : cudaFreeHost(block), "free memory");
}

void GpuQueue::copy(uint64_t destination, uint64_t source, uint64_t bytes) {
  check(cudaMemcpyAsync(reinterpret_cast<void*>(destination), reinterpret_cast<const void*>(source), bytes,
                        cudaMemcpyDefault, stream_),
        "copy memory");
}

void GpuQueue::fill(uint64_t destination, uint8_t value, uint64_t bytes) {
  check(cudaMemsetAsync(reinterpret_cast<void*>(destination), value, bytes, stream_), "fill memory");
}

std::unique_ptr<Event> GpuQueue::create_event() { return std::make_unique<GpuEvent>(context()); }

void GpuQueue::record(Event& event) {
  check(cudaEventRecord(static_cast<GpuEvent&>(event).handle(), stream_), "record an event");
}

void GpuQueue::wait_for(Event& event) {
  check(cudaStreamWaitEvent(stream_, static_cast<GpuEvent&>(event).handle()), "wait for an event");
}

// Relaxed is the one mode whose capture another thread may end, as a goroutine's will.
void GpuQueue::start_recording() {
  require(stream_ != nullptr && stream_ != cudaStreamLegacy,
          "CUDA cannot capture the default stream; use a queue with a stream of its own");
  check(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeRelaxed), "begin a capture");
}

std::unique_ptr<Graph> GpuQueue::finish_recording(std::shared_ptr<FaultSlot> faults) {
  cudaGraph_t recorded = nullptr;
  check(cudaStreamEndCapture(stream_, &recorded), "end the capture");
  const std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)> owner(recorded, cudaGraphDestroy);
  return std::make_unique<GpuGraph>(context(), std::move(faults), recorded);
}

void GpuQueue::replay(Graph& graph) { static_cast<GpuGraph&>(graph).launch(stream_); }

}  // namespace gpuprim
