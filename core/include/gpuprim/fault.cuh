// How a kernel reports bad data to its queue without killing the context. Compiles under NVRTC and as plain C++.
#pragma once

#ifdef __CUDACC__
#define GPUPRIM_HOST_DEVICE __host__ __device__
#else
#define GPUPRIM_HOST_DEVICE
#endif

namespace gpuprim {

// The values are the GPUPRIM_FAULT_* statuses.
enum class Fault : unsigned char {
  kIndexOutOfRange = 101,  // detail: the index
  kBadOffsets = 102,       // detail: the position of the offset
  kBadLength = 103,        // detail: the length
  kOutputTooSmall = 104,   // detail: the elements needed
  kBarrierTimeout = 105,   // detail: the block that gave up
  kBarrierMismatch = 106,  // detail: the blocks that the kernel needs the barrier to have
};

// A word of mapped host memory that the queue reads at its next call. Bits 0-7 hold the fault, 8-15 the operation that
// raised it and 16-63 a signed detail, so one store says it all and racing faults cannot mix.
struct FaultWord {
  static constexpr long long kMaxDetail = (1LL << 47) - 1;

  unsigned long long* word;
  unsigned long long source;

  GPUPRIM_HOST_DEVICE void raise(Fault fault, long long detail) const {
    const long long clamped = detail > kMaxDetail ? kMaxDetail : (detail < -kMaxDetail ? -kMaxDetail : detail);
    *static_cast<volatile unsigned long long*>(word) =
        static_cast<unsigned long long>(clamped) << 16 | source << 8 | static_cast<unsigned long long>(fault);
  }
};

}  // namespace gpuprim
