// Plain dot products, straight from global memory at any strides. For a matrix times a vector or a few, and for
// products so small that a single trip to memory is most of their time.
#include <cuda/std/bit>

#include "gemm/kernels/block_gemm.cuh"
#include "gemm/kernels/load_and_advance.cuh"

namespace gpuprim::gemm {
namespace {

constexpr int kColumns = 4;    // For each thread.
constexpr int kGathered = 16;  // How many threads' sums one thread adds.

// The block is `across` threads wide, and the rest of it shares K. Lanes run along B's denser axis.
struct ThreadPlace {
  int across_shift;
  int across;
  int along;

  __device__ explicit ThreadPlace(const Job& job)
      : across_shift(cuda::std::countr_zero<unsigned>(job.schedule.tile.n / kColumns)) {
    const auto thread = static_cast<int>(threadIdx.x);
    const bool k_first = job.b.layout.row_major;
    across = k_first ? thread * width() / kBlockThreads : thread & (width() - 1);
    along = k_first ? thread & (sharers() - 1) : thread >> across_shift;
  }

  __device__ int width() const { return 1 << across_shift; }
  __device__ int sharers() const { return kBlockThreads >> across_shift; }
};

// `Count` evenly spaced rows of an operand. One that does not exist stands for the last that does.
template <class T, int Count>
struct Rows {
  const T* next[Count];

  __device__ Rows(const Matrix& matrix, int index, int first, int spacing, int end, int k) {
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      next[i] = static_cast<const T*>(matrix.data) + matrix.offset(index, min(first + i * spacing, end - 1), k);
    }
  }

  __device__ void load(T (&values)[Count], int64_t stride, bool exists) {
#pragma unroll
    for (int i = 0; i < Count; ++i) values[i] = load_and_advance(next[i], stride, exists);
  }
};

template <class T, int TileRows>
__device__ void multiply(float (&sums)[TileRows][kColumns], const Job& job, const Work& work, const ThreadPlace& place,
                         Pieces& pieces) {
  constexpr int kInFlight = dot_loads_in_flight(TileRows);
  const int depth = kInFlight * place.sharers();
  const int end = min((work.first_step + work.steps) * depth, job.k);
  int k = work.first_step * depth + place.along;
  Rows<T, TileRows> a(job.a.matrix, work.batch, work.row, 1, work.row_end, k);
  Rows<T, kColumns> b(job.b.matrix, work.b_index, work.column + place.across, place.width(), work.column_end, k);
  const int64_t a_stride = job.a.matrix.column_stride * place.sharers();
  const int64_t b_stride = job.b.matrix.column_stride * place.sharers();
  pieces.open();
#pragma unroll 1
  while (k < end) {
    T left[kInFlight][TileRows];
    T right[kInFlight][kColumns];
#pragma unroll
    for (int i = 0; i < kInFlight; ++i, k += place.sharers()) {
      b.load(right[i], b_stride, k < end);
      a.load(left[i], a_stride, k < end);
    }
#pragma unroll
    for (int i = 0; i < kInFlight * TileRows * kColumns; ++i) {
      const int turn = i / (TileRows * kColumns);
      const int row = i / kColumns % TileRows;
      float& sum = sums[row][i % kColumns];
      sum = fmaf(static_cast<float>(left[turn][row]), static_cast<float>(right[turn][i % kColumns]), sum);
    }
  }
}

// Adds the sums of the threads that share K, in a fixed order, and writes the tile.
template <int TileRows>
__device__ void store(const float (&sums)[TileRows][kColumns], const Job& job, const Work& work,
                      const ThreadPlace& place) {
  constexpr int kGatherers = TileRows * kColumns * kBlockThreads / kGathered;
  __shared__ float shared[kGatherers][kGathered + 1];
#pragma unroll
  for (int i = 0; i < TileRows * kColumns; ++i) {
    const unsigned position = i * kBlockThreads + place.across * place.sharers() + place.along;
    shared[position / kGathered][position % kGathered] = sums[i / kColumns][i % kColumns];
  }
  __syncthreads();
  if (threadIdx.x >= kGatherers) return;

  float sum[1]{};
#pragma unroll
  for (int i = 0; i < kGathered; ++i) sum[0] += shared[threadIdx.x][i];
  const int team = place.sharers() / kGathered;
  for (int distance = team / 2; distance > 0; distance /= 2) sum[0] += __shfl_down_sync(~0U, sum[0], distance);
  if ((threadIdx.x & (team - 1)) != 0) return;

  const auto element = static_cast<int>((threadIdx.x << place.across_shift) * kGathered / kBlockThreads);
  const int row = work.row + (element >> place.across_shift) / kColumns;
  const int column = work.column + (element & (job.schedule.tile.n - 1));
  if (work.slot >= 0) {
    job.partials[int64_t{work.slot} * job.schedule.tile.area() + element] = sum[0];
  } else if (row < work.row_end && column < work.column_end) {
    finish(sum, job.epilogue, work, Run{row, column, 0, 0, 1});
  }
}

// One block for each piece of work.
template <class T, int TileRows>
__global__ __launch_bounds__(
    kBlockThreads,
    (Member{Kernel::kDot, {TileRows, kColumns}}.resident_blocks())) void dot_gemm(const __grid_constant__ Job job) {
  const ThreadPlace place(job);
  Pieces pieces(job.schedule, blockIdx.x, gridDim.x);
  pieces.prepare();
  pieces.peek([&](const Work& first) {
    warm_up(job, first, dot_loads_in_flight(TileRows) * place.sharers(), threadIdx.x, kBlockThreads);
  });
  pieces.for_one([&](const Work& work) {
    float sums[TileRows][kColumns]{};
    multiply<T>(sums, job, work, place, pieces);
    store(sums, job, work, place);
  });
}

template <class T>
void launch(GpuQueue& queue, const Job& job) {
  const LaunchShape shape{
      .grid = dim3(job.schedule.pieces()), .block = kBlockThreads, .dependent = queue.dependent(true)};
  queue.launch(job.schedule.tile.m == 1 ? dot_gemm<T, 1> : dot_gemm<T, 4>, shape, job);
}

}  // namespace

void launch_dot(GpuQueue& queue, const Job& job) {
  if (job.a.matrix.dtype == Dtype::kBf16) launch<__nv_bfloat16>(queue, job);
  if (job.a.matrix.dtype == Dtype::kF16) launch<__half>(queue, job);
  if (job.a.matrix.dtype == Dtype::kF32) launch<float>(queue, job);
}

}  // namespace gpuprim::gemm
