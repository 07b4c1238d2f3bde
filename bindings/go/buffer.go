package gpuprim

// #include <gpuprim.h>
import "C"

import (
	"errors"
	"unsafe"
)

// Memory is a place to allocate in.
type Memory int32

// The kinds of memory.
const (
	DeviceMemory Memory = C.GPUPRIM_MEMORY_DEVICE
	PinnedMemory Memory = C.GPUPRIM_MEMORY_PINNED // Host memory that the GPU can address too.
)

// A Buffer owns memory, and is a row-major view of all of it. Any queue of its device can use it. It lives until it is
// closed, or the queue that made it is.
type Buffer[T Element] struct {
	*View[T]
	life   lifetime
	queue  *Queue
	memory Memory
}

// Alloc makes an uninitialised buffer in device memory. With no shape it holds one element.
func Alloc[T Element](q *Queue, shape ...int) (*Buffer[T], error) {
	return AllocIn[T](q, DeviceMemory, shape...)
}

// AllocIn is [Alloc] in the given kind of memory.
func AllocIn[T Element](q *Queue, memory Memory, shape ...int) (*Buffer[T], error) {
	b := &Buffer[T]{View: Wrap[T](0, shape...), queue: q, memory: memory}
	if err := b.Err(); err != nil {
		return nil, err
	}
	b.untyped.owner = &b.life
	err := q.do(func(report *C.gpuprim_error) C.gpuprim_status {
		var address C.uint64_t
		status := C.gpuprim_allocate(q.raw, C.int32_t(memory), C.uint64_t(b.Len()*b.untyped.elementSize), &address, report)
		if status == C.GPUPRIM_OK {
			b.untyped.raw.address = address
			q.own(b)
		}
		return status
	})
	if err != nil {
		return nil, err
	}
	return b, nil
}

// FromSlice makes a buffer in device memory that holds a copy of data. With no shape it is a vector.
func FromSlice[T Element](q *Queue, data []T, shape ...int) (*Buffer[T], error) {
	if len(shape) == 0 {
		shape = []int{len(data)}
	}
	b, err := Alloc[T](q, shape...)
	if err != nil {
		return nil, err
	}
	if err := b.Upload(q, data); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

func (b *Buffer[T]) layout() *layout {
	if b == nil {
		return nil
	}
	return b.View.layout()
}

// Pinned returns the elements of a buffer in [PinnedMemory], without copying. Touch them only while no queued work uses
// the buffer, and never after it is closed.
func (b *Buffer[T]) Pinned() ([]T, error) {
	if b.memory != PinnedMemory {
		return nil, invalid("the buffer is in device memory; allocate it in PinnedMemory, or use Read")
	}
	var c call
	defer c.release()
	if c.hold("the buffer", &b.life); c.err != nil {
		return nil, c.err
	}
	return unsafe.Slice((*T)(unsafe.Add(nil, b.Address())), b.Len()), nil
}

// Close waits for the work of the queue that made the buffer, then frees it. First synchronize other queues that use
// it. It is refused while that queue is being captured.
func (b *Buffer[T]) Close() error {
	return b.queue.closeOwned(b, &b.life, func(report *C.gpuprim_error) C.gpuprim_status {
		return C.gpuprim_free(b.queue.raw, b.untyped.raw.address, report)
	})
}
