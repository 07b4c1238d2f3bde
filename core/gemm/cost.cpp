// The constants are microseconds and bytes on an H100, fitted to timings of every plan over random shapes.
#include "gemm/cost.hpp"

#include <algorithm>
#include <cmath>

namespace gpuprim::gemm {
namespace {

struct MemberCost {
  double start;  // Once.
  double step;   // Of a multiprocessor's time.
  double delay;  // Of a step, however many blocks share the multiprocessor.
  double tile;   // Its set-up and its stores, likewise.
};

// In the order of kFamily.
constexpr std::array<MemberCost, kFamily.size()> kMemberCosts{{
    {1.71, 0.799, 0.678, 1.27},   // wgmma 128x256
    {0.826, 0.633, 0.532, 1.52},  // wgmma 128x192
    {1.05, 0.495, 0.303, 1.16},   // wgmma 128x128
    {0.828, 0.315, 0.186, 1.16},  // wgmma 128x64
    {1.16, 0.321, 0.209, 0.969},  // wgmma 64x128
    {0.934, 0.09, 0.122, 0.995},  // wgmma 64x64
    {0.566, 0.07, 0.104, 0.932},  // wgmma 64x32
    {2.35, 2.13, 1.66, 0.93},     // wgmma_split 128x128
    {2.32, 1.13, 0.706, 0.825},   // wgmma_split 128x64
    {1.66, 1.6, 1.6, 1.55},       // wgmma_stream 128x128
    {0.957, 1.14, 1.38, 1.58},    // wgmma_stream 128x64
    {1, 0.896, 1.17, 0.102},      // wgmma_stream 128x32
    {3.19, 0.869, 0.294, 0.303},  // wgmma_stream 64x64
    {2.42, 2.7, 1.68, 2.34},      // mma 128x128
    {1.43, 0.774, 1.21, 1.47},    // mma 64x128
    {1.39, 0.593, 0.744, 0.819},  // mma 64x64
    {1.59, 0.673, 0.889, 1.22},   // mma 32x128
    {1.38, 0.402, 0.993, 0.844},  // mma 16x128
    {1.43, 1.83, 1.98, 0.915},    // mma_split 64x128
    {1.74, 1.27, 1.34, 0.529},    // mma_split 32x128
    {2.09, 1.21, 1.36, 0.455},    // mma_split 64x64
    {1.25, 3.02, 1.7, 1.58},      // fma 128x128
    {1.39, 1.61, 1.58, 1.16},     // fma 64x128
    {1.71, 2.2, 1.27, 0.964},     // fma 32x256
    {1.21, 0.775, 0.507, 1.47},   // fma 32x64
    {1.98, 0.636, 0.469, 0.233},  // fma 8x128
    {0.241, 0.496, 0.757, 1.16},  // dot 4x64
    {0.382, 0.678, 0.793, 1.25},  // dot 4x16
    {1.63, 1.31, 0.332, 0.182},   // dot 4x4
    {1.08, 0.65, 0.743, 0.122},   // dot 1x64
    {1.19, 1.16, 0.318, 0.164},   // dot 1x16
    {1.03, 1.75, 0.363, 0.242},   // dot 1x4
}};

constexpr double kMemoryBytesPerMicrosecond = 3.29e6;
constexpr double kCacheBytesPerMicrosecond = 1.29e7;
constexpr double kBlockBytesPerMicrosecond = 8.95e4;
constexpr double kLoadLatency = 1.29;
constexpr double kLooseLoadFactor = 1.44;     // On a step, for each operand that is read in place though misaligned.
constexpr double kScatteredFactor = 1.22;     // On a dot step whose lanes run along K, if A does not.
constexpr double kTransposingFactor = 1.1;    // On a step of staged f32, for each operand that runs along K.
constexpr double kRunOverheadBytes = 4.27;    // What memory loses on each run, where lines run along M or N.
constexpr double kEmptyStepDiscount = 0.502;  // For the part of a last step that lies beyond K.
constexpr double kWriteFactor = 1.18;
constexpr double kCopyLineOverhead = 38.1;  // In elements.
constexpr double kMemoryLossWithoutTma = 1;
constexpr double kRereadShare = 0.0365;  // Of what other blocks also load, yet comes from memory again.
constexpr double kStorePerElement = 4.67e-5;
constexpr double kWideStorePerElement = 0.000119;
constexpr double kRowStorePerElement = 5.83e-5;
constexpr double kTransposedStoreFactor = 3.1;
constexpr double kSumStart = 1.45;
constexpr double kSumPerSlice = 0.00551;
constexpr double kPartialBytesPerMicrosecond = 1.3e6;
constexpr double kCopyStart = 2.46;
constexpr double kCopyBytesPerMicrosecond = 2.91e6;
constexpr double kClusterStart = 0.257;
constexpr double kCrowdingFactor = 1.13;  // For two TMA blocks on a multiprocessor, which drift apart.
constexpr double kIdleDiscount = 0.48;    // Idle multiprocessors leave power and bandwidth to the busy ones.

// Two limits that bind at once take a little longer than either.
double overlapped(double first, double second) {
  const auto fourth_power = [](double x) { return x * x * x * x; };
  return std::sqrt(std::sqrt(fourth_power(first) + fourth_power(second)));
}

class Estimate {
 public:
  Estimate(const Plan& plan, const Shape& shape, const DeviceProperties& device)
      : plan_(plan),
        shape_(shape),
        schedule_(plan.schedule(shape)),
        cost_(kMemberCosts.at(std::ranges::find(kFamily, plan.member) - kFamily.begin())),
        multiprocessors_(device.multiprocessors),
        rows_(std::min(schedule_.m, plan.member.tile.m)),
        columns_(std::min(schedule_.n, plan.member.tile.n)),
        a_elements_(1.0 * schedule_.m * static_cast<double>(shape.size.k * shape.a_count)),
        b_elements_(1.0 * schedule_.n * static_cast<double>(shape.size.k * shape.b_count)),
        parts_(plan.member.kernel == Kernel::kWgmmaSplit ? kSplitParts : 1),
        element_bytes_(shape.f32 && parts_ == 1 ? 4 : 2 * parts_) {}

  double total() const {
    const int sliced = schedule_.sliced_tiles();
    const double main = waves(schedule_.tiles() - sliced, 1) + waves(sliced, schedule_.slices);
    return cost_.start + (plan_.cluster.area() > 1 ? kClusterStart : 0) + copies() + main + sum_of_slices();
  }

 private:
  double waves(int tiles, int slices) const {
    if (tiles == 0) return 0;
    const double pieces = 1.0 * tiles * slices;
    const double blocks = pieces * plan_.cluster.area();
    const double steps =
        ceil_div(schedule_.steps, slices) - (slices == 1 ? kEmptyStepDiscount * empty_share_of_last_step() : 0);
    const double block_bytes = (rows_ + columns_) * plan_.member.depth() * element_bytes_;
    const double stores = rows_ * columns_ * store_per_element(slices > 1);

    // The work of the busiest multiprocessor, and the chain of waits of one of its blocks.
    const double turns = std::ceil(blocks / multiprocessors_);
    const double idle_share = 1 - blocks / multiprocessors_ / turns;
    const double step = std::max(cost_.step * layout_factor(), block_bytes / kBlockBytesPerMicrosecond);
    const double work = turns * (steps * step * (1 - kIdleDiscount * idle_share) + stores);
    const double delay =
        std::max(cost_.delay * layout_factor(), plan_.stages > 0 ? kLoadLatency * parts_ / plan_.stages : 0);
    const double chain = std::ceil(pieces / plan_.wave) * (steps * delay + cost_.tile + stores);

    const double loaded =
        blocks * steps * (rows_ / plan_.cluster.n + columns_ / plan_.cluster.m) * plan_.member.depth() * element_bytes_;
    const double share = 1.0 * tiles / schedule_.tiles();
    const double read = share * (read_bytes(a_elements_, shape_.a, rows_ * plan_.cluster.m) +
                                 read_bytes(b_elements_, shape_.b, columns_ * plan_.cluster.n));
    const double written = share * schedule_.batch * schedule_.m * schedule_.n * shape_.output_bytes;
    const double memory = (read + kRereadShare * std::max(loaded - read, 0.0) + kWriteFactor * written) /
                          kMemoryBytesPerMicrosecond * (plan_.member.uses_tma() ? 1 : kMemoryLossWithoutTma);
    const bool crowded = plan_.member.uses_tma() && turns > 1 && plan_.wave * plan_.cluster.area() > multiprocessors_;
    return overlapped(std::max(work, chain), std::max(memory, loaded / kCacheBytesPerMicrosecond)) *
           (crowded ? kCrowdingFactor : 1);
  }

  double empty_share_of_last_step() const {
    return plan_.member.uses_tma() ? 0 : schedule_.steps - static_cast<double>(shape_.size.k) / plan_.member.depth();
  }

  double read_bytes(double elements, Layout layout, double rows) const {
    const bool in_short_runs = !layout.row_major && rows >= 32;
    return elements * (element_bytes_ + (in_short_runs ? kRunOverheadBytes / rows : 0));
  }

  double layout_factor() const {
    const Kernel kernel = plan_.member.kernel;
    if (kernel == Kernel::kDot) return shape_.b.row_major && !shape_.a.row_major ? kScatteredFactor : 1;
    if (kernel == Kernel::kFma || kernel == Kernel::kMmaSplit) {
      return (shape_.a.row_major ? kTransposingFactor : 1) * (shape_.b.row_major ? kTransposingFactor : 1);
    }
    if (kernel != Kernel::kMma || plan_.member.needs_alignment()) return 1;
    return (shape_.a.aligned ? 1 : kLooseLoadFactor) * (shape_.b.aligned ? 1 : kLooseLoadFactor);
  }

  double store_per_element(bool partial) const {
    if (partial) return 0;
    if (!shape_.d.row_major) return kStorePerElement * kTransposedStoreFactor;
    if (shape_.output_bytes == 4) return kWideStorePerElement;
    if (plan_.member.kernel != Kernel::kWgmma || plan_.member.tile.n % 64 != 0) return kStorePerElement;
    return shape_.d.aligned ? 0 : kRowStorePerElement;
  }

  double copies() const {
    const auto copied = [&](Layout layout, double elements, int64_t rows) {
      const auto line = static_cast<double>(std::max<int64_t>(layout.row_major ? shape_.size.k : rows, 1));
      return plan_.copies(layout) ? elements * (1 + kCopyLineOverhead / line) : 0;
    };
    const double elements = copied(shape_.a, a_elements_, schedule_.m) + copied(shape_.b, b_elements_, schedule_.n);
    if (elements == 0) return 0;
    return kCopyStart + elements * ((shape_.f32 ? 4 : 2) + element_bytes_) / kCopyBytesPerMicrosecond;
  }

  double sum_of_slices() const {
    const double blocks = 1.0 * schedule_.sliced_tiles() * schedule_.slices * plan_.cluster.area();
    if (blocks == 0) return 0;
    return kSumStart + kSumPerSlice * schedule_.slices +
           blocks * rows_ * columns_ * sizeof(float) / kPartialBytesPerMicrosecond;
  }

  const Plan& plan_;
  const Shape& shape_;
  Schedule schedule_;
  MemberCost cost_;
  double multiprocessors_;
  double rows_;  // Of a block's tile, that exist.
  double columns_;
  double a_elements_;
  double b_elements_;
  int parts_;
  int element_bytes_;  // As the main kernel reads them.
};

}  // namespace

double estimate_microseconds(const Plan& plan, const Shape& shape, const DeviceProperties& device) {
  return Estimate(plan, shape, device).total();
}

}  // namespace gpuprim::gemm
