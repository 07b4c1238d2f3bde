// The Hopper kernel: persistent blocks in which a producer fills a ring of stages and one or two warpgroups multiply.
#pragma once

#include <gpuprim/tile_loader.cuh>

#include "gemm/kernels/gather.cuh"
#include "gemm/kernels/parts.cuh"
#include "gemm/kernels/pieces.cuh"
#include "gemm/kernels/wgmma.cuh"
#include "gemm/kernels/wgmma_store.cuh"
#include "runtime/error.hpp"

namespace gpuprim::gemm {

using Ring = Pipeline<kMaxStages, LaunchedCluster>;
using Place = ClusterPlace<LaunchedCluster>;  // x runs along M, and y along N.

template <TileShape Tile>
struct Panels {
  using A = Panel<64>;
  using B = Panel<std::min(Tile.n, 64)>;

  A a[Tile.m / A::kRows];
  B b[Tile.n / B::kRows];
};

// Registers for each thread, where an even split would leave the consumers too few.
struct RegisterTrade {
  bool wanted;
  int consumer;
  int producer;
};

// A `Producer` is made on the host. Its `kThreads` threads call run(), which fills stages that start with Panels.
template <class Producer>
struct Config {
  static constexpr Member kMember = Producer::kMember;
  static constexpr TileShape kTile = kMember.tile;
  static constexpr bool kSplit = kMember.splits();
  static constexpr int kConsumerWarps = kTile.m / kPatchRows;
  static constexpr int kThreads = 32 * kConsumerWarps + Producer::kThreads;
  static constexpr RegisterTrade kTrade = Producer::kTrade;
  static constexpr int kResident = kMember.resident_blocks();

  using Stage = typename Producer::Stage;
  using Store = WarpStore<kTile.n, !kSplit && kTile.n % 64 == 0>;

  struct Shared {
    PipelineBarriers<kMaxStages> barriers;
    uint64_t gathered[kConsumerWarps];
    Staging staging[kConsumerWarps];
    Stage stages[1];  // As many as the plan says.
  };
  static_assert(sizeof(Shared) == kMember.shared_bytes(1));

  struct Parameters {
    TileMap<OutputBox, 3> d;
    Producer producer;
    unsigned stages;
    Job job;
  };
};

// Gathered slices land in the stages. racecheck follows the realigning threads' writes to those only through a barrier
// that each of them reaches.
template <class C, bool Waits>
__device__ void hand_over_stages(const Job& job) {
  if (!C::kMember.realigns() || !job.schedule.gathered) return;
  if constexpr (Waits) {
    asm volatile("bar.sync 2, %0;" ::"n"(C::kThreads) : "memory");
  } else {
    asm volatile("bar.arrive 2, %0;" ::"n"(C::kThreads) : "memory");
  }
}

// The form is chosen at run time, so one kernel serves both types and all four layouts.
template <class C, class Body>
__device__ void with_form(const Job& job, Body body) {
  const auto with_type = [&]<bool F16>() {
    with_flags(job.a.layout.row_major, C::kTile.n < 64 || job.b.layout.row_major,
               [&]<bool AKMajor, bool BKMajor>() { body.template operator()<Form{F16, AKMajor, BKMajor}>(); });
  };
  if (C::kSplit || job.a.matrix.dtype == Dtype::kBf16) {
    with_type.template operator()<false>();
  } else if constexpr (!C::kSplit) {
    with_type.template operator()<true>();
  }
}

template <class C>
struct Consumer {
  using Sums = typename C::Store::Sums;

  const Job& job;
  typename C::Shared& shared;
  Ring& ring;
  Pieces& pieces;
  typename C::Store store;
  unsigned warp;
  int first_row;  // Of the warpgroup, within its cluster's tile.
  uint32_t first_a;
  uint32_t first_b;

  template <Form F>
  __device__ void multiply(Sums& sums, unsigned a_stage, unsigned b_stage, bool accumulate) const {
    constexpr unsigned kNextStage = sizeof(typename C::Stage) / 16;
    multiply_panels<F>(sums, first_a + a_stage * kNextStage, first_b + b_stage * kNextStage, accumulate);
  }

  __device__ void meanwhile(const Work& work) {
    store.meanwhile(work);
    pieces.look_ahead();
  }

  // Keeps one step in flight while it waits for the one before.
  template <Form F>
  __device__ void run_steps(Sums& sums, int& step, int end) {
#pragma unroll 1
    do {
      const unsigned stage = ring.wait();
      if (C::kMember.realigns()) fence_tile_writes();  // Threads wrote it.
      begin_products();
      multiply<F>(sums, stage, stage, step > 0);
      commit_products();
      wait_for_products<1>();
      if (step > 0) ring.release_unfenced();
    } while (++step < end);
  }

  __device__ void sum_tile(Sums& sums, const Work& work) {
    const int pause = std::min(work.steps, 3);  // By then the last tile's first stores have left.
    int step = 0;
#pragma unroll 1
    do {
      const int end = step == 0 ? pause : work.steps;
      with_form<C>(job, [&]<Form F>() { run_steps<F>(sums, step, end); });
      if (step == pause) meanwhile(work);
    } while (step < work.steps);
    wait_for_products<0>();
    pin(sums);
    ring.release_unfenced();
  }

  // For a warpgroup with no rows in this tile. The power that it saves goes to the others.
  __device__ void sit_out(const Work& work) {
    pieces.look_ahead();
#pragma unroll 1
    for (int step = 0; step < work.steps; ++step) {
      ring.wait();
      ring.release_unfenced();
    }
    hand_over_stages<C, false>(job);
  }

  // Tensor cores truncate what they accumulate, so each step starts afresh and is added here. The warpgroups take
  // turns, so that one adds while the other multiplies.
  template <Form F>
  __device__ void sum_split_tile(Sums& sums, const Work& work) {
#pragma unroll
    for (float& sum : sums) sum = 0;
#pragma unroll 1
    for (int step = 0; step < work.steps; ++step) {
      const unsigned parts[] = {ring.wait(), ring.wait(), ring.wait()};
      Sums products;
      wait_for_turn();
      begin_products();
      for_each_part_product([&](int a_part, int b_part) {
        if (a_part + b_part == 0) pass_turn();
        multiply<F>(products, parts[a_part], parts[b_part], b_part < 2);
      });
      commit_products();
      wait_for_products<0>();
      pin(products);
      for (int part = 0; part < kSplitParts; ++part) ring.release_unfenced();
#pragma unroll
      for (int i = 0; i < C::kTile.n / 2; ++i) sums[i] += products[i];
    }
  }

  __device__ static unsigned warpgroup() { return threadIdx.x / 128; }
  __device__ void wait_for_turn() const { asm volatile("bar.sync %0, 256;" ::"r"(1 + warpgroup()) : "memory"); }
  __device__ void pass_turn() const { asm volatile("bar.arrive %0, 256;" ::"r"(2 - warpgroup()) : "memory"); }

  __device__ __forceinline__ void run() {
    if (C::kSplit && warpgroup() == 1) pass_turn();
    pieces.for_each([&](const Work& work) {
      pieces.open();
      if (!C::kSplit && work.row + first_row >= work.row_end) return sit_out(work);
      Sums sums;
      if constexpr (C::kSplit) {
        meanwhile(work);
        with_form<C>(job, [&]<Form F>() { sum_split_tile<F>(sums, work); });
      } else {
        sum_tile(sums, work);
      }
      if (C::kMember.can_gather() && job.schedule.gathered) {
        hand_over_stages<C, true>(job);
        if (!gather_slices(sums, !store.is_outside(work), warp, shared.gathered, shared.stages)) return;
      }
      store.store(sums, work);
    });
    if (C::kSplit && warpgroup() == 0) wait_for_turn();
    store.close();
  }
};

template <class C>
__global__ __launch_bounds__(C::kThreads,
                             C::kResident) void wgmma_gemm(const __grid_constant__ typename C::Parameters parameters) {
  extern __shared__ __align__(1024) unsigned char memory[];
  auto& shared = *reinterpret_cast<typename C::Shared*>(memory);
  const Job& job = parameters.job;
  const unsigned warp = __shfl_sync(~0U, threadIdx.x / 32, 0);  // Tells the compiler that a warp branches as one.
  const bool consumes = warp < C::kConsumerWarps;
  if (threadIdx.x == 32 * C::kConsumerWarps) {
    parameters.producer.prefetch_maps();
    if (job.output == Output::kAlignedRows) prefetch_map(parameters.d);
  }
  const Place place;
  const unsigned clusters = cuda::ptx::get_sreg_nclusterid_x();
  const Pieces ours(job.schedule, cuda::ptx::get_sreg_clusterid_x() + blockIdx.z * clusters, clusters * gridDim.z);
  Pieces to_load = ours;             // Sharing one between the roles would push the main loop out of uniform registers.
  if (!consumes) to_load.prepare();  // While a consumer sets up the barriers.
  Ring ring(shared.barriers, consumes ? PipelineRole::kConsumer : PipelineRole::kProducer, C::kConsumerWarps,
            parameters.stages);
  if (consumes) {
    if constexpr (C::kTrade.wanted) take_registers<C::kTrade.consumer>();
    Pieces pieces = ours;
    pieces.prepare();
    const auto row = static_cast<int>(place.index.x * C::kTile.m + warp * kPatchRows);
    const auto column = static_cast<int>(place.index.y * C::kTile.n);
    Consumer<C>{job,
                shared,
                ring,
                pieces,
                {job, parameters.d, shared.staging[warp], row, column},
                warp,
                row / 64 * 64,
                descriptor_of(shared.stages[0].a[warp / 4]),
                descriptor_of(shared.stages[0].b[0])}
        .run();
  } else {
    if constexpr (C::kTrade.wanted) give_up_registers<C::kTrade.producer>();
    parameters.producer.run(job, shared, parameters.stages, ring, to_load, warp - C::kConsumerWarps);
    hand_over_stages<C, false>(job);
  }
}

template <class TileType>
void encode(TileMap<TileType, 3>& map, const Matrix& matrix, uint64_t count, uint64_t rows, uint64_t columns,
            unsigned box_rows) {
  const uint64_t any_stride = round_up(2 * columns, 16);  // TMA checks even the strides that it never takes.
  const TiledTensor<3> tensor{
      matrix.data,
      {columns, rows, count},
      {rows > 1 ? 2 * matrix.row_stride : any_stride, count > 1 ? 2 * matrix.batch_stride : any_stride}};
  check(map.encode(tensor, box_rows), "describe a matrix to TMA");
}

template <class Producer>
void launch_wgmma_gemm(GpuQueue& queue, const Plan& plan, const Job& job, const Producer& producer) {
  using C = Config<Producer>;
  const Schedule& schedule = job.schedule;
  typename C::Parameters parameters{.producer = producer, .stages = static_cast<unsigned>(plan.stages), .job = job};
  if (job.output == Output::kAlignedRows)
    encode(parameters.d, job.epilogue.d, schedule.batch, schedule.m, schedule.n, OutputBox::kRows);

  LaunchShape shape{.block = C::kThreads,
                    .shared_bytes = static_cast<size_t>(plan.member.shared_bytes(plan.stages)),
                    .cluster = dim3(plan.cluster.m, plan.cluster.n, plan.gathered ? plan.slices : 1),
                    .dependent = queue.dependent(true)};
  const int resident = queue.resident_blocks(wgmma_gemm<C>, shape) / plan.cluster.area();
  int clusters = std::clamp(resident, 1, std::min(plan.wave, schedule.pieces()));
  // Equal waves take no longer than full ones with a short last one, and share more of their operands.
  if (plan.slices == 1 && schedule.table.count == nullptr) {
    clusters = ceil_div(schedule.pieces(), ceil_div(schedule.pieces(), clusters));
  }
  if (plan.gathered) clusters = schedule.tiles();
  shape.grid = dim3(clusters * plan.cluster.m, plan.cluster.n, shape.cluster.z);
  queue.launch(wgmma_gemm<C>, shape, parameters);
}

}  // namespace gpuprim::gemm
