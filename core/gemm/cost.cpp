// The constants are microseconds and bytes on an H100, fitted to timings of every plan over random shapes.
#include "gemm/cost.hpp"

#include <algorithm>
#include <cmath>

namespace gpuprim::gemm {
namespace {

struct MemberCost {
  double start;   // Once.
  double step;    // Of a multiprocessor's time.
  double delay;   // Of a step, however many blocks share the multiprocessor.
  double tile;    // Its set-up and its stores, likewise.
  double finish;  // Of a multiprocessor's time, for each tile.
  double memory;  // A factor on the time that its traffic takes.
};

// In the order of kFamily.
constexpr std::array<MemberCost, kFamily.size()> kMemberCosts{{
    {1.35, 0.7, 0.66, 1.29, 0.106, 1.21},        // wgmma 128x256
    {0.62, 0.552, 0.517, 1.8, 0.102, 1.16},      // wgmma 128x192
    {0.911, 0.439, 0.35, 1.15, 0.0999, 1.14},    // wgmma 128x128
    {0.599, 0.294, 0.197, 1.46, 0.0796, 1},      // wgmma 128x64
    {0.974, 0.326, 0.21, 1.22, 0.0723, 1.03},    // wgmma 64x128
    {0.779, 0.09, 0.119, 1.2, 0.0953, 1},        // wgmma 64x64
    {0.565, 0.07, 0.0987, 0.908, 0.1, 0.844},    // wgmma 64x32
    {2.03, 2.14, 1.77, 0.95, 0.0782, 1.25},      // wgmma_split 128x128
    {1.77, 1.16, 0.841, 1.21, 0.136, 0.997},     // wgmma_split 128x64
    {1.97, 1.58, 1.58, 1.67, 0.1, 1.64},         // wgmma_stream 128x128
    {0.876, 1.14, 1.42, 2.64, 0.458, 1.11},      // wgmma_stream 128x64
    {0.693, 0.795, 1.34, 0.362, 0.602, 1.33},    // wgmma_stream 128x32
    {3.64, 0.895, 0.294, 0.303, 0.0182, 0.351},  // wgmma_stream 64x64
    {2.75, 1.29, 1.66, 2.3, 0.1, 1.2},           // mma 128x128
    {1.49, 0.754, 1.26, 2.07, 0.211, 1.04},      // mma 64x128
    {1.49, 0.516, 0.794, 0.685, 0.744, 1.78},    // mma 64x64
    {1.34, 0.622, 0.909, 1.6, 0.804, 0.896},     // mma 32x128
    {1.03, 0.402, 1.01, 1.55, 0.1, 1.01},        // mma 16x128
    {1.86, 1.92, 2.09, 0.916, 0.1, 0.983},       // mma_split 64x128
    {2.08, 1.32, 1.46, 0.404, 0.122, 1.18},      // mma_split 32x128
    {2.52, 1.25, 1.45, 0.387, 0.12, 0.956},      // mma_split 64x64
    {1.95, 3.43, 1.8, 1.8, 0.11, 0.762},         // fma 128x128
    {1.38, 1.84, 1.99, 0.538, 0.107, 1.11},      // fma 64x128
    {2.17, 2.48, 1.43, 0.855, 0.123, 0.68},      // fma 32x256
    {1.69, 0.748, 0.512, 0.844, 0.544, 0.624},   // fma 32x64
    {1.73, 0.586, 0.592, 0.281, 0.481, 1.17},    // fma 8x128
    {0.0602, 0.425, 0.658, 1.31, 0.773, 1.06},   // dot 4x64
    {0.129, 0.473, 0.784, 1.46, 0.974, 1.44},    // dot 4x16
    {0.895, 1.12, 0.332, 0.182, 0.705, 1.39},    // dot 4x4
    {0.912, 0.657, 0.818, 0.219, 0.198, 0.731},  // dot 1x64
    {0.832, 1.06, 0.318, 0.164, 0.287, 0.724},   // dot 1x16
    {1.07, 1.39, 0.363, 0.242, 0.119, 1.27},     // dot 1x4
}};

constexpr double kMemoryBytesPerMicrosecond = 3.57e6;
constexpr double kCacheBytesPerMicrosecond = 1.34e7;
constexpr double kBlockBytesPerMicrosecond = 9.93e4;
constexpr double kLoadLatency = 1.37;
constexpr double kLooseLoadFactor = 1.4;      // On a step, for each operand that is read in place though misaligned.
constexpr double kScatteredFactor = 1.28;     // On a dot step whose lanes run along K, if A does not.
constexpr double kTransposingFactor = 1.08;   // On a step of staged f32, for each operand that runs along K.
constexpr double kRunOverheadBytes = 3.32;    // What memory loses on each run, where lines run along M or N.
constexpr double kEmptyStepDiscount = 0.652;  // For the part of a last step that lies beyond K.
constexpr double kWriteFactor = 1.04;
constexpr double kCopyLineOverhead = 39.8;  // In elements.
constexpr double kRereadShare = 0.26;       // Of what other blocks also load, yet comes from memory again.
constexpr double kStorePerElement = 2.71e-5;
constexpr double kWideStorePerElement = 0.000121;
constexpr double kRowStorePerElement = 5.85e-5;
constexpr double kTransposedStoreFactor = 5.9;
constexpr double kSumStart = 1.51;
constexpr double kSumPerSlice = 0.00486;
constexpr double kPartialBytesPerMicrosecond = 1.34e6;
constexpr double kCopyStart = 2.64;
constexpr double kCopyBytesPerMicrosecond = 3.1e6;
constexpr double kMemoryStart = 0.234;
constexpr double kPartialStorePerElement = 6.34e-6;
constexpr double kClusterStart = 0.315;
constexpr double kCrowdingFactor = 1.1;  // For two TMA blocks on a multiprocessor, which drift apart.
constexpr double kIdleDiscount = 0.313;  // Idle multiprocessors leave power and bandwidth to the busy ones.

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
        b_elements_(1.0 * schedule_.n *
                    static_cast<double>(shape.size.k * std::min(shape.b_count, shape.size.batch * shape.size.m))),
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
    const double step =
        std::max(cost_.step * layout_factor() * group_factor(), block_bytes / kBlockBytesPerMicrosecond);
    const double work = turns * (steps * step * (1 - kIdleDiscount * idle_share) + stores + cost_.finish);
    const double delay = std::max(cost_.delay * layout_factor() * group_factor(),
                                  plan_.stages > 0 ? kLoadLatency * parts_ / plan_.stages : 0);
    const double chain = std::ceil(pieces / plan_.wave) * (steps * delay + cost_.tile + stores);

    const double loaded =
        blocks * steps * (rows_ / plan_.cluster.n + columns_ / plan_.cluster.m) * plan_.member.depth() * element_bytes_;
    const double share = 1.0 * tiles / schedule_.tiles();
    const double read = share * (read_bytes(a_elements_, shape_.a, rows_ * plan_.cluster.m) +
                                 read_bytes(b_elements_, shape_.b, columns_ * plan_.cluster.n));
    const double written = share * schedule_.batch * schedule_.m * schedule_.n * shape_.output_bytes;
    const double memory = (read + kRereadShare * std::max(loaded - read, 0.0) + kWriteFactor * written) /
                              kMemoryBytesPerMicrosecond * cost_.memory +
                          kMemoryStart;
    const bool crowded = plan_.member.uses_tma() && turns > 1 && plan_.wave * plan_.cluster.area() > multiprocessors_;
    return overlapped(std::max(work, chain), std::max(memory, loaded / kCacheBytesPerMicrosecond)) *
           (crowded ? kCrowdingFactor : 1);
  }

  double empty_share_of_last_step() const {
    return plan_.member.uses_tma() ? 0 : schedule_.steps - static_cast<double>(shape_.size.k) / plan_.member.depth();
  }

  // The schedule allows for the most tiles that groups can need. Usually there are fewer, and a warpgroup without rows
  // sits out.
  double group_factor() const {
    if (shape_.groups == 1 || !plan_.member.uses_tma()) return 1;
    return std::max(1.0 * schedule_.m / schedule_.row_tiles / schedule_.tile.m, 0.5);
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
    if (partial) return kPartialStorePerElement;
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
