// The rounds that the barrier benchmark times, shared with its peers so that only the way of meeting differs.
#pragma once

#include <cstdint>
#include <type_traits>

namespace gpuprim::cli {

// In the order of the `op` axis.
enum class BarrierOp : uint8_t { kSync, kSumU32, kSumF32, kMaxF32, kSumF64 };

struct BarrierRounds {
  BarrierOp op;
  bool exchange;
  unsigned blocks;
  unsigned threads;
  unsigned rounds;
  unsigned* messages;  // Two for each thread.
  unsigned* mistakes;  // One for each thread, written when it has finished.

  __device__ void send(unsigned round) const { message(round, blockIdx.x) = round; }
  [[nodiscard]] __device__ bool received(unsigned round) const {
    return message(round, (blockIdx.x + gridDim.x / 2 + 1) % gridDim.x) == round;
  }
  [[nodiscard]] __device__ unsigned& own_mistakes() const { return mistakes[blockIdx.x * blockDim.x + threadIdx.x]; }

 private:
  [[nodiscard]] __device__ unsigned& message(unsigned round, unsigned block) const {
    return messages[(round % 2 * gridDim.x + block) * blockDim.x + threadIdx.x];
  }
};

template <BarrierOp kOperation, bool kWithExchange>
struct RoundKind {
  static constexpr BarrierOp kOp = kOperation;
  static constexpr bool kExchange = kWithExchange;
  using Value = std::conditional_t<kOp <= BarrierOp::kSumU32, unsigned,
                                   std::conditional_t<kOp == BarrierOp::kSumF64, double, float>>;
};

// `meet(round, value)` replaces the block's value with the result, and returns whether it succeeded. The values are
// small integers, so every order of adding them gives the same sum.
template <class Kind, class Meet>
__device__ void run_rounds(const BarrierRounds& work, Meet meet) {
  using Value = Kind::Value;
  unsigned mistakes = 0;
#pragma unroll 1
  for (unsigned round = 1; round <= work.rounds; ++round) {
    const unsigned base = round % 256;
    const unsigned largest = base + (gridDim.x > 1 ? 1 : 0);
    const auto expected =
        static_cast<Value>(Kind::kOp == BarrierOp::kMaxF32 ? largest : base * gridDim.x + gridDim.x / 2);
    auto value = static_cast<Value>(base + blockIdx.x % 2);
    if constexpr (Kind::kExchange) work.send(round);
    if (!meet(round, value)) return;
    if constexpr (Kind::kExchange) mistakes += work.received(round) ? 0 : 1;
    if constexpr (Kind::kOp != BarrierOp::kSync) mistakes += value == expected ? 0 : 1;
  }
  work.own_mistakes() = mistakes;
}

// Returns what `pick` does for the work's RoundKind.
template <BarrierOp kOp = BarrierOp::kSync, class Pick>
const void* kernel_for(const BarrierRounds& work, Pick pick) {
  if constexpr (kOp != BarrierOp::kSumF64) {
    if (work.op != kOp) return kernel_for<static_cast<BarrierOp>(static_cast<int>(kOp) + 1)>(work, pick);
  }
  return work.exchange ? pick(RoundKind<kOp, true>{}) : pick(RoundKind<kOp, false>{});
}

}  // namespace gpuprim::cli
