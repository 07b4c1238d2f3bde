// Feeds the Hopper kernel by TMA, from one thread. A lone thread waits tens of cycles for every branch, and a step of a
// small tile lasts only a few hundred, so each form of the loop is compiled on its own and has no decisions left.
#include "gemm/kernels/wgmma_gemm.cuh"

namespace gpuprim::gemm {
namespace {

// The blocks that need the same part of an operand each load a share of its lines, for all of them. Along K, one box
// spans the panels. Along M or N, each panel is a box.
template <unsigned Rows>
using OperandMap = TileMap<Panel<Rows>, 3>;

int lines_in_share(const Operand& operand, int rows, int sharers) {
  return (operand.layout.row_major ? rows : 64) / sharers;
}

// Returns the bytes that land in a stage. Rows that a short operand lacks are not even filled with zeros: they only
// feed sums that nobody stores.
template <unsigned Rows>
unsigned encode_operand(TileMap<Panel<Rows>, 3>& map, const Operand& operand, int k, int parts, int sharers) {
  const uint64_t count = uint64_t{1} * operand.count * parts;
  const int share = lines_in_share(operand, Rows, sharers);
  if (!operand.layout.row_major) {
    encode(map, operand.matrix.transposed(), count, k, operand.rows, share);
    return Panel<Rows>::kBytes;
  }
  const int lines = std::min(share, operand.rows);
  encode(map, operand.matrix, count, operand.rows, k, lines);
  return lines * sharers * Panel<Rows>::kRowBytes;
}

// A block's share of an operand, for one piece of work.
template <unsigned Rows>
struct Share {
  const OperandMap<Rows>& map;
  int first_line;
  uint16_t sharers;
  int32_t origin[3];
  Reuse reuse;

  template <bool KMajor, class Body>
  __device__ void for_each_box(int step, int part, Body body) const {
    if constexpr (KMajor) {
      body(0, {origin[0] + 64 * step, origin[1], origin[2] + part});
    } else {
#pragma unroll
      for (int row = 0; row < int{Rows}; row += 64)
        body(row, {origin[0] + row, origin[1] + 64 * step, origin[2] + part});
    }
  }

  template <bool KMajor, bool Multicast>
  __device__ void load(void* panels, int step, int part, const PipelineSlot& slot) const {
    for_each_box<KMajor>(step, part, [&](int row, const int32_t (&at)[3]) {
      auto& box = *static_cast<Panel<Rows>*>(panels);
      if constexpr (Multicast) {
        multicast_tile(box, map, at, slot, sharers, row + first_line, reuse);
      } else {
        load_tile(*reinterpret_cast<Panel<Rows>*>(&box(row, 0)), map, at, slot, reuse);
      }
    });
  }

  __device__ void prefetch(bool k_major, int first_step, int end) const {
    const auto fetch = [&](int, const int32_t (&at)[3]) {
      asm volatile(
          "cp.async.bulk.prefetch.tensor.3d.L2.global.L2::cache_hint [%0, {%1, %2, %3}], %4;" ::"l"(&map.descriptor),
          "r"(at[0]), "r"(at[1]), "r"(at[2]), "l"(static_cast<uint64_t>(reuse)));
    };
#pragma unroll 1
    for (int step = first_step; step < end; ++step) {
      k_major ? for_each_box<true>(step, 0, fetch) : for_each_box<false>(step, 0, fetch);
    }
  }
};

template <Member Of>
class TmaProducer {
 public:
  static constexpr Member kMember = Of;
  // Wide tiles need the registers of a whole producer warpgroup. The others leave room for the next kernel's blocks.
  static constexpr RegisterTrade kTrade{Of.tile.n > 128, 232, 40};
  static constexpr int kThreads = kTrade.wanted ? 128 : 32;
  using Stage = Panels<Of.tile>;

  TmaProducer(const Plan& plan, const Job& job)
      : a_share_(lines_in_share(job.a, Of.tile.m, plan.cluster.n)),
        b_share_(lines_in_share(job.b, Of.tile.n, plan.cluster.m)),
        stage_bytes_(encode_operand(a_, job.a, job.k, kParts, plan.cluster.n) +
                     encode_operand(b_, job.b, job.k, kParts, plan.cluster.m)) {}

  __device__ void prefetch_maps() const {
    prefetch_map(a_);
    prefetch_map(b_);
  }

  template <class Shared>
  __device__ void run(const Job& job, Shared& shared, unsigned /*stages*/, Ring& ring, Pieces& pieces,
                      unsigned warp) const {
    if (warp != 0 || !cuda::ptx::elect_sync(~0U)) return;
    const Place place;
    if constexpr (!Of.splits()) pieces.peek([&](const Work& work) { warm_up(job, work); });
    pieces.for_each([&](const Work& work) {
      const auto a = share_of_a(job, work);
      const auto b = share_of_b(job, work);
      with_flags(job.a.layout.row_major, Of.tile.n < 64 || job.b.layout.row_major, [&]<bool AKMajor, bool BKMajor>() {
        with_flags(place.extent.y > 1, place.extent.x > 1, [&]<bool AShared, bool BShared>() {
          pieces.open();
#pragma unroll 1
          for (int step = work.first_step; step < work.first_step + work.steps; ++step) {
#pragma unroll 1
            for (int part = 0; part < kParts; ++part) {
              const PipelineSlot slot = ring.acquire(stage_bytes_);
              b.template load<BKMajor, BShared>(shared.stages[slot.stage].b, step, part, slot);
              a.template load<AKMajor, AShared>(shared.stages[slot.stage].a, step, part, slot);
            }
          }
        });
      });
      pieces.look_ahead();
    });
    if (place.neighbours() > 1) ring.tail();
  }

 private:
  static constexpr int kParts = Of.splits() ? kSplitParts : 1;

  template <unsigned Rows>
  __device__ static Share<Rows> share_of(const OperandMap<Rows>& map, const Job& job, const Operand& operand,
                                         int matrix, int row, int line, uint16_t sharers, bool only_reader) {
    const bool k_major = operand.layout.row_major;
    return {map,
            line,
            sharers,
            {k_major ? 0 : row, k_major ? row + line : line, operand.count > 1 ? matrix * kParts : 0},
            only_reader && operand.count >= job.schedule.batch ? Reuse::kNone : Reuse::kLikely};
  }

  __device__ Share<Of.tile.m> share_of_a(const Job& job, const Work& work) const {
    const Place place;
    return share_of(a_, job, job.a, work.batch, work.row + static_cast<int>(place.index.x) * Of.tile.m,
                    static_cast<int>(place.index.y) * a_share_, place.column_mask(), job.schedule.column_tiles == 1);
  }

  __device__ Share<Of.tile.n> share_of_b(const Job& job, const Work& work) const {
    const Place place;
    return share_of(b_, job, job.b, work.b_index, work.column + static_cast<int>(place.index.y) * Of.tile.n,
                    static_cast<int>(place.index.x) * b_share_, place.row_mask(), work.has_all_rows);
  }

  // As in warm_up.cuh. More steps would delay the loads of a product that is bound by memory.
  __device__ void warm_up(const Job& job, const Work& work) const {
    const int end = work.first_step + (work.steps <= 4 ? work.steps : 2);
    if (work.row == 0 && !job.b.is_copy) share_of_b(job, work).prefetch(job.b.layout.row_major, work.first_step, end);
    if (work.column == 0 && !job.a.is_copy)
      share_of_a(job, work).prefetch(job.a.layout.row_major, work.first_step, end);
  }

  OperandMap<Of.tile.m> a_;
  OperandMap<Of.tile.n> b_;
  int a_share_;
  int b_share_;
  unsigned stage_bytes_;
};

}  // namespace

void launch_wgmma(GpuQueue& queue, const Plan& plan, const Job& job) {
  with_member<Kernel::kWgmma, Kernel::kWgmmaSplit>(
      plan.member, [&]<size_t I>() { launch_wgmma_gemm(queue, plan, job, TmaProducer<kFamily[I]>(plan, job)); });
}

}  // namespace gpuprim::gemm
