#include <algorithm>
#include <array>
#include <gpuprim/grid_barrier.cuh>
#include <optional>
#include <string>

#include "benchmarks/barrier_rounds.cuh"
#include "kit/benchmark.hpp"
#include "kit/loops.cuh"

namespace gpuprim::cli {
namespace {

constexpr std::array kOps{"sync", "sum_u32", "sum_f32", "max_f32", "sum_f64"};

struct Parameters {
  BarrierRounds work;
  BarrierHandle handle;
};

// Without an exchange there is no memory to order, so reductions are relaxed.
template <class Kind>
__global__ void __launch_bounds__(1024, Kind::kOp <= BarrierOp::kSumU32 ? 2 : 1) barrier_rounds(Parameters given) {
  GridBarrier barrier(given.handle);
  run_rounds<Kind>(given.work, [&](unsigned, auto& value) {
    [[maybe_unused]] constexpr GridOp kOp = Kind::kOp == BarrierOp::kMaxF32 ? GridOp::kMax : GridOp::kSum;
    if constexpr (Kind::kOp == BarrierOp::kSync) {
      return barrier.sync();
    } else if constexpr (Kind::kExchange) {
      return barrier.all_reduce<kOp>(value);
    } else {
      return barrier.all_reduce_relaxed<kOp>(value);
    }
  });
}

uint64_t function_for(const BarrierRounds& work) {
  const void* kernel =
      kernel_for(work, [](auto kind) { return reinterpret_cast<const void*>(barrier_rounds<decltype(kind)>); });
  cudaFunction_t function = nullptr;
  check_cuda(cudaGetFuncBySymbol(&function, kernel), "loading the benchmark's kernel");
  return to_address(function);
}

class BarrierWorkload final : public Workload {
 public:
  BarrierWorkload(Device& device, const Point& point, uint64_t /*seed*/)
      : device_(&device), barrier_(nullptr, {&device}) {
    BarrierRounds& work = parameters_.work;
    work.op = static_cast<BarrierOp>(std::ranges::find(kOps, point.choice("op")) - kOps.begin());
    work.exchange = point.flag("exchange");
    work.blocks = static_cast<unsigned>(point.integer("blocks"));
    work.threads = static_cast<unsigned>(point.integer("threads"));
    work.rounds = static_cast<unsigned>(point.integer("rounds"));

    create_barrier(point.is("memory", "pinned") ? GPUPRIM_MEMORY_PINNED : GPUPRIM_MEMORY_DEVICE);
    launch_ = {
        .struct_size = sizeof(launch_), .function = function_for(work), .grid = {work.blocks}, .block = {work.threads}};
    int32_t limit = 0;
    call(gpuprim_barrier_max_blocks, device.queue(), &launch_, &limit);
    if (point.integer("blocks") > limit) {
      throw Failure(GPUPRIM_ERROR_UNSUPPORTED, "at most " + std::to_string(limit) + " blocks can be resident");
    }
    messages_ = device.allocate_tensor(GPUPRIM_DTYPE_U32, {2, work.blocks, work.threads});
    mistakes_ = device.allocate_tensor(GPUPRIM_DTYPE_U32, {int64_t{work.blocks} * work.threads});
    work.messages = to_pointer<unsigned>(messages_.address);
    work.mistakes = to_pointer<unsigned>(mistakes_.address);
  }

  void run() override { call(gpuprim_barrier_launch, device_->queue(), &launch_, &parameters_, sizeof(parameters_)); }

  [[nodiscard]] const void* args() const override { return &parameters_.work; }

  void poison() override {
    device_->poison(messages_);
    device_->poison(mistakes_);
  }

  std::optional<std::string> verify(Author /*author*/) override {
    const unsigned* mistakes = parameters_.work.mistakes;
    const auto thread =
        find_first(*device_, mistakes_.shape[0], [=] __host__ __device__(int64_t at) { return mistakes[at] != 0; });
    if (!thread) return std::nullopt;
    return "thread " + std::to_string(*thread) + " did not finish, or met a stale message or a wrong result";
  }

 private:
  struct DestroyBarrier {
    Device* device;
    void operator()(gpuprim_barrier* barrier) const { gpuprim_barrier_destroy(device->queue(), barrier, nullptr); }
  };

  void create_barrier(int32_t memory) {
    const gpuprim_barrier_args args{
        .struct_size = sizeof(args), .blocks = static_cast<int32_t>(parameters_.work.blocks), .memory = memory};
    gpuprim_barrier* created = nullptr;
    call(gpuprim_barrier_create, device_->queue(), &args, &created);
    barrier_.reset(created);
    call(gpuprim_barrier_get_handle, created, &parameters_.handle);
  }

  Device* device_;
  std::unique_ptr<gpuprim_barrier, DestroyBarrier> barrier_;
  Parameters parameters_{};
  gpuprim_barrier_launch_args launch_{};
  gpuprim_tensor messages_{};
  gpuprim_tensor mistakes_{};
};

Benchmark describe_barrier() {
  return {
      .name = "barrier",
      .description = "All blocks of a kernel meet; times are per round",
      .axes = {integer_axis("blocks", "Blocks that meet", 132, 1, 8192),
               integer_axis("threads", "Threads in a block", 128, 1, 1024),
               choice_axis("op", "What a round does", {kOps.begin(), kOps.end()}),
               bool_axis("exchange", "Every thread also passes a word to another block", false),
               choice_axis("memory", "Where the barrier's state lives", {"device", "pinned"}),
               integer_axis("rounds", "Rounds in a launch", 1000, 1, 100'000)},
      .cost = [](const Point& point) { return Cost{.units = static_cast<double>(point.integer("rounds"))}; },
      .prepare = make_workload<BarrierWorkload>,
  };
}

const bool kRegistered = register_benchmark(describe_barrier);

}  // namespace
}  // namespace gpuprim::cli
