#include "gemm/plan.hpp"

#include <algorithm>
#include <limits>

#include "gemm/cost.hpp"
#include "runtime/error.hpp"

namespace gpuprim::gemm {
namespace {

template <class T>
bool allows(const std::optional<T>& forced, const T& value) {
  return !forced || *forced == value;
}

// Over a short K, plain arithmetic rounds so seldom that the tensor cores' truncation would be the larger error. Over a
// long one it is the other way round, unless the tile is small enough for teams of threads to share K.
bool is_accurate(const Member& member, int64_t k) {
  constexpr int kLongK = 192;
  constexpr int kShortestSplit = 48;  // For the kernels that then round after every 16 of K.
  if (member.splits()) return k >= (member.kernel == Kernel::kWgmmaSplit ? kLongK : kShortestSplit);
  return member.kernel != Kernel::kFma || member.tile.area() <= 2048 || k < kLongK;
}

bool can_run(const Member& member, const Shape& shape, const DeviceProperties& device) {
  if (!member.takes(shape.f32)) return false;
  if (shape.size.k == 0 && (member.needs_alignment() || member.has_ring())) return false;  // They need a first step.
  if (member.needs_hopper() && !device.hopper) return false;
  // A swizzled line along N is 64 elements long.
  return !member.uses_tma() || shape.b.row_major || member.tile.n % 64 == 0;
}

// How many stages each of a multiprocessor's blocks has room for.
int stages_that_fit(const Member& member, const DeviceProperties& device, int blocks) {
  constexpr int kReservedBytes = 1024;  // By the driver, for each block.
  const int bytes = device.shared_bytes_per_multiprocessor / blocks - kReservedBytes;
  return std::min((bytes - member.shared_bytes(0)) / member.stage_bytes(), kMaxStages);
}

// A larger cluster is only run on request. It needs that many free multiprocessors side by side, so it could wait for
// as long as another stream holds most of the GPU.
constexpr int kLargestPlannedCluster = 2;

bool is_worth_sharing(const Plan& plan, const Shape& shape) {
  const TileShape tile = plan.member.tile;
  return plan.cluster.area() <= kLargestPlannedCluster && (plan.cluster.m - 1) * tile.m < shape.size.m &&
         (plan.cluster.n - 1) * tile.n < shape.size.n;
}

// A wave that is about square reads least. Rows of different groups share nothing.
int band_shift_of(const Plan& plan, const Shape& shape) {
  const TileShape tile = plan.cluster_tile();
  int shift = 0;
  while (shape.groups == 1 && (tile.m << (2 * shift + 1)) < plan.wave * tile.n) ++shift;
  return shift;
}

class Search {
 public:
  Search(const DeviceProperties& device, const Choices& forced) : device_(device), forced_(forced) {}

  void try_members(const Shape& shape, bool swapped) {
    if (!allows(forced_.swapped, swapped)) return;
    for (const Member& member : kFamily) {
      if (!forced_.kernel && !is_accurate(member, shape.size.k)) continue;
      if (!forced_.kernel && member.realigns() && shape.a.aligned && shape.b.aligned) continue;
      if (allows(forced_.kernel, member.kernel) && allows(forced_.tile, member.tile) &&
          can_run(member, shape, device_)) {
        try_stages({.member = member, .swapped = swapped}, shape);
      }
    }
  }

  const std::optional<Plan>& best() const { return best_; }

 private:
  // One block with a deep pipeline, or two with shallow ones that hide each other's pauses.
  void try_stages(Plan plan, const Shape& shape) {
    const Member& member = plan.member;
    if (!member.has_ring()) {
      if (!forced_.stages) try_clusters(plan, shape, member.resident_blocks());
      return;
    }
    for (int blocks = member.resident_blocks(); blocks >= 1; --blocks) {
      const int room = stages_that_fit(member, device_, blocks);
      plan.stages = forced_.stages.value_or(room);
      if (plan.stages > room || plan.stages < member.fewest_stages()) continue;
      try_clusters(plan, shape, blocks);
      if (forced_.stages) return;
    }
  }

  void try_clusters(Plan plan, const Shape& shape, int blocks) {
    for (const TileShape& cluster : kClusters) {
      if (!allows(forced_.cluster, cluster) || (!plan.member.uses_tma() && cluster.area() > 1)) continue;
      plan.cluster = cluster;
      plan.wave = std::max(device_.multiprocessors * blocks / cluster.area(), 1);
      if (!forced_.cluster && !is_worth_sharing(plan, shape)) continue;
      plan.band_shift = forced_.band_shift.value_or(band_shift_of(plan, shape));
      if (allows(forced_.gathered, false)) try_slices(plan, shape);
      if (allows(forced_.gathered, true)) try_gathering(plan, shape, blocks);
    }
  }

  void try_slices(Plan plan, const Shape& shape) {
    const Schedule unsliced = plan.schedule(shape);
    const int last_wave = unsliced.tiles() % plan.wave;
    // How many tiles there are may only be known on the device, and then all are sliced or none.
    const bool may_slice = last_wave != 0 && (!shape.rows_on_device || unsliced.tiles() < plan.wave);
    const auto consider = [&](int slices) {
      plan.slices = may_slice ? std::clamp(slices, 1, std::max(unsliced.steps, 1)) : 1;
      keep_if_cheaper(plan, shape);
    };
    consider(forced_.slices.value_or(1));
    if (forced_.slices || !may_slice) return;
    // As many as fill four, three or two waves, and from there down to two.
    for (const int waves : {4, 3}) consider(waves * plan.wave / last_wave);
    for (int slices = 2 * plan.wave / last_wave; slices >= 2; slices /= 2) consider(slices);
  }

  void try_gathering(Plan plan, const Shape& shape, int blocks) {
    const int largest = forced_.gathered ? 8 : kLargestPlannedCluster;
    if (!plan.member.can_gather() || shape.rows_on_device) return;
    const Schedule unsliced = plan.schedule(shape);
    plan.gathered = true;
    for (plan.slices = 2; plan.slices <= std::min(largest / plan.cluster.area(), unsliced.steps); ++plan.slices) {
      const int size = plan.slices * plan.cluster.area();
      plan.wave = std::max(device_.multiprocessors * blocks / size, 1) * plan.slices;
      const bool wanted = forced_.slices ? *forced_.slices == plan.slices : unsliced.tiles() <= plan.wave / plan.slices;
      if (wanted && plan.member.gathered_bytes(plan.slices) <= plan.stages * plan.member.stage_bytes()) {
        keep_if_cheaper(plan, shape);
      }
    }
  }

  void keep_if_cheaper(const Plan& plan, const Shape& shape) {
    const double cost = estimate_microseconds(plan, shape, device_);
    if (cost < least_) {
      least_ = cost;
      best_ = plan;
    }
  }

  const DeviceProperties& device_;
  const Choices& forced_;
  std::optional<Plan> best_;
  double least_ = std::numeric_limits<double>::infinity();
};

}  // namespace

Schedule Plan::schedule(const Shape& shape) const {
  const TileShape tile = cluster_tile();
  // Each group but the last may end in a partial tile.
  const int64_t row_tiles = std::min(ceil_div(shape.size.m, tile.m) + shape.groups - 1, shape.size.m);
  Schedule schedule{
      .tile = tile,
      .m = static_cast<int>(shape.size.m),
      .n = static_cast<int>(shape.size.n),
      .steps = static_cast<int>(ceil_div(shape.size.k, member.depth())),
      .batch = static_cast<int>(shape.size.batch),
      .row_tiles = static_cast<int>(row_tiles),
      .column_tiles = static_cast<int>(ceil_div(shape.size.n, tile.n)),
      .slices = slices,
      .gathered = gathered,
      .band_shift = band_shift,
  };
  schedule.whole_tiles = slices > 1 ? schedule.tiles() / wave * wave : schedule.tiles();
  if (gathered) schedule.whole_tiles = 0;
  return schedule;
}

Plan make_plan(const Shape& shape, const DeviceProperties& device, const Choices& forced) {
  Search search(device, forced);
  search.try_members(shape, false);
  if (!shape.rows_on_device) search.try_members(shape.transposed(), true);
  if (const std::optional<Plan>& best = search.best()) return *best;
  fail(GPUPRIM_ERROR_UNSUPPORTED,
       "no kernel for this product and device fits the queue's gemm.* options; set them back to auto");
}

}  // namespace gpuprim::gemm
