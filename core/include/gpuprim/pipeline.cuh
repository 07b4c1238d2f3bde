// A ring of shared-memory stages that one thread fills with TMA and whole warps consume. Needs sm_90.
//
// In a cluster, a producer may multicast to its block's row and column, so a stage is free only once the consumers of
// all those blocks have released it. Every block must therefore pass through the same number of stages.
#pragma once

#include <cstdint>
#include <cuda/ptx>
#include <gpuprim/cluster.cuh>

namespace gpuprim {

// A thread that makes a call outside its role traps.
enum class PipelineRole : uint8_t { kNonParticipant = 0, kProducer = 1, kConsumer = 2, kBoth = 3 };

// A position in the ring. The phase tells one lap from the next.
struct PipelineState {
  unsigned stage = 0;
  unsigned phase = 0;

  // Until this stage's barrier, of one for each stage, has completed this lap.
  __device__ void wait(uint64_t* barriers) const {
    while (!cuda::ptx::mbarrier_try_wait_parity(&barriers[stage], phase)) {
    }
  }

  __device__ void advance(unsigned stages) {
    if (++stage == stages) {
      stage = 0;
      phase ^= 1;
    }
  }
};

// Lives in shared memory, at the same address in every block.
template <unsigned Stages>
struct PipelineBarriers {
  uint64_t full[Stages];   // Complete when the producer has arrived and its bytes have landed.
  uint64_t empty[Stages];  // Complete when every consumer warp of the row and column has arrived.
};

// A stage that the producer may fill, and the barrier that its loads must signal.
struct PipelineSlot {
  unsigned stage;
  uint64_t* full;
};

template <unsigned Stages, class Cluster = ClusterShape<1>>
class Pipeline {
  static_assert(Stages >= 1, "a pipeline needs a stage");

 public:
  // Every thread of the cluster constructs it, which synchronises them. Each block has one producer thread and
  // `consumer_warps` whole warps of consumers. A kernel that sizes its ring at run time passes fewer `stages`.
  __device__ Pipeline(PipelineBarriers<Stages>& barriers, PipelineRole role, unsigned consumer_warps,
                      unsigned stages = Stages)
      : barriers_(barriers), role_(role), stages_(stages) {
    const ClusterPlace<Cluster> place;
    if (threadIdx.x == 0 && threadIdx.y == 0 && threadIdx.z == 0) initialise(consumer_warps * place.neighbours());
    // Each lane signals one block, so a release is one instruction whatever the cluster.
    const unsigned lane = cuda::ptx::get_sreg_laneid();
    signals_ = lane < place.neighbours();
    signalled_empty_ = cluster_address(barriers.empty, place.neighbour_rank(signals_ ? lane : 0));
    __syncthreads();
    if (place.blocks() > 1) {
      cuda::ptx::barrier_cluster_arrive(cuda::ptx::sem_relaxed);
      cuda::ptx::barrier_cluster_wait();
    }
  }

  // Producer: waits for the next stage to be free. `bytes` is all that will land in this block's copy of it, whoever
  // loads it, zero-filled edges included.
  __device__ PipelineSlot acquire(unsigned bytes) {
    const unsigned stage = wait_until_empty();
    cuda::ptx::mbarrier_arrive_expect_tx(cuda::ptx::sem_release, cuda::ptx::scope_cta, cuda::ptx::space_shared,
                                         &barriers_.full[stage], bytes);
    return {stage, &barriers_.full[stage]};
  }

  // Producer, last: waits until every stage is released, since a block must outlive the arrivals aimed at it.
  __device__ void tail() {
    for (unsigned i = 0; i < stages_; ++i) wait_until_empty();
  }

  // Consumer: whether wait() would return at once.
  __device__ bool try_wait() const {
    require_role(PipelineRole::kConsumer);
    return cuda::ptx::mbarrier_test_wait_parity(&barriers_.full[reading_.stage], reading_.phase);
  }

  // Consumer: waits for the next stage to be full, and returns it. A consumer may hold several.
  __device__ unsigned wait() {
    require_role(PipelineRole::kConsumer);
    return pass(barriers_.full, reading_);
  }

  // Consumer, the whole warp: hands back the oldest stage that it holds.
  __device__ void release() {
    cuda::ptx::fence_proxy_async(cuda::ptx::space_shared);  // Or the refill could overtake ordinary reads.
    release_unfenced();
  }

  // The same, for a stage that only wgmma or TMA has read, and has finished reading.
  __device__ void release_unfenced() {
    require_role(PipelineRole::kConsumer);
    __syncwarp();
    // libcu++'s remote arrival is a cluster-wide release, whose fence would stall the warp at every stage.
    if (signals_) {
      const unsigned barrier = signalled_empty_ + releasing_.stage * sizeof(uint64_t);
      asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(barrier) : "memory");
    }
    releasing_.advance(stages_);
  }

 private:
  __device__ void initialise(unsigned releases) {
#pragma unroll 1
    for (unsigned stage = 0; stage < stages_; ++stage) {
      cuda::ptx::mbarrier_init(&barriers_.full[stage], 1U);
      cuda::ptx::mbarrier_init(&barriers_.empty[stage], releases);
    }
    cuda::ptx::fence_mbarrier_init(cuda::ptx::sem_release, cuda::ptx::scope_cluster);
  }

  // Costs nothing in a branch where the compiler can see the role.
  __device__ void require_role(PipelineRole needed) const {
    if (role_ != needed && role_ != PipelineRole::kBoth) __trap();
  }

  __device__ unsigned wait_until_empty() {
    require_role(PipelineRole::kProducer);
    return pass(barriers_.empty, writing_);
  }

  __device__ unsigned pass(uint64_t* barriers, PipelineState& state) const {
    const unsigned stage = state.stage;
    state.wait(barriers);
    state.advance(stages_);
    return stage;
  }

  PipelineBarriers<Stages>& barriers_;
  PipelineRole role_;
  unsigned stages_;
  bool signals_;
  unsigned signalled_empty_;
  PipelineState writing_{.phase = 1};  // A fresh barrier counts phase 1 as complete, so the first lap does not wait.
  PipelineState reading_;
  PipelineState releasing_;
};

}  // namespace gpuprim
