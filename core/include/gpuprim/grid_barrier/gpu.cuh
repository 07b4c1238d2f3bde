// All that the barrier's protocol needs from the GPU. Tests run the same protocol on host threads.
#pragma once

#include "state.cuh"

#ifndef __CUDACC__
#define GPUPRIM_BARRIER_INLINE inline
#define GPUPRIM_BARRIER_ROLLED
#else
#define GPUPRIM_BARRIER_INLINE __device__ __forceinline__
#define GPUPRIM_BARRIER_ROLLED _Pragma("unroll 1")

namespace gpuprim::barrier_detail {

struct Gpu {
  static GPUPRIM_BARRIER_INLINE unsigned thread() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  }
  static GPUPRIM_BARRIER_INLINE unsigned threads() { return blockDim.x * blockDim.y * blockDim.z; }
  static GPUPRIM_BARRIER_INLINE unsigned block() {
    return (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  }
  static GPUPRIM_BARRIER_INLINE unsigned blocks() { return gridDim.x * gridDim.y * gridDim.z; }

  static GPUPRIM_BARRIER_INLINE void block_sync() { __syncthreads(); }
  static GPUPRIM_BARRIER_INLINE bool block_all(bool flag) { return __syncthreads_and(flag) != 0; }
  static GPUPRIM_BARRIER_INLINE Word& block_mailbox() {
    __shared__ Word mailbox;
    return mailbox;
  }

  // For all threads of a full warp. Only warp_sync orders their memory accesses.
  static GPUPRIM_BARRIER_INLINE bool warp_all(bool flag) { return __all_sync(~0U, flag) != 0; }
  static GPUPRIM_BARRIER_INLINE void warp_sync() { __syncwarp(); }
  template <class T>
  static GPUPRIM_BARRIER_INLINE T first_lane(T value) {
    return __shfl_sync(~0U, value, 0);
  }
  template <class T>
  static GPUPRIM_BARRIER_INLINE T partner_lane(T value, int distance) {
    return __shfl_xor_sync(~0U, value, distance);
  }
  static GPUPRIM_BARRIER_INLINE unsigned warp_sum(unsigned value) { return __reduce_add_sync(~0U, value); }
  static GPUPRIM_BARRIER_INLINE unsigned warp_max(unsigned value) { return __reduce_max_sync(~0U, value); }

  // Relaxed, at device scope.
  static GPUPRIM_BARRIER_INLINE void add_if(bool wanted, Word* word, Word value) {
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p red.relaxed.gpu.global.add.u64 [%0], %1; }" ::"l"(word),
                 "l"(value), "r"(wanted ? 1 : 0)
                 : "memory");
  }
  static GPUPRIM_BARRIER_INLINE void store(Word* word, Word value) {
    asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(word), "l"(value) : "memory");
  }
  static GPUPRIM_BARRIER_INLINE void store(unsigned* word, unsigned value) {
    asm volatile("st.relaxed.gpu.global.u32 [%0], %1;" ::"l"(word), "r"(value) : "memory");
  }
  static GPUPRIM_BARRIER_INLINE Word load(const Word* word) {
    Word value;
    asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(value) : "l"(word) : "memory");
    return value;
  }
  static GPUPRIM_BARRIER_INLINE unsigned load(const unsigned* word) {
    unsigned value;
    asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(word) : "memory");
    return value;
  }
  static GPUPRIM_BARRIER_INLINE void load_pair_if(bool wanted, const Word* words, Word (&pair)[2]) {
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %3, 0; @p ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2]; }"
                 : "+l"(pair[0]), "+l"(pair[1])
                 : "l"(words), "r"(wanted ? 1 : 0)
                 : "memory");
  }

#if __CUDA_ARCH__ >= 900
  static GPUPRIM_BARRIER_INLINE void release() { asm volatile("fence.release.gpu;" ::: "memory"); }
  static GPUPRIM_BARRIER_INLINE void acquire() { asm volatile("fence.acquire.gpu;" ::: "memory"); }
  static GPUPRIM_BARRIER_INLINE Word poll_to_acquire(const Word* word) { return load(word); }
  static GPUPRIM_BARRIER_INLINE void acquire_polled() { acquire(); }
#else
  // Older cards have only the two-way fence, which takes a round trip. Loads that acquire by themselves do not.
  static GPUPRIM_BARRIER_INLINE void release() { asm volatile("fence.acq_rel.gpu;" ::: "memory"); }
  static GPUPRIM_BARRIER_INLINE void acquire() { release(); }
  static GPUPRIM_BARRIER_INLINE Word poll_to_acquire(const Word* word) {
    Word value;
    asm volatile("ld.acquire.gpu.global.u64 %0, [%1];" : "=l"(value) : "l"(word) : "memory");
    return value;
  }
  static GPUPRIM_BARRIER_INLINE void acquire_polled() {}
#endif

  // Both wrap around.
  static GPUPRIM_BARRIER_INLINE unsigned cycles() {
    unsigned now;
    asm volatile("mov.u32 %0, %%clock;" : "=r"(now));
    return now;
  }
  static GPUPRIM_BARRIER_INLINE unsigned nanoseconds() {
    unsigned now;
    asm volatile("mov.u32 %0, %%globaltimer_lo;" : "=r"(now));
    return now;
  }

  // Hides where a value came from. Otherwise the compiler computes it anew in every round, to save a register, and a
  // lone warp takes about five cycles an instruction.
  static GPUPRIM_BARRIER_INLINE unsigned keep(unsigned value) {
    asm volatile("" : "+r"(value));
    return value;
  }
};

}  // namespace gpuprim::barrier_detail
#endif
