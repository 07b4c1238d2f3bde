// Package gpuprim runs GEMM, compaction, reductions and data movement on NVIDIA GPUs, through libgpuprim.
//
// Make a [Queue], put data in a [Buffer], and pass buffers or a [View] of them to the queue's operations. Operations
// return once their work is queued; reading a view waits for it.
//
// Any goroutine may make any call, and none needs [runtime.LockOSThread]. Nothing is freed by the garbage collector:
// call Close. Close waits for calls in progress, and later ones return [ErrClosed].
package gpuprim

/*
#cgo pkg-config: gpuprim
#include <gpuprim.h>
*/
import "C"

// Version returns the version of the loaded library.
func Version() (major, minor, patch int) {
	version := int(C.gpuprim_version())
	return version / 1000000, version / 1000 % 1000, version % 1000
}

// A Device is a GPU, numbered from 0 as CUDA numbers them, or [Host].
type Device int32

// Host is the plain CPU back end, for tests.
const Host Device = C.GPUPRIM_DEVICE_HOST

// DeviceCount returns the number of GPUs, or an error that says why there is none.
func DeviceCount() (int, error) {
	var c call
	var count C.int32_t
	err := c.result(C.gpuprim_device_count(&count, &c.report))
	return int(count), err
}

// DeviceInfo describes a device. What does not apply to [Host] is 0 there.
type DeviceInfo struct {
	Name                string
	ComputeCapability   int // major*10 + minor
	Multiprocessors     int
	SharedBytesPerBlock int
	DriverVersion       int // The newest CUDA that the driver runs, as major*1000 + minor*10.
	ToolkitVersion      int // The CUDA that built the library, likewise.
	MemoryBytes         uint64
	L2Bytes             uint64
}

// Info describes the device.
func (d Device) Info() (DeviceInfo, error) {
	var c call
	info := C.gpuprim_device_info{struct_size: C.sizeof_gpuprim_device_info}
	err := c.result(C.gpuprim_device_get_info(C.int32_t(d), &info, &c.report))
	return DeviceInfo{
		Name:                text(info.name[:]),
		ComputeCapability:   int(info.compute_capability),
		Multiprocessors:     int(info.multiprocessors),
		SharedBytesPerBlock: int(info.shared_bytes_per_block),
		DriverVersion:       int(info.driver_version),
		ToolkitVersion:      int(info.toolkit_version),
		MemoryBytes:         uint64(info.memory_bytes),
		L2Bytes:             uint64(info.l2_bytes),
	}, err
}

// An Option is a tuning choice that [Queue.SetOption] can force. Options may change in any version.
type Option struct {
	Name        string
	Values      string // Choices separated by commas, or an integer range such as "2..8".
	Description string
}

// Options lists the library's tuning choices.
func Options() ([]Option, error) {
	options := make([]Option, C.gpuprim_option_count())
	for i := range options {
		var c call
		info := C.gpuprim_option_info{struct_size: C.sizeof_gpuprim_option_info}
		if err := c.result(C.gpuprim_option_get_info(C.uint32_t(i), &info, &c.report)); err != nil {
			return nil, err
		}
		options[i] = Option{text(info.name[:]), text(info.values[:]), text(info.description[:])}
	}
	return options, nil
}
