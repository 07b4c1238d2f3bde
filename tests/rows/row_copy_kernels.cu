#include <gpuprim/row_copy.cuh>

#include "row_copy_kernels.hpp"
#include "support/cuda_check.hpp"

namespace gpuprim::test {
namespace {

constexpr int kThreads = 128;
constexpr int kBlocks = 2;

// Groups of one warp leave the loop at different times, and each uses its storage again and again.
template <class Copy, int kLanes>
__global__ void write_values(Upsert upsert) {
  __shared__ typename Copy::Storage storage[kThreads / kLanes];
  const int lane = threadIdx.x % kLanes;
  for (int key = blockIdx.x * kThreads + threadIdx.x; key - lane < upsert.count; key += kBlocks * kThreads) {
    const int slot = key < upsert.count ? upsert.slots[key] : -1;
    char* destination = slot < 0 ? nullptr : upsert.table + slot * upsert.row_bytes;
    Copy::copy(storage[threadIdx.x / kLanes], destination, upsert.values + key * upsert.row_bytes, upsert.row_bytes);
  }
}

template <class Copy, int kLanes>
void launch(void* stream, const Upsert& upsert) {
  write_values<Copy, kLanes><<<kBlocks, kThreads, 0, static_cast<cudaStream_t>(stream)>>>(upsert);
  must(cudaGetLastError());
}

}  // namespace

std::vector<UpsertKernel> upsert_kernels() {
  return {{"default", 16, launch<RowCopy<>, 32>},
          {"3 stages, 8 lanes", 8, launch<RowCopy<3, 8, 8>, 8>},
          {"drained, 16 lanes", 4, launch<RowCopy<2, 16, 4, true>, 16>},
          {"1 stage, 1 lane", 4, launch<RowCopy<1, 1, 4>, 1>}};
}

}  // namespace gpuprim::test
