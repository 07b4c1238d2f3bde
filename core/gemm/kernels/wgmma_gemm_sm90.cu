// Feeds the Hopper kernel by TMA, from one thread. Its path to the first load is part of every small product's time.
#include "gemm/kernels/wgmma_gemm.cuh"

namespace gpuprim::gemm {
namespace {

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

  template <unsigned Rows, unsigned Count>
  __device__ void prefetch(const Panel<Rows> (&)[Count], const TileMap<Panel<Rows>, 3>& map, int row, int step,
                           int matrix, Reuse reuse) const {
#pragma unroll
    for (unsigned i = 0; i < Count; ++i, row += Rows) {
      prefetch_tile(map, {k_major ? step * 64 : row, k_major ? row : step * 64, matrix}, reuse);
    }
  }
};

// Returns the bytes that one transfer moves. Rows that a short operand lacks are not even filled with zeros: they only
// feed sums that nobody stores.
template <class Box>
unsigned encode_operand(TileMap<Box, 3>& map, const Operand& operand, int k, int parts) {
  const uint64_t count = uint64_t{1} * operand.count * parts;
  if (!operand.layout.row_major) {
    encode(map, operand.matrix.transposed(), count, k, operand.rows, Box::kRows);
    return Box::kBytes;
  }
  const unsigned rows = std::min<unsigned>(operand.rows, Box::kRows);
  encode(map, operand.matrix, count, operand.rows, k, rows);
  return rows * Box::kRowBytes;
}

template <Member Of>
class TmaProducer {
 public:
  static constexpr Member kMember = Of;
  // Wide tiles need the registers of a whole producer warpgroup. The others leave room for the next kernel's blocks.
  static constexpr RegisterTrade kTrade{Of.tile.n > 128, 232, 40};
  static constexpr int kThreads = kTrade.wanted ? 128 : 32;
  using Stage = Panels<Of.tile>;

  explicit TmaProducer(const Job& job)
      : stage_bytes_(encode_operand(a_, job.a, job.k, kParts) * (Of.tile.m / Stage::A::kRows) +
                     encode_operand(b_, job.b, job.k, kParts) * (Of.tile.n / Stage::B::kRows)) {}

  __device__ void prefetch_maps() const {
    prefetch_map(a_);
    prefetch_map(b_);
  }

  template <class Shared>
  __device__ void run(const Job& job, Shared& shared, unsigned /*stages*/, Ring& ring, Pieces& pieces,
                      unsigned warp) const {
    if (warp != 0 || !cuda::ptx::elect_sync(~0U)) return;
    const Place place;
    const PanelLoader a{job.a.layout.row_major, place.extent.y, place.index.y, place.column_mask()};
    const PanelLoader b{job.b.layout.row_major, place.extent.x, place.index.x, place.row_mask()};
    const auto reuse = [&](const Operand& operand, bool only_reader) {
      return only_reader && operand.count >= job.schedule.batch ? Reuse::kNone : Reuse::kLikely;
    };
    pieces.for_each([&](const Work& work) {
      const int row = work.row + static_cast<int>(place.index.x) * Of.tile.m;
      const int column = work.column + static_cast<int>(place.index.y) * Of.tile.n;
      const int a_matrix = job.a.count > 1 ? work.batch * kParts : 0;
      const int b_matrix = job.b.count > 1 ? work.b_index * kParts : 0;
      const Reuse a_reuse = reuse(job.a, job.schedule.column_tiles == 1);
      const Reuse b_reuse = reuse(job.b, work.has_all_rows);
      const int end = work.first_step + work.steps;
      // As in warm_up.cuh. A longer piece has more to lose by starting its loads late.
      if (!Of.splits() && work.steps <= kWarmSteps && !pieces.is_open()) {
#pragma unroll 1
        for (int step = work.first_step; step < end; ++step) {
          if (work.row == 0 && !job.b.is_copy) b.prefetch(shared.stages[0].b, b_, column, step, b_matrix, b_reuse);
          if (work.column == 0 && !job.a.is_copy) a.prefetch(shared.stages[0].a, a_, row, step, a_matrix, a_reuse);
        }
      }
#pragma unroll 1
      for (int step = work.first_step; step < end; ++step) {
#pragma unroll 1
        for (int part = 0; part < kParts; ++part) {
          const PipelineSlot slot = ring.acquire(stage_bytes_);
          pieces.open();
          b.load(shared.stages[slot.stage].b, b_, column, step, b_matrix + part, slot, b_reuse);
          a.load(shared.stages[slot.stage].a, a_, row, step, a_matrix + part, slot, a_reuse);
        }
      }
      pieces.look_ahead();
    });
    if (place.neighbours() > 1) ring.tail();
  }

 private:
  static constexpr int kParts = Of.splits() ? kSplitParts : 1;
  static constexpr int kWarmSteps = 4;

  TileMap<typename Stage::A, 3> a_;
  TileMap<typename Stage::B, 3> b_;
  unsigned stage_bytes_;
};

}  // namespace

void launch_wgmma(GpuQueue& queue, const Plan& plan, const Job& job) {
  with_member<Kernel::kWgmma, Kernel::kWgmmaSplit>(
      plan.member, [&]<size_t I>() { launch_wgmma_gemm(queue, plan, job, TmaProducer<kFamily[I]>(job)); });
}

}  // namespace gpuprim::gemm
