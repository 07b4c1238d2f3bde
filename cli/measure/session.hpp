#pragma once

#include <string>

#include "measure/trial.hpp"

namespace gpuprim::cli {

// "1.2.3", of the library that is loaded.
std::string library_version();

// A device, opened for measuring.
class Session {
 public:
  // Throws a Failure if the device that the settings name cannot be used.
  explicit Session(const Settings& settings);

  // Measures the copy bandwidth too.
  Environment survey();

  Row measure(const Point& point) { return run_trial(rig_, point); }

  // False once a kernel has crashed: CUDA then refuses all further work in this process.
  [[nodiscard]] bool usable() const;

 private:
  double measure_copy_gb_per_s();

  Environment environment_;
  Rig rig_;
};

}  // namespace gpuprim::cli
