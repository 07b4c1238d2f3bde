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

bool can_run(const Member& member, const Shape& shape, const DeviceProperties& device) {
  if (member.takes_f32() != shape.f32) return false;
  if (shape.size.k == 0 && member.needs_alignment()) return false;  // There is nothing to map or repack.
  // A swizzled line along N is 64 elements long.
  return !member.uses_tma() || (device.hopper && (shape.b.row_major || member.tile.n % 64 == 0));
}

// 0 if the forced number does not fit.
int stages_of(const Member& member, const DeviceProperties& device, std::optional<int> forced) {
  const int room = (device.shared_bytes_per_block - member.shared_bytes(0)) / member.stage_bytes();
  const int fewest = member.kernel == Kernel::kWgmmaSplit ? kSplitParts : 2;
  const int stages = forced.value_or(std::min(room, kMaxStages));
  return stages >= fewest && stages <= room ? stages : 0;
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
      if (allows(forced_.kernel, member.kernel) && allows(forced_.tile, member.tile) &&
          can_run(member, shape, device_)) {
        try_clusters({.member = member, .swapped = swapped}, shape);
      }
    }
  }

  const std::optional<Plan>& best() const { return best_; }

 private:
  void try_clusters(Plan plan, const Shape& shape) {
    const bool tma = plan.member.uses_tma();
    plan.stages = tma ? stages_of(plan.member, device_, forced_.stages) : 0;
    if (tma ? plan.stages == 0 : forced_.stages.has_value()) return;
    for (const TileShape& cluster : kClusters) {
      // How many clusters of four fit differs from card to card, so they are only run on request.
      const bool wanted = forced_.cluster ? *forced_.cluster == cluster : cluster.area() <= 2;
      if (!wanted || (!tma && cluster.area() > 1)) continue;
      plan.cluster = cluster;
      plan.wave = std::max(device_.multiprocessors * plan.member.resident_blocks() / cluster.area(), 1);
      plan.band_shift = forced_.band_shift.value_or(band_shift_of(plan, shape));
      try_slices(plan, shape);
    }
  }

  void try_slices(Plan plan, const Shape& shape) {
    const Schedule unsliced = plan.schedule(shape);
    const int last_wave = unsliced.tiles() % plan.wave;
    // How many tiles there are may only be known on the device, and then all are sliced or none.
    const bool may_slice = last_wave != 0 && (!shape.rows_on_device || unsliced.tiles() < plan.wave);
    const auto consider = [&](int slices) {
      plan.slices = may_slice ? std::clamp(slices, 1, std::max(unsliced.steps, 1)) : 1;
      const double cost = estimate_microseconds(plan, shape, device_);
      if (cost < least_) {
        least_ = cost;
        best_ = plan;
      }
    };
    consider(forced_.slices.value_or(1));
    if (forced_.slices || !may_slice) return;
    // From as many as fill two waves, down to two.
    for (int slices = 2 * plan.wave / last_wave; slices >= 2; slices /= 2) consider(slices);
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
      .band_shift = band_shift,
  };
  schedule.whole_tiles = slices > 1 ? schedule.tiles() / wave * wave : schedule.tiles();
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
