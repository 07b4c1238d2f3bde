package gpuprim

// #include <gpuprim.h>
import "C"

import (
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

// A Queue is a device, a stream and the scratch memory for work on that stream. Work runs in the order it was queued.
// Calls on one queue take turns, so give each goroutine its own where their work should overlap.
type Queue struct {
	life lifetime
	raw  *C.gpuprim_queue

	// Calls hold it to read, and the two ends of a capture to write, so that no work is recorded unnoticed.
	recordingLock sync.RWMutex
	recording     *recording

	ownedLock sync.Mutex
	owned     map[io.Closer]struct{} // Buffers and barriers, which cannot be freed without a queue.
}

// A QueueOption changes how [NewQueue] makes a queue.
type QueueOption func(*queueArgs)

type queueArgs = C.gpuprim_queue_args

// BorrowStream runs the queue's work on a CUstream, which must outlive the queue. 0 is the default stream.
func BorrowStream(stream uintptr) QueueOption {
	return func(args *queueArgs) {
		args.flags |= C.GPUPRIM_QUEUE_BORROW_STREAM
		args.stream = C.uint64_t(stream)
	}
}

// UncheckedPointers trusts that the addresses given to [Wrap] are usable and that tensors fit their memory.
func UncheckedPointers() QueueOption {
	return func(args *queueArgs) { args.flags |= C.GPUPRIM_QUEUE_UNCHECKED_POINTERS }
}

// NewQueue makes a queue, by default with a stream of its own.
func NewQueue(device Device, options ...QueueOption) (*Queue, error) {
	args := queueArgs{struct_size: C.sizeof_gpuprim_queue_args, device: C.int32_t(device)}
	for _, option := range options {
		option(&args)
	}
	var c call
	var raw *C.gpuprim_queue
	if err := c.result(C.gpuprim_queue_create(&args, &raw, &c.report)); err != nil {
		return nil, err
	}
	return &Queue{raw: raw, owned: map[io.Closer]struct{}{}}, nil
}

// Close waits for the queue's work, closes the buffers and barriers that were made on it, and destroys it. A fault that
// no call has returned is dropped.
func (q *Queue) Close() error {
	return q.life.close(func() error {
		q.ownedLock.Lock()
		owned := slices.Collect(maps.Keys(q.owned))
		q.ownedLock.Unlock()
		for _, object := range owned {
			if err := object.Close(); err != nil {
				return err
			}
		}
		var c call
		return c.result(C.gpuprim_queue_destroy(q.raw, &c.report))
	})
}

func (q *Queue) own(object io.Closer) {
	q.ownedLock.Lock()
	defer q.ownedLock.Unlock()
	q.owned[object] = struct{}{}
}

// closeOwned closes an object that was passed to own. destroy may use q.raw without holding the queue, since Close
// closes the object first.
func (q *Queue) closeOwned(object io.Closer, life *lifetime, destroy cFunction) error {
	return life.close(func() error {
		var c call
		if err := c.run(destroy); err != nil {
			return err
		}
		q.ownedLock.Lock()
		defer q.ownedLock.Unlock()
		delete(q.owned, object)
		return nil
	})
}

// do runs a C function on the open queue.
func (q *Queue) do(function cFunction) error {
	var c call
	c.begin(q)
	return c.run(function)
}

// Synchronize waits for the queue's work, then returns any fault.
func (q *Queue) Synchronize() error {
	return q.do(func(report *C.gpuprim_error) C.gpuprim_status { return C.gpuprim_queue_synchronize(q.raw, report) })
}

// Stream returns the queue's CUstream, for your own kernels. It is 0 on [Host].
func (q *Queue) Stream() (uintptr, error) {
	var stream C.uint64_t
	err := q.do(func(report *C.gpuprim_error) C.gpuprim_status {
		return C.gpuprim_queue_get_stream(q.raw, &stream, report)
	})
	return uintptr(stream), err
}

// MemoryInfo returns the free and total bytes of the queue's device.
func (q *Queue) MemoryInfo() (free, total uint64, err error) {
	var freeBytes, totalBytes C.uint64_t
	err = q.do(func(report *C.gpuprim_error) C.gpuprim_status {
		return C.gpuprim_memory_info(q.raw, &freeBytes, &totalBytes, report)
	})
	return uint64(freeBytes), uint64(totalBytes), err
}

// SetOption forces one of the [Options] for later calls on this queue. The value "auto" hands it back to the planner.
func (q *Queue) SetOption(name, value string) error {
	if strings.ContainsRune(name+value, 0) {
		return invalid("option %q or its value %q holds a zero byte; remove it", name, value)
	}
	terminated := func(s string) *C.char { return (*C.char)(unsafe.Pointer(unsafe.StringData(s + "\x00"))) }
	return q.do(func(report *C.gpuprim_error) C.gpuprim_status {
		return C.gpuprim_queue_set_option(q.raw, terminated(name), terminated(value), report)
	})
}

// Plan tells how the queue's last operation ran, as name=value pairs separated by spaces.
func (q *Queue) Plan() (string, error) {
	var plan [C.GPUPRIM_PLAN_CAPACITY]C.char
	err := q.do(func(report *C.gpuprim_error) C.gpuprim_status {
		return C.gpuprim_queue_get_plan(q.raw, &plan[0], C.size_t(len(plan)), report)
	})
	return text(plan[:]), err
}
