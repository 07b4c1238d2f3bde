#include "measure/clock_probe.hpp"

#include "kit/cuda_errors.hpp"

namespace gpuprim::cli {
namespace {

constexpr uint64_t kProbeNanoseconds = 16'000;

__device__ uint64_t nanoseconds() {
  uint64_t time = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

__device__ uint64_t first_tick_after(uint64_t time) {
  uint64_t now = nanoseconds();
  while (now <= time) now = nanoseconds();
  return now;
}

// Counts from one tick of the timer to another, because on some GPUs it ticks only once a microsecond.
__global__ void count_cycles(double* mhz) {
  const uint64_t start = first_tick_after(nanoseconds());
  const int64_t first_cycle = clock64();
  const uint64_t end = first_tick_after(start + kProbeNanoseconds);
  *mhz = 1e3 * static_cast<double>(clock64() - first_cycle) / static_cast<double>(end - start);
}

}  // namespace

double ClockProbe::mhz() const {
  if (device_->is_host()) return 0;
  count_cycles<<<1, 1, 0, device_->stream()>>>(mhz_);
  check_cuda(cudaGetLastError(), "measuring the clock");
  return device_->read(mhz_);
}

}  // namespace gpuprim::cli
