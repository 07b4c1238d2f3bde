#include "gemm/slabs.hpp"

#include "gemm/plan_cache.hpp"
#include "gemm/product.hpp"

namespace gpuprim::gemm {
namespace {

constexpr int64_t kLargestCount = int64_t{1} << 30;
// Slabs start at multiples of this, and so keep the alignment of the whole.
constexpr int64_t kGrain = 64;

// Halves the batch, or else the longest of the sides that count. False if none can be halved.
bool halve(Extent& slab, bool m_counts, bool n_counts, bool k_counts) {
  if (slab.batch > 1) {
    slab.batch = ceil_div(slab.batch, 2);
    return true;
  }
  int64_t none = kGrain;
  int64_t* longest = &none;
  if (m_counts && slab.m > *longest) longest = &slab.m;
  if (n_counts && slab.n > *longest) longest = &slab.n;
  if (k_counts && slab.k > *longest) longest = &slab.k;
  *longest = round_up(ceil_div(*longest, 2), kGrain);
  return longest != &none;
}

// No kernel's tile is smaller than 1 x 4, either way round. Each group adds a row of tiles.
bool has_too_many_tiles(const Extent& slab, int64_t groups) {
  const auto tiles = [&](int64_t m, int64_t n) { return slab.batch * (m + groups - 1) * ceil_div(n, 4); };
  return std::max(slab.m, slab.n) > kLargestCount || tiles(slab.m, slab.n) > kLargestCount ||
         tiles(slab.n, slab.m) > kLargestCount;
}

// Sums along K travel in f32: the first slab takes in C, and the last applies the rest of the epilogue.
void carry(Epilogue& epilogue, const Matrix& carried, bool first, bool last) {
  if (!first) {
    epilogue.c = carried;
    epilogue.beta = 1;
  }
  if (!last) {
    epilogue.d = carried;
    epilogue.bias = {};
    epilogue.activation = Activation::kNone;
  }
}

Problem part_of(const Problem& whole, const Extent& at, const Extent& slab) {
  Problem part = whole;
  part.size = {std::min(slab.batch, whole.size.batch - at.batch), std::min(slab.m, whole.size.m - at.m),
               std::min(slab.n, whole.size.n - at.n), std::min(slab.k, whole.size.k - at.k)};
  part.first_row = at.m;
  part.a = whole.a.from(at.batch, at.m, at.k);
  part.b = whole.b.from(at.batch, at.n, at.k);
  for (Matrix* matrix : {&part.epilogue.c, &part.epilogue.bias, &part.epilogue.d}) {
    *matrix = matrix->from(at.batch, at.m, at.n);
  }
  return part;
}

}  // namespace

Extent slab_size(const Problem& problem, const DeviceProperties& device, const Choices& forced, int64_t scratch_limit) {
  Problem first = problem;
  Extent& slab = first.size;
  slab.k = std::min(slab.k, kLargestCount);
  while (has_too_many_tiles(slab, problem.rows.groups) && halve(slab, true, true, false)) {
  }
  for (;;) {
    const Shape shape = Shape::of(first);
    const Plan plan = cached_plan(shape, device, forced);
    const int64_t carried = carried_sums(problem.size, slab);
    if (copy_bytes(plan, shape) + 4 * carried <= scratch_limit) return slab;
    if (!halve(slab, carried > 0 || plan.copies(shape.a), carried > 0 || plan.copies(shape.b), true)) return slab;
  }
}

int64_t carried_sums(const Extent& whole, const Extent& slab) {
  return slab.k < whole.k ? slab.batch * slab.m * slab.n : 0;
}

void for_each_slab(const Problem& problem, const Extent& slab, float* carried,
                   const std::function<void(const Problem&)>& visit) {
  const Matrix sums{carried, Dtype::kF32, slab.m * slab.n, slab.n, 1};
  const Extent& whole = problem.size;
  for (Extent at{.batch = 0}; at.batch < whole.batch; at.batch += slab.batch) {
    for (at.m = 0; at.m < whole.m; at.m += slab.m) {
      for (at.n = 0; at.n < whole.n; at.n += slab.n) {
        for (at.k = 0; at.k == 0 || at.k < whole.k; at.k += std::max<int64_t>(slab.k, 1)) {
          Problem part = part_of(problem, at, slab);
          carry(part.epilogue, sums, at.k == 0, at.k + slab.k >= whole.k);
          visit(part);
        }
      }
    }
  }
}

}  // namespace gpuprim::gemm
