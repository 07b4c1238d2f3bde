#include "abuse/fuzz/library/mutations.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace gpuprim::test {
namespace {

constexpr uint64_t kSizeBits = UINT32_MAX;

// No caller has a struct of an absurd size, so that stands for one that was never set.
size_t stated_words(const Args& args) {
  const size_t words = (args[0] & kSizeBits) / sizeof(uint64_t);
  return words == 0 || words > 4096 ? args.size() : words;
}

uint64_t odd_number(Dice& dice) {
  const double number =
      dice.pick({-0.0, 0.5, -1.0, 1 + 1e-15, 1e-310, 1e19, 3e38, 1e300, HUGE_VAL, -HUGE_VAL, std::nan("")});
  const uint64_t narrow = std::bit_cast<uint32_t>(static_cast<float>(number));
  return dice.pick({std::bit_cast<uint64_t>(number), narrow, narrow << 32});
}

int any_axis(Dice& dice, const gpuprim_tensor& tensor) {
  return static_cast<int>(dice.between(0, std::clamp(tensor.rank, 1, GPUPRIM_MAX_RANK) - 1));
}

void make_strided(gpuprim_tensor& tensor) {
  if (std::exchange(tensor.flags, GPUPRIM_TENSOR_STRIDED) == GPUPRIM_TENSOR_STRIDED) return;
  uint64_t step = 1;
  for (int axis = std::clamp(tensor.rank, 0, GPUPRIM_MAX_RANK) - 1; axis >= 0; --axis) {
    tensor.strides[axis] = static_cast<int64_t>(step);
    step *= tensor.shape[axis];
  }
}

void mutate_tensor(Dice& dice, gpuprim_tensor& tensor, const gpuprim_tensor& other) {
  const int axis = any_axis(dice, tensor);
  switch (dice.between(0, 8)) {
    case 0:
      tensor = dice.one_in(2) ? other : gpuprim_tensor{};
      break;
    case 1:
      tensor.address = dice.pick<uint64_t>({other.address, tensor.address + 8, tensor.address - 8, tensor.address + 1});
      break;
    case 2:
      tensor.dtype = static_cast<gpuprim_dtype>(dice.between(GPUPRIM_DTYPE_NONE, GPUPRIM_DTYPE_F64 + 1));
      break;
    case 3:
      tensor.rank = static_cast<int32_t>(dice.between(0, GPUPRIM_MAX_RANK + 1));
      std::ranges::replace(tensor.shape, 0, 1);
      break;
    case 4:
      tensor.shape[axis] = mutated(dice, tensor.shape[axis]);
      break;
    default:
      make_strided(tensor);
      tensor.strides[axis] = mutated(dice, tensor.strides[axis]);
  }
}

// Changes a size wherever it occurs, so that the tensors still fit together.
void replace_size(Call& call, int64_t old_size, int64_t new_size) {
  for (const size_t offset : call.operation->tensors()) {
    gpuprim_tensor& tensor = tensor_at(call.args, offset);
    for (int axis = 0; axis < std::min(tensor.rank, GPUPRIM_MAX_RANK); ++axis) {
      if (tensor.shape[axis] != old_size) continue;
      if (new_size > old_size && std::ranges::count(call.operation->inputs, offset) != 0) {
        make_strided(tensor);
        tensor.strides[axis] = 0;
      }
      tensor.shape[axis] = new_size;
    }
  }
}

// This is how bad indices, offsets, lengths and counts come about.
void mutate_data(Dice& dice, Bytes& image, const gpuprim_tensor& tensor) {
  const uint32_t bytes = gpuprim_dtype_size(tensor.dtype);
  const uint64_t at = tensor.address + (dice.between(0, std::clamp<int64_t>(tensor.shape[0], 1, 64) - 1) * bytes);
  if (at >= image.size() - sizeof(int64_t)) return;
  int64_t element = 0;
  std::memcpy(&element, &image[at], bytes);
  element = mutated(dice, element);
  std::memcpy(&image[at], &element, bytes);
}

uint64_t& word_outside_tensors(Dice& dice, Call& call) {
  std::vector<size_t> words;
  const std::vector<size_t> tensors = call.operation->tensors();
  for (size_t offset = 0; offset < call.args.size() * sizeof(uint64_t);) {
    const bool is_tensor = std::ranges::count(tensors, offset) != 0;
    if (!is_tensor) words.push_back(offset / sizeof(uint64_t));
    offset += is_tensor ? sizeof(gpuprim_tensor) : sizeof(uint64_t);
  }
  return call.args[dice.pick(words)];
}

}  // namespace

int64_t mutated(Dice& dice, int64_t value) {
  const auto bits = static_cast<uint64_t>(value);
  const uint64_t edge = uint64_t{1} << dice.pick({7, 8, 15, 16, 30, 31, 32, 40, 47, 57, 59, 60, 61, 62, 63});
  const auto nudge = static_cast<uint64_t>(dice.between(-1, 1));
  const auto small = static_cast<uint64_t>(dice.between(-2, 16));
  return static_cast<int64_t>(dice.pick({bits + 1, bits - 1, bits * 2, bits / 2, small, small, edge + nudge,
                                         edge + nudge, nudge - edge, bits ^ (uint64_t{1} << dice.between(0, 63))}));
}

void mutate_word(Dice& dice, uint64_t& word) {
  if (dice.one_in(3)) {
    word = dice.one_in(2) ? odd_number(dice) : mutated(dice, static_cast<int64_t>(word));
    return;
  }
  auto halves = std::bit_cast<std::array<int32_t, 2>>(word);
  int32_t& half = dice.pick(halves);
  half = static_cast<int32_t>(mutated(dice, half));
  word = std::bit_cast<uint64_t>(halves);
}

void mutate(Dice& dice, Call& call) {
  std::vector<size_t> tensors = call.operation->tensors();
  const auto any_tensor = [&]() -> gpuprim_tensor& {
    gpuprim_tensor& first = tensor_at(call.args, dice.pick(tensors));
    return first.dtype != GPUPRIM_DTYPE_NONE ? first : tensor_at(call.args, dice.pick(tensors));
  };
  gpuprim_tensor& tensor = any_tensor();
  switch (dice.between(0, 11)) {
    case 0:
      mutate_word(dice, dice.pick(call.args));
      break;
    case 1:
    case 2:
      mutate_word(dice, word_outside_tensors(dice, call));
      break;
    case 3:  // An empty tensor may have any other sizes and strides.
      replace_size(call, tensor.shape[any_axis(dice, tensor)], 0);
      [[fallthrough]];
    case 4:
    case 5: {
      const int64_t size = tensor.shape[any_axis(dice, tensor)];
      replace_size(call, size, dice.one_in(5) ? 1 : mutated(dice, size));
      break;
    }
    case 6:
    case 7:
    case 8:
      mutate_data(dice, call.image, tensor);
      break;
    default:
      mutate_tensor(dice, tensor, any_tensor());
  }
}

void mutate_struct_size(Dice& dice, Args& args) {
  if (dice.one_in(30)) args[0] = (args[0] & ~kSizeBits) | (dice.between(1, std::ssize(args) + 4) * sizeof(uint64_t));
  for (size_t word = stated_words(args); word < args.size(); ++word) args[word] = 0;
  if (stated_words(args) > args.size() && dice.one_in(2)) args.push_back(1);
}

Args as_stated(const Args& args) {
  Args stated(stated_words(args));
  std::copy_n(args.begin(), std::min(stated.size(), args.size()), stated.begin());
  return stated;
}

}  // namespace gpuprim::test
