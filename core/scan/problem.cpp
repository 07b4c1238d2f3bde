#include "scan/problem.hpp"

namespace gpuprim::scan {

Problem Problem::checked(Queue& queue, const gpuprim_scan_args& args) {
  require_known_flags("args", args.flags, GPUPRIM_SCAN_EXCLUSIVE);
  const bool exclusive = (args.flags & GPUPRIM_SCAN_EXCLUSIVE) != 0;
  const Tensor input = Tensor::required("input", args.input);
  const Tensor output = Tensor::required("output", args.output);
  const IntegerArray items = IntegerArray::of(input);
  const IntegerArray sums = IntegerArray::of(output);

  require(sums.wide || !items.wide, "output.dtype is ", output.dtype, "; it must be as wide as the input's ",
          input.dtype);
  require(sums.size == items.size || (exclusive && sums.size == items.size + 1), output, " must have the input's ",
          items.size, " elements, or one more for the total of an exclusive scan");
  const bool in_place = input.address == output.address && items.wide == sums.wide;
  if (!in_place) require_separate_output(output, {input});
  queue.check_memory({input, output});
  return {items.data, input.dtype, items.size, sums, exclusive};
}

}  // namespace gpuprim::scan
