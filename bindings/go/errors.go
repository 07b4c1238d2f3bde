package gpuprim

// #include <gpuprim.h>
import "C"

import (
	"errors"
	"fmt"
)

// A Status is a kind of failure. Test for one with [errors.Is].
type Status int32

// A call that returns one of these has written nothing.
const (
	ErrInvalidArgument Status = C.GPUPRIM_ERROR_INVALID_ARGUMENT
	ErrUnsupported     Status = C.GPUPRIM_ERROR_UNSUPPORTED // Valid, but not for this version, build or device.
	ErrNoDriver        Status = C.GPUPRIM_ERROR_NO_DRIVER
	ErrDriverTooOld    Status = C.GPUPRIM_ERROR_DRIVER_TOO_OLD
	ErrNoDevice        Status = C.GPUPRIM_ERROR_NO_DEVICE
	ErrOutOfMemory     Status = C.GPUPRIM_ERROR_OUT_OF_MEMORY
	ErrForked          Status = C.GPUPRIM_ERROR_FORKED
	ErrCUDA            Status = C.GPUPRIM_ERROR_CUDA
	ErrInternal        Status = C.GPUPRIM_ERROR_INTERNAL
)

// Faults are found while queued work runs. The next call that uses the queue returns the fault, once, and does nothing
// else.
const (
	ErrIndexOutOfRange Status = C.GPUPRIM_FAULT_INDEX_OUT_OF_RANGE
	ErrBadOffsets      Status = C.GPUPRIM_FAULT_BAD_OFFSETS
	ErrBadLength       Status = C.GPUPRIM_FAULT_BAD_LENGTH
	ErrOutputTooSmall  Status = C.GPUPRIM_FAULT_OUTPUT_TOO_SMALL
	ErrBarrierTimeout  Status = C.GPUPRIM_FAULT_BARRIER_TIMEOUT
	ErrBarrierMismatch Status = C.GPUPRIM_FAULT_BARRIER_MISMATCH
)

// ErrClosed reports the use of a queue, buffer, event, graph or barrier after its Close.
var ErrClosed = errors.New("is closed")

// Error returns the name of the C constant.
func (s Status) Error() string { return C.GoString(C.gpuprim_status_name(C.gpuprim_status(s))) }

// An Error is a failure with its details. Get one with [errors.As].
type Error struct {
	Status   Status
	CUDACode int    // CUDA's own error code, or 0.
	Message  string // Names the argument, its value and the remedy.
}

func (e *Error) Error() string { return "gpuprim: " + e.Message }

// Unwrap returns the status.
func (e *Error) Unwrap() error { return e.Status }

func invalid(format string, values ...any) error {
	return &Error{Status: ErrInvalidArgument, Message: fmt.Sprintf(format, values...)}
}
