// Package driver makes the few CUDA driver calls with which tests and timings play another CUDA library. Call it only
// once gpuprim has found a GPU. It panics on failure.
package driver

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>

#define DRIVER(name, ...) ((int (*)(__VA_ARGS__))dlsym(dlopen("libcuda.so.1", RTLD_NOW), #name))

static int current_context(uintptr_t* context) { return DRIVER(cuCtxGetCurrent, uintptr_t*)(context); }

static int enter_primary_context(void) {
  uintptr_t context = 0;
  const int status = DRIVER(cuDevicePrimaryCtxRetain, uintptr_t*, int)(&context, 0);
  return status != 0 ? status : DRIVER(cuCtxPushCurrent_v2, uintptr_t)(context);
}

static int leave_context(void) { return DRIVER(cuCtxPopCurrent_v2, void*)(NULL); }

static int load_kernel(const char* ptx, const char* name, uintptr_t* kernel) {
  uintptr_t library = 0;
  const int status = DRIVER(cuLibraryLoadData, uintptr_t*, const void*, void*, void*, unsigned, void*, void*, unsigned)(
      &library, ptx, NULL, NULL, 0, NULL, NULL, 0);
  return status != 0 ? status : DRIVER(cuLibraryGetKernel, uintptr_t*, uintptr_t, const char*)(kernel, library, name);
}

static int function_of(uintptr_t kernel, uintptr_t* function) {
  return DRIVER(cuKernelGetFunction, uintptr_t*, uintptr_t)(function, kernel);
}

static void* find_launch(void) { return DRIVER(cuLaunchKernel, void); }

static int launch_warp(void* launch, uintptr_t function, uintptr_t stream) {
  typedef int Launch(uintptr_t, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, uintptr_t, void*,
                     void*);
  return ((Launch*)launch)(function, 1, 1, 1, 32, 1, 1, 0, stream, NULL, NULL);
}
*/
import "C"

import (
	"fmt"
	"runtime"
	"unsafe"
)

func check(status C.int) {
	if status != 0 {
		panic(fmt.Sprint("CUDA driver error ", status))
	}
}

// CurrentContext returns the context of the thread that happens to run the call.
func CurrentContext() uintptr {
	var context C.uintptr_t
	check(C.current_context(&context))
	return uintptr(context)
}

// InPrimaryContext runs body on one thread, with GPU 0's primary context current.
func InPrimaryContext(body func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	check(C.enter_primary_context())
	defer func() { check(C.leave_context()) }()
	body()
}

// LoadKernel returns a CUkernel.
func LoadKernel(ptx, name string) uintptr {
	cPTX, cName := C.CString(ptx), C.CString(name)
	defer C.free(unsafe.Pointer(cPTX))
	defer C.free(unsafe.Pointer(cName))
	var kernel C.uintptr_t
	check(C.load_kernel(cPTX, cName, &kernel))
	return uintptr(kernel)
}

// FunctionOf returns a CUkernel's CUfunction in the current context.
func FunctionOf(kernel uintptr) uintptr {
	var function C.uintptr_t
	check(C.function_of(C.uintptr_t(kernel), &function))
	return uintptr(function)
}

// Launcher returns a call that launches one warp of a CUfunction without parameters.
func Launcher(function, stream uintptr) func() {
	launch := C.find_launch()
	return func() { check(C.launch_warp(launch, C.uintptr_t(function), C.uintptr_t(stream))) }
}
