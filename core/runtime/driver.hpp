// The CUDA driver, found at run time so that the library loads where there is none.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <string_view>

namespace gpuprim {

// Loads and initialises the driver, or says why it cannot be used.
void require_driver();
// True in a child that was forked after require_driver(), where CUDA must not be touched.
bool driver_lost_to_fork();
void require_not_forked();

// `action` completes "cannot ...".
void check(cudaError_t result, std::string_view action);
void check(CUresult result, std::string_view action);

// For clean-up, where nobody could act on a failure.
void ignore(cudaError_t result);

void* driver_symbol(const char* name);

// Makes a context current, then restores the caller's, even if that was none. It also lifts the ban that someone
// else's global-mode capture puts on allocating and waiting in this thread.
class ContextScope {
 public:
  explicit ContextScope(CUcontext context);
  ~ContextScope();
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;

 private:
  bool pushed_ = false;
  CUstreamCaptureMode callers_mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

}  // namespace gpuprim

#define GPUPRIM_QUOTE(name) #name

// GPUPRIM_DRIVER(cuInit)(0). cuda.h's macros pick the symbol's version, as they would for the linker.
#define GPUPRIM_DRIVER(function)                                                                    \
  ([] {                                                                                             \
    static const auto pointer =                                                                     \
        reinterpret_cast<decltype(&(function))>(::gpuprim::driver_symbol(GPUPRIM_QUOTE(function))); \
    return pointer;                                                                                 \
  }())
