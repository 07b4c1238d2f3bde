// Brings a step of a 16-bit operand into shared memory without TMA, at any alignment and strides.
#pragma once

#include "gemm/kernels/block_gemm.cuh"
#include "gemm/kernels/fragments.cuh"
#include "gemm/kernels/load_and_advance.cuh"
#include "runtime/prefetch.cuh"
#include "runtime/realign.cuh"

namespace gpuprim::gemm {

inline constexpr int kStageDepth = 64;

// The lines run the way they do in global memory. A thread has eight elements in each of a few lines. Those lines, and
// its steps, are multiples of 16 bytes apart, so all its vectors are misaligned by the same amount.
template <int Rows, bool AlwaysAligned>
class OperandStage {
  static constexpr int kVector =
      8;  // Elements in 16 bytes, and the padding that keeps ldmatrix free of bank conflicts.

 public:
  static constexpr int kElements = std::max(Rows * (kStageDepth + kVector), kStageDepth*(Rows + kVector));

  __device__ OperandStage(const OperandLines<uint16_t>& lines, const Operand& operand)
      : lines_(lines), operand_(operand) {
    const unsigned first = threadIdx.x * kVector;
    const auto line = static_cast<int>(lines_.k_major ? first / kStageDepth : first / Rows);
    const auto element = static_cast<int>(lines_.k_major ? first % kStageDepth : first % Rows);
    lines_.move_to(line, element);
    place_ = line * pitch() + element;
  }

  // Starts a step's loads; finish() completes what needs the registers, after the caller has done other work.
  __device__ void start(uint16_t* stage) {
    if (!takes_part()) return;
    if (!is_aligned()) return start_loose(stage);
    by_element_ = false;
    const int bytes = 2 * valid_elements();
    for_each_vector(stage, [&](int, bool exists, const uint16_t* from, uint16_t* to) {
      // memcheck counts a partial vector as whole.
      by_element_ |= exists && reinterpret_cast<uint64_t>(from + kVector) > operand_.span.end;
      if (!by_element_) copy_async<16>(to, from, exists ? bytes : 0);
    });
  }

  __device__ void finish(uint16_t* stage) {
    if (by_element_) {
      wait_for_copies();
      copy_elements(stage);
    } else if (takes_part() && !is_aligned()) {
      finish_loose(stage);
    }
    lines_.advance(kStageDepth);
  }

  // 16 rows by 16 of K, as mma's A operand holds them.
  __device__ void read(Fragment& fragment, const uint16_t* stage, int row, int k) const {
    const int lane = static_cast<int>(threadIdx.x % 32);
    row += lane / 8 % 2 * 8;
    k += lane / 16 * 8;
    if (lines_.k_major) {
      load_fragment(fragment, stage + (row + lane % 8) * (kStageDepth + kVector) + k);
    } else {
      load_fragment_transposed(fragment, stage + (k + lane % 8) * (Rows + kVector) + row);
    }
  }

 private:
  static constexpr int kStepsAhead = 2;
  static constexpr int kVectors = Rows * kStageDepth / kVector;
  static constexpr int kEach = ceil_div(kVectors, kBlockThreads);

  __device__ static bool takes_part() { return kVectors >= kBlockThreads || threadIdx.x < kVectors; }
  __device__ bool is_aligned() const { return AlwaysAligned || operand_.layout.aligned; }
  __device__ int pitch() const { return (lines_.k_major ? kStageDepth : Rows) + kVector; }
  __device__ int valid_elements() const { return max(min(lines_.line_length(), kVector), 0); }
  __device__ unsigned shift() const { return reinterpret_cast<uintptr_t>(lines_.corner) % 16; }

  // Reads the aligned vectors around each of its own, unless they reach outside the operand.
  __device__ void start_loose(uint16_t* stage) {
    const bool needs_high = shift() + 2 * valid_elements() > 16;
    const uint64_t last_low = operand_.span.end - (needs_high ? 32 : 16);
    by_element_ =
        lines_.element_stride != 1 || reinterpret_cast<uint64_t>(lines_.corner) - shift() < operand_.span.begin;
    // Registers hold only one step, too little to keep memory busy.
    const bool looks_ahead = threadIdx.x % 2 == 0 && lines_.depth > (kStepsAhead + 1) * kStageDepth;
    const int64_t ahead = kStepsAhead * kStageDepth * 2 * (lines_.k_major ? 1 : lines_.line_stride);
    for_each_vector(stage, [&](int i, bool exists, const uint16_t* from, uint16_t*) {
      const uint64_t low = reinterpret_cast<uint64_t>(from) & ~uint64_t{15};
      by_element_ |= exists && low > last_low;
      load_vector_if(exists && !by_element_, low_[i], low);
      load_vector_if(exists && !by_element_ && needs_high, high_[i], low + 16);
      if (exists && !by_element_ && looks_ahead) prefetch_to_l2(reinterpret_cast<const void*>(low + ahead));
    });
  }

  __device__ static void load_vector_if(bool wanted, uint4& vector, uint64_t address) {
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %5, 0; @p ld.global.v4.b32 {%0, %1, %2, %3}, [%4]; }"
                 : "=r"(vector.x), "=r"(vector.y), "=r"(vector.z), "=r"(vector.w)
                 : "l"(address), "r"(wanted ? 1 : 0)
                 : "memory");
  }

  __device__ void finish_loose(uint16_t* stage) const {
    const int bits = 16 * valid_elements();
    const auto kept = [&](int word) { return __funnelshift_lc(~0U, 0, max(bits - 32 * word, 0)); };
    const uint4 mask{kept(0), kept(1), kept(2), kept(3)};
    for_each_vector(stage, [&](int i, bool exists, const uint16_t*, uint16_t* to) {
      const uint4 all = realign(low_[i], high_[i], shift());
      const uint32_t any = exists ? ~0U : 0;
      *reinterpret_cast<uint4*>(to) = {all.x & mask.x & any, all.y & mask.y & any, all.z & mask.z & any,
                                       all.w & mask.w & any};
    });
  }

  __device__ void copy_elements(uint16_t* stage) const {
    for_each_vector<1>(stage, [&](int, bool exists, const uint16_t* from, uint16_t* to) {
      uint16_t elements[kVector];
#pragma unroll
      for (int j = 0; j < kVector; ++j) {
        elements[j] = load_and_advance(from, lines_.element_stride, exists && j < valid_elements());
      }
      const auto pair = [&](int j) { return __byte_perm(elements[j], elements[j + 1], 0x5410); };
      *reinterpret_cast<uint4*>(to) = {pair(0), pair(2), pair(4), pair(6)};
    });
  }

  template <int Unrolled = kEach, class Body>
  __device__ void for_each_vector(uint16_t* stage, Body body) const {
    const int line_step = lines_.k_major ? kBlockThreads * kVector / kStageDepth : kBlockThreads * kVector / Rows;
    const int lines = lines_.line_length() > 0 ? lines_.lines() : 0;
    const uint16_t* from = lines_.corner;
#pragma unroll Unrolled
    for (int i = 0; i < kEach; ++i, advance(from, line_step * lines_.line_stride)) {
      body(i, i * line_step < lines, from, stage + place_ + i * line_step * pitch());
    }
  }

  OperandLines<uint16_t> lines_;  // From this thread's first element on.
  const Operand& operand_;
  int place_;  // Of that element in a stage.
  bool by_element_ = false;
  uint4 low_[kEach]{};
  uint4 high_[kEach]{};
};

}  // namespace gpuprim::gemm
