#include "partition/partition.hpp"

#include <array>

#include "partition/kernels.hpp"
#include "runtime/dispatch.hpp"

namespace gpuprim::partition {
namespace {

constexpr std::array kMethodNames{"few_tiles", "many_tiles", "slices"};

const FaultSource kSource{"gpuprim_partition"};
const Option kMethod{"partition.method",
                     "A counting sort in up to two launches, or in three",
                     {kMethodNames.begin(), kMethodNames.end() - 1}};
const Option kRanges{"partition.ranges", "Blocks of the counting sort", 1, kMaxRanges};
const Option kNarrow{"partition.narrow", "Have many_tiles read its keys again from a narrow copy", {"false", "true"}};
const Option kSearch{"partition.search", "After several passes, always search for the offsets", {"false", "true"}};
const Option kDigitBits{"partition.digit_bits", "The most bits of the keys that one pass sorts by", 1, kMaxDigitBits};

// Cuts arrays from one block of scratch. Without a block it only adds up their sizes.
class Carver {
 public:
  explicit Carver(void* block = nullptr) : block_(static_cast<std::byte*>(block)) {}

  size_t bytes() const { return bytes_; }

  template <class T>
  T* take(size_t count) {
    T* const array = block_ != nullptr && count != 0 ? reinterpret_cast<T*>(block_ + bytes_) : nullptr;
    bytes_ += round_up(count * sizeof(T), 128);
    return array;
  }

 private:
  std::byte* block_;
  size_t bytes_ = 0;
};

// Calls carve(Carver&) once to learn the size, and once on the memory.
template <class Carve>
auto carve_scratch(GpuQueue& queue, Carve carve) {
  Carver measured;
  carve(measured);
  Carver carver(measured.bytes() != 0 ? queue.bulk_scratch(measured.bytes()) : nullptr);
  return carve(carver);
}

Counts carve_counts(Carver& carver, const Pass& pass, const Plan& plan) {
  const size_t columns = round_up(pass.buckets, 1 << plan.column_bits);
  const size_t cells = columns * plan.ranges;
  const bool summed = plan.method == Method::kManyTiles;
  return {.counts = carver.take<uint32_t>(summed || plan.ranges > 1 ? cells : 0),
          .sums = carver.take<uint64_t>(summed ? cells : 0),
          .totals = carver.take<uint64_t>(summed ? columns : 0),
          .narrow_keys = carver.take<std::byte>(pass.length.bound * plan.narrow_bytes),
          .narrow_bytes = plan.narrow_bytes,
          .ranges = plan.ranges,
          .column_bits = plan.column_bits,
          .range_items = Counts::items_per_range(pass.length.bound, plan.ranges)};
}

void launch_pass(GpuQueue& queue, Pass pass, const Plan& plan, const Counts& counts, FaultWord faults) {
  const bool dependent = queue.dependent(true);
  if (counts.counts != nullptr) launch_count(queue, pass, counts, faults, dependent);
  if (counts.sums != nullptr) launch_sum_counts(queue, pass.buckets, counts, dependent);
  if (plan.narrow_bytes != 0) {
    pass.keys.data = counts.narrow_keys;
    pass.keys.bytes = plan.narrow_bytes;
  }
  launch_place(queue, pass, counts, plan, faults, dependent);
}

Plan sort_at_once(GpuQueue& queue, const Problem& problem, const Tuning& forced) {
  const Pass pass = Pass::only(problem);
  const Plan plan = make_plan(pass, queue.properties(), forced);
  const Counts counts = carve_scratch(queue, [&](Carver& carver) { return carve_counts(carver, pass, plan); });
  launch_pass(queue, pass, plan, counts, queue.fault_word(kSource));
  return plan;
}

// What passes hand on. They write to each of a pair of arrays in turn, and the last writes to the first.
struct Handover {
  std::array<std::byte*, 2> keys;
  std::array<uint32_t*, 2> indices;
  std::array<int64_t*, 2> offsets;
  int* offsets_missing;
  Counts counts;
};

// Lowest digit first. Every pass follows the plan for the widest digit.
Plan sort_by_digits(GpuQueue& queue, const Problem& problem, const Digits& digits, const Tuning& forced) {
  const int64_t items = problem.length.bound;
  Pass pass{problem, digits.at(0)};
  pass.buckets = static_cast<int>(digits.most_values());
  pass.sorted_key_bytes = problem.keys.limit <= 1 << 16 ? 2 : 4;
  const Plan plan = make_plan(pass, queue.properties(), forced);
  const Handover handover = carve_scratch(queue, [&](Carver& carver) {
    const auto handed_on = [&](int least_passes) { return digits.passes >= least_passes ? items : 0; };
    const auto keys = [&](int64_t count) { return carver.take<std::byte>(count * pass.sorted_key_bytes); };
    const auto offsets = [&] { return carver.take<int64_t>(pass.buckets + 1); };
    // The output holds indices between passes too, but only where the last will write.
    return Handover{.keys = {keys(handed_on(3)), keys(handed_on(2))},
                    .indices = {static_cast<uint32_t*>(problem.indices.data), carver.take<uint32_t>(handed_on(2))},
                    .offsets = {offsets(), offsets()},
                    .offsets_missing = carver.take<int>(!digits.search && problem.buckets > kMostTileOffsets ? 1 : 0),
                    .counts = carve_counts(carver, pass, plan)};
  });
  pass.offsets_missing = handover.offsets_missing;

  const FaultWord faults = queue.fault_word(kSource);
  for (int number = 0; number < digits.passes; ++number) {
    const int later_passes = digits.passes - 1 - number;
    const int side = later_passes % 2;
    pass.digit = digits.at(number);
    pass.buckets = static_cast<int>(pass.digit.values);
    pass.sorted_keys = later_passes == 0 ? nullptr : handover.keys.at(side);
    if (later_passes == 0 && !digits.search) pass.whole_offsets = problem.offsets;
    pass.indices = later_passes == 0 ? problem.indices : IntegerArray{handover.indices.at(side), items};
    pass.offsets = {.data = handover.offsets.at(side), .size = pass.buckets + 1, .wide = true};
    launch_pass(queue, pass, plan, handover.counts, faults);
    pass.keys.data = pass.sorted_keys;
    pass.keys.bytes = pass.sorted_key_bytes;
    pass.key_indices = handover.indices.at(side);
    pass.length.variable = handover.offsets.at(side) + pass.buckets;
  }
  if (digits.search || handover.offsets_missing != nullptr) {
    Problem sorted = problem;
    sorted.length = pass.length;
    launch_find_offsets(queue, sorted, handover.offsets_missing, queue.dependent(true));
  }
  return plan;
}

void run_on_gpu(GpuQueue& queue, const Problem& problem) {
  const OptionValues& options = queue.options();
  const Tuning forced{.method = options.get(kMethod),
                      .ranges = options.get(kRanges),
                      .narrow = options.get(kNarrow),
                      .digit_bits = options.get(kDigitBits),
                      .search = options.get(kSearch)};
  const std::optional<Digits> digits = digits_for(problem, forced);
  const Plan plan = digits ? sort_by_digits(queue, problem, *digits, forced) : sort_at_once(queue, problem, forced);
  queue.plan().set({{"kernel", kMethodNames.at(static_cast<size_t>(plan.method))},
                    {"passes", digits ? digits->passes : 1},
                    {"search", digits && digits->search ? "true" : "false"},
                    {"ranges", plan.ranges},
                    {"narrow_bytes", plan.narrow_bytes}});
}

}  // namespace

void run(Queue& queue, const gpuprim_partition_args& args) {
  dispatch(queue, kSource, Problem::checked(queue, args), run_on_host, run_on_gpu);
}

}  // namespace gpuprim::partition
