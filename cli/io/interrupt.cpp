#include "io/interrupt.hpp"

#include <csignal>
#include <initializer_list>

namespace gpuprim::cli {
namespace {

volatile std::sig_atomic_t received = 0;

}  // namespace

void catch_interrupts() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    // A signal that nohup or the shell has switched off stays off.
    if (std::signal(number, [](int arrived) { received = arrived; }) == SIG_IGN) std::signal(number, SIG_IGN);
  }
  std::signal(SIGXFSZ, SIG_IGN);  // A file-size limit then fails the write, as a full disk does.
}

int interrupt_signal() { return received; }

}  // namespace gpuprim::cli
