// A kernel that is nothing but the pipeline and the tile loader, as a user would write one.
#include <gpuprim/tile_loader.cuh>

#include "pipeline/relay.hpp"
#include "support/cuda_check.hpp"

namespace gpuprim::test {
namespace {

template <Swizzle Pattern>
using RelayTile = Tile<int32_t, kRelayRows, relay_columns(Pattern), Pattern>;

template <Swizzle Pattern>
struct Maps {
  TileMap<RelayTile<Pattern>, 3> by_row;
  TileMap<RelayTile<Pattern>, 3> by_column;
  TileMap<RelayTile<Pattern>, 3> sums;
};

constexpr unsigned kConsumerWarps = 2;
constexpr unsigned kConsumers = 32 * kConsumerWarps;

__device__ void dawdle(bool slow, int step) {
  if (slow) __nanosleep((step * 7 + blockIdx.x * 5 + blockIdx.y * 3 + threadIdx.x / 32) % 4 * 1500);
}

template <unsigned Stages, class Cluster, Swizzle Pattern>
__global__ void relay(const __grid_constant__ Maps<Pattern> maps, Relay job) {
  using Piece = RelayTile<Pattern>;
  struct Shared {
    Piece by_row[Stages];
    Piece by_column[Stages];
    Piece sum;
    PipelineBarriers<Stages> barriers;
  };
  extern __shared__ __align__(1024) unsigned char memory[];
  auto& shared = *reinterpret_cast<Shared*>(memory);

  // The last warp takes no part, and exits at once.
  const bool consumes = threadIdx.x < kConsumers;
  const bool produces = threadIdx.x == (job.producer_consumes ? 0 : kConsumers);
  const auto role = static_cast<PipelineRole>((consumes ? 2 : 0) + (produces ? 1 : 0));
  Pipeline<Stages, Cluster> pipeline(shared.barriers, role, kConsumerWarps);
  const ClusterPlace<Cluster> place;

  const auto produce = [&](int step) {
    dawdle(job.slow_producer, step);
    const PipelineSlot slot = pipeline.acquire(2 * Piece::kBytes);
    const int column = job.first_column + step * static_cast<int>(Piece::kColumns);
    const auto load = [&](Piece& tile, const auto& map, unsigned block, unsigned share, unsigned of, uint16_t mask) {
      const unsigned first = share * kRelayRows / of;
      const int32_t origin[] = {column, job.first_row + static_cast<int>(block * kRelayRows + first),
                                static_cast<int>(blockIdx.z)};
      of == 1 ? load_tile(tile, map, origin, slot) : multicast_tile(tile, map, origin, slot, mask, first);
    };
    load(shared.by_row[slot.stage], maps.by_row, blockIdx.y, place.index.x, place.extent.x, place.row_mask());
    load(shared.by_column[slot.stage], maps.by_column, blockIdx.x, place.index.y, place.extent.y, place.column_mask());
  };

  const auto consume = [&](int step) {
    while (step % 2 == 1 && !pipeline.try_wait()) {
    }
    const unsigned stage = pipeline.wait();
    dawdle(job.slow_consumer, step);
    if (threadIdx.x == 0) wait_until_tiles_read();
    __barrier_sync_count(1, kConsumers);
    for (unsigned i = threadIdx.x; i < kRelayRows * Piece::kColumns; i += kConsumers) {
      const unsigned row = i / Piece::kColumns;
      const unsigned column = i % Piece::kColumns;
      // Not element for element, or a wrong swizzle would cancel out.
      shared.sum(row, column) = shared.by_row[stage](row, column) +
                                shared.by_column[stage](kRelayRows - 1 - row, (column + 5) % Piece::kColumns);
    }
    pipeline.release();
    fence_tile_writes();
    __barrier_sync_count(1, kConsumers);
    const auto block = static_cast<int>(blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z));
    if (threadIdx.x == 0) store_tile(shared.sum, maps.sums, {step * static_cast<int>(Piece::kColumns), 0, block});
  };

  const int lead = Stages - 1;
  for (int step = -lead; step < job.steps; ++step) {
    if (produces && step + lead < job.steps) produce(step + lead);
    if (consumes && step >= 0) consume(step);
  }
  if (threadIdx.x == 0) wait_until_tiles_read();
  if (produces) pipeline.tail();
}

template <unsigned Stages, class Cluster, Swizzle Pattern>
void launch(const Relay& job, cudaStream_t stream) {
  constexpr dim3 kCluster = Cluster::extent();
  const auto tensor = [](const int32_t* data, uint64_t columns, uint64_t rows, uint64_t planes) {
    return TiledTensor<3>{data, {columns, rows, planes}, {columns * 4, rows * columns * 4}};
  };
  const auto source = tensor(job.source, job.source_columns, job.source_rows, kRelayGrid);
  const auto sums = tensor(job.sums, uint64_t{relay_columns(Pattern)} * job.steps, kRelayRows, kRelayBlocks);
  must(cudaSetDevice(0));
  Maps<Pattern> maps{};
  if (maps.by_row.encode(source, kRelayRows / kCluster.x) != CUDA_SUCCESS ||
      maps.by_column.encode(source, kRelayRows / kCluster.y) != CUDA_SUCCESS ||
      maps.sums.encode(sums) != CUDA_SUCCESS) {
    throw std::runtime_error("cannot encode a tile map");
  }
  cudaLaunchAttribute cluster{.id = cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {kCluster.x, kCluster.y, kCluster.z};
  const cudaLaunchConfig_t config{{kRelayGrid, kRelayGrid, kRelayGrid},
                                  kConsumers + 64,
                                  (2 * Stages + 2) * sizeof(RelayTile<Pattern>),
                                  stream,
                                  &cluster,
                                  1};
  must(cudaLaunchKernelEx(&config, relay<Stages, Cluster, Pattern>, maps, job));
}

template <unsigned Stages, class Cluster, Swizzle Pattern = Swizzle::k128B>
RelayVariant variant() {
  return {Stages, Cluster::extent(), Pattern, launch<Stages, Cluster, Pattern>};
}

template <class Cluster>
void add_stage_counts(std::vector<RelayVariant>& variants) {
  variants.insert(variants.end(), {variant<2, Cluster>(), variant<3, Cluster, Swizzle::k64B>(), variant<4, Cluster>(),
                                   variant<5, Cluster, Swizzle::k32B>(), variant<6, Cluster>(),
                                   variant<7, Cluster, Swizzle::kNone>(), variant<8, Cluster>()});
}

}  // namespace

std::vector<RelayVariant> relay_variants() {
  std::vector<RelayVariant> variants;
  add_stage_counts<ClusterShape<1>>(variants);
  add_stage_counts<ClusterShape<2>>(variants);
  add_stage_counts<ClusterShape<1, 2>>(variants);
  add_stage_counts<ClusterShape<2, 2>>(variants);
  add_stage_counts<ClusterShape<2, 1, 2>>(variants);
  return variants;
}

}  // namespace gpuprim::test
