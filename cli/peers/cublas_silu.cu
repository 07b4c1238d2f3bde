#include "peers/cublas_silu.hpp"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "kit/cuda_errors.hpp"

namespace gpuprim::cli {
namespace {

constexpr int kThreads = 256;

template <class T>
struct alignas(16) Pack {
  static constexpr int kSize = 16 / sizeof(T);
  T items[kSize];
};

template <class T>
__device__ T silu(T item) {
  const auto x = static_cast<float>(item);
  return static_cast<T>(__fdividef(x, 1 + __expf(-x)));
}

template <class T>
__global__ void __launch_bounds__(kThreads) silu_kernel(T* data, int64_t count) {
  const int64_t first = ((int64_t{blockIdx.x} * kThreads) + threadIdx.x) * Pack<T>::kSize;
  if (first + Pack<T>::kSize > count) {
    for (int64_t i = first; i < count; ++i) data[i] = silu(data[i]);
    return;
  }
  auto* const word = reinterpret_cast<uint4*>(data + first);
  uint4 bits = *word;
  Pack<T> pack;
  memcpy(static_cast<void*>(&pack), &bits, sizeof(bits));
#pragma unroll
  for (T& item : pack.items) item = silu(item);
  memcpy(&bits, &pack, sizeof(bits));
  *word = bits;
}

template <class T>
void launch_silu(void* data, int64_t count, cudaStream_t stream) {
  constexpr int64_t kItemsPerBlock = kThreads * Pack<T>::kSize;
  const auto blocks = static_cast<unsigned>((count + kItemsPerBlock - 1) / kItemsPerBlock);
  silu_kernel<<<blocks, kThreads, 0, stream>>>(static_cast<T*>(data), count);
  check_cuda(cudaGetLastError(), "launching the SiLU kernel");
}

}  // namespace

void queue_silu(void* data, gpuprim_dtype dtype, int64_t count, cudaStream_t stream) {
  if (dtype == GPUPRIM_DTYPE_BF16) {
    launch_silu<__nv_bfloat16>(data, count, stream);
  } else if (dtype == GPUPRIM_DTYPE_F16) {
    launch_silu<__half>(data, count, stream);
  } else {
    launch_silu<float>(data, count, stream);
  }
}

}  // namespace gpuprim::cli
