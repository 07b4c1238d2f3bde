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
    {3.01, 0.728, 0.699, 0.729},  // wgmma 128x256
    {1.92, 0.487, 0.523, 1.22},   // wgmma 128x192
    {1.93, 0.424, 0.337, 0.921},  // wgmma 128x128
    {1.65, 0.291, 0.19, 0.986},   // wgmma 128x64
    {1.92, 0.293, 0.228, 0.847},  // wgmma 64x128
    {1.74, 0.09, 0.139, 0.83},    // wgmma 64x64
    {0.895, 0.07, 0.103, 0.915},  // wgmma 64x32
    {3.43, 1.97, 1.46, 0.938},    // wgmma_split 128x128
    {3.45, 1.06, 0.659, 0.916},   // wgmma_split 128x64
    {3.61, 1.55, 0.86, 0.992},    // wgmma_stream 128x128
    {2.15, 1.02, 1.28, 0.868},    // wgmma_stream 128x64
    {1.55, 0.781, 1.01, 0.213},   // wgmma_stream 128x32
    {3.09, 0.762, 0.368, 0.39},   // wgmma_stream 64x64
    {2.75, 1.29, 1.66, 2.3},      // mma 128x128
    {1.75, 0.6, 1.1, 0.8},        // mma 64x64
    {1.6, 0.7, 1.2, 0.6},         // mma 32x128
    {1.52, 0.4, 1.2, 0.476},      // mma 16x128
    {2.56, 1.9, 2.07, 1.35},      // mma_split 64x128
    {1.89, 1.3, 1.38, 0.7},       // mma_split 32x128
    {2.3, 1.27, 1.42, 0.712},     // mma_split 64x64
    {1.16, 3.13, 3.19, 1.84},     // fma 128x128
    {1.19, 0.833, 0.483, 1.57},   // fma 32x64
    {2.06, 0.58, 0.368, 0.174},   // fma 8x128
    {0.9, 0.35, 0.8, 0.3},        // dot 4x64
    {0.9, 0.35, 0.8, 0.3},        // dot 4x16
    {0.9, 0.35, 0.8, 0.3},        // dot 4x4
    {0.9, 0.35, 0.8, 0.3},        // dot 1x64
    {0.9, 0.35, 0.8, 0.3},        // dot 1x16
    {0.9, 0.35, 0.8, 0.3},        // dot 1x4
}};

constexpr double kMemoryBytesPerMicrosecond = 3.61e6;
constexpr double kCacheBytesPerMicrosecond = 8.47e6;
constexpr double kBlockBytesPerMicrosecond = 1.22e5;
constexpr double kLoadLatency = 1.31;
constexpr double kLooseLoadFactor = 1.19;  // On a step, for each operand that is read in place though misaligned.
constexpr double kMemoryLossWithoutTma = 1.21;
constexpr double kRereadShare = 0.0852;  // Of what other blocks also load, yet comes from memory again.
constexpr double kStorePerElement = 9.01e-5;
constexpr double kWideStorePerElement = 5.18e-5;
constexpr double kRowStorePerElement = 6.57e-5;
constexpr double kTransposedStoreFactor = 1.71;
constexpr double kSumStart = 1.36;
constexpr double kSumPerSlice = 0.0037;
constexpr double kPartialBytesPerMicrosecond = 1.26e6;
constexpr double kCopyStart = 2.46;
constexpr double kCopyBytesPerMicrosecond = 3.31e6;
constexpr double kClusterStart = 0.227;
constexpr double kCrowdingFactor = 1.14;  // For two TMA blocks on a multiprocessor, which drift apart.
constexpr double kIdleDiscount = 0.0788;  // Idle multiprocessors leave power and bandwidth to the busy ones.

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
    const double steps = ceil_div(schedule_.steps, slices);
    const double block_bytes = (rows_ + columns_) * plan_.member.depth() * element_bytes_;
    const double stores = rows_ * columns_ * store_per_element(slices > 1);

    // The work of the busiest multiprocessor, and the chain of waits of one of its blocks.
    const double turns = std::ceil(blocks / multiprocessors_);
    const double idle_share = 1 - blocks / multiprocessors_ / turns;
    const double step = std::max(cost_.step * loose_factor(), block_bytes / kBlockBytesPerMicrosecond);
    const double work = turns * (steps * step * (1 - kIdleDiscount * idle_share) + stores);
    const double delay =
        std::max(cost_.delay * loose_factor(), plan_.stages > 0 ? kLoadLatency * parts_ / plan_.stages : 0);
    const double chain = std::ceil(pieces / plan_.wave) * (steps * delay + cost_.tile + stores);

    const double loaded =
        blocks * steps * (rows_ / plan_.cluster.n + columns_ / plan_.cluster.m) * plan_.member.depth() * element_bytes_;
    const double share = 1.0 * tiles / schedule_.tiles();
    const double read = share * (a_elements_ + b_elements_) * element_bytes_;
    const double written = share * schedule_.batch * schedule_.m * schedule_.n * shape_.output_bytes;
    const double memory = (read + kRereadShare * std::max(loaded - read, 0.0) + written) / kMemoryBytesPerMicrosecond *
                          (plan_.member.uses_tma() ? 1 : kMemoryLossWithoutTma);
    const bool crowded = plan_.member.uses_tma() && turns > 1 && plan_.wave * plan_.cluster.area() > multiprocessors_;
    return overlapped(std::max(work, chain), std::max(memory, loaded / kCacheBytesPerMicrosecond)) *
           (crowded ? kCrowdingFactor : 1);
  }

  double loose_factor() const {
    if (plan_.member.kernel != Kernel::kMma || plan_.member.needs_alignment()) return 1;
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
    const double elements = (plan_.copies(shape_.a) ? a_elements_ : 0) + (plan_.copies(shape_.b) ? b_elements_ : 0);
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
