#include "tile_copy/problem.hpp"

#include <algorithm>

#include "runtime/error.hpp"
#include "runtime/overlap.hpp"

namespace gpuprim::tile_copy {

Problem Problem::checked(const gpuprim_tile_copy_args& args) {
  require_known_flags("args", args.flags, 0);
  Problem problem{Tensor::required("source", args.source), Tensor::required("destination", args.destination)};
  const Tensor& source = problem.source;
  const Tensor& destination = problem.destination;
  require(source.rank <= kMaxRank, "source.rank is ", source.rank, "; it must be at most ", kMaxRank,
          ", so merge some axes");
  destination.require_rank(source.rank);
  destination.require_dtype({source.dtype});
  require_separate_output(destination, {source});
  for (int axis = 0; axis < source.rank; ++axis) {
    // A window further out holds the same zeros, and sums with these origins cannot overflow.
    problem.origin[axis] = std::clamp(args.origin[axis], -destination.shape[axis], source.shape[axis]);
  }
  return problem;
}

}  // namespace gpuprim::tile_copy
