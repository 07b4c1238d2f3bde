#include "abuse/fuzz/watched_case.hpp"

#include <sanitizer/common_interface_defs.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <iostream>

// The sanitizers look for these by name. Every end goes through AddressSanitizer's handler of abort().
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
// The CUDA driver maps memory into the gap between the shadow regions.
const char* __asan_default_options() { return "handle_abort=1:protect_shadow_gap=0:allocator_may_return_null=1"; }
const char* __ubsan_default_options() { return "abort_on_error=1"; }
const char* __lsan_default_options() { return "print_suppressions=0"; }
const char* __lsan_default_suppressions() { return "leak:libcuda.so"; }
}
// NOLINTEND(readability-identifier-naming)

namespace gpuprim::test {
namespace {

constexpr unsigned kPatienceSeconds = 60;

const WatchedCase* watched = nullptr;

void print_watched() {
  if (watched != nullptr) std::cerr << "The case was " << watched->description() << '\n';
}

}  // namespace

WatchedCase::WatchedCase(std::function<std::string()> describe) : describe_(std::move(describe)) {
  watched = this;
  __sanitizer_set_death_callback(print_watched);
  std::signal(SIGALRM, [](int) { std::abort(); });
  alarm(kPatienceSeconds);
}

WatchedCase::~WatchedCase() {
  alarm(0);
  watched = nullptr;
}

}  // namespace gpuprim::test
