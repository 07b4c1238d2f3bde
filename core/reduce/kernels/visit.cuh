// From a recipe to the operator and raw element type that its kernels are instantiated for.
#pragma once

#include "reduce/kernels/operators.cuh"
#include "reduce/kernels/rescaled.cuh"

namespace gpuprim::reduce {

// For operators that keep integers exact.
template <template <class> class Op, class Visitor>
void visit_exact(Dtype dtype, Visitor& visitor) {
  const bool real = is_floating(dtype);
  switch (size_of(dtype)) {
    case 1:
      return visitor.template operator()<Op<uint32_t>, uint8_t>();
    case 2:
      return real ? visitor.template operator()<Op<float>, uint16_t>()
                  : visitor.template operator()<Op<uint32_t>, uint16_t>();
    case 4:
      return real ? visitor.template operator()<Op<float>, uint32_t>()
                  : visitor.template operator()<Op<uint32_t>, uint32_t>();
    default:
      return real ? visitor.template operator()<Op<double>, uint64_t>()
                  : visitor.template operator()<Op<uint64_t>, uint64_t>();
  }
}

// For operators that read integers as reals.
template <class Narrow, class Wide, class Visitor>
void visit_real(const Recipe& recipe, Visitor& visitor) {
  switch (size_of(recipe.dtype)) {
    case 1:
      return visitor.template operator()<Narrow, uint8_t>();
    case 2:
      return visitor.template operator()<Narrow, uint16_t>();
    case 4:
      return recipe.wide() ? visitor.template operator()<Wide, uint32_t>()
                           : visitor.template operator()<Narrow, uint32_t>();
    default:
      return visitor.template operator()<Wide, uint64_t>();
  }
}

// Calls visitor.operator()<Op, Raw>() for a recipe without weights.
template <class Visitor>
void visit_operator(const Recipe& recipe, Visitor visitor) {
  switch (recipe.family()) {
    case Family::kTotal:
      return visit_exact<Total>(recipe.dtype, visitor);
    case Family::kRange:
      return visit_exact<Range>(recipe.dtype, visitor);
    case Family::kArg:
      return visit_exact<Arg>(recipe.dtype, visitor);
    case Family::kMoments:
      return visit_real<Moments<float>, Moments<double>>(recipe, visitor);
    default:
      return visit_real<Rescaled<float>, Rescaled<double>>(recipe, visitor);
  }
}

// Likewise, for the kernels that are built only for common dtypes.
template <class Visitor>
void visit_common_operator(const Recipe& recipe, Visitor visitor) {
  visit_operator(recipe, [&]<class Op, class Raw>() {
    if constexpr (is_common(Op::kFamily, sizeof(Raw), kIsWide<Op>)) {
      visitor.template operator()<Op, Raw>();
    } else {
      fail(GPUPRIM_ERROR_INTERNAL, "the planned kernel is not built for ", recipe.dtype);
    }
  });
}

// Calls visitor.operator()<Real, Raw>() for a floating-point dtype.
template <class Visitor>
void visit_floating(Dtype dtype, Visitor visitor) {
  if (size_of(dtype) == 2) return visitor.template operator()<float, uint16_t>();
  if (size_of(dtype) == 4) return visitor.template operator()<float, uint32_t>();
  visitor.template operator()<double, uint64_t>();
}

}  // namespace gpuprim::reduce
