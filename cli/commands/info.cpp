#include <iomanip>
#include <iostream>

#include "commands/commands.hpp"

namespace gpuprim::cli {

int run_info(const Settings& settings) {
  Environment environment = Session(settings).survey();
  environment.mode = environment.started = "";  // These three belong to a sweep.
  environment.seed = 0;
  for (const auto& [name, text] : describe(environment)) {
    std::cout << std::left << std::setw(20) << name << text << '\n';
  }
  int32_t count = 0;
  if (gpuprim_device_count(&count, nullptr) == GPUPRIM_OK && count > 1) {
    for (int32_t index = 0; index < count; ++index) {
      std::cout << "--device " << std::setw(11) << index << device_info(index).name << '\n';
    }
  }
  return kExitSuccess;
}

}  // namespace gpuprim::cli
