// A checked gather or scatter: the same copy between a table and a batch of rows, in either direction.
#pragma once

#include "runtime/length.hpp"
#include "runtime/tensor.hpp"

namespace gpuprim::rows {

enum class Operation { kGather, kScatterUnique, kScatterLastWins };

struct Problem {
  Operation operation;
  Tensor table;
  Tensor rows;
  Tensor indices;
  Tensor length_tensor;
  Length length{};
  int64_t row_bytes = 0;

  static Problem checked(const gpuprim_gather_args& args);
  static Problem checked(const gpuprim_scatter_args& args);

  bool gathers() const { return operation == Operation::kGather; }
  const Tensor& source() const { return gathers() ? table : rows; }
  const Tensor& destination() const { return gathers() ? rows : table; }
};

// Bytes from one index of the leading axis to the next.
inline uint64_t leading_stride(const Tensor& tensor) {
  return tensor.shape[0] > 1 ? tensor.strides[0] * size_of(tensor.dtype) : 0;
}

void run_on_host(const Problem& problem, FaultWord faults);

}  // namespace gpuprim::rows
