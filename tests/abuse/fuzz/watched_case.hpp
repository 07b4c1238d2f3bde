#pragma once

#include <functional>
#include <string>

namespace gpuprim::test {

// While it lives, a sanitizer's report ends with the case's description, and so does the stack trace of a hang.
class WatchedCase {
 public:
  explicit WatchedCase(std::function<std::string()> describe);
  ~WatchedCase();
  WatchedCase(const WatchedCase&) = delete;
  WatchedCase& operator=(const WatchedCase&) = delete;

  std::string description() const { return describe_(); }

 private:
  std::function<std::string()> describe_;
};

}  // namespace gpuprim::test
