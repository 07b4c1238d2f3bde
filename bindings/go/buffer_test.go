package gpuprim_test

import (
	"testing"
	"unsafe"

	. "gpuprim"
)

func roundTrip[T Element](r rig, name string) {
	r.Helper()
	if dtype := DTypeOf[T](); dtype.String() != name || dtype.Size() != int(unsafe.Sizeof(T(0))) {
		r.Errorf("%T is %v, of %d bytes", T(0), dtype, dtype.Size())
	}
	holds(r, vector[T](r, 1, 2, 100), 1, 2, 100)
}

func TestEveryElementType(t *testing.T) {
	onBoth(t, func(r rig) {
		roundTrip[uint8](r, "u8")
		roundTrip[int8](r, "i8")
		roundTrip[uint16](r, "u16")
		roundTrip[int16](r, "i16")
		roundTrip[uint32](r, "u32")
		roundTrip[int32](r, "i32")
		roundTrip[uint64](r, "u64")
		roundTrip[int64](r, "i64")
		roundTrip[Float16](r, "f16")
		roundTrip[BFloat16](r, "bf16")
		roundTrip[float32](r, "f32")
		roundTrip[float64](r, "f64")
	})
}

func TestTransfers(t *testing.T) {
	onBoth(t, func(r rig) {
		b := zeros[int16](r, 3, 2)
		r.ok(b.Slice(0, 0, 1).Upload(r.q, []int16{1, 2}))
		r.ok(b.Slice(0, 1, 2).FillBytes(r.q, 0xff))
		r.ok(b.Slice(0, 2, 3).CopyFrom(r.q, vector[int16](r, 5, 6).View))
		holds(r, b, 1, 2, -1, -1, 5, 6)
		holds(r, vector[int16](r))

		r.fails(b.Upload(r.q, make([]int16, 7)), ErrInvalidArgument, "6 elements")
		r.fails(b.Download(r.q, make([]int16, 5)), ErrInvalidArgument, "6 elements")
		r.fails(b.CopyFrom(r.q, b.Slice(0, 0, 1)), ErrInvalidArgument, "6 elements")
		r.fails(b.Slice(1, 0, 1).FillBytes(r.q, 0), ErrInvalidArgument, "contiguous")
		_, err := FromSlice(r.q, []int16{1, 2, 3}, 2, 2)
		r.fails(err, ErrInvalidArgument, "4 elements")
	})
}

func TestPinnedMemory(t *testing.T) {
	onBoth(t, func(r rig) {
		b, err := AllocIn[int32](r.q, PinnedMemory, 3)
		r.ok(err)
		items, err := b.Pinned()
		r.ok(err)
		copy(items, []int32{1, 2, 3})
		r.ok(r.q.Scan(ScanArgs{Input: b, Output: b}))
		r.ok(r.q.Synchronize())
		if [3]int32(items) != [3]int32{1, 3, 6} {
			r.Errorf("got %v", items)
		}

		r.ok(b.Close())
		_, err = b.Pinned()
		r.fails(err, ErrClosed, "buffer")
		_, err = zeros[int32](r).Pinned()
		r.fails(err, ErrInvalidArgument, "PinnedMemory")
	})
}

func TestImpossibleAllocations(t *testing.T) {
	onBoth(t, func(r rig) {
		_, err := Alloc[uint8](r.q, -1)
		r.fails(err, ErrInvalidArgument, "negative")
		_, err = Alloc[float64](r.q, 1<<61)
		r.fails(err, ErrInvalidArgument, "too large")
		if r.device != Host { // The race detector's allocator aborts instead of failing.
			_, err = Alloc[uint8](r.q, 1<<50)
			r.fails(err, ErrOutOfMemory, "")
		}
		holds(r, vector[uint8](r, 1), 1)
	})
}

func TestViewsOfAClosedBufferAreRefused(t *testing.T) {
	onBoth(t, func(r rig) {
		b, open := zeros[int32](r, 4), zeros[int32](r, 2)
		view := b.Slice(0, 0, 2)
		r.ok(b.Close())
		r.ok(b.Close())
		r.fails(r.q.Scan(ScanArgs{Input: open, Output: view}), ErrClosed, "Output")
		_, err := view.Read(r.q)
		r.fails(err, ErrClosed, "")
		r.ok(open.Close()) // It would wait forever if the refused call still held it.
	})
}

func TestClosingAQueueClosesItsBuffers(t *testing.T) {
	onBoth(t, func(r rig) {
		other := newRig(r.T, r.device)
		b := vector[int32](other, 5)
		holds(r, b, 5)
		r.ok(other.q.Close())
		r.fails(b.FillBytes(r.q, 0), ErrClosed, "view")
		r.fails(other.q.Synchronize(), ErrClosed, "queue")
		_, err := Alloc[int32](other.q)
		r.fails(err, ErrClosed, "queue")
		r.ok(b.Close())
	})
}
