// A persistent wavefront loop: one kernel advances every active state, compacts the survivors and repeats until none is
// left. Here a state is a number on its Collatz path, which ends at 1. The result is checked against the CPU's.
//
//   nvcc -std=c++20 -arch=native wavefront.cu $(pkg-config --cflags --libs gpuprim) -o wavefront
//   ./wavefront [STATES]
#include <gpuprim.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <gpuprim/compact.cuh>
#include <gpuprim/grid_barrier.cuh>
#include <numeric>
#include <vector>

#include "calls.hpp"

namespace {

constexpr unsigned kThreads = 512;
constexpr long kMostStates = 1L << 26;

struct State {
  uint64_t value;
  uint64_t steps;
};

struct Wavefront {
  gpuprim::BarrierHandle barrier;
  State* states;
  unsigned* active;     // The indices of the states to advance in this round.
  unsigned* survivors;  // And in the next.
  unsigned* appended;   // Counts the survivors of all rounds, so that it needs no reset between them.
  unsigned* rounds;
  unsigned active_count;
};

// Returns whether the state is still active.
__device__ bool advance(State& state) {
  state.value = state.value % 2 == 0 ? state.value / 2 : 3 * state.value + 1;
  ++state.steps;
  return state.value != 1;
}

__global__ void __launch_bounds__(kThreads) run_until_done(Wavefront wave) {
  __shared__ gpuprim::BlockPrefixStorage<unsigned> storage;
  gpuprim::GridBarrier barrier(wave.barrier);
  unsigned appended_earlier = 0;
  unsigned round = 0;
  for (; wave.active_count != 0; ++round) {
    const unsigned share = (wave.active_count + gridDim.x - 1) / gridDim.x;
    const unsigned first = blockIdx.x * share;
    unsigned kept = 0;
    gpuprim::block_compact(
        first, min(first + share, wave.active_count), [&](unsigned i) { return advance(wave.states[wave.active[i]]); },
        [&](unsigned slot, unsigned i) {
          wave.survivors[slot - appended_earlier] = wave.active[i];
          ++kept;
        },
        wave.appended, storage);
    __syncthreads();  // Frees the storage.

    // One meeting both publishes the survivors and tells every block how many there are.
    wave.active_count = gpuprim::block_prefix(kept, storage).total;
    if (!barrier.all_reduce<gpuprim::GridOp::kSum>(wave.active_count)) return;
    appended_earlier += wave.active_count;
    unsigned* const spent = wave.active;
    wave.active = wave.survivors;
    wave.survivors = spent;
  }
  if (blockIdx.x == 0 && threadIdx.x == 0) *wave.rounds = round;
}

template <class T>
class DeviceArray {
 public:
  DeviceArray(gpuprim_queue* queue, const std::vector<T>& items) : queue_(queue), size_(items.size()) {
    call(gpuprim_allocate, queue, GPUPRIM_MEMORY_DEVICE, size_ * sizeof(T), &address_);
    call(gpuprim_upload, queue, address_, items.data(), size_ * sizeof(T));
  }
  ~DeviceArray() { call(gpuprim_free, queue_, address_); }
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;

  T* data() const { return reinterpret_cast<T*>(address_); }

  std::vector<T> download() const {
    std::vector<T> items(size_);
    call(gpuprim_download, queue_, items.data(), address_, size_ * sizeof(T));
    return items;
  }

 private:
  gpuprim_queue* queue_;
  size_t size_;
  uint64_t address_ = 0;
};

// Runs the kernel on as many blocks as the GPU holds at once, and waits for it.
void launch(gpuprim_queue* queue, Wavefront wave) {
  cudaFunction_t function = nullptr;
  const cudaError_t found = cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(run_until_done));
  if (found != cudaSuccess) fail(cudaGetErrorString(found));
  gpuprim_barrier_launch_args kernel{
      .struct_size = sizeof(kernel), .function = reinterpret_cast<uint64_t>(function), .block = {kThreads}};
  gpuprim_barrier_args members{.struct_size = sizeof(members)};
  call(gpuprim_barrier_max_blocks, queue, &kernel, &members.blocks);
  kernel.grid[0] = members.blocks;

  gpuprim_barrier* barrier = nullptr;
  call(gpuprim_barrier_create, queue, &members, &barrier);
  call(gpuprim_barrier_get_handle, barrier, &wave.barrier);
  call(gpuprim_barrier_launch, queue, &kernel, &wave, sizeof(wave));
  call(gpuprim_queue_synchronize, queue);
  call(gpuprim_barrier_destroy, queue, barrier);
}

// Returns the number of rounds.
unsigned run_on_gpu(gpuprim_queue* queue, std::vector<State>& states) {
  std::vector<unsigned> everyone(states.size());
  std::iota(everyone.begin(), everyone.end(), 0U);
  const DeviceArray<State> on_device(queue, states);
  const DeviceArray<unsigned> active(queue, everyone);
  const DeviceArray<unsigned> survivors(queue, std::vector<unsigned>(states.size()));
  const DeviceArray<unsigned> appended(queue, {0});
  const DeviceArray<unsigned> rounds(queue, {0});
  launch(queue, {.states = on_device.data(),
                 .active = active.data(),
                 .survivors = survivors.data(),
                 .appended = appended.data(),
                 .rounds = rounds.data(),
                 .active_count = static_cast<unsigned>(states.size())});
  states = on_device.download();
  return rounds.download()[0];
}

// The length of the path from each number up to `last`, by another method: a path joins that of a smaller number.
std::vector<uint64_t> path_lengths_on_cpu(uint64_t last) {
  std::vector<uint64_t> lengths(last + 1);
  for (uint64_t start = 2; start <= last; ++start) {
    uint64_t value = start;
    for (; value >= start; ++lengths[start]) value = (value & 1) != 0 ? 3 * value + 1 : value >> 1;
    lengths[start] += lengths[value];
  }
  return lengths;
}

}  // namespace

int main(int argc, char** argv) {
  char* rest = nullptr;
  const long count = argc > 1 ? std::strtol(argv[1], &rest, 10) : 1000000;
  if (argc > 2 || (rest != nullptr && *rest != '\0') || count < 1 || count > kMostStates) {
    fail("give at most one argument: the number of states, from 1 to 67108864");
  }
  std::vector<State> states(count);
  for (long i = 0; i < count; ++i) states[i].value = i + 2;

  gpuprim_queue* queue = nullptr;
  call(gpuprim_queue_create, nullptr, &queue);
  const unsigned rounds = run_on_gpu(queue, states);
  call(gpuprim_queue_destroy, queue);

  const std::vector<uint64_t> lengths = path_lengths_on_cpu(count + 1);
  for (long i = 0; i < count; ++i) {
    if (states[i].value != 1 || states[i].steps != lengths[i + 2]) fail("a path differs from the CPU's");
  }
  if (rounds != *std::max_element(lengths.begin(), lengths.end())) fail("the number of rounds differs from the CPU's");
  std::printf("%ld states finished in %u rounds, as on the CPU\n", count, rounds);
}
