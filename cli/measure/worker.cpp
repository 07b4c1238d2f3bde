#include "measure/worker.hpp"

#include <algorithm>
#include <stdexcept>

#include "io/interrupt.hpp"
#include "kit/stopwatch.hpp"
#include "kit/text.hpp"
#include "results/result_json.hpp"

namespace gpuprim::cli {
namespace {

// A request is this word or a point's index. A reply is one of these marks, then JSON or a message.
constexpr const char* kSurvey = "survey";
constexpr char kReady = '+';
constexpr char kSpent = '-';  // The row is valid, but this process can measure no more.
constexpr char kError = '!';

bool interrupted() { return interrupt_signal() != 0; }

double allowed_seconds(const Settings& settings, const Isolation& isolation) {
  constexpr double kMostEntrants = 4;
  const bool sustained = settings.mode == Mode::kSustained;
  const double sampling =
      sustained ? kMostEntrants * std::max(settings.max_seconds, kShortestSustainedSeconds) : settings.max_seconds;
  return isolation.timeout_seconds + sampling;
}

}  // namespace

Worker::Worker(const Settings& settings, const Isolation& isolation, const std::vector<Point>& points)
    : settings_(settings), isolation_(isolation), points_(&points) {
  if (isolation.in_process) local_.emplace(settings);
}

void Worker::serve(Channel& channel) const {
  try {
    Session session(settings_);
    channel.send({kReady});
    while (const std::optional<std::string> request = channel.receive([] { return false; })) {
      if (*request == kSurvey) {
        channel.send(kReady + encode(session.survey()));
      } else {
        const Row row = session.measure(points_->at(std::stoul(*request)));
        channel.send((session.usable() ? kReady : kSpent) + encode(row));
      }
    }
  } catch (const std::exception& error) {
    channel.send(kError + printable(error.what()));
  }
}

std::optional<std::string> Worker::receive_or_throw() {
  const std::optional<std::string> reply = child_->channel().receive(interrupted);
  if (reply && reply->front() != kError) return reply->substr(1);
  const std::string ending = child_->stop();
  child_.reset();
  if (interrupted()) return std::nullopt;
  throw std::runtime_error(reply ? reply->substr(1) : "opening the device ended with " + ending);
}

bool Worker::start() {
  if (child_) return true;
  child_.emplace([this](Channel& channel) { serve(channel); });
  return receive_or_throw().has_value();
}

std::optional<Environment> Worker::survey() {
  if (local_) return local_->survey();
  if (!start()) return std::nullopt;
  child_->channel().send(kSurvey);
  const std::optional<std::string> reply = receive_or_throw();
  if (!reply) return std::nullopt;
  Environment environment = decode_environment(*reply);
  // A later child must not fall back to the host because a crash has taken the GPU away.
  if (!settings_.device && !environment.is_host()) settings_.device = 0;
  return environment;
}

std::optional<Row> Worker::measure(size_t index, const std::function<void()>& while_waiting) {
  while_waiting();
  if (local_) return local_->measure(points_->at(index));
  if (!start()) return std::nullopt;
  child_->channel().send(std::to_string(index));
  const Stopwatch stopwatch;
  bool late = false;
  std::optional<std::string> reply;
  try {
    reply = child_->channel().receive([&] {
      while_waiting();
      late = isolation_.timeout_seconds > 0 && stopwatch.seconds() > allowed_seconds(settings_, isolation_);
      return late || interrupted();
    });
  } catch (...) {
    child_->stop();  // It may be hanging, and would then be waited for.
    throw;
  }
  if (reply && reply->front() == kReady) return decode_row(reply->substr(1));

  const std::string ending = child_->stop();
  child_.reset();
  if (reply && reply->front() == kSpent) return decode_row(reply->substr(1));
  if (interrupted()) return std::nullopt;
  Row row = start_row(points_->at(index), name_of(settings_.mode));
  row.status = Status::kFailed;
  if (late) {
    row.reason = "no result within " + shortest(isolation_.timeout_seconds) + " s; --timeout allows longer";
  } else {
    row.reason = reply ? reply->substr(1) : "the measuring process ended with " + ending;
  }
  return row;
}

}  // namespace gpuprim::cli
