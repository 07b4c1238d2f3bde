// Splits both f32 operands into three bf16 parts each, and notices values for which that will not do.
#include <gpuprim/dependent_launch.cuh>

#include "gemm/kernels/launch.hpp"
#include "gemm/kernels/parts.cuh"

namespace gpuprim::gemm {
namespace {

constexpr int kThreads = 256;
constexpr int kVector = 8;
// Below this no product of parts overflows, where one of either sign might and make NaN of an infinity.
constexpr float kLargest = 0x1p56F;

struct Tally {
  unsigned long long blocks;  // The low half counts those that have finished, the high half those that object.
};

// An operand with its denser axis along the rows.
struct Lines {
  Matrix whole;
  Matrix parts;
  bool aligned;
  unsigned lines;
  unsigned length;
  unsigned line_vectors;
  unsigned vectors;

  static Lines of(const Operand& whole, const Operand& parts, int k) {
    const bool k_major = whole.layout.row_major;
    const auto lines = static_cast<unsigned>(k_major ? whole.rows : k);
    const auto length = static_cast<unsigned>(k_major ? k : whole.rows);
    return {k_major ? whole.matrix : whole.matrix.transposed(),
            k_major ? parts.matrix : parts.matrix.transposed(),
            whole.layout.aligned,
            lines,
            length,
            ceil_div(length, kVector),
            ceil_div(length, kVector) * lines * whole.count};
  }
};

struct Range {
  unsigned first = 0;
  unsigned end = ~0U;
};

// Returns whether the parts add up to the values exactly. Those outside the ranges are not read, and count as zero.
__device__ bool split_vector(const Lines& operand, unsigned vector, Range lines, Range elements) {
  const unsigned element = vector % operand.line_vectors * kVector;
  const unsigned line = vector / operand.line_vectors % operand.lines;
  const unsigned matrix = vector / operand.line_vectors / operand.lines;
  if (line < lines.first || line >= lines.end) return true;
  const unsigned end = std::min(elements.end, operand.length);
  const float* from = static_cast<const float*>(operand.whole.data) + operand.whole.offset(matrix, line, element);

  alignas(16) float values[kVector];
  if (operand.aligned && element >= elements.first && element + kVector <= end) {
    reinterpret_cast<float4*>(values)[0] = reinterpret_cast<const float4*>(from)[0];
    reinterpret_cast<float4*>(values)[1] = reinterpret_cast<const float4*>(from)[1];
  } else {
#pragma unroll
    for (unsigned i = 0; i < kVector; ++i) {
      values[i] = element + i >= elements.first && element + i < end ? from[i * operand.whole.column_stride] : 0;
    }
  }

  bool exact = true;
#pragma unroll
  for (const float value : values) exact &= fabsf(value) < kLargest;
  Fragment parts[kSplitParts];
#pragma unroll
  for (int i = 0; i < kVector / 2; ++i) {
    exact &= split_pair(values[2 * i], values[2 * i + 1], parts[0][i], parts[1][i], parts[2][i]) == 0;
  }
  auto* to = static_cast<uint16_t*>(operand.parts.data) + operand.parts.offset(matrix * kSplitParts, line, element);
#pragma unroll
  for (const Fragment& part : parts) {
    *reinterpret_cast<uint4*>(to) = {part[0], part[1], part[2], part[3]};
    to += operand.parts.batch_stride;
  }
  return exact;
}

__global__ __launch_bounds__(kThreads) void split_f32(const __grid_constant__ Lines a, const __grid_constant__ Lines b,
                                                      bool a_k_major, RowTable table, Tally* tally, bool* splittable) {
  wait_for_previous_kernel();
  allow_next_kernel();
  Range rows;
  if (table.count != nullptr) {
    const int bands = *table.count;
    rows = bands == 0 ? Range{0, 0}
                      : Range{static_cast<unsigned>(table.bands[0].row),
                              static_cast<unsigned>(table.bands[bands - 1].row_end)};
  }
  bool exact = true;
  for (unsigned vector = blockIdx.x * kThreads + threadIdx.x; vector < a.vectors + b.vectors;
       vector += gridDim.x * kThreads) {
    exact &= vector < a.vectors ? split_vector(a, vector, a_k_major ? rows : Range{}, a_k_major ? Range{} : rows)
                                : split_vector(b, vector - a.vectors, {}, {});
  }
  const unsigned long long ours = __syncthreads_and(exact ? 1 : 0) != 0 ? 1 : (1ULL << 32) + 1;
  if (threadIdx.x != 0) return;
  const unsigned long long all = atomicAdd(&tally->blocks, ours) + ours;
  if (static_cast<unsigned>(all) == gridDim.x) {
    *splittable = all >> 32 == 0;
    tally->blocks = 0;
  }
}

}  // namespace

void launch_split(GpuQueue& queue, const Job& whole, const Job& parts, bool* splittable) {
  const Lines a = Lines::of(whole.a, parts.a, whole.k);
  const Lines b = Lines::of(whole.b, parts.b, whole.k);
  LaunchShape shape{.block = kThreads, .dependent = queue.dependent(true)};
  shape.grid = std::min<unsigned>(ceil_div(a.vectors + b.vectors, kThreads), queue.resident_blocks(split_f32, shape));
  queue.launch(split_f32, shape, a, b, whole.a.layout.row_major, parts.schedule.table, queue.control_words<Tally>(),
               splittable);
}

}  // namespace gpuprim::gemm
