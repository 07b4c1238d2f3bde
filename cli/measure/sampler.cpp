#include "measure/sampler.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kit/stopwatch.hpp"

namespace gpuprim::cli {
namespace {

constexpr double kSustainedSampleMicroseconds = 50'000;
constexpr double kShortestMicroseconds = 1e-3;  // No clock here resolves less, and ratios must not divide by zero.

}  // namespace

Timer::Timer(const Device& device) : device_(&device), evictor_(device), start_(create_event()), end_(create_event()) {}

Timer::Event Timer::create_event() const {
  gpuprim_event* event = nullptr;
  call(gpuprim_event_create, device_->queue(), &event);
  return {event, gpuprim_event_destroy};
}

double Timer::time(const std::function<void()>& work) const {
  call(gpuprim_event_record, device_->queue(), start_.get());
  work();
  call(gpuprim_event_record, device_->queue(), end_.get());
  double microseconds = 0;
  call(gpuprim_event_elapsed, start_.get(), end_.get(), &microseconds);
  return std::max(microseconds, kShortestMicroseconds);
}

double Timer::time_cold(const std::function<void()>& work) const {
  evictor_.evict();
  return time(work);
}

Sampler::Sampler(const Timer& timer, Mode mode, Call call, size_t calls, size_t sets)
    : timer_(&timer), mode_(mode), call_(std::move(call)), calls_(calls), sets_(sets) {
  if (mode == Mode::kCold || mode == Mode::kEnqueue) return;
  capture();
  run();  // The first launch also uploads the graph.
  if (mode == Mode::kSustained) {
    batches_ = static_cast<size_t>(std::ceil(kSustainedSampleMicroseconds / timer.time([&] { run(); })));
  }
}

void Sampler::call_directly() const {
  for (size_t i = 0; i < calls_; ++i) call_(i % sets_);
}

void Sampler::capture() {
  gpuprim_queue* queue = timer_->device().queue();
  gpuprim_graph* graph = nullptr;
  call(gpuprim_capture_begin, queue);
  try {
    call_directly();
  } catch (...) {
    gpuprim_capture_end(queue, &graph, nullptr);  // Or the queue would be of no use to the next point.
    gpuprim_graph_destroy(graph);
    throw;
  }
  call(gpuprim_capture_end, queue, &graph);
  graph_.reset(graph);
}

void Sampler::run() const {
  if (graph_) {
    call(gpuprim_graph_launch, timer_->device().queue(), graph_.get());
  } else {
    call_directly();
  }
}

double Sampler::time_batches() {
  const auto work = [&] {
    for (size_t i = 0; i < batches_; ++i) run();
  };
  switch (mode_) {
    case Mode::kGraph:
    case Mode::kCold:
      return timer_->time_cold(work);
    case Mode::kHot:
    case Mode::kSustained:
      run();  // Fills the cache, and keeps the GPU busy while the host queues the rest.
      return timer_->time(work);
    case Mode::kEnqueue:
      break;
  }
  timer_->device().synchronize();  // A full launch queue would make the host wait for the GPU.
  const Stopwatch stopwatch;
  work();
  return std::max(stopwatch.seconds() * 1e6, kShortestMicroseconds);
}

double Sampler::sample() { return time_batches() / static_cast<double>(calls_per_sample()); }

}  // namespace gpuprim::cli
