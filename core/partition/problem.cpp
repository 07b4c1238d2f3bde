#include "partition/problem.hpp"

#include <algorithm>

namespace gpuprim::partition {

Problem Problem::checked(Queue& queue, const gpuprim_partition_args& args) {
  require_known_flags("args", args.flags, 0);
  const Tensor keys = Tensor::required("keys", args.keys);
  const Tensor length = Tensor::optional("length", args.length);
  const Tensor out_indices = Tensor::required("out_indices", args.out_indices);
  const Tensor out_offsets = Tensor::required("out_offsets", args.out_offsets);

  require(!is_floating(keys.dtype), "keys.dtype is ", keys.dtype, "; it must be an integer type");
  keys.require_rank(1);
  keys.require_contiguous();
  const IntegerArray indices = IntegerArray::holding(out_indices, std::max<int64_t>(keys.elements - 1, 0));
  const IntegerArray offsets = IntegerArray::holding(out_offsets, keys.elements);
  require(indices.size == keys.elements, out_indices, " must have one element for each of the ", keys.elements,
          " keys");
  require(offsets.size >= 2 && offsets.size <= INT32_MAX, out_offsets,
          " must have one element more than there are buckets, from 2 to ", INT32_MAX);
  const Length items = Length::of(length, keys.elements);
  require_separate_output(out_indices, {keys, length, out_offsets});
  require_separate_output(out_offsets, {keys, length});
  queue.check_memory({keys, length, out_indices, out_offsets});

  const int buckets = static_cast<int>(offsets.size - 1);
  const uint64_t largest = largest_value(keys.dtype);
  const auto limit = static_cast<uint32_t>(std::min<uint64_t>(buckets - 1, largest) + 1);
  return {{keys.data(), size_of(keys.dtype), largest, limit}, items, buckets, indices, offsets};
}

}  // namespace gpuprim::partition
