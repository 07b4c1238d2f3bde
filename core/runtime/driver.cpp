#include "runtime/driver.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <atomic>

#include "runtime/error.hpp"

namespace gpuprim {
namespace {

// A toolkit's programs run on every driver of its major version.
constexpr int kOldestDriver = CUDART_VERSION / 1000 * 1000;
constexpr std::string_view kForkRemedy = "start the process with exec or spawn, or fork before the first GPU call";

std::atomic<bool> forked{false};

[[noreturn]] void fail_without_driver(std::string_view reason) {
  fail(GPUPRIM_ERROR_NO_DRIVER, "there is no NVIDIA driver (", reason, "); install one, or use GPUPRIM_DEVICE_HOST");
}

void* driver_library() {
  static void* const library = [] {
    void* handle = dlopen("libcuda.so.1", RTLD_NOW);
    if (handle == nullptr) fail_without_driver(dlerror());
    return handle;
  }();
  return library;
}

void initialise() {
  int version = 0;
  const CUresult asked = GPUPRIM_DRIVER(cuDriverGetVersion)(&version);
  if (asked == CUDA_ERROR_STUB_LIBRARY) fail_without_driver("libcuda.so.1 is the toolkit's stub");
  check(asked, "read the driver's version");
  if (version < kOldestDriver) {
    fail(GPUPRIM_ERROR_DRIVER_TOO_OLD, "the NVIDIA driver supports CUDA ", version / 1000, ".", version % 1000 / 10,
         "; update it to one for CUDA ", kOldestDriver / 1000, ".0 or later");
  }
  const CUresult result = GPUPRIM_DRIVER(cuInit)(0);
  if (result == CUDA_ERROR_NO_DEVICE) {
    fail(GPUPRIM_ERROR_NO_DEVICE, "the driver sees no GPU; check CUDA_VISIBLE_DEVICES, or use GPUPRIM_DEVICE_HOST");
  }
  if (result == CUDA_ERROR_NOT_INITIALIZED) {
    fail(GPUPRIM_ERROR_FORKED, "the driver refuses to start, as it does after a fork of a process that used CUDA; ",
         kForkRemedy);
  }
  check(result, "initialise the driver");
  pthread_atfork(nullptr, nullptr, [] { forked = true; });
}

[[noreturn]] void fail_in_cuda(int code, const char* description, std::string_view action) {
  const gpuprim_status status = code == cudaErrorMemoryAllocation ? GPUPRIM_ERROR_OUT_OF_MEMORY : GPUPRIM_ERROR_CUDA;
  throw Error(status, concat("cannot ", action, ": ", description, " (CUDA error ", code, ")"), code);
}

}  // namespace

void* driver_symbol(const char* name) {
  void* symbol = dlsym(driver_library(), name);
  if (symbol == nullptr) fail(GPUPRIM_ERROR_DRIVER_TOO_OLD, "the NVIDIA driver lacks ", name, "; update it");
  return symbol;
}

void require_driver() {
  require_not_forked();
  [[maybe_unused]] static const bool initialised = (initialise(), true);  // A failure is tried again next time.
}

bool driver_lost_to_fork() { return forked.load(std::memory_order_relaxed); }

void require_not_forked() {
  if (driver_lost_to_fork()) fail(GPUPRIM_ERROR_FORKED, "CUDA does not survive a fork; ", kForkRemedy);
}

// The runtime remembers a failure until it is read.
void ignore(cudaError_t result) {
  if (result != cudaSuccess) cudaGetLastError();
}

void check(cudaError_t result, std::string_view action) {
  if (result == cudaSuccess) return;
  ignore(result);
  fail_in_cuda(result, cudaGetErrorString(result), action);
}

void check(CUresult result, std::string_view action) {
  if (result == CUDA_SUCCESS) return;
  const char* description = nullptr;
  GPUPRIM_DRIVER(cuGetErrorString)(result, &description);
  fail_in_cuda(result, description != nullptr ? description : "unknown error", action);
}

ContextScope::ContextScope(CUcontext context) {
  require_not_forked();
  CUcontext current = nullptr;
  check(GPUPRIM_DRIVER(cuCtxGetCurrent)(&current), "read the current context");
  if (current != context) {
    check(GPUPRIM_DRIVER(cuCtxPushCurrent)(context), "make the queue's context current");
    pushed_ = true;
  }
  GPUPRIM_DRIVER(cuThreadExchangeStreamCaptureMode)(&callers_mode_);
}

ContextScope::~ContextScope() {
  GPUPRIM_DRIVER(cuThreadExchangeStreamCaptureMode)(&callers_mode_);
  CUcontext popped = nullptr;
  if (pushed_) GPUPRIM_DRIVER(cuCtxPopCurrent)(&popped);
}

}  // namespace gpuprim
