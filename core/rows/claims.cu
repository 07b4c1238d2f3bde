// Finds the rows of a scatter that a later row supersedes. Rows claim their index in a hash table, where the highest
// position keeps it. A small slab needs only one block's shared memory. In a large one each block first drops most of
// its own duplicates, so that a popular index costs one global atomic per block.
#include "rows/slab.cuh"

namespace gpuprim::rows {
namespace {

constexpr int kThreads = 256;
constexpr int kFilterBits = cuda::ilog2(kThreads) + 2;
constexpr int kLoneBlockThreads = 1024;
// An entry is a fingerprint of the index above the row's position plus one. Zero is a free slot.
constexpr int kPositionBits = cuda::ilog2(kMostClaims) + 1;

// At least twice as many slots as rows, and more where that is cheap: the longest chain of probes sets the time.
struct Slots {
  static constexpr int kMostSharedBits = cuda::ilog2(kLoneBlockThreads) + 3;
  static constexpr int kMostGlobalBits = cuda::ilog2(kMostClaims) + 1;

  __host__ __device__ static constexpr int bits_for(int rows, int most_bits) {
    return std::min(cuda::ceil_ilog2(std::max(rows, 1)) + 3, most_bits);
  }
  __host__ __device__ static constexpr int bytes_for(int rows, int most_bits) {
    return static_cast<int>(sizeof(unsigned)) << bits_for(rows, most_bits);
  }

  __device__ Slots(unsigned* memory, int rows, int most_bits) : entries(memory), bits(bits_for(rows, most_bits)) {}

  __device__ void clear(int thread, int threads) const {
    for (int i = thread; i < (1 << bits) / 4; i += threads) reinterpret_cast<uint4*>(entries)[i] = {};
  }

  unsigned* entries;
  int bits;
};

class Claim {
 public:
  __device__ Claim(const Slab& slab, int row, int64_t index) : slab_(slab), index_(index) {
    constexpr uint64_t kGolden = 0x9e3779b97f4a7c15;
    const uint64_t scrambled = index * kGolden;
    const uint64_t hash = (scrambled ^ scrambled >> 32) * kGolden;
    home_ = hash >> 32;
    entry_ = static_cast<unsigned>(hash) >> kPositionBits << kPositionBits | (row + 1);
  }

  __device__ unsigned home(int slot_bits) const { return home_ >> (32 - slot_bits); }

  // Returns the row that loses by this, which may be its own, or -1.
  __device__ int enter(const Slots& slots) const {
    for (unsigned slot = home(slots.bits), step = 1;; slot = (slot + step++) & ((1U << slots.bits) - 1)) {
      unsigned held = atomicCAS(&slots.entries[slot], 0, entry_);
      if (held == 0) return -1;
      if ((held ^ entry_) >> kPositionBits != 0 || index_at(slab_, row_of(held)) != index_) continue;
      if (held < entry_) held = atomicMax(&slots.entries[slot], entry_);
      return row_of(min(held, entry_));
    }
  }

 private:
  __device__ static int row_of(unsigned entry) { return (entry & ((1U << kPositionBits) - 1)) - 1; }

  const Slab& slab_;
  int64_t index_;
  unsigned home_;
  unsigned entry_;
};

__global__ void __launch_bounds__(kLoneBlockThreads)
    claim_in_one_block(const __grid_constant__ Slab slab, uint8_t* superseded) {
  extern __shared__ uint4 shared[];
  const Slots slots(reinterpret_cast<unsigned*>(shared), slab.most_rows, Slots::kMostSharedBits);
  slots.clear(threadIdx.x, blockDim.x);
  const int rows = begin_slab(slab);
  const int row = threadIdx.x;
  const int64_t index = row < rows ? index_at(slab, row) : -1;
  if (row < rows) superseded[row] = 0;
  __syncthreads();
  const int loser = in_table(slab, index) ? Claim(slab, row, index).enter(slots) : -1;
  if (loser >= 0) superseded[loser] = 1;
}

__global__ void __launch_bounds__(kThreads)
    clear_claims(const __grid_constant__ Slab slab, uint8_t* superseded, unsigned* memory) {
  const int rows = begin_slab(slab);
  const int thread = blockIdx.x * kThreads + threadIdx.x;
  const int threads = gridDim.x * kThreads;
  Slots(memory, rows, Slots::kMostGlobalBits).clear(thread, threads);
  for (int i = thread; i * kVectorBytes < rows; i += threads) reinterpret_cast<uint4*>(superseded)[i] = {};
}

__global__ void __launch_bounds__(kThreads)
    claim_in_grid(const __grid_constant__ Slab slab, uint8_t* superseded, unsigned* memory) {
  __shared__ int64_t indices[kThreads];
  __shared__ unsigned first_thread[1 << kFilterBits];  // Of those whose indices hash alike.
  for (int i = threadIdx.x; i < 1 << kFilterBits; i += kThreads) first_thread[i] = kThreads;
  const int rows = begin_slab(slab);
  if (blockIdx.x * kThreads >= rows) return;

  // From the end, so that most losers meet a later row and need no second atomic.
  const int row = rows - 1 - static_cast<int>(blockIdx.x * kThreads + threadIdx.x);
  const int64_t index = row >= 0 ? index_at(slab, row) : -1;
  const bool claiming = in_table(slab, index);
  const Claim claim(slab, row, index);
  unsigned& rival = first_thread[claim.home(kFilterBits)];
  indices[threadIdx.x] = index;
  __syncthreads();
  if (claiming) atomicMin(&rival, threadIdx.x);
  __syncthreads();
  if (!claiming) return;
  const bool beaten = rival != threadIdx.x && indices[rival] == index;
  const int loser = beaten ? row : claim.enter(Slots(memory, rows, Slots::kMostGlobalBits));
  if (loser >= 0) superseded[loser] = 1;
}

}  // namespace

size_t claims_scratch_bytes(int slab_rows) {
  return Slots::bytes_for(slab_rows, Slots::kMostGlobalBits) + round_up(slab_rows, kVectorBytes);
}

const uint8_t* launch_claims(GpuQueue& queue, const Slab& slab, void* scratch) {
  const int rows = slab.most_rows;
  auto* superseded = static_cast<uint8_t*>(scratch) + Slots::bytes_for(rows, Slots::kMostGlobalBits);
  LaunchShape shape{.block = kThreads, .dependent = queue.dependent(true)};
  if (rows <= kLoneBlockThreads) {
    shape.block = std::min(round_up(rows, kWarpLanes), kLoneBlockThreads);
    shape.shared_bytes = Slots::bytes_for(rows, Slots::kMostSharedBits);
    queue.launch(claim_in_one_block, shape, slab, superseded);
    return superseded;
  }
  shape.grid = std::min(ceil_div(rows, kThreads), 4 * queue.properties().multiprocessors);
  queue.launch(clear_claims, shape, slab, superseded, static_cast<unsigned*>(scratch));
  shape.grid = ceil_div(rows, kThreads);
  queue.launch(claim_in_grid, shape, slab, superseded, static_cast<unsigned*>(scratch));
  return superseded;
}

}  // namespace gpuprim::rows
