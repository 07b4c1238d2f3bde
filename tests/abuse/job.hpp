// A random call in a queue's memory, with the host back end's answer to it.
#pragma once

#include "abuse/calls/call.hpp"
#include "support/fixtures.hpp"

namespace gpuprim::test {

// `home` allocates. The work may run on any queue of its device.
class Job {
 public:
  Job(gpuprim_queue* home, Call drawn)
      : call_(std::move(drawn)),
        answer_(call_.answer()),
        pristine_(home, call_.image),
        memory_(home, call_.image),
        args_(call_.args_at(memory_.address())) {}

  void reset(gpuprim_queue* queue) const {
    must(gpuprim_copy, queue, memory_.address(), pristine_.address(), memory_.bytes());
  }

  Outcome run(gpuprim_queue* queue) const { return call(call_.operation->run, queue, args_.data()); }

  // These two wait for `queue`.
  testing::AssertionResult holds_answer(gpuprim_queue* queue) const { return call_.agrees(read(queue), answer_); }
  bool untouched(gpuprim_queue* queue) const { return read(queue) == call_.image; }

  std::string description() const { return describe(*call_.operation, call_.args); }

 private:
  Bytes read(gpuprim_queue* queue) const {
    Bytes result(memory_.bytes());
    must(gpuprim_download, queue, result.data(), memory_.address(), result.size());
    return result;
  }

  Call call_;
  Bytes answer_;
  Buffer pristine_;
  Buffer memory_;
  Args args_;
};

using Jobs = std::vector<const Job*>;

inline void require(bool condition, const std::string& complaint) {
  if (!condition) throw std::runtime_error(complaint);
}

// No copy comes between two operations, so that each may start before the last has ended.
inline void queue_up(gpuprim_queue* queue, const Jobs& jobs) {
  for (const Job* job : jobs) job->reset(queue);
  for (const Job* job : jobs) {
    const Outcome outcome = job->run(queue);
    if (outcome.status != GPUPRIM_OK) throw std::runtime_error(outcome.message + "\n" + job->description());
  }
}

inline void check(gpuprim_queue* queue, const Jobs& jobs, const std::string& how) {
  for (const Job* job : jobs) {
    const testing::AssertionResult result = job->holds_answer(queue);
    require(result, how + ": " + result.message());
    job->reset(queue);  // Or a replay that does nothing would find the answer in place.
  }
  must(gpuprim_queue_synchronize, queue);
}

}  // namespace gpuprim::test
