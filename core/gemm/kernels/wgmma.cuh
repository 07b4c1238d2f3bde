// Hopper's warpgroup matrix instructions. All 128 threads of a warpgroup make each call together.
#pragma once

#include <cstdint>
#include <gpuprim/async_copy.cuh>
#include <gpuprim/tile.cuh>

namespace gpuprim::gemm {

// 64 of K by `Rows` of M or N. A row of the tile runs along K in a K-major operand, and along M or N otherwise.
template <unsigned Rows>
using Panel = Tile<uint16_t, Rows, 64, Swizzle::k128B>;

// What the instruction must know when compiling.
struct Form {
  bool f16;
  bool a_k_major;
  bool b_k_major;
};

// Calls `body` with a flag for each operand as its template arguments.
template <class Body>
__device__ void with_flags(bool of_a, bool of_b, Body body) {
  const auto with_b = [&]<bool OfA>() {
    of_b ? body.template operator()<OfA, true>() : body.template operator()<OfA, false>();
  };
  of_a ? with_b.template operator()<true>() : with_b.template operator()<false>();
}

// A descriptor's addresses and distances count 16 bytes. Its high word is the same for all panels: the 128-byte
// swizzle, and the distance between groups of eight rows.
inline constexpr uint64_t kDescriptorHighWord = uint64_t{1} << 62 | uint64_t{8 * Panel<64>::kRowBytes / 16} << 32;

// The low word, for adjacent panels. The shuffle stops the compiler from working it out again at every step.
template <unsigned Rows>
__device__ uint32_t descriptor_of(const Panel<Rows>& first, unsigned first_row = 0, bool k_major = true) {
  const uint32_t address = shared_address(&first) + first_row * (k_major ? Panel<Rows>::kRowBytes : 2);
  return __shfl_sync(~0U, Panel<Rows>::kBytes / 16 << 16 | (address / 16 & 0x3fff), 0);
}

// Before the first instruction of a batch, and around any other use of its sums.
__device__ inline void begin_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
__device__ inline void commit_products() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

template <int Pending>
__device__ void wait_for_products() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

// Keeps the compiler from reading the sums before the wait that precedes this.
template <int Count>
__device__ void pin(float (&sums)[Count]) {
#pragma unroll
  for (float& sum : sums) asm volatile("" : "+f"(sum)::"memory");
}

template <int Registers>
__device__ void give_up_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Registers));
}

template <int Registers>
__device__ void take_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Registers));
}

// clang-format off
#define GPUPRIM_NAMES_16 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15"
#define GPUPRIM_NAMES_32 GPUPRIM_NAMES_16 \
  ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define GPUPRIM_NAMES_64 GPUPRIM_NAMES_32 \
  ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47" \
  ", %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define GPUPRIM_NAMES_96 GPUPRIM_NAMES_64 \
  ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79" \
  ", %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95"
#define GPUPRIM_NAMES_128 GPUPRIM_NAMES_96 \
  ", %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111" \
  ", %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"

#define GPUPRIM_SUMS_4(i) "+f"(sums[i]), "+f"(sums[(i) + 1]), "+f"(sums[(i) + 2]), "+f"(sums[(i) + 3])
#define GPUPRIM_SUMS_16(i) GPUPRIM_SUMS_4(i), GPUPRIM_SUMS_4((i) + 4), GPUPRIM_SUMS_4((i) + 8), GPUPRIM_SUMS_4((i) + 12)
#define GPUPRIM_SUMS_32(i) GPUPRIM_SUMS_16(i), GPUPRIM_SUMS_16((i) + 16)
#define GPUPRIM_SUMS_64(i) GPUPRIM_SUMS_32(i), GPUPRIM_SUMS_32((i) + 32)
#define GPUPRIM_SUMS_96(i) GPUPRIM_SUMS_64(i), GPUPRIM_SUMS_32((i) + 64)
#define GPUPRIM_SUMS_128(i) GPUPRIM_SUMS_64(i), GPUPRIM_SUMS_64((i) + 64)

#define GPUPRIM_WGMMA_OF(type, n, count, descriptors, flag, transposes) \
  asm volatile("{ .reg .pred add; setp.ne.b32 add, " flag ", 0;" \
               "wgmma.mma_async.sync.aligned.m64n" #n "k16.f32." type "." type \
               " {" GPUPRIM_NAMES_##count "}, " descriptors ", add, 1, 1, " transposes "; }" \
               : GPUPRIM_SUMS_##count(0) \
               : "l"(a), "l"(b), "r"(accumulate ? 1 : 0), "n"(F.a_k_major ? 0 : 1), "n"(F.b_k_major ? 0 : 1))

#define GPUPRIM_WGMMA(n, count, ...) \
  template <Form F> \
  __device__ void wgmma(float (&sums)[count], uint64_t a, uint64_t b, bool accumulate) { \
    if constexpr (F.f16) { \
      GPUPRIM_WGMMA_OF("f16", n, count, __VA_ARGS__); \
    } else { \
      GPUPRIM_WGMMA_OF("bf16", n, count, __VA_ARGS__); \
    } \
  }

// 64 x n sums, over 16 of K. The inputs are numbered after the sums.
GPUPRIM_WGMMA(32, 16, "%16, %17", "%18", "%19, %20")
GPUPRIM_WGMMA(64, 32, "%32, %33", "%34", "%35, %36")
GPUPRIM_WGMMA(128, 64, "%64, %65", "%66", "%67, %68")
GPUPRIM_WGMMA(192, 96, "%96, %97", "%98", "%99, %100")
GPUPRIM_WGMMA(256, 128, "%128, %129", "%130", "%131, %132")
// clang-format on

// Starts the product of a panel of A and the panels of B, over `Depth` of their K.
template <Form F, int Depth = 64, int Count>
__device__ void multiply_panels(float (&sums)[Count], uint32_t a, uint32_t b, bool accumulate, unsigned first_k = 0) {
  const auto next_16_of_k = [](bool k_major) { return k_major ? 2 : Panel<64>::kRowBytes; };
  a += first_k / 16 * next_16_of_k(F.a_k_major);
  b += first_k / 16 * next_16_of_k(F.b_k_major);
#pragma unroll
  for (unsigned i = 0; i < Depth / 16; ++i) {
    wgmma<F>(sums, kDescriptorHighWord | (a + i * next_16_of_k(F.a_k_major)),
             kDescriptorHighWord | (b + i * next_16_of_k(F.b_k_major)), accumulate || i > 0);
  }
}

}  // namespace gpuprim::gemm
