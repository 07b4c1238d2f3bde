#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>

namespace gpuprim::cli {

// One end of a socket that carries lines of text.
class Channel {
 public:
  explicit Channel(int socket) : socket_(socket) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  // If the other end is gone, the next `receive` says so.
  void send(const std::string& line) const;

  // The next line. Nothing if the other end is gone, or once `give_up`, which is asked often, says so.
  std::optional<std::string> receive(const std::function<bool()>& give_up);

 private:
  int socket_;
  std::string pending_;
};

// A fork of this process that runs one function. It never outlives its parent.
class ChildProcess {
 public:
  explicit ChildProcess(const std::function<void(Channel&)>& body);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  // Closes the channel, and waits for the function to return.
  ~ChildProcess();

  Channel& channel() { return *channel_; }

  // Kills it unless it is ending by itself, and says how it ended, as in "signal 11 (Segmentation fault)".
  std::string stop();

 private:
  int wait();

  pid_t id_ = 0;
  std::optional<Channel> channel_;
};

}  // namespace gpuprim::cli
