// cp.async: copies from global to shared memory that bypass the registers. Needs sm_80.
#pragma once

namespace gpuprim {

__device__ inline unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

// Both addresses are multiples of Bytes. Reads only the first `valid` bytes, and writes zeros for the rest.
template <int Bytes>
__device__ void copy_async(void* shared, const void* global, unsigned valid = Bytes) {
  static_assert(Bytes == 4 || Bytes == 8 || Bytes == 16);
  const unsigned to = shared_address(shared);
  if constexpr (Bytes == 16) {  // The one size that may skip L1.
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(global), "r"(valid) : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(to), "l"(global), "n"(Bytes), "r"(valid)
                 : "memory");
  }
}

// As copy_async<16>, but L2 fetches all 256 bytes around them. Memory prefers such runs, if the rest is wanted soon.
__device__ inline void copy_async_fetching_run(void* shared, const void* global, unsigned valid) {
  asm volatile("cp.async.cg.shared.global.L2::256B [%0], [%1], 16, %2;" ::"r"(shared_address(shared)), "l"(global),
               "r"(valid)
               : "memory");
}

// The same for all 16 bytes or none, without a branch.
__device__ inline void copy_async_fetching_run_if(bool wanted, void* shared, const void* global) {
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %2, 0; @p cp.async.cg.shared.global.L2::256B [%0], [%1], 16; }" ::"r"(
                   shared_address(shared)),
               "l"(global), "r"(wanted ? 1 : 0)
               : "memory");
}

// Copies 16 bytes that are then the first to leave L2, to a shared_address(). The last step in computing that must not
// be an addition: ptxas 13.0 folds it into the copy, which with a cache hint is then an illegal instruction.
__device__ inline void copy_async_streaming(unsigned to, const void* global) {
#if __CUDA_ARCH__ >= 900
  unsigned long long policy = 0;
  asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
  asm volatile("cp.async.cg.shared.global.L2::cache_hint [%0], [%1], 16, %2;" ::"r"(to), "l"(global), "l"(policy)
               : "memory");
#else
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(global) : "memory");
#endif
}

// Closes a group of this thread's copies. An empty group counts too.
__device__ inline void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

// Waits for all but this thread's last `Pending` groups.
template <int Pending = 0>
__device__ void wait_for_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}

}  // namespace gpuprim
