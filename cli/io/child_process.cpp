#include "io/child_process.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <system_error>

namespace gpuprim::cli {

Channel::~Channel() { close(socket_); }

void Channel::send(const std::string& line) const {
  const std::string text = line + "\n";
  for (size_t sent = 0; sent < text.size();) {
    const ssize_t count = ::send(socket_, text.data() + sent, text.size() - sent, MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return;
    if (count > 0) sent += count;
  }
}

std::optional<std::string> Channel::receive(const std::function<bool()>& give_up) {
  constexpr int kPollMilliseconds = 50;
  while (pending_.find('\n') == std::string::npos) {
    if (give_up()) return std::nullopt;
    pollfd request{.fd = socket_, .events = POLLIN};
    if (poll(&request, 1, kPollMilliseconds) <= 0) continue;
    std::array<char, 4096> block{};
    const ssize_t count = read(socket_, block.data(), block.size());
    if (count <= 0) return std::nullopt;
    pending_.append(block.data(), count);
  }
  std::string line = pending_.substr(0, pending_.find('\n'));
  pending_.erase(0, line.size() + 1);
  return line;
}

ChildProcess::ChildProcess(const std::function<void(Channel&)>& body) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot create a socket");
  }
  channel_.emplace(ends[0]);
  Channel childs_end(ends[1]);
  std::cout.flush();  // Or both processes would print what is buffered.
  const pid_t parent = getpid();
  id_ = fork();
  if (id_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (id_ != 0) return;

  channel_.reset();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // An exception must not unwind into the child's copy of the caller.
  if (getppid() == parent) [&]() noexcept { body(childs_end); }();
  std::exit(0);
}

ChildProcess::~ChildProcess() {
  channel_.reset();
  if (id_ > 0) wait();
}

int ChildProcess::wait() {
  int status = 0;
  while (waitpid(id_, &status, 0) < 0 && errno == EINTR) {
  }
  id_ = 0;
  return status;
}

std::string ChildProcess::stop() {
  kill(id_, SIGKILL);
  const int status = wait();
  if (!WIFSIGNALED(status)) return "exit status " + std::to_string(WEXITSTATUS(status));
  return "signal " + std::to_string(WTERMSIG(status)) + " (" + strsignal(WTERMSIG(status)) + ")";
}

}  // namespace gpuprim::cli
