#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include "kit/errors.hpp"

namespace gpuprim::cli {

// Throws a Failure unless `result` is success. `doing` reads like "launching a kernel".
inline void check_cuda(cudaError_t result, const char* doing) {
  if (result != cudaSuccess) {
    cudaGetLastError();  // Or the next launch would be blamed for it too.
    throw Failure(result == cudaErrorMemoryAllocation ? GPUPRIM_ERROR_OUT_OF_MEMORY : GPUPRIM_ERROR_CUDA,
                  std::string("CUDA failed while ") + doing + ": " + cudaGetErrorString(result));
  }
}

}  // namespace gpuprim::cli
