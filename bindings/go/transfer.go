package gpuprim

/*
#cgo noescape gpuprim_copy
#cgo nocallback gpuprim_copy
#cgo noescape gpuprim_fill
#cgo nocallback gpuprim_fill
#include <gpuprim.h>
*/
import "C"

import "unsafe"

// span holds a contiguous view that should have the given number of elements, and returns its address and bytes.
func (c *call) span(name string, t Tensor, elements int) (address, bytes C.uint64_t) {
	address = c.tensor(name, t).address
	l := t.layout()
	switch {
	case c.err != nil:
	case !l.contiguous():
		c.err = invalid("%s has strides %v, but must be contiguous; copy it with TileCopy", name, l.strides())
	case l.elements() != elements:
		c.err = invalid("%s has %d elements and the other side %d; slice the longer", name, l.elements(), elements)
	}
	return address, C.uint64_t(elements * l.elementSize)
}

// Upload copies data into a contiguous view of the same length, after the queue's earlier work, and waits for that.
func (v *View[T]) Upload(q *Queue, data []T) error {
	var c call
	c.begin(q)
	address, bytes := c.span("the view", v, len(data))
	return c.run(func(report *C.gpuprim_error) C.gpuprim_status {
		return C.gpuprim_upload(q.raw, address, unsafe.Pointer(unsafe.SliceData(data)), bytes, report)
	})
}

// Download waits for the queue's work, then copies a contiguous view into data of the same length.
func (v *View[T]) Download(q *Queue, data []T) error {
	var c call
	c.begin(q)
	address, bytes := c.span("the view", v, len(data))
	return c.run(func(report *C.gpuprim_error) C.gpuprim_status {
		return C.gpuprim_download(q.raw, unsafe.Pointer(unsafe.SliceData(data)), address, bytes, report)
	})
}

// Read is [View.Download] into a new slice.
func (v *View[T]) Read(q *Queue) ([]T, error) {
	var data []T
	if v.Err() == nil && v.untyped.contiguous() { // A broadcast may be longer than any slice.
		data = make([]T, v.Len())
	}
	if err := v.Download(q, data); err != nil {
		return nil, err
	}
	return data, nil
}

// CopyFrom queues a copy between contiguous views of the same length. Pass a buffer as its View field.
func (v *View[T]) CopyFrom(q *Queue, source *View[T]) error {
	var c call
	c.begin(q)
	defer c.release()
	to, bytes := c.span("the destination", v, source.Len())
	from, _ := c.span("the source", source, source.Len())
	if c.err != nil {
		return c.err
	}
	return c.queued(C.gpuprim_copy(q.raw, to, from, bytes, &c.report))
}

// FillBytes queues setting every byte of a contiguous view.
func (v *View[T]) FillBytes(q *Queue, value byte) error {
	var c call
	c.begin(q)
	defer c.release()
	address, bytes := c.span("the view", v, v.Len())
	if c.err != nil {
		return c.err
	}
	return c.queued(C.gpuprim_fill(q.raw, address, C.uint8_t(value), bytes, &c.report))
}
