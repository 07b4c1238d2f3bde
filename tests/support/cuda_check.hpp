#pragma once

#include <cuda_runtime_api.h>

#include <stdexcept>

namespace gpuprim::test {

// For a test's own CUDA calls: a failure throws, which fails the test.
inline void must(cudaError_t result) {
  if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorString(result));
}

}  // namespace gpuprim::test
