package gpuprim

// #include <gpuprim.h>
import "C"

import (
	"math"
	"time"
	"unsafe"
)

// A Barrier lets the blocks of your own kernel wait for each other, with <gpuprim/grid_barrier.cuh>. It lives until it
// is closed, or the queue that made it is.
type Barrier struct {
	life  lifetime
	raw   *C.gpuprim_barrier
	queue *Queue
}

// BarrierArgs describes a barrier.
type BarrierArgs struct {
	Blocks  int           // How many blocks meet at it.
	Memory  Memory        // Where its state lives.
	Timeout time.Duration // Rounded up to microseconds. 0 is the default of 30 s.
}

// NewBarrier makes a barrier whose timeouts this queue reports.
func (q *Queue) NewBarrier(args BarrierArgs) (*Barrier, error) {
	if args.Blocks < 0 || args.Blocks > math.MaxInt32 || args.Timeout < 0 {
		return nil, invalid("Blocks is %d and Timeout %v; one is negative or too large", args.Blocks, args.Timeout)
	}
	raw := C.gpuprim_barrier_args{
		struct_size:          C.sizeof_gpuprim_barrier_args,
		blocks:               C.int32_t(args.Blocks),
		memory:               C.int32_t(args.Memory),
		timeout_microseconds: (C.uint64_t(args.Timeout.Nanoseconds()) + 999) / 1000,
	}
	b := &Barrier{queue: q}
	err := q.do(func(report *C.gpuprim_error) C.gpuprim_status {
		var created *C.gpuprim_barrier
		status := C.gpuprim_barrier_create(q.raw, &raw, &created, report)
		if status == C.GPUPRIM_OK {
			b.raw = created
			q.own(b)
		}
		return status
	})
	if err != nil {
		return nil, err
	}
	return b, nil
}

// Close waits for the work of the queue that made the barrier, then frees it.
func (b *Barrier) Close() error {
	return b.queue.closeOwned(b, &b.life, func(report *C.gpuprim_error) C.gpuprim_status {
		return C.gpuprim_barrier_destroy(b.queue.raw, b.raw, report)
	})
}

// Handle returns the value to pass to a kernel.
func (b *Barrier) Handle() (uint64, error) {
	var c call
	c.hold("the barrier", &b.life)
	var handle C.uint64_t
	err := c.run(func(report *C.gpuprim_error) C.gpuprim_status {
		return C.gpuprim_barrier_get_handle(b.raw, &handle, report)
	})
	return uint64(handle), err
}

// Reset queues what makes the barrier usable again after a timeout.
func (b *Barrier) Reset(q *Queue) error {
	var c call
	c.begin(q)
	defer c.release()
	if c.hold("the barrier", &b.life); c.err != nil {
		return c.err
	}
	return c.queued(C.gpuprim_barrier_reset(q.raw, b.raw, &c.report))
}

// A Kernel is a function that you loaded through CUDA, and the shape of its launch.
type Kernel struct {
	Function    uintptr   // A CUfunction of the queue's context.
	IsCUkernel  bool      // Function is a CUkernel instead, which can be loaded with no context current.
	Grid, Block [3]uint32 // In the last two of each, 0 means 1.
	SharedBytes uint64    // Dynamic shared memory.
}

func (k Kernel) raw() *C.gpuprim_barrier_launch_args {
	raw := &C.gpuprim_barrier_launch_args{
		struct_size:  C.sizeof_gpuprim_barrier_launch_args,
		flags:        flagIf(k.IsCUkernel, C.GPUPRIM_BARRIER_CUKERNEL),
		function:     C.uint64_t(k.Function),
		shared_bytes: C.uint64_t(k.SharedBytes),
	}
	for axis := range k.Grid {
		raw.grid[axis], raw.block[axis] = C.uint32_t(k.Grid[axis]), C.uint32_t(k.Block[axis])
	}
	return raw
}

// MaxBlocks returns the most blocks of the kernel that can be resident at once. Its Grid is not read.
func (q *Queue) MaxBlocks(k Kernel) (int, error) {
	var blocks C.int32_t
	err := q.do(func(report *C.gpuprim_error) C.gpuprim_status {
		return C.gpuprim_barrier_max_blocks(q.raw, k.raw(), &blocks, report)
	})
	return int(blocks), err
}

// LaunchResident queues a kernel so that all its blocks are resident. P is a struct of the kernel's parameters, with
// fixed-width numbers and addresses but no Go pointers. Keep what they refer to open until the kernel has run.
func LaunchResident[P any](q *Queue, k Kernel, parameters P) error {
	bytes := C.size_t(unsafe.Sizeof(parameters))
	return q.do(func(report *C.gpuprim_error) C.gpuprim_status {
		return C.gpuprim_barrier_launch(q.raw, k.raw(), unsafe.Pointer(&parameters), bytes, report)
	})
}
