#include "measure/telemetry.hpp"

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <array>
#include <utility>

namespace gpuprim::cli {
namespace {

// From nvml.h, which not every toolkit installation has.
constexpr int kSmClock = 1;
constexpr int kMemoryClock = 2;
constexpr std::array<std::pair<unsigned long long, const char*>, 3> kThrottleCauses = {
    {{0x04 | 0x80, "power"}, {0x20 | 0x40, "temperature"}, {0x08, "hardware"}}};

}  // namespace

template <class... Args>
bool Telemetry::ask(const char* function, Args... args) const {
  void* address = library_ == nullptr ? nullptr : dlsym(library_, function);
  return address != nullptr && reinterpret_cast<int (*)(Args...)>(address)(args...) == 0;
}

Telemetry::Telemetry(const Device& device) {
  if (device.is_host()) return;
  library_ = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
  std::array<char, 32> bus_id{};  // NVML numbers GPUs differently from CUDA.
  if (cudaDeviceGetPCIBusId(bus_id.data(), bus_id.size(), device.index()) != cudaSuccess || !ask("nvmlInit_v2") ||
      !ask("nvmlDeviceGetHandleByPciBusId_v2", bus_id.data(), &gpu_)) {
    cudaGetLastError();
    library_ = nullptr;
  }
  ask("nvmlDeviceGetMaxClockInfo", gpu_, kSmClock, &max_sm_mhz_);
}

void Telemetry::describe(Environment& environment) const {
  std::array<char, 80> version{};
  if (ask("nvmlSystemGetDriverVersion", version.data(), unsigned{version.size()})) environment.driver = version.data();
  unsigned value = 0;
  if (ask("nvmlDeviceGetEnforcedPowerLimit", gpu_, &value)) environment.power_limit_w = value / 1000.0;
  environment.max_sm_mhz = max_sm_mhz_;
  if (ask("nvmlDeviceGetMaxClockInfo", gpu_, kMemoryClock, &value)) environment.max_memory_mhz = value;
}

std::vector<std::string> Telemetry::throttle_causes(double mhz) const {
  // NVML goes on naming a cause for about a second after the clock has recovered.
  constexpr double kFullSpeed = 0.98;
  unsigned long long active = 0;
  if (mhz >= kFullSpeed * max_sm_mhz_ || !ask("nvmlDeviceGetCurrentClocksEventReasons", gpu_, &active)) return {};
  std::vector<std::string> causes;
  for (const auto& [bits, name] : kThrottleCauses) {
    if ((active & bits) != 0) causes.emplace_back(name);
  }
  return causes;
}

}  // namespace gpuprim::cli
