#include "measure/session.hpp"

#include <array>
#include <cmath>
#include <ctime>

#include "measure/peers.hpp"
#include "results/statistics.hpp"

namespace gpuprim::cli {
namespace {

int32_t choose_device(const Settings& settings, Environment& environment) {
  if (settings.device) return *settings.device;
  int32_t count = 0;
  gpuprim_error error;
  if (gpuprim_device_count(&count, &error) == GPUPRIM_OK) return 0;
  environment.no_gpu_reason = error.message;
  return GPUPRIM_DEVICE_HOST;
}

std::string dotted(int32_t major, int32_t minor) {
  return major == 0 ? "" : std::to_string(major) + "." + std::to_string(minor);
}

std::string cuda_version(int32_t number) { return dotted(number / 1000, number % 1000 / 10); }

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&now, &parts))};
}

}  // namespace

std::string library_version() {
  const uint32_t version = gpuprim_version();
  return std::to_string(version / 1'000'000) + "." + std::to_string(version / 1000 % 1000) + "." +
         std::to_string(version % 1000);
}

Session::Session(const Settings& settings) : rig_(settings, choose_device(settings, environment_)) {
  if (!settings.peers) return;
  AvailablePeers available = load_peers(!rig_.device.is_host());
  rig_.peers = std::move(available.peers);
  environment_.peer_libraries = available.libraries;
  environment_.no_peers_reason = available.missing_reason;
}

Environment Session::survey() {
  const gpuprim_device_info& info = rig_.device.info();
  Environment environment = environment_;
  environment.backend = rig_.device.is_host() ? "host" : "gpu";
  environment.device = info.name;
  environment.compute_capability = dotted(info.compute_capability / 10, info.compute_capability % 10);
  environment.multiprocessors = info.multiprocessors;
  environment.memory_bytes = static_cast<int64_t>(rig_.device.total_bytes());
  environment.l2_bytes = static_cast<int64_t>(info.l2_bytes);
  environment.driver_cuda = cuda_version(info.driver_version);
  environment.toolkit = cuda_version(info.toolkit_version);
  environment.library = library_version();
  environment.mode = name_of(rig_.settings.mode);
  environment.seed = rig_.settings.seed;
  environment.started = utc_now();
  rig_.telemetry.describe(environment);
  environment.copy_gb_per_s = measure_copy_gb_per_s();
  return environment;
}

double Session::measure_copy_gb_per_s() {
  const PlainCopy copy = prepare_plain_copy(rig_.device);
  copy.run();
  Sampler sampler(rig_.timer, Mode::kGraph, [&](size_t /*set*/) { copy.run(); }, /*calls=*/2, /*sets=*/1);
  std::vector<double> samples(kFewestSamples);
  for (double& sample : samples) sample = sampler.sample();
  return std::round(copy.bytes / median(samples)) / 1e3;
}

bool Session::usable() const {
  gpuprim_queue_synchronize(rig_.device.queue(), nullptr);  // Collects any fault, which does the queue no harm.
  return gpuprim_queue_synchronize(rig_.device.queue(), nullptr) == GPUPRIM_OK;
}

}  // namespace gpuprim::cli
