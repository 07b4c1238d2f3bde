// The portable tensor-core kernel. Its small tiles also read misaligned operands in place, which on Hopper beats
// repacking when reading the large operand is the whole cost.
#include "gemm/kernels/mma.cuh"
#include "tile_copy/vectors.cuh"

namespace gpuprim::gemm {
namespace {

constexpr int kDepth = 64;
constexpr int kVector = 8;  // Elements in 16 bytes, and the padding that keeps ldmatrix free of bank conflicts.

// Brings `Rows` x 64 of an operand into shared memory, where its lines run the way they do in global memory.
template <int Rows, bool AlwaysAligned>
class OperandStage {
 public:
  static constexpr int kElements = std::max(Rows * (kDepth + kVector), kDepth*(Rows + kVector));

  __device__ OperandStage(const OperandLines<uint16_t>& lines, const Operand& operand)
      : lines_(lines), span_(operand.span), aligned_(AlwaysAligned || operand.layout.aligned) {}

  // Starts a step's loads; finish() completes what needs the registers, after the caller has done other work.
  __device__ void start(uint16_t* stage) {
    const int valid = valid_elements();
    for_each_vector(stage, [&](int i, bool exists, const uint16_t* from, uint16_t* to) {
      if (aligned_) {
        const bool reads = exists && valid > 0;
        copy_async<16>(to, reads ? from : lines_.corner, reads ? 2 * valid : 0);
      } else if (is_dense()) {
        loose_[i] = {};
        if (!exists || valid <= 0) return;
        loose_[i].start(reinterpret_cast<uint64_t>(from), {0, 2 * valid}, span_);
      }
    });
  }

  __device__ void finish(uint16_t* stage) {
    if (!aligned_ && is_dense()) {
      for_each_vector(stage, [&](int i, bool, const uint16_t*, uint16_t* to) {
        *reinterpret_cast<uint4*>(to) = loose_[i].finish();
      });
    } else if (!aligned_) {
      copy_elements(stage);
    }
    lines_.advance(kDepth);
  }

  // 16 rows by 16 of K, as mma's A operand holds them.
  __device__ void read(Fragment& fragment, const uint16_t* stage, int row, int k) const {
    const int lane = static_cast<int>(threadIdx.x % 32);
    row += lane / 8 % 2 * 8;
    k += lane / 16 * 8;
    if (lines_.k_major) {
      load_fragment(fragment, stage + (row + lane % 8) * (kDepth + kVector) + k);
    } else {
      load_fragment_transposed(fragment, stage + (k + lane % 8) * (Rows + kVector) + row);
    }
  }

 private:
  static constexpr int kVectors = Rows * kDepth / kVector;
  static constexpr int kEach = ceil_div(kVectors, kBlockThreads);

  __device__ int first_element() const {
    return static_cast<int>(lines_.k_major ? threadIdx.x * kVector % kDepth : threadIdx.x * kVector % Rows);
  }
  __device__ int valid_elements() const { return std::min(lines_.line_length() - first_element(), +kVector); }
  __device__ bool is_dense() const { return lines_.element_stride == 1; }

  // Where the elements are not adjacent. All loads are issued before the first store.
  __device__ void copy_elements(uint16_t* stage) const {
    uint16_t elements[kEach][kVector]{};
    for_each_vector(stage, [&](int i, bool exists, const uint16_t* from, uint16_t*) {
#pragma unroll
      for (int j = 0; j < kVector; ++j, from += lines_.element_stride) {
        if (exists && j < valid_elements()) elements[i][j] = *from;
      }
    });
    for_each_vector(stage, [&](int i, bool, const uint16_t*, uint16_t* to) {
      const auto pair = [&](int j) { return __byte_perm(elements[i][j], elements[i][j + 1], 0x5410); };
      *reinterpret_cast<uint4*>(to) = {pair(0), pair(2), pair(4), pair(6)};
    });
  }

  template <class Body>
  __device__ void for_each_vector(uint16_t* stage, Body body) const {
    if (kVectors < kBlockThreads && threadIdx.x >= kVectors) return;
    const auto line_of = [&](unsigned vector) {
      return static_cast<int>(lines_.k_major ? vector * kVector / kDepth : vector * kVector / Rows);
    };
    const int pitch = (lines_.k_major ? kDepth : Rows) + kVector;
    const int line_step = line_of(kBlockThreads);
    int line = line_of(thread_read_anew());
    const uint16_t* from = lines_.at(line, first_element());
#pragma unroll
    for (int i = 0; i < kEach; ++i, line += line_step, from += line_step * lines_.line_stride) {
      body(i, line < lines_.lines(), from, stage + line * pitch + first_element());
    }
  }

  OperandLines<uint16_t> lines_;
  const AddressRange& span_;
  bool aligned_;
  UnalignedLoad loose_[kEach];
};

template <Member Of>
struct MmaMultiplier {
  static constexpr Member kMember = Of;
  using Grid = WarpGrid<Of.tile>;
  using A = OperandStage<Of.tile.m, Of.needs_alignment()>;
  using B = OperandStage<Of.tile.n, Of.needs_alignment()>;
  using Sums = typename Grid::Sums;
  static constexpr int kStageElements = A::kElements + B::kElements;
  static constexpr size_t kSharedBytes = std::max(2 * 2 * kStageElements, 4 * Of.tile.m * Grid::kPitch);

  template <bool F16>
  __device__ static void multiply(Sums& sums, const A& a, const B& b, const uint16_t* stage) {
#pragma unroll 2
    for (int k = 0; k < kDepth; k += 16) {
      Fragment columns[Grid::kAcross];
#pragma unroll
      for (int j = 0; j < Grid::kAcross; ++j) b.read(columns[j], stage + A::kElements, Grid::column() + 16 * j, k);
#pragma unroll
      for (int i = 0; i < Grid::kDown; ++i) {
        Fragment rows;
        a.read(rows, stage, Grid::row() + 16 * i, k);
#pragma unroll
        for (int j = 0; j < 2 * Grid::kAcross; ++j) mma<F16>(sums[i][j], rows, columns[j / 2], j % 2);
      }
    }
  }

  __device__ static void sum_tile(const Job& job, const Work& work, float* shared) {
    A a(OperandLines<uint16_t>::of_a(job, work, kDepth), job.a);
    B b(OperandLines<uint16_t>::of_b(job, work, kDepth), job.b);
    Sums sums{};
    // Each turn fills one of two stages while it multiplies the other.
#pragma unroll 1
    for (int step = 0; step <= work.steps; ++step) {
      uint16_t* filling = reinterpret_cast<uint16_t*>(shared) + step % 2 * kStageElements;
      const uint16_t* full = reinterpret_cast<uint16_t*>(shared) + (1 - step % 2) * kStageElements;
      if (step < work.steps) {
        b.start(filling + A::kElements);
        a.start(filling);
        commit_copies();
      }
      if (step > 0) {
        job.a.matrix.dtype == Dtype::kF16 ? multiply<true>(sums, a, b, full) : multiply<false>(sums, a, b, full);
      }
      if (step < work.steps) {
        b.finish(filling + A::kElements);
        a.finish(filling);
        wait_for_copies();
      }
      __syncthreads();
    }
    Grid::spread(sums, shared);
  }
};

}  // namespace

void launch_mma(GpuQueue& queue, const Plan& plan, const Job& job) {
  launch_block_gemm<Kernel::kMma, MmaMultiplier>(queue, plan, job);
}

}  // namespace gpuprim::gemm
