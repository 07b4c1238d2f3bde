#include "runtime/error.hpp"

#include <array>
#include <charconv>

namespace gpuprim {
namespace {

template <class... Arguments>
std::string digits(Arguments... arguments) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), arguments...).ptr};
}

}  // namespace

std::string to_text(Hex number) { return "0x" + digits(number.value, 16); }
std::string to_text(double number) { return digits(number, std::chars_format::general, 7); }

}  // namespace gpuprim
