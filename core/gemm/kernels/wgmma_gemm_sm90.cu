// The Hopper kernel: persistent blocks in which one thread loads by TMA and one or two warpgroups multiply.
#include <gpuprim/tile_loader.cuh>

#include "gemm/kernels/parts.cuh"
#include "gemm/kernels/pieces.cuh"
#include "gemm/kernels/wgmma.cuh"
#include "gemm/kernels/wgmma_store.cuh"
#include "runtime/error.hpp"

namespace gpuprim::gemm {
namespace {

using Ring = Pipeline<kMaxStages, LaunchedCluster>;
using Place = ClusterPlace<LaunchedCluster>;  // x runs along M, and y along N.

template <Member Of>
struct Config {
  static constexpr TileShape kTile = Of.tile;
  static constexpr bool kSplit = Of.kernel == Kernel::kWgmmaSplit;
  static constexpr int kParts = kSplit ? kSplitParts : 1;
  static constexpr int kWarpgroups = kTile.m / 64;
  static constexpr int kConsumerWarps = 4 * kWarpgroups;
  // Wide tiles need the registers of a whole producer warpgroup. The others leave room for the next kernel's blocks.
  static constexpr bool kTradesRegisters = kTile.n > 128;
  static constexpr int kThreads = 32 * kConsumerWarps + (kTradesRegisters ? 128 : 32);
  static constexpr int kResident = Of.resident_blocks();

  using PanelA = Panel<64>;
  using PanelB = Panel<std::min(kTile.n, 64)>;
  using Store = WarpStore<kTile.n, !kSplit && kTile.n % 64 == 0>;

  struct Stage {
    PanelA a[kWarpgroups];
    PanelB b[kTile.n / PanelB::kRows];
  };

  struct Shared {
    PipelineBarriers<kMaxStages> barriers;
    Staging staging[kConsumerWarps];
    Stage stages[1];  // As many as the plan says.
  };
  static_assert(sizeof(Shared) == Of.shared_bytes(1));

  struct Parameters {
    TileMap<PanelA, 3> a;
    TileMap<PanelB, 3> b;
    TileMap<OutputBox, 3> d;
    Job job;
    unsigned stages;
    unsigned stage_bytes;  // Less than a stage holds, if an operand is shorter than a panel.
  };
};

// Loads an operand's panels. The blocks that need the same ones take turns to load them for all.
struct PanelLoader {
  bool k_major;
  unsigned sharers;  // 1 or 2.
  unsigned turn;
  uint16_t mask;

  template <unsigned Rows, unsigned Count>
  __device__ void load(Panel<Rows> (&panels)[Count], const TileMap<Panel<Rows>, 3>& map, int row, int step, int matrix,
                       const PipelineSlot& slot, Reuse reuse) const {
#pragma unroll
    for (unsigned i = 0; i < Count; ++i, row += Rows) {
      const int32_t origin[] = {k_major ? step * 64 : row, k_major ? row : step * 64, matrix};
      if (sharers == 1) {
        load_tile(panels[i], map, origin, slot, reuse);
      } else if ((i + step) % 2 == turn) {
        multicast_tile(panels[i], map, origin, slot, mask, 0, reuse);
      }
    }
  }
};

template <class C>
__device__ void produce(const typename C::Parameters& parameters, typename C::Stage* stages, Ring& ring,
                        Pieces& pieces) {
  const Job& job = parameters.job;
  const Place place;
  const PanelLoader a{job.a.layout.row_major, place.extent.y, place.index.y, place.column_mask()};
  const PanelLoader b{job.b.layout.row_major, place.extent.x, place.index.x, place.row_mask()};
  const auto reuse = [&](const Operand& operand, bool only_reader) {
    return only_reader && operand.count >= job.schedule.batch ? Reuse::kNone : Reuse::kLikely;
  };
  pieces.for_each([&](const Work& work) {
    const int row = work.row + static_cast<int>(place.index.x) * C::kTile.m;
    const int column = work.column + static_cast<int>(place.index.y) * C::kTile.n;
    const int a_matrix = job.a.count > 1 ? work.batch * C::kParts : 0;
    const int b_matrix = job.b.count > 1 ? work.b_index * C::kParts : 0;
    const Reuse a_reuse = reuse(job.a, job.schedule.column_tiles == 1);
    const Reuse b_reuse = reuse(job.b, work.has_all_rows);
#pragma unroll 1
    for (int step = work.first_step; step < work.first_step + work.steps; ++step) {
#pragma unroll 1
      for (int part = 0; part < C::kParts; ++part) {
        const PipelineSlot slot = ring.acquire(parameters.stage_bytes);
        pieces.open();
        b.load(stages[slot.stage].b, parameters.b, column, step, b_matrix + part, slot, b_reuse);
        a.load(stages[slot.stage].a, parameters.a, row, step, a_matrix + part, slot, a_reuse);
      }
    }
    pieces.look_ahead();
  });
  if (place.blocks() > 1) ring.tail();
}

// The form is chosen at run time, so one kernel serves both types and all four layouts.
template <class C, class Body>
__device__ void with_form(const Job& job, Body body) {
  const auto with_type = [&]<bool F16>() {
    with_layouts(job.a.layout.row_major, C::kTile.n < 64 || job.b.layout.row_major,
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
  Ring& ring;
  Pieces& pieces;
  typename C::Store store;
  unsigned warpgroup;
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

  __device__ void wait_for_turn() const { asm volatile("bar.sync %0, 256;" ::"r"(1 + warpgroup) : "memory"); }
  __device__ void pass_turn() const { asm volatile("bar.arrive %0, 256;" ::"r"(2 - warpgroup) : "memory"); }

  __device__ void run() {
    if (C::kSplit && warpgroup == 1) pass_turn();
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
      store.store(sums, work);
    });
    if (C::kSplit && warpgroup == 0) wait_for_turn();
    store.close();
  }
};

template <class C>
__global__ __launch_bounds__(C::kThreads,
                             C::kResident) void wgmma_gemm(const __grid_constant__ typename C::Parameters parameters) {
  extern __shared__ __align__(1024) unsigned char memory[];
  auto& shared = *reinterpret_cast<typename C::Shared*>(memory);
  const unsigned warp = __shfl_sync(~0U, threadIdx.x / 32, 0);  // Tells the compiler that a warp branches as one.
  const bool consumes = warp < C::kConsumerWarps;
  if (threadIdx.x == 32 * C::kConsumerWarps) {
    prefetch_map(parameters.a);
    prefetch_map(parameters.b);
    if (parameters.job.output == Output::kAlignedRows) prefetch_map(parameters.d);
  }
  const Place place;
  Pieces pieces(parameters.job.schedule, blockIdx.x >> (place.extent.x - 1), gridDim.x >> (place.extent.x - 1));
  if (!consumes) pieces.prepare();  // While a consumer sets up the barriers.
  Ring ring(shared.barriers, consumes ? PipelineRole::kConsumer : PipelineRole::kProducer, C::kConsumerWarps,
            parameters.stages);
  if (consumes) {
    if constexpr (C::kTradesRegisters) take_registers<232>();
    pieces.prepare();
    const auto row = static_cast<int>(place.index.x * C::kTile.m + warp * kPatchRows);
    const auto column = static_cast<int>(place.index.y * C::kTile.n);
    Consumer<C>{parameters.job,
                ring,
                pieces,
                {parameters.job, parameters.d, shared.staging[warp], row, column},
                warp / 4,
                row / 64 * 64,
                descriptor_of(shared.stages[0].a[warp / 4]),
                descriptor_of(shared.stages[0].b[0])}
        .run();
  } else {
    if constexpr (C::kTradesRegisters) give_up_registers<40>();
    if (warp == C::kConsumerWarps && cuda::ptx::elect_sync(~0U)) produce<C>(parameters, shared.stages, ring, pieces);
  }
}

// Returns the bytes that one transfer moves. Rows that a short tensor lacks are not even filled with zeros: they only
// feed sums that nobody stores.
template <class TileType>
unsigned encode(TileMap<TileType, 3>& map, const Matrix& matrix, uint64_t count, uint64_t rows, uint64_t columns,
                bool shorten) {
  const uint64_t any_stride = round_up(2 * columns, 16);  // TMA checks even the strides that it never takes.
  const TiledTensor<3> tensor{
      matrix.data,
      {columns, rows, count},
      {rows > 1 ? 2 * matrix.row_stride : any_stride, count > 1 ? 2 * matrix.batch_stride : any_stride}};
  const auto box_rows = static_cast<unsigned>(shorten ? std::min<uint64_t>(rows, TileType::kRows) : TileType::kRows);
  check(map.encode(tensor, box_rows), "describe a matrix to TMA");
  return box_rows * TileType::kRowBytes;
}

template <class TileType>
unsigned encode_operand(TileMap<TileType, 3>& map, const Operand& operand, int k, int parts) {
  const uint64_t count = uint64_t{1} * operand.count * parts;
  return operand.layout.row_major ? encode(map, operand.matrix, count, operand.rows, k, true)
                                  : encode(map, operand.matrix.transposed(), count, k, operand.rows, false);
}

template <class C>
void launch(GpuQueue& queue, const Plan& plan, const Job& job) {
  const Schedule& schedule = job.schedule;
  typename C::Parameters parameters{.job = job, .stages = static_cast<unsigned>(plan.stages)};
  parameters.stage_bytes = encode_operand(parameters.a, job.a, job.k, C::kParts) * C::kWarpgroups +
                           encode_operand(parameters.b, job.b, job.k, C::kParts) * (C::kTile.n / C::PanelB::kRows);
  if (job.output == Output::kAlignedRows)
    encode(parameters.d, job.epilogue.d, schedule.batch, schedule.m, schedule.n, false);

  LaunchShape shape{.block = C::kThreads,
                    .shared_bytes = static_cast<size_t>(plan.member.shared_bytes(plan.stages)),
                    .cluster = dim3(plan.cluster.m, plan.cluster.n),
                    .dependent = queue.dependent(true)};
  const int resident = queue.resident_blocks(wgmma_gemm<C>, shape) / plan.cluster.area();
  int clusters = std::clamp(resident, 1, std::min(plan.wave, schedule.pieces()));
  // Equal waves take no longer than full ones with a short last one, and share more of their operands.
  if (plan.slices == 1 && schedule.table.count == nullptr) {
    clusters = ceil_div(schedule.pieces(), ceil_div(schedule.pieces(), clusters));
  }
  shape.grid = dim3(clusters * plan.cluster.m, plan.cluster.n);
  queue.launch(wgmma_gemm<C>, shape, parameters);
}

}  // namespace

void launch_wgmma(GpuQueue& queue, const Plan& plan, const Job& job) {
  with_member<Kernel::kWgmma, Kernel::kWgmmaSplit>(plan.member,
                                                   [&]<size_t I>() { launch<Config<kFamily[I]>>(queue, plan, job); });
}

}  // namespace gpuprim::gemm
