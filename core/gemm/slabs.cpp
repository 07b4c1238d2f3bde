#include "gemm/slabs.hpp"

#include "gemm/plan_cache.hpp"
#include "gemm/product.hpp"

namespace gpuprim::gemm {
namespace {

constexpr int64_t kLargestCount = int64_t{1} << 30;
// Slabs start at multiples of this, and so keep the alignment of the whole.
constexpr int64_t kGrain = 64;

struct Axes {
  bool batch = false;
  bool m = false;
  bool n = false;
  bool k = false;
};

// Halves the batch, or else the longest of the sides that count. False if none can be halved.
bool halve(Extent& slab, Axes counted) {
  if (counted.batch && slab.batch > 1) {
    slab.batch = ceil_div(slab.batch, 2);
    return true;
  }
  int64_t none = kGrain;
  int64_t* longest = &none;
  if (counted.m && slab.m > *longest) longest = &slab.m;
  if (counted.n && slab.n > *longest) longest = &slab.n;
  if (counted.k && slab.k > *longest) longest = &slab.k;
  *longest = round_up(ceil_div(*longest, 2), kGrain);
  return longest != &none;
}

// No kernel's tile is smaller than 1 x 4, either way round.
bool has_too_many_tiles(const Extent& slab) {
  const auto tiles = [&](int64_t m, int64_t n) { return slab.batch * m * ceil_div(n, 4); };
  return std::max({slab.m, slab.n, tiles(slab.m, slab.n), tiles(slab.n, slab.m)}) > kLargestCount;
}

// The scratch that a slab needs for copies, and the axes that this grows with.
struct Copies {
  int64_t bytes = 0;
  Axes axes;
};

// The last slab along an axis is shorter, and may get a plan that copies where the others do not.
Copies largest_copies(const Problem& whole, const Extent& slab, const DeviceProperties& device, const Choices& forced) {
  Copies largest;
  for (unsigned last = 0; last < (slab == whole.size ? 1 : 16); ++last) {
    const auto side = [&](unsigned bit, int64_t size, int64_t step) {
      return (last & bit) != 0 && size > step && size % step != 0 ? size % step : step;
    };
    Problem part = whole;
    part.size = {side(1, whole.size.batch, slab.batch), side(2, whole.size.m, slab.m), side(4, whole.size.n, slab.n),
                 side(8, whole.size.k, slab.k)};
    const Shape shape = Shape::of(part);
    const Plan plan = cached_plan(shape, device, forced);
    const int64_t bytes = copy_bytes(plan, shape);
    if (bytes <= largest.bytes) continue;
    const bool a = plan.copies(shape.a);
    const bool b = plan.copies(shape.b);
    // Cutting the batch would copy a shared operand again for each part.
    const bool a_is_larger = a && (!b || shape.a_count * shape.size.m >= shape.b_count * shape.size.n);
    largest = {bytes, {.batch = (a_is_larger ? shape.a_count : shape.b_count) > 1, .m = a, .n = b, .k = true}};
  }
  return largest;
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
  Extent slab = problem.size;
  slab.k = std::min(slab.k, kLargestCount);
  while (has_too_many_tiles(slab) && halve(slab, {.batch = true, .m = true, .n = true})) {
  }
  for (;;) {
    const Copies copies = largest_copies(problem, slab, device, forced);
    const int64_t carried = carried_sums(problem.size, slab);
    if (copies.bytes + 4 * carried <= scratch_limit) return slab;
    if (!halve(slab, carried > 0 ? Axes{true, true, true, true} : copies.axes)) return slab;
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
