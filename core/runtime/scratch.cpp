#include "runtime/scratch.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <mutex>
#include <utility>

#include "runtime/arithmetic.hpp"
#include "runtime/driver.hpp"

namespace gpuprim {
namespace {

constexpr size_t kSmallestBulkBytes = 64 << 10;

struct Retired {
  std::mutex mutex;
  std::vector<std::unique_ptr<Scratch>> scratches;
  std::atomic<bool> any{false};
};

// Never destroyed: the driver may retire a graph while the process exits.
Retired& retired() {
  static auto* const list = new Retired;
  return *list;
}

void retire(void* scratch) {
  const std::scoped_lock lock(retired().mutex);
  retired().scratches.emplace_back(static_cast<Scratch*>(scratch));
  retired().any = true;
}

}  // namespace

Scratch::~Scratch() {
  for (void* block : blocks_) ignore(cudaFreeAsync(block, stream_));
  if (graph_context_ != nullptr) ignore(cudaStreamDestroy(stream_));
}

Scratch& Scratch::owned_by(cudaGraph_t graph, CUcontext context, std::shared_ptr<FaultSlot> faults) {
  auto scratch = std::make_unique<Scratch>(nullptr);
  check(cudaStreamCreateWithFlags(&scratch->stream_, cudaStreamNonBlocking), "create a stream for a graph's scratch");
  scratch->graph_context_ = context;
  scratch->faults_ = std::move(faults);

  cudaUserObject_t owner = nullptr;
  check(cudaUserObjectCreate(&owner, scratch.get(), retire, 1, cudaUserObjectNoDestructorSync),
        "create the owner of a graph's scratch");
  Scratch& owned = *scratch.release();
  const cudaError_t retained = cudaGraphRetainUserObject(graph, owner, 1, 0);
  ignore(cudaUserObjectRelease(owner, 1));
  check(retained, "hand scratch to the graph");
  return owned;
}

void Scratch::free_retired(CUcontext current) {
  if (!retired().any.load(std::memory_order_relaxed)) return;
  std::vector<std::unique_ptr<Scratch>> ours;  // Freed after unlocking, since the driver's thread takes the lock too.
  const std::scoped_lock lock(retired().mutex);
  for (auto& scratch : retired().scratches) {
    if (scratch->graph_context_ == current) ours.push_back(std::move(scratch));
  }
  std::erase(retired().scratches, nullptr);
  retired().any = !retired().scratches.empty();
}

void* Scratch::allocate(size_t bytes, bool zeroed) {
  void* block = nullptr;
  check(cudaMallocAsync(&block, bytes, stream_), "allocate scratch memory");
  blocks_.push_back(block);
  if (zeroed) check(cudaMemsetAsync(block, 0, bytes, stream_), "clear control words");
  // Nothing orders a graph's launches after its private stream.
  if (graph_context_ != nullptr) check(cudaStreamSynchronize(stream_), "prepare a graph's scratch");
  return block;
}

void* Scratch::control(std::type_index state, size_t bytes) {
  void*& block = control_[state];
  if (block == nullptr) block = allocate(bytes, true);
  return block;
}

void* Scratch::bulk(size_t bytes) {
  if (bytes <= bulk_bytes_) return bulk_;
  // A graph's earlier nodes keep using the outgrown block; doubling bounds what that wastes.
  if (bulk_ != nullptr && graph_context_ == nullptr) {
    std::erase(blocks_, bulk_);
    bulk_bytes_ = 0;
    check(cudaFreeAsync(std::exchange(bulk_, nullptr), stream_), "free scratch memory");
  }
  constexpr size_t kLargestStep = size_t{64} << 20;
  const bool doubles = graph_context_ != nullptr || bytes <= kLargestStep;
  const size_t rounded = doubles ? std::bit_ceil(std::max(bytes, kSmallestBulkBytes)) : round_up(bytes, kLargestStep);
  bulk_ = allocate(rounded, false);
  bulk_bytes_ = rounded;
  return bulk_;
}

}  // namespace gpuprim
