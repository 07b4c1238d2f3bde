#pragma once

#include <gpuprim.h>

#include <stdexcept>
#include <string>

namespace gpuprim::cli {

// A mistake in what the user typed or wrote. Nothing is measured.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Work that was refused or went wrong, in the library, CUDA or a peer.
class Failure : public std::runtime_error {
 public:
  Failure(gpuprim_status status, const std::string& message) : std::runtime_error(message), status_(status) {}

  [[nodiscard]] gpuprim_status status() const { return status_; }

 private:
  gpuprim_status status_;
};

// Calls a library function, supplying its last parameter, and throws its error as a Failure.
template <class Function, class... Args>
void call(Function function, Args... args) {
  gpuprim_error error;
  if (function(args..., &error) != GPUPRIM_OK) {
    throw Failure(error.status, error.message);
  }
}

}  // namespace gpuprim::cli
