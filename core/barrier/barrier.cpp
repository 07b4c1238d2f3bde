#include "barrier/barrier.hpp"

#include <algorithm>
#include <cmath>

#include "barrier/plan.hpp"
#include "runtime/error.hpp"

namespace gpuprim::barrier {
namespace {

using barrier_detail::Settings;

constexpr uint64_t kDefaultTimeoutMicroseconds = 30'000'000;

const FaultSource kFaults{"a grid barrier"};

const Option kGroups{"barrier.groups", "Counters that share the arrivals", {"1", "2", "4", "8", "16"}};
const Option kReplicas{"barrier.replicas", "Copies of each counter, and of the teams' board", {"1", "2", "4"}};
const Option kDelay{"barrier.delay", "Cycles between arriving and the first poll", 0,
                    barrier_detail::CounterPlan::kMaxDelay};
const Option kTeams{"barrier.teams", "Reduce in two steps, through teams of blocks", {"false", "true"}};

Choices forced_choices(const OptionValues& options) {
  Choices forced;
  if (const auto index = options.get(kGroups)) forced.groups = 1U << *index;
  if (const auto index = options.get(kReplicas)) forced.replicas = 1U << *index;
  if (const auto cycles = options.get(kDelay)) forced.delay = *cycles;
  if (const auto index = options.get(kTeams)) forced.teams = *index == 1;
  return forced;
}

void check_args(const gpuprim_barrier_args& args) {
  require_known_flags("args", args.flags, 0);
  require(args.blocks >= 1 && args.blocks <= int{barrier_detail::kMaxBlocks}, "args.blocks is ", args.blocks,
          "; set it to the number of blocks that meet, from 1 to ", barrier_detail::kMaxBlocks);
  require(args.memory == GPUPRIM_MEMORY_DEVICE || args.memory == GPUPRIM_MEMORY_PINNED, "args.memory is ", args.memory,
          "; use GPUPRIM_MEMORY_DEVICE or GPUPRIM_MEMORY_PINNED");
}

unsigned timeout_ticks(const gpuprim_barrier_args& args) {
  const uint64_t asked = args.timeout_microseconds != 0 ? args.timeout_microseconds : kDefaultTimeoutMicroseconds;
  const double ticks = std::ceil(static_cast<double>(asked) * 1000 / (1U << barrier_detail::kTickBits));
  return static_cast<unsigned>(std::min<double>(ticks, barrier_detail::kLongestTimeout));
}

void report(const Plan& plan, PlanReport& report) {
  report.set({{"counters", plan.counters.groups(), plan.counters.replicas()},
              {"delay", plan.counters.delay()},
              {"teams", plan.board.teams},
              {"boards", plan.board.replicas},
              {"board_delay", plan.board.delay}});
}

}  // namespace

GpuQueue& require_gpu(Queue& queue) {
  require_supported(!queue.on_host(), "grid barriers are for GPU kernels, which the host back end cannot run; ",
                    "use a queue on a GPU");
  return static_cast<GpuQueue&>(queue);
}

Barrier::Barrier(GpuQueue& queue, const gpuprim_barrier_args& args)
    : QueueObject(queue.context()), faults_(queue.fault_slot()) {
  check_args(args);
  queue.require_not_capturing("create a barrier");
  const auto blocks = static_cast<unsigned>(args.blocks);
  const Plan plan = make_plan(blocks, forced_choices(queue.options()), args.memory == GPUPRIM_MEMORY_PINNED);
  const Settings settings{faults_->word(kFaults), timeout_ticks(args), blocks, plan.counters, plan.board};
  state_bytes_ = plan.state_bytes;
  state_ = queue.allocate(static_cast<MemoryKind>(args.memory), state_bytes_);
  try {
    queue.copy(state_, reinterpret_cast<uint64_t>(&settings), sizeof(settings));
    reset(queue);
    queue.synchronize();
  } catch (const Error&) {
    free(queue);
    throw;
  }
  report(plan, queue.plan());
}

void Barrier::reset(GpuQueue& queue) const {
  queue.require_own(*this, "barrier");
  queue.fill(state_ + sizeof(Settings), 0, state_bytes_ - sizeof(Settings));
}

void Barrier::free(GpuQueue& queue) const {
  queue.require_own(*this, "barrier");
  queue.require_not_capturing("destroy a barrier");
  queue.free(state_);
}

}  // namespace gpuprim::barrier
