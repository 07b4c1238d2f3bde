// Other ways for the blocks of a grid to meet.
#include <cooperative_groups.h>

#include <array>
#include <cuda/atomic>

#include "benchmarks/barrier_rounds.cuh"
#include "kit/cuda_errors.hpp"
#include "kit/peer.hpp"

namespace gpuprim::cli {
namespace {

constexpr unsigned kWarp = 32;

template <class Kind, class Value>
__device__ Value combine(Value left, Value right) {
  return Kind::kOp == BarrierOp::kMaxF32 ? max(left, right) : left + right;
}

// For a reduction each block writes its value, and after the barrier one warp of each block combines them all.
template <class Kind>
__global__ void __launch_bounds__(1024, 2) with_cooperative_groups(BarrierRounds work, void* scratch) {
  run_rounds<Kind>(work, [&]<class Value>(unsigned round, Value& value) {
    constexpr bool kReduces = Kind::kOp != BarrierOp::kSync;
    Value* values = static_cast<Value*>(scratch) + round % 2 * gridDim.x;
    if (kReduces && threadIdx.x == 0) values[blockIdx.x] = value;
    cooperative_groups::this_grid().sync();
    if constexpr (kReduces) {
      __shared__ Value result;
      if (threadIdx.x < kWarp) {
        Value part = 0;
        for (unsigned block = threadIdx.x; block < gridDim.x; block += kWarp) part = combine<Kind>(part, values[block]);
        for (int step = kWarp / 2; step != 0; step /= 2) part = combine<Kind>(part, __shfl_xor_sync(~0U, part, step));
        if (threadIdx.x == 0) result = part;
      }
      __syncthreads();
      value = result;
    }
    return true;
  });
}

// Three sums take turns, so that one can be cleared while another is still being read.
template <class Kind>
__global__ void __launch_bounds__(1024, 2) with_atomic_add(BarrierRounds work, void* scratch) {
  run_rounds<Kind>(work, [&]<class Value>(unsigned round, Value& value) {
    const auto sum = [&](unsigned turn) { return static_cast<Value*>(scratch) + turn % 3 * kWarp; };
    if (threadIdx.x == 0) {
      atomicAdd(sum(round), value);
      if (blockIdx.x == 0) *sum(round + 1) = 0;
    }
    cooperative_groups::this_grid().sync();
    value = *sum(round);
    return true;
  });
}

// The usual hand-made barrier, with the fences that it needs: block 0 waits for a flag from each, then answers each.
template <class Kind>
__global__ void __launch_bounds__(1024, 2) with_block_zero(BarrierRounds work, void* scratch) {
  const auto flag = [=](unsigned block) {
    return cuda::atomic_ref<unsigned, cuda::thread_scope_device>(static_cast<unsigned*>(scratch)[block]);
  };
  const auto set = [&](unsigned block, unsigned value) { flag(block).store(value, cuda::memory_order_release); };
  const auto await = [&](unsigned block, unsigned value) {
    while (flag(block).load(cuda::memory_order_acquire) != value) {
    }
  };
  run_rounds<Kind>(work, [&](unsigned round, auto&) {
    __syncthreads();
    if (threadIdx.x == 0) set(blockIdx.x, 2 * round - 1);
    if (blockIdx.x == 0) {
      for (unsigned block = threadIdx.x; block < gridDim.x; block += blockDim.x) await(block, 2 * round - 1);
      __syncthreads();
      for (unsigned block = threadIdx.x; block < gridDim.x; block += blockDim.x) set(block, 2 * round);
    }
    if (threadIdx.x == 0) await(blockIdx.x, 2 * round);
    __syncthreads();
    return true;
  });
}

// What lies between the barriers of `round` and of the next.
__global__ void between_barriers(BarrierRounds work, unsigned round) {
  if (round == 0) work.own_mistakes() = 0;
  if (!work.exchange) return;
  if (round != 0 && !work.received(round)) ++work.own_mistakes();
  work.send(round + 1);
}

const BarrierRounds& work_of(const void* args) { return *static_cast<const BarrierRounds*>(args); }

// An empty call if `pick` has no kernel for the work.
template <class Pick>
PeerCall launch_cooperatively(const PeerContext& context, bool clear_scratch, Pick pick) {
  const void* kernel = kernel_for(work_of(context.args), pick);
  if (kernel == nullptr) return {};
  const size_t bytes = 2 * sizeof(double) * (work_of(context.args).blocks + 3 * kWarp);
  return [=, scratch = context.allocate(bytes), stream = context.stream](const void* args) mutable {
    BarrierRounds work = work_of(args);
    std::array<void*, 2> parameters{&work, &scratch};
    if (clear_scratch) check_cuda(cudaMemsetAsync(scratch, 0, bytes, stream), "clearing a peer's flags");
    check_cuda(cudaLaunchCooperativeKernel(kernel, work.blocks, work.threads, parameters.data(), 0, stream),
               "launching a peer");
  };
}

PeerCall prepare_cooperative_groups(const PeerContext& context) {
  if (work_of(context.args).op != BarrierOp::kSync && work_of(context.args).threads < kWarp) return {};
  return launch_cooperatively(
      context, false, []<class Kind>(Kind) { return reinterpret_cast<const void*>(with_cooperative_groups<Kind>); });
}

template <BarrierOp kOp>
PeerCall prepare_atomic_add(const PeerContext& context) {
  return launch_cooperatively(context, true, []<class Kind>(Kind) -> const void* {
    if constexpr (Kind::kOp == kOp) return reinterpret_cast<const void*>(with_atomic_add<Kind>);
    return nullptr;
  });
}

PeerCall prepare_block_zero(const PeerContext& context) {
  if (work_of(context.args).threads < kWarp) return {};  // So few threads would take seconds over a large grid.
  return launch_cooperatively(context, true, []<class Kind>(Kind) -> const void* {
    if constexpr (Kind::kOp == BarrierOp::kSync) return reinterpret_cast<const void*>(with_block_zero<Kind>);
    return nullptr;
  });
}

PeerCall prepare_relaunch(const PeerContext& context) {
  if (work_of(context.args).op != BarrierOp::kSync) return {};
  return [stream = context.stream](const void* args) {
    const BarrierRounds& work = work_of(args);
    for (unsigned round = 0; round <= work.rounds; ++round) {
      between_barriers<<<work.blocks, work.threads, 0, stream>>>(work, round);
    }
    check_cuda(cudaGetLastError(), "launching a peer");
  };
}

// Adding floats atomically gives other bits on every run, so it is not the same operation.
const bool kRegistered =
    register_peer({"barrier", "cooperative groups", prepare_cooperative_groups}) &&
    register_peer({"barrier", "atomicAdd then cooperative groups", prepare_atomic_add<BarrierOp::kSumU32>}) &&
    register_peer({"barrier", "unrepeatable atomicAdd", prepare_atomic_add<BarrierOp::kSumF32>, true}) &&
    register_peer({"barrier", "gather by block 0", prepare_block_zero, true}) &&
    register_peer({"barrier", "kernel relaunch", prepare_relaunch, true});

}  // namespace
}  // namespace gpuprim::cli
