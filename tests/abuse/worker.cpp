#include "abuse/worker.hpp"

#include <algorithm>

#include "abuse/kernels.hpp"

namespace gpuprim::test {

Worker::Worker(int seed, gpuprim_queue* shared)
    : dice_(seed),
      shared_(shared),
      own_(0),
      lasting_graph_(nullptr, gpuprim_graph_destroy),
      barrier_blocks_(dice_.between(2, 40)),
      barrier_(own_, barrier_blocks_),
      totals_(own_, barrier_blocks_ * sizeof(unsigned)),
      fault_data_(own_, std::vector<int64_t>{-7, 1, 0}) {
  for (const Operation& operation : operations()) {
    for (const int64_t most_elements : {1 << 12, small_run() ? 1 << 12 : 1 << 19}) {
      all_jobs_.push_back(&jobs_.emplace_back(own_, Call::draw(operation, dice_, most_elements)));
    }
  }
  lasting_graph_ = own_.capture([&] { queue_up(own_, all_jobs_); });
}

void Worker::warm_up() {
  call_directly(own_, all_jobs_);
  call_directly(shared_, all_jobs_);
  capture_and_replay(all_jobs_);
  replay_lasting_graph();
  use_brief_queue(all_jobs_);
  meet_at_barrier();
  raise_fault();
}

int Worker::take_random_step() {
  if (dice_.one_in(40)) {
    replay_lasting_graph();
    return static_cast<int>(all_jobs_.size());
  }
  if (dice_.one_in(8)) {
    dice_.one_in(4) ? raise_fault() : meet_at_barrier();
    return 1;
  }
  for (const Job*& job : all_jobs_) std::swap(job, dice_.pick(all_jobs_));
  const Jobs jobs(all_jobs_.begin(), all_jobs_.begin() + dice_.between(1, 6));
  if (dice_.one_in(20)) {
    use_brief_queue(jobs);
  } else if (dice_.one_in(4)) {
    capture_and_replay(jobs);
  } else {
    call_directly(either_queue(), jobs);
  }
  return static_cast<int>(jobs.size());
}

void Worker::call_directly(gpuprim_queue* queue, const Jobs& jobs) {
  queue_up(queue, jobs);
  check(queue, jobs, queue == shared_ ? "on the shared queue" : "on a thread's own queue");
}

void Worker::capture_and_replay(const Jobs& jobs) {
  gpuprim_queue* queue = either_queue();
  TestGraph graph = own_.capture([&] { queue_up(own_, jobs); });
  ++graphs_captured_;
  for (int replays = dice_.between(1, 3); replays > 0; --replays) must(gpuprim_graph_launch, queue, graph.get());
  graph.reset();
  check(queue, jobs, "in a new graph");
}

void Worker::replay_lasting_graph() {
  gpuprim_queue* queue = either_queue();
  must(gpuprim_graph_launch, queue, lasting_graph_.get());
  check(queue, all_jobs_, "in the lasting graph");
}

void Worker::use_brief_queue(const Jobs& jobs) {
  queue_up(TestQueue(0), jobs);
  check(own_, jobs, "on a queue that was then destroyed");
}

void Worker::meet_at_barrier() {
  const Census census{barrier_.handle(), totals_.address(), static_cast<uint32_t>(dice_.between(1, 50))};
  totals_.fill(0);
  const Outcome outcome = launch(own_, launch_args(census_kernel(), {barrier_blocks_}, {64}), census);
  require(outcome.status == GPUPRIM_OK, outcome.message);
  const unsigned total = census.rounds * barrier_blocks_ * (barrier_blocks_ + 1) / 2;
  require(std::ranges::count(totals_.read<unsigned>(), total) == barrier_blocks_, "a barrier's all-reduce was wrong");
}

// Every other step fails if a fault strays to its queue.
void Worker::raise_fault() {
  const auto word = [&](int index) { return view_of(fault_data_.address() + (8 * index), GPUPRIM_DTYPE_I64, {1}); };
  auto args = sized<gpuprim_reduce_args>();
  args.op = GPUPRIM_OP_SUM;
  args.length = word(0);
  args.input = word(1);
  args.output = word(2);
  must(gpuprim_reduce, own_, &args);
  require(call(gpuprim_queue_synchronize, own_).status == GPUPRIM_FAULT_BAD_LENGTH, "a fault was lost");
}

}  // namespace gpuprim::test
