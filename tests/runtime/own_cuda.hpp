// What a host program does with CUDA by itself. The test program has a static CUDA runtime of its own.
#pragma once

#include <memory>

#include "runtime/driver.hpp"
#include "support/cuda_check.hpp"
#include "support/fixtures.hpp"

// compute-sanitizer counts every failed CUDA call as an error.
#define GPUPRIM_PROVOKES_CUDA_ERRORS()        \
  if (::gpuprim::test::small_run()) {         \
    GTEST_SKIP() << "makes a CUDA call fail"; \
  }

#define GPUPRIM_MUST_DRIVER(function, ...) ::gpuprim::check(GPUPRIM_DRIVER(function)(__VA_ARGS__), #function)

namespace gpuprim::test {

using OwnStream = std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)>;
using OwnGraph = std::unique_ptr<CUgraphExec_st, decltype(&cudaGraphExecDestroy)>;

inline OwnStream new_stream() {
  cudaStream_t stream = nullptr;
  must(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return {stream, cudaStreamDestroy};
}

inline OwnGraph capture_in_mode(cudaStreamCaptureMode mode, cudaStream_t stream, const std::function<void()>& calls) {
  must(cudaStreamBeginCapture(stream, mode));
  calls();
  cudaGraph_t recorded = nullptr;
  must(cudaStreamEndCapture(stream, &recorded));
  cudaGraphExec_t graph = nullptr;
  must(cudaGraphInstantiate(&graph, recorded));
  must(cudaGraphDestroy(recorded));
  return {graph, cudaGraphExecDestroy};
}

// In global mode, which is PyTorch's and the strictest.
inline OwnGraph capture_globally(cudaStream_t stream, const std::function<void()>& calls) {
  return capture_in_mode(cudaStreamCaptureModeGlobal, stream, calls);
}

inline CUcontext current_context() {
  CUcontext context = nullptr;
  GPUPRIM_MUST_DRIVER(cuCtxGetCurrent, &context);
  return context;
}

}  // namespace gpuprim::test
