#include "abuse/calls/call.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <sstream>

#include "abuse/calls/builder.hpp"
#include "runtime/element.hpp"
#include "support/queue.hpp"

namespace gpuprim::test {
namespace {

bool close(double got, double wanted, Dtype dtype, std::optional<double> slack) {
  if (got == wanted || (std::isnan(got) && std::isnan(wanted))) return true;
  const double relative = dtype == Dtype::kBf16 ? 0x1p-7 : dtype == Dtype::kF16 ? 0x1p-10 : 1e-4;
  return slack && std::isfinite(wanted) && std::abs(got - wanted) <= (relative * std::abs(wanted)) + *slack;
}

}  // namespace

std::vector<size_t> Operation::tensors() const {
  std::vector<size_t> all = inputs;
  all.insert(all.end(), outputs.begin(), outputs.end());
  return all;
}

int64_t span_elements(const gpuprim_tensor& tensor) {
  if (tensor.dtype == GPUPRIM_DTYPE_NONE || std::count(tensor.shape, tensor.shape + tensor.rank, 0) != 0) return 0;
  const bool strided = tensor.flags == GPUPRIM_TENSOR_STRIDED;
  int64_t span = 1;
  for (int axis = 0; axis < tensor.rank; ++axis) {
    span = strided ? span + ((tensor.shape[axis] - 1) * tensor.strides[axis]) : span * tensor.shape[axis];
  }
  return span;
}

std::string describe(const Operation& operation, const Args& args) {
  const std::vector<size_t> tensors = operation.tensors();
  std::ostringstream text;
  text << operation.name << ", by offset in its args:";
  for (size_t offset = 0; offset < args.size() * sizeof(uint64_t);) {
    if (std::ranges::count(tensors, offset) == 0) {
      const uint64_t word = args[offset / sizeof(word)];
      if (word != 0) text << "\n  " << offset << ": 0x" << std::hex << word << std::dec;
      offset += sizeof(word);
      continue;
    }
    if (const gpuprim_tensor& tensor = tensor_at(args, offset); tensor.dtype != GPUPRIM_DTYPE_NONE) {
      text << "\n  " << offset << ": " << gpuprim_dtype_name(tensor.dtype) << " at 0x" << std::hex << tensor.address
           << std::dec << ", flags " << tensor.flags << ", sizes:strides";
      for (int axis = 0; axis < std::min(tensor.rank, GPUPRIM_MAX_RANK); ++axis) {
        text << ' ' << tensor.shape[axis] << ':' << tensor.strides[axis];
      }
    }
    offset += sizeof(gpuprim_tensor);
  }
  return text.str();
}

Call Call::draw(const Operation& operation, Dice& dice, int64_t most_elements) {
  Call drawn{.operation = &operation};
  CallBuilder builder(drawn, dice, most_elements);
  drawn.args = operation.draw(builder);
  return drawn;
}

Args Call::args_at(uint64_t address) const {
  Args placed = args;
  for (const size_t offset : operation->tensors()) {
    if (gpuprim_tensor& tensor = tensor_at(placed, offset); tensor.dtype != GPUPRIM_DTYPE_NONE) {
      tensor.address += address;
    }
  }
  return placed;
}

Bytes Call::answer() const {
  const TestQueue host(GPUPRIM_DEVICE_HOST);
  Bytes result = image;
  Outcome outcome = call(operation->run, host, args_at(reinterpret_cast<uint64_t>(result.data())).data());
  if (outcome.status == GPUPRIM_OK) outcome = call(gpuprim_queue_synchronize, host);
  if (outcome.status != GPUPRIM_OK) throw std::runtime_error(outcome.message + "\n" + describe(*operation, args));
  return result;
}

testing::AssertionResult Call::agrees(Bytes result, const Bytes& answer) const {
  if (result == answer) return testing::AssertionSuccess();
  for (const size_t offset : operation->outputs) {
    const gpuprim_tensor& output = tensor_at(args, offset);
    const auto dtype = static_cast<Dtype>(output.dtype);
    if (!is_floating(dtype)) continue;
    const int64_t span = span_elements(output);
    for (int64_t i = 0; i < span; ++i) {
      const double got = load_as_double(dtype, &result[output.address], i);
      const double wanted = load_as_double(dtype, &answer[output.address], i);
      if (close(got, wanted, dtype, slack)) continue;
      return testing::AssertionFailure() << "element " << i << " of the output at offset " << offset << " is " << got
                                         << ", not " << wanted << ", after " << describe(*operation, args);
    }
    std::memcpy(&result[output.address], &answer[output.address], span * size_of(dtype));
  }
  if (result == answer) return testing::AssertionSuccess();
  const auto [got, wanted] = std::ranges::mismatch(result, answer);
  return testing::AssertionFailure() << "the byte at " << to_text(Hex{static_cast<uint64_t>(got - result.begin())})
                                     << " is " << int{*got} << ", not " << int{*wanted} << ", after "
                                     << describe(*operation, args);
}

}  // namespace gpuprim::test
