// Device memory that operations use between their launches.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <memory>
#include <typeindex>
#include <unordered_map>
#include <vector>

#include "runtime/faults.hpp"

namespace gpuprim {

// The scratch of one sequence of work: a queue's direct calls, or one captured graph. Its context must be current for
// every member, the destructor included.
class Scratch {
 public:
  // For direct calls. Memory is allocated and freed in the order of `stream`.
  explicit Scratch(cudaStream_t stream) : stream_(stream) {}
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  // For a capture. The graph owns the result and keeps `faults` alive; no node is added to it.
  static Scratch& owned_by(cudaGraph_t graph, CUcontext context, std::shared_ptr<FaultSlot> faults);
  // Frees the scratch of destroyed graphs, which CUDA announces where it cannot be called.
  static void free_retired(CUcontext current);

  // One block for each `state` type: zeroed when first asked for, and from then on as kernels leave it.
  void* control(std::type_index state, size_t bytes);
  // One block for all uses, with arbitrary contents. The next request may move it.
  void* bulk(size_t bytes);

 private:
  void* allocate(size_t bytes, bool zeroed);

  cudaStream_t stream_;
  std::unordered_map<std::type_index, void*> control_;
  void* bulk_ = nullptr;
  size_t bulk_bytes_ = 0;
  std::vector<void*> blocks_;

  // Set for a graph's scratch only, whose stream is a private one.
  CUcontext graph_context_ = nullptr;
  std::shared_ptr<FaultSlot> faults_;
};

}  // namespace gpuprim
