#include "runtime/device.hpp"

#include <span>
#include <string_view>

#include "runtime/driver.hpp"
#include "runtime/error.hpp"

namespace gpuprim {
namespace {

constexpr int kOldestCapability = 80;
constexpr int kHopperCapability = 90;

// Only driver calls are used here: they create no context.
CUdevice handle_of(int device) {
  const int count = device_count();
  require(device >= 0 && device < count, "device is ", device, "; it must be GPUPRIM_DEVICE_HOST or 0 to ", count - 1);
  CUdevice handle = 0;
  check(GPUPRIM_DRIVER(cuDeviceGet)(&handle, device), "find the device");
  return handle;
}

int attribute(CUdevice device, CUdevice_attribute which) {
  int value = 0;
  check(GPUPRIM_DRIVER(cuDeviceGetAttribute)(&value, which, device), "read the device's properties");
  return value;
}

int capability(CUdevice device) {
  return attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
         attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

}  // namespace

int device_count() {
  require_driver();
  int count = 0;
  check(GPUPRIM_DRIVER(cuDeviceGetCount)(&count), "count the devices");
  return count;
}

gpuprim_device_info device_info(int device) {
  gpuprim_device_info info{};
  info.toolkit_version = CUDART_VERSION;
  if (device == GPUPRIM_DEVICE_HOST) {
    std::string_view("host back end").copy(info.name, sizeof(info.name) - 1);
    return info;
  }
  const CUdevice handle = handle_of(device);
  info.compute_capability = capability(handle);
  info.multiprocessors = attribute(handle, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  info.shared_bytes_per_block = attribute(handle, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  info.l2_bytes = attribute(handle, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  check(GPUPRIM_DRIVER(cuDriverGetVersion)(&info.driver_version), "read the driver's version");
  check(GPUPRIM_DRIVER(cuDeviceTotalMem)(&info.memory_bytes, handle), "read the device's memory size");
  check(GPUPRIM_DRIVER(cuDeviceGetName)(info.name, sizeof(info.name) - 1, handle), "read the device's name");
  return info;
}

DeviceProperties device_properties(int device) {
  const gpuprim_device_info info = device_info(device);
  require_supported(info.compute_capability >= kOldestCapability, "device ", device, " (", info.name, ") is sm_",
                    info.compute_capability, "; gpuprim needs sm_", kOldestCapability, " or later");
  const CUdevice handle = handle_of(device);
  return {
      .multiprocessors = info.multiprocessors,
      .threads_per_multiprocessor = attribute(handle, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
      .shared_bytes_per_block = info.shared_bytes_per_block,
      .shared_bytes_per_multiprocessor = attribute(handle, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
      .l2_bytes = static_cast<int64_t>(info.l2_bytes),
      .hopper = GPUPRIM_HAS_SM90A != 0 && info.compute_capability == kHopperCapability,
  };
}

}  // namespace gpuprim
