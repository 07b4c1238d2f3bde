// f32 on Hopper's tensor cores in one launch. Threads read the operands in place, at any strides, and split them on
// the way to shared memory. It wins where writing the parts out first would cost about as much as the product.
#include <gpuprim/tile_loader.cuh>

#include "gemm/kernels/fma_multiplier.cuh"
#include "gemm/kernels/load_and_advance.cuh"
#include "gemm/kernels/parts.cuh"
#include "gemm/kernels/wgmma.cuh"

namespace gpuprim::gemm {
namespace {

// Below this, plain arithmetic rounds so seldom that only the shortest runs of truncation match it.
constexpr int kShortK = 96;

// A panel is two steps deep, so its halves are filled and multiplied in turn.
template <int Rows>
using PartPanels = Panel<64>[kSplitParts][ceil_div(Rows, 64)];

// Lanes run along the operand's denser axis, and each takes eight adjacent lines, which make 16 bytes of a panel. So
// loads coalesce at any alignment, and the panel is the operand's transpose.
template <int Rows, bool PanelKMajor>
class OperandStream {
 public:
  __device__ OperandStream(const Matrix& matrix, const OperandLines<float>& lines) : lines_(lines) {
    // As they were, but now known when compiling, so that they take no registers.
    lines_.k_major = !PanelKMajor;
    lines_.line_stride = PanelKMajor ? matrix.column_stride : matrix.row_stride;
    lines_.element_stride = PanelKMajor ? matrix.row_stride : matrix.column_stride;
    lines_.move_to(line(), element());
  }

  __device__ void load_step() {
    const int lines = takes_part() && lines_.line_length() > 0 ? lines_.lines() : 0;
#pragma unroll
    for (int turn = 0; turn < kTurns; ++turn) {
      const float* from = lines_.at(turn * kLinesPerTurn, 0);
#pragma unroll
      for (int i = 0; i < 8; ++i) {
        values_[turn][i] = load_and_advance(from, lines_.line_stride, turn * kLinesPerTurn + i < lines);
      }
    }
    lines_.advance(kF32Depth);
  }

  // Gathers in `lost` the bits that the parts of tiny values cannot hold.
  __device__ void split_into(PartPanels<Rows>& panels, int half, uint32_t& lost) const {
    if (!takes_part()) return;
#pragma unroll
    for (int turn = 0; turn < kTurns; ++turn) {
      uint32_t words[kSplitParts][4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        lost |= split_pair(values_[turn][2 * i], values_[turn][2 * i + 1], words[0][i], words[1][i], words[2][i]);
      }
      const unsigned row = PanelKMajor ? element() : line() + turn * kLinesPerTurn;
      const unsigned k = (PanelKMajor ? line() + turn * kLinesPerTurn : element()) + half * kF32Depth;
#pragma unroll
      for (int part = 0; part < kSplitParts; ++part) {
        Panel<64>& panel = panels[part][row / 64];
        *reinterpret_cast<uint4*>(PanelKMajor ? &panel(row % 64, k) : &panel(k, row % 64)) = {
            words[part][0], words[part][1], words[part][2], words[part][3]};
      }
    }
  }

 private:
  static constexpr int kLength = PanelKMajor ? Rows : kF32Depth;
  static constexpr int kLinesPerTurn = 8 * kBlockThreads / kLength;
  static constexpr int kChunks = Rows * kF32Depth / 8;
  static constexpr int kTurns = ceil_div(kChunks, kBlockThreads);

  __device__ static bool takes_part() { return kChunks >= kBlockThreads || threadIdx.x < kChunks; }
  __device__ static int element() { return static_cast<int>(threadIdx.x % kLength); }
  __device__ static int line() { return static_cast<int>(threadIdx.x / kLength * 8); }

  OperandLines<float> lines_;
  float values_[kTurns][8];
};

template <Member Of>
struct StreamMultiplier {
  static constexpr Member kMember = Of;
  static constexpr TileShape kTile = Of.tile;
  static constexpr bool kStacked = kTile.m > 64;  // The two warpgroups. Otherwise they are side by side.
  static constexpr int kColumns = kStacked ? kTile.n : kTile.n / 2;
  static constexpr int kPitch = kTile.n + kSumPadding;
  using Plain = FmaMultiplier<Of>;
  using Sums = float[kColumns / 2];

  struct Panels {
    PartPanels<kTile.m> a;
    PartPanels<kTile.n> b;
  };
  static constexpr size_t kSharedBytes = std::max(sizeof(Panels) + alignof(Panels), Plain::kSharedBytes);

  __device__ static unsigned warpgroup() { return threadIdx.x / 128; }

  // Tensor cores truncate what they accumulate, so each run of K starts afresh and is added here.
  template <Form F>
  __device__ static void sum_steps(Sums& sums, const Job& job, const Work& work, Panels& panels, uint32_t& lost) {
    OperandStream<kTile.m, F.a_k_major> a(job.a.matrix, OperandLines<float>::of_a(job, work, kF32Depth));
    OperandStream<kTile.n, F.b_k_major> b(job.b.matrix, OperandLines<float>::of_b(job, work, kF32Depth));
    const auto load = [&] {
      a.load_step();
      b.load_step();
    };
    const auto fill = [&](int step) {
      a.split_into(panels.a, step % 2, lost);
      b.split_into(panels.b, step % 2, lost);
      fence_tile_writes();
      if (step + 1 < work.steps) load();
    };
    const uint32_t first_a = descriptor_of(panels.a[0][kStacked ? warpgroup() : 0]);
    const uint32_t first_b = descriptor_of(panels.b[0][0], kStacked ? 0 : warpgroup() * kColumns, F.b_k_major);

    Sums products;
    const auto start_run = [&]<int Depth>(unsigned first_k) {
      begin_products();
      for_each_part_product([&](int a_part, int b_part) {
        multiply_panels<F, Depth>(products, first_a + a_part * (sizeof(panels.a[0]) / 16),
                                  first_b + b_part * (sizeof(panels.b[0]) / 16), b_part < 2, first_k);
      });
      commit_products();
    };
    const auto add_run = [&] {
      wait_for_products<0>();
      pin(products);
#pragma unroll
      for (int i = 0; i < kColumns / 2; ++i) sums[i] += products[i];
    };

    load();
    fill(0);
#pragma unroll 1
    for (int step = 0; step < work.steps; ++step) {
      __syncthreads();
      const unsigned first_k = step % 2 * kF32Depth;
      if (job.k < kShortK) {
        start_run.template operator()<16>(first_k);
        add_run();
        start_run.template operator()<16>(first_k + 16);
      } else {
        start_run.template operator()<kF32Depth>(first_k);
      }
      if (step + 1 < work.steps) fill(step + 1);
      add_run();
    }
  }

  __device__ static void sum_tile(const Job& job, const Work& work, float* shared) {
    const unsigned padding = -shared_address(shared) % alignof(Panels);
    auto& panels = *reinterpret_cast<Panels*>(reinterpret_cast<char*>(shared) + padding);
    Sums sums{};
    uint32_t lost = 0;
    with_flags(!job.a.layout.row_major, !job.b.layout.row_major, [&]<bool AKMajor, bool BKMajor>() {
      sum_steps<Form{false, AKMajor, BKMajor}>(sums, job, work, panels, lost);
    });
    if (!parts_sufficed(sums, kColumns / 2, lost)) return Plain::sum_tile(job, work, shared);
    float* corner = shared + threadIdx.x / 32 * 16 % kTile.m * kPitch + (kStacked ? 0 : warpgroup() * kColumns);
#pragma unroll
    for (int i = 0; i < kColumns / 8; ++i) spread_fragment<kPitch>(corner + 8 * i, sums + 4 * i);
  }
};

}  // namespace

void launch_wgmma_stream(GpuQueue& queue, const Plan& plan, const Job& job) {
  launch_block_gemm<Kernel::kWgmmaStream, StreamMultiplier>(queue, plan, job);
}

}  // namespace gpuprim::gemm
