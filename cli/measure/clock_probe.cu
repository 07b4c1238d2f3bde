#include "measure/clock_probe.hpp"

#include "kit/cuda_errors.hpp"

namespace gpuprim::cli {
namespace {

constexpr uint64_t kSettleNanoseconds = 2'000;
constexpr uint64_t kProbeNanoseconds = 16'000;

struct Tick {
  uint64_t nanoseconds;
  int64_t cycle;
};

// Not inlined, so that only the first call can wait for its instructions to be fetched.
__device__ __noinline__ Tick first_tick_after(uint64_t nanoseconds) {
  Tick now{};
  do {
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now.nanoseconds));
    now.cycle = clock64();
  } while (now.nanoseconds <= nanoseconds);
  return now;
}

// Counts from one tick of the timer to another, because on some GPUs it ticks only once a microsecond.
__global__ void count_cycles(double* mhz) {
  const Tick start = first_tick_after(first_tick_after(0).nanoseconds + kSettleNanoseconds);
  const Tick end = first_tick_after(start.nanoseconds + kProbeNanoseconds);
  *mhz = 1e3 * static_cast<double>(end.cycle - start.cycle) / static_cast<double>(end.nanoseconds - start.nanoseconds);
}

}  // namespace

double ClockProbe::mhz() const {
  if (device_->is_host()) return 0;
  count_cycles<<<1, 1, 0, device_->stream()>>>(mhz_);
  check_cuda(cudaGetLastError(), "measuring the clock");
  return device_->read(mhz_);
}

}  // namespace gpuprim::cli
