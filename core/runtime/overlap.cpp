#include "runtime/overlap.hpp"

#include "runtime/error.hpp"

namespace gpuprim {
namespace {

uint64_t stride_bytes(const Tensor& tensor, int axis) {
  return tensor.shape[axis] > 1 ? tensor.strides[axis] * size_of(tensor.dtype) : 0;
}

// Seen modulo `period`, a view lies in an arc that starts at its address; axes that step by whole periods add nothing.
uint64_t arc_length(const Tensor& tensor, uint64_t period) {
  uint64_t length = size_of(tensor.dtype);
  for (int axis = 0; axis < tensor.rank; ++axis) {
    length += stride_bytes(tensor, axis) % period * (tensor.shape[axis] - 1);
  }
  return length;
}

// True for slices of one array along an inner axis, where the period is an outer stride.
bool interleaves_with(const Tensor& tensor, const Tensor& other) {
  for (int axis = 0; axis < tensor.rank; ++axis) {
    const uint64_t period = stride_bytes(tensor, axis);
    if (period == 0) continue;
    const uint64_t gap = (other.address % period + period - tensor.address % period) % period;
    if (arc_length(tensor, period) <= gap && gap + arc_length(other, period) <= period) return true;
  }
  return false;
}

}  // namespace

bool may_overlap(const Tensor& first, const Tensor& second) {
  if (first.empty() || second.empty()) return false;
  const bool in_order = first.address <= second.address;
  const Tensor& lower = in_order ? first : second;
  const Tensor& upper = in_order ? second : first;
  if (upper.address - lower.address >= static_cast<uint64_t>(lower.span_bytes)) return false;
  return !interleaves_with(first, second) && !interleaves_with(second, first);
}

// Elements are distinct if each axis steps past all that the finer axes reach.
bool may_overlap_itself(const Tensor& tensor) {
  for (int axis = 0; axis < tensor.rank && !tensor.empty(); ++axis) {
    if (tensor.shape[axis] == 1) continue;
    int64_t reach = 0;
    for (int finer = 0; finer < tensor.rank; ++finer) {
      if (finer != axis && tensor.strides[finer] <= tensor.strides[axis]) {
        reach += (tensor.shape[finer] - 1) * tensor.strides[finer];
      }
    }
    if (tensor.strides[axis] <= reach) return true;
  }
  return false;
}

void require_separate_output(const Tensor& output, TensorList others) {
  require(!may_overlap_itself(output), output, " is an output whose elements overlap; give each its own memory");
  for (const Tensor& other : others) {
    require(!may_overlap(output, other), output, " overlaps ", other, "; give the output memory of its own");
  }
}

}  // namespace gpuprim
