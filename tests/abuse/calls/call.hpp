// Random valid calls of every operation, in a form that can be placed on either back end.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "abuse/calls/dice.hpp"
#include "support/outcome.hpp"

namespace gpuprim::test {

using Bytes = std::vector<uint8_t>;
// An args struct. Its words keep it aligned.
using Args = std::vector<uint64_t>;

class CallBuilder;

struct Operation {
  const char* name;
  Args (*draw)(CallBuilder&);
  gpuprim_status (*run)(gpuprim_queue*, const void* args, gpuprim_error*);
  // Where the tensors lie in the args struct.
  std::vector<size_t> inputs;
  std::vector<size_t> outputs;

  std::vector<size_t> tensors() const;
};

std::span<const Operation> operations();
inline void PrintTo(const Operation& operation, std::ostream* out) { *out << operation.name; }

inline gpuprim_tensor& tensor_at(Args& args, size_t offset) {
  return reinterpret_cast<gpuprim_tensor&>(args[offset / sizeof(uint64_t)]);
}
inline const gpuprim_tensor& tensor_at(const Args& args, size_t offset) {
  return tensor_at(const_cast<Args&>(args), offset);
}

// From the first element to the end of the last. The tensor is well-formed.
int64_t span_elements(const gpuprim_tensor& tensor);
std::string describe(const Operation& operation, const Args& args);

// Its data are small whole numbers, so most results are exact in any order of evaluation.
struct Call {
  // No tensor has much more than `most_elements`.
  static Call draw(const Operation& operation, Dice& dice, int64_t most_elements);

  // For a copy of `image` at `address`, a multiple of 256.
  Args args_at(uint64_t address) const;
  // What the host back end makes of `image`.
  Bytes answer() const;
  testing::AssertionResult agrees(Bytes result, const Bytes& answer) const;

  const Operation* operation = nullptr;
  Args args;    // Its addresses count from the start of `image`.
  Bytes image;  // Every tensor, between guard bytes.
  // Set where floating-point results are rounded on the way: the absolute error allowed beside the dtype's own.
  std::optional<double> slack;
};

}  // namespace gpuprim::test
