// The one exception that core throws; capi turns it into a status and a message.
#pragma once

#include <concepts>
#include <stdexcept>
#include <string>
#include <string_view>

#include "gpuprim.h"

namespace gpuprim {

class Error : public std::runtime_error {
 public:
  Error(gpuprim_status status, const std::string& message, int cuda_error = 0)
      : std::runtime_error(message), status_(status), cuda_error_(cuda_error) {}

  gpuprim_status status() const { return status_; }
  int cuda_error() const { return cuda_error_; }

 private:
  gpuprim_status status_;
  int cuda_error_;
};

// Message parts. Other types join in by overloading to_text in their own namespace.
struct Hex {
  uint64_t value;
};
std::string to_text(Hex number);
std::string to_text(double number);
inline std::string to_text(std::string_view text) { return std::string(text); }
std::string to_text(std::integral auto number) { return std::to_string(number); }

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  ((text += to_text(parts)), ...);
  return text;
}

// A message names the argument, its value and the remedy.
template <class... Parts>
[[noreturn, gnu::cold]] void fail(gpuprim_status status, const Parts&... parts) {
  throw Error(status, concat(parts...));
}

// The parts are only formatted on failure, so pass values rather than strings built from them.
template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) fail(GPUPRIM_ERROR_INVALID_ARGUMENT, parts...);
}

template <class... Parts>
void require_supported(bool condition, const Parts&... parts) {
  if (!condition) fail(GPUPRIM_ERROR_UNSUPPORTED, parts...);
}

inline void require_known_flags(std::string_view owner, uint64_t flags, uint64_t known) {
  require((flags & ~known) == 0, owner, ".flags has unknown bits ", Hex{flags & ~known},
          "; clear them or use a newer library");
}

}  // namespace gpuprim
