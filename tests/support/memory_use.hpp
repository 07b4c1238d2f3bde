#pragma once

#include <cstdint>

#include "support/cuda_check.hpp"

namespace gpuprim::test {

// Of GPU 0's stream-ordered pool, where all scratch comes from. Unlike free memory, other processes do not move it.
inline int64_t pool_bytes_in_use() {
  cudaMemPool_t pool = nullptr;
  uint64_t bytes = 0;
  must(cudaDeviceGetMemPool(&pool, 0));
  must(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &bytes));
  return static_cast<int64_t>(bytes);
}

inline int64_t free_device_bytes() {
  size_t free_bytes = 0;
  size_t total_bytes = 0;
  must(cudaMemGetInfo(&free_bytes, &total_bytes));
  return static_cast<int64_t>(free_bytes);
}

}  // namespace gpuprim::test
