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
    {2.95, 0.63, 0.6, 0.434},    // wgmma 128x256
    {2.25, 0.482, 0.458, 1},     // wgmma 128x192
    {2.42, 0.398, 0.3, 0.792},   // wgmma 128x128
    {1.83, 0.18, 0.204, 0.915},  // wgmma 128x64
    {1.88, 0.29, 0.229, 0.84},   // wgmma 64x128
    {1.88, 0.09, 0.135, 0.874},  // wgmma 64x64
    {1.54, 0.07, 0.117, 0.714},  // wgmma 64x32
    {4.67, 1.94, 1.4, 0.936},    // wgmma_split 128x128
    {3.82, 1.01, 0.648, 0.909},  // wgmma_split 128x64
    {2.5, 1.1, 1.2, 1.5},        // wgmma_stream 128x128
    {2, 0.55, 0.9, 1},           // wgmma_stream 128x64
    {2, 0.42, 0.9, 0.9},         // wgmma_stream 128x32
    {2, 0.38, 0.8, 0.9},         // wgmma_stream 64x64
    {2.5, 1.1, 1.5, 2},          // mma 128x128
    {1.99, 0.801, 1, 0.786},     // mma 64x64
    {1.52, 0.4, 1.2, 0.601},     // mma 16x128
    {2.96, 1.83, 1.23, 1.5},     // mma_split 64x128
    {1.82, 1.31, 1.35, 0.86},    // mma_split 32x128
    {2.35, 1.22, 1.36, 0.909},   // mma_split 64x64
    {1.46, 3.18, 3.5, 1.39},     // fma 128x128
    {1.41, 0.792, 0.582, 1.34},  // fma 32x64
    {2.06, 0.622, 0.525, 0.45},  // fma 8x128
}};

constexpr double kMemoryBytesPerMicrosecond = 2.7e6;
constexpr double kCacheBytesPerMicrosecond = 1.03e7;
constexpr double kBlockBytesPerMicrosecond = 8.96e4;
constexpr double kLoadLatency = 1.18;
constexpr double kLooseLoadFactor = 1.19;  // On a step, for each operand that is read in place though misaligned.
constexpr double kMemoryLossWithoutTma = 1.15;
constexpr double kRereadShare = 0.0241;  // Of what other blocks also load, yet comes from memory again.
constexpr double kStorePerElement = 0.000134;
constexpr double kWideStorePerElement = 6e-5;
constexpr double kRowStorePerElement = 4e-5;
constexpr double kTransposedStoreFactor = 1.36;
constexpr double kSumStart = 1.79;
constexpr double kSumPerSlice = 0.00351;
constexpr double kPartialBytesPerMicrosecond = 1.7e6;
constexpr double kCopyStart = 2.73;
constexpr double kCopyBytesPerMicrosecond = 3.31e6;
constexpr double kClusterStart = 0.105;
constexpr double kCrowdingFactor = 1.07;  // For two TMA blocks on a multiprocessor, which drift apart.
constexpr double kIdleDiscount = 0.23;    // Idle multiprocessors leave power and bandwidth to the busy ones.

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
