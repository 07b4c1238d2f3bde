// Version, names and devices: the calls that need no queue.
#include "boundary.hpp"
#include "runtime/device.hpp"
#include "runtime/dtype.hpp"

using namespace gpuprim;
using namespace gpuprim::capi;

uint32_t gpuprim_version() {
  return GPUPRIM_VERSION_MAJOR * 1000000 + GPUPRIM_VERSION_MINOR * 1000 + GPUPRIM_VERSION_PATCH;
}

const char* gpuprim_status_name(gpuprim_status status) {
#define GPUPRIM_NAME(constant) \
  case constant:               \
    return #constant
  switch (status) {
    GPUPRIM_NAME(GPUPRIM_OK);
    GPUPRIM_NAME(GPUPRIM_ERROR_INVALID_ARGUMENT);
    GPUPRIM_NAME(GPUPRIM_ERROR_UNSUPPORTED);
    GPUPRIM_NAME(GPUPRIM_ERROR_NO_DRIVER);
    GPUPRIM_NAME(GPUPRIM_ERROR_DRIVER_TOO_OLD);
    GPUPRIM_NAME(GPUPRIM_ERROR_NO_DEVICE);
    GPUPRIM_NAME(GPUPRIM_ERROR_OUT_OF_MEMORY);
    GPUPRIM_NAME(GPUPRIM_ERROR_FORKED);
    GPUPRIM_NAME(GPUPRIM_ERROR_CUDA);
    GPUPRIM_NAME(GPUPRIM_ERROR_INTERNAL);
    GPUPRIM_NAME(GPUPRIM_FAULT_INDEX_OUT_OF_RANGE);
    GPUPRIM_NAME(GPUPRIM_FAULT_BAD_OFFSETS);
    GPUPRIM_NAME(GPUPRIM_FAULT_BAD_LENGTH);
    GPUPRIM_NAME(GPUPRIM_FAULT_OUTPUT_TOO_SMALL);
    GPUPRIM_NAME(GPUPRIM_FAULT_BARRIER_TIMEOUT);
    GPUPRIM_NAME(GPUPRIM_FAULT_BARRIER_MISMATCH);
    default:
      return "unknown status";
  }
#undef GPUPRIM_NAME
}

const char* gpuprim_dtype_name(gpuprim_dtype dtype) { return facts_of(static_cast<Dtype>(dtype)).name; }

uint32_t gpuprim_dtype_size(gpuprim_dtype dtype) { return size_of(static_cast<Dtype>(dtype)); }

gpuprim_status gpuprim_device_count(int32_t* count, gpuprim_error* error) {
  return guarded(error, [&] {
    int32_t& result = required(count, "count");
    result = device_count();
  });
}

gpuprim_status gpuprim_device_get_info(int32_t device, gpuprim_device_info* info, gpuprim_error* error) {
  return guarded(error, [&] {
    const gpuprim_device_info ours = device_info(device);
    write_sized(&ours, sizeof(ours), info);
  });
}
