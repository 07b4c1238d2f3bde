#include <numeric>
#include <vector>

#include "partition/problem.hpp"

namespace gpuprim::partition {

void run_on_host(const Problem& problem, FaultWord faults) {
  const int64_t items = problem.length.read(faults);
  problem.keys.visit([&](const auto* keys) {
    std::vector<int64_t> next(problem.offsets.size);
    for (int64_t item = 0; item < items; ++item) {
      if (keys[item] < problem.keys.limit) ++next[keys[item] + 1];
      if (problem.keys.too_large(keys[item])) Keys::report(keys[item], faults);
    }
    std::partial_sum(next.begin(), next.end(), next.begin());
    for (int64_t bucket = 0; bucket <= problem.buckets; ++bucket) problem.offsets.store(bucket, next[bucket]);
    for (int64_t item = 0; item < items; ++item) {
      if (keys[item] < problem.keys.limit) problem.indices.store(next[keys[item]]++, item);
    }
  });
}

}  // namespace gpuprim::partition
