#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/child_process.hpp"
#include "measure/session.hpp"

namespace gpuprim::cli {

struct Isolation {
  bool in_process = false;
  double timeout_seconds = 60;  // For one point, beyond the time that the settings ask for. 0 waits for ever.
};

// Measures in a child process, and starts another when a point crashes, hangs or ruins the CUDA context. This process
// must not have used CUDA. Both functions return nothing if the user interrupts them.
class Worker {
 public:
  Worker(const Settings& settings, const Isolation& isolation, const std::vector<Point>& points);

  std::optional<Environment> survey();

  // `while_waiting` is called many times a second.
  std::optional<Row> measure(size_t index, const std::function<void()>& while_waiting);

 private:
  bool start();
  void serve(Channel& channel) const;
  std::optional<std::string> receive_or_throw();

  Settings settings_;
  Isolation isolation_;
  const std::vector<Point>* points_;
  std::optional<Session> local_;
  std::optional<ChildProcess> child_;
};

}  // namespace gpuprim::cli
