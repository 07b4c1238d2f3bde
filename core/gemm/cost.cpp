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
    {1.56, 0.696, 0.565, 1.13, 0.14, 1.29},       // wgmma 128x256
    {1.12, 0.522, 0.47, 1.76, 0.123, 1.16},       // wgmma 128x192
    {1.16, 0.411, 0.297, 1.3, 0.125, 1.2},        // wgmma 128x128
    {0.71, 0.322, 0.174, 1.79, 0.206, 1.06},      // wgmma 128x64
    {0.974, 0.286, 0.202, 1.34, 0.0416, 1.1},     // wgmma 64x128
    {0.828, 0.09, 0.122, 1.28, 0.181, 1.03},      // wgmma 64x64
    {0.577, 0.143, 0.137, 1.07, 0.0575, 0.987},   // wgmma 64x32
    {2.04, 2.29, 1.95, 0.884, 0.0756, 1.1},       // wgmma_split 128x128
    {1.64, 1.16, 1.01, 0.958, 0.151, 1.15},       // wgmma_split 128x64
    {1.59, 1.58, 1.58, 1.88, 0.1, 1.11},          // wgmma_stream 128x128
    {0.535, 1.14, 1.42, 2.82, 0.63, 1.06},        // wgmma_stream 128x64
    {0.257, 0.773, 1.43, 0.383, 0.851, 1.15},     // wgmma_stream 128x32
    {2.81, 0.895, 0.294, 0.303, 0.0137, 1.01},    // wgmma_stream 64x64
    {1.84, 1.27, 2.61, 4.41, 0.1, 1.09},          // mma 128x128
    {1.09, 0.729, 1.45, 2.06, 0.246, 1.14},       // mma 64x128
    {1.09, 0.466, 0.755, 0.841, 0.855, 1.12},     // mma 64x64
    {0.803, 0.588, 0.926, 1.61, 0.953, 1.17},     // mma 32x128
    {0.415, 0.402, 0.912, 1.59, 0.1, 1.47},       // mma 16x128
    {2.07, 1.9, 2.09, 0.814, 0.105, 1.11},        // mma_split 64x128
    {1.85, 1.36, 1.46, 0.353, 0.144, 1.09},       // mma_split 32x128
    {2.43, 1.25, 1.45, 0.33, 0.137, 1.09},        // mma_split 64x64
    {2.54, 3.43, 1.7, 1.51, 0.12, 1.11},          // fma 128x128
    {1.27, 1.96, 2.3, 0.275, 0.148, 1.11},        // fma 64x128
    {2.03, 2.65, 1.2, 0.794, 0.147, 1.05},        // fma 32x256
    {1.34, 0.878, 0.65, 0.759, 0.467, 1.06},      // fma 32x64
    {1.46, 0.625, 0.595, 0.378, 0.529, 1.1},      // fma 8x128
    {0.0209, 0.425, 0.647, 1.25, 0.808, 1.08},    // dot 4x64
    {0.0382, 0.473, 0.746, 1.27, 1.11, 1.37},     // dot 4x16
    {0.786, 1.2, 0.332, 0.182, 0.644, 1.09},      // dot 4x4
    {0.714, 0.756, 0.835, 0.0451, 0.249, 0.925},  // dot 1x64
    {0.832, 1.13, 0.318, 0.164, 0.12, 1.01},      // dot 1x16
    {1.03, 1.71, 0.363, 0.242, 0.0237, 1.17},     // dot 1x4
    {3.09, 0.503, 0.507, 0.909, 0.1, 1.09},       // wgmma_realign 128x128
    {1.58, 0.45, 0.45, 1.91, 0.08, 0.835},        // wgmma_realign 128x64
    {3.16, 0.444, 0.714, 0.409, 0.0437, 1.17},    // wgmma_realign 64x128
    {2.77, 0.285, 0.423, 0.852, 0.778, 1.05},     // wgmma_realign 64x64
}};

constexpr double kMemoryBytesPerMicrosecond = 3.44e6;
constexpr double kCacheBytesPerMicrosecond = 1.23e7;
constexpr double kBlockBytesPerMicrosecond = 8.61e4;
constexpr double kLoadLatency = 1.09;
constexpr double kLooseLoadFactor = 1.4;     // On a step, for each operand that is read in place though misaligned.
constexpr double kScatteredFactor = 1.23;    // On a dot step whose lanes run along K, if A does not.
constexpr double kTransposingFactor = 1.04;  // On a step of staged f32, for each operand that runs along K.
constexpr double kRunOverheadBytes = 3.27;   // What memory loses on each run, where lines run along M or N.
constexpr double kEmptyStepDiscount = 0.68;  // For the part of a last step that lies beyond K.
constexpr double kWriteFactor = 0.903;
constexpr double kCopyLineOverhead = 37.1;  // In elements.
constexpr double kRereadShare = 0.11;       // Of what other blocks also load, yet comes from memory again.
constexpr double kStorePerElement = 2.9e-5;
constexpr double kWideStorePerElement = 0.000149;
constexpr double kRowStorePerElement = 8.02e-5;
constexpr double kTransposedStoreFactor = 6.72;
constexpr double kSumStart = 1.72;
constexpr double kPartialBytesPerMicrosecond = 1.46e6;
constexpr double kGatherStart = 0.429;
constexpr double kGatherPerSlice = 0.041;
constexpr double kGatherPerElement = 4.88e-5;
constexpr double kCopyStart = 2.72;
constexpr double kCopyBytesPerMicrosecond = 3.35e6;
constexpr double kMemoryStart = 0.536;
constexpr double kPartialStorePerElement = 8.44e-6;
constexpr double kClusterStart = 0.481;              // For each doubling.
constexpr double kMulticastDiscount = 0.1;           // On a step, for the share of its bytes that another block loads.
constexpr double kPairBytesPerMicrosecond = 1.73e5;  // That two adjacent multiprocessors can ask for.
constexpr double kRealignShare = 0.252;              // Of a step, for each 64 misaligned rows.
constexpr double kEdgeSteps = 0.467;                 // What the realigning loader spends on the ends of K.
constexpr double kCrowdingFactor = 1.1;              // For two TMA blocks on a multiprocessor, which drift apart.
constexpr double kIdleDiscount = 0.328;              // Idle multiprocessors leave power and bandwidth to the busy ones.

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
    return cost_.start + kClusterStart * std::log2(plan_.cluster.area()) + copies() + main + sum_of_slices();
  }

 private:
  double waves(int tiles, int slices) const {
    if (tiles == 0) return 0;
    const double pieces = 1.0 * tiles * slices;
    const double blocks = pieces * plan_.cluster.area();
    const double steps = ceil_div(schedule_.steps, slices) -
                         (slices == 1 ? kEmptyStepDiscount * empty_share_of_last_step() : 0) +
                         (plan_.member.realigns() ? kEdgeSteps : 0);
    const double block_bytes = (rows_ + columns_) * plan_.member.depth() * element_bytes_;
    const double stores = rows_ * columns_ * store_per_element(slices > 1 && !plan_.gathered);

    // The work of the busiest multiprocessor, and the chain of waits of one of its blocks.
    const double turns = std::ceil(blocks / multiprocessors_);
    const double idle_share = 1 - blocks / multiprocessors_ / turns;
    const double asked = (rows_ / plan_.cluster.n + columns_ / plan_.cluster.m) * plan_.member.depth() * element_bytes_;
    const double in_pair =
        plan_.cluster.area() > 1 || plan_.gathered ? 2 : std::clamp(2 * blocks / multiprocessors_, 1.0, 2.0);
    const double step =
        std::max({cost_.step * layout_factor() * group_factor(), block_bytes / kBlockBytesPerMicrosecond,
                  in_pair * asked / kPairBytesPerMicrosecond}) *
        (1 - kMulticastDiscount * (1 - asked / block_bytes));
    const double work = turns * (steps * step * (1 - kIdleDiscount * idle_share) + stores + cost_.finish);
    const double delay = std::max(cost_.delay * layout_factor() * group_factor(),
                                  plan_.stages > 0 ? kLoadLatency * parts_ / plan_.stages : 0);
    const double chain = std::ceil(pieces / plan_.wave) * (steps * delay + cost_.tile + stores);

    const double loaded = blocks * steps * asked;
    const double share = 1.0 * tiles / schedule_.tiles();
    const double read = share * (read_bytes(a_elements_, shape_.a, rows_ * plan_.cluster.m) +
                                 read_bytes(b_elements_, shape_.b, columns_ * plan_.cluster.n));
    const double written = share * schedule_.batch * schedule_.m * schedule_.n * shape_.output_bytes;
    const double memory = (read + kRereadShare * std::max(loaded - read, 0.0) + kWriteFactor * written) /
                              kMemoryBytesPerMicrosecond * cost_.memory +
                          kMemoryStart;
    const bool crowded = plan_.member.has_ring() && turns > 1 && plan_.wave * plan_.cluster.area() > multiprocessors_;
    return overlapped(std::max(work, chain), std::max(memory, loaded / kCacheBytesPerMicrosecond)) *
           (crowded ? kCrowdingFactor : 1);
  }

  double empty_share_of_last_step() const {
    return plan_.member.has_ring() ? 0 : schedule_.steps - static_cast<double>(shape_.size.k) / plan_.member.depth();
  }

  // The schedule allows for the most tiles that groups can need. Usually there are fewer, and a warpgroup without rows
  // sits out.
  double group_factor() const {
    if (shape_.groups == 1 || !plan_.member.has_ring()) return 1;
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
    if (plan_.member.realigns()) {
      const TileShape tile = plan_.member.tile;
      return 1 + kRealignShare * ((shape_.a.aligned ? 0 : tile.m) + (shape_.b.aligned ? 0 : tile.n)) / 64;
    }
    if (kernel != Kernel::kMma || plan_.member.needs_alignment()) return 1;
    return (shape_.a.aligned ? 1 : kLooseLoadFactor) * (shape_.b.aligned ? 1 : kLooseLoadFactor);
  }

  double store_per_element(bool partial) const {
    if (partial) return kPartialStorePerElement;
    if (!shape_.d.row_major) return kStorePerElement * kTransposedStoreFactor;
    if (shape_.output_bytes == 4) return kWideStorePerElement;
    if (!plan_.member.has_ring() || plan_.member.splits() || plan_.member.tile.n % 64 != 0) return kStorePerElement;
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
    if (plan_.gathered) return kGatherStart + kGatherPerSlice * schedule_.slices + kGatherPerElement * rows_ * columns_;
    return kSumStart + blocks * rows_ * columns_ * sizeof(float) / kPartialBytesPerMicrosecond;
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
