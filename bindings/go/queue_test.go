package gpuprim_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	. "gpuprim"
)

func TestDescriptions(t *testing.T) {
	onBoth(t, func(r rig) {
		info, err := r.device.Info()
		r.ok(err)
		free, total, err := r.q.MemoryInfo()
		r.ok(err)
		if info.Name == "" || (info.ComputeCapability >= 80) != (r.device != Host) || free == 0 || free > total {
			r.Errorf("got %+v, and %d of %d bytes free", info, free, total)
		}
		if major, minor, _ := Version(); major == 0 && minor == 0 {
			r.Error("the version is 0.0")
		}
	})
}

func TestMissingDevice(t *testing.T) {
	count, absence := DeviceCount()
	_, err := NewQueue(Device(count))
	var details *Error
	if !errors.As(err, &details) || details.Message == "" || !errors.Is(err, details.Status) {
		t.Fatalf("got %v", err)
	}
	if absence != nil && !errors.Is(absence, details.Status) {
		t.Errorf("counting says %v, but making a queue says %v", absence, err)
	}
}

func TestStatusesHaveTheirCNames(t *testing.T) {
	for status, name := range map[Status]string{
		ErrInvalidArgument: "ERROR_INVALID_ARGUMENT", ErrUnsupported: "ERROR_UNSUPPORTED", ErrNoDriver: "ERROR_NO_DRIVER",
		ErrDriverTooOld: "ERROR_DRIVER_TOO_OLD", ErrNoDevice: "ERROR_NO_DEVICE", ErrOutOfMemory: "ERROR_OUT_OF_MEMORY",
		ErrForked: "ERROR_FORKED", ErrCUDA: "ERROR_CUDA", ErrInternal: "ERROR_INTERNAL",
		ErrIndexOutOfRange: "FAULT_INDEX_OUT_OF_RANGE", ErrBadOffsets: "FAULT_BAD_OFFSETS", ErrBadLength: "FAULT_BAD_LENGTH",
		ErrOutputTooSmall: "FAULT_OUTPUT_TOO_SMALL", ErrBarrierTimeout: "FAULT_BARRIER_TIMEOUT",
		ErrBarrierMismatch: "FAULT_BARRIER_MISMATCH",
	} {
		if status.Error() != "GPUPRIM_"+name {
			t.Errorf("got %v; want %s", status, name)
		}
	}
}

func TestAFaultIsReturnedOnce(t *testing.T) {
	onBoth(t, func(r rig) {
		rows := zeros[int32](r, 1)
		r.ok(r.q.Gather(GatherArgs{Table: vector[int32](r, 1, 2), Indices: vector[int32](r, 2), Rows: rows}))
		_, err := rows.Read(r.q)
		r.fails(err, ErrIndexOutOfRange, "")
		holds(r, rows, 0)
	})
}

func TestOptionsAndPlans(t *testing.T) {
	onBoth(t, func(r rig) {
		options, err := Options()
		r.ok(err)
		if !slices.ContainsFunc(options, func(o Option) bool { return o.Name == "portable" && o.Values == "false,true" && o.Description != "" }) {
			r.Errorf("got %v", options)
		}
		r.ok(r.q.SetOption("portable", "true"))
		r.fails(r.q.SetOption("portable", "maybe"), ErrInvalidArgument, "maybe")
		r.fails(r.q.SetOption("portable\x00!", "true"), ErrInvalidArgument, "zero byte")

		b := zeros[int32](r, 4)
		r.ok(r.q.Scan(ScanArgs{Input: b, Output: b}))
		plan, err := r.q.Plan()
		r.ok(err)
		if !strings.Contains(plan, "=") {
			r.Errorf("got the plan %q", plan)
		}
	})
}

func TestEventsOrderQueues(t *testing.T) {
	onBoth(t, func(r rig) {
		other, b := newRig(r.T, r.device), zeros[uint8](r, 1<<24)
		start, err := r.q.NewEvent()
		r.ok(err)
		filled, err := r.q.NewEvent()
		r.ok(err)
		r.ok(r.q.Record(start))
		for value := range byte(20) {
			r.ok(b.FillBytes(r.q, value))
		}
		r.ok(r.q.Record(filled))
		r.ok(other.q.Wait(filled))
		holds(other, b.Slice(0, 1<<24-1, 1<<24), 19)

		r.ok(filled.Synchronize())
		elapsed, err := filled.Since(start)
		r.ok(err)
		if elapsed <= 0 {
			r.Errorf("the later event came %v after the earlier", elapsed)
		}
		r.ok(errors.Join(start.Close(), filled.Close(), filled.Close()))
		r.fails(r.q.Wait(filled), ErrClosed, "event")
	})
}

func TestBorrowedStreams(t *testing.T) {
	r := onGPU(t)
	own, err := r.q.Stream()
	r.ok(err)
	for _, stream := range []uintptr{own, 0} {
		guest := newRig(t, 0, BorrowStream(stream))
		if got, err := guest.q.Stream(); err != nil || got != stream || own == 0 {
			t.Errorf("borrowed %#x, but got %#x, %v", stream, got, err)
		}
		b := vector[int32](guest, 1, 2)
		r.ok(guest.q.Scan(ScanArgs{Input: b, Output: b}))
		holds(guest, b, 1, 3)
	}
}

func TestOperationsDoNotAllocate(t *testing.T) {
	onBoth(t, func(r rig) {
		a, d := zeros[float32](r, 2, 2), zeros[float32](r, 2, 2)
		allocations := testing.AllocsPerRun(20, func() {
			r.ok(r.q.Gemm(GemmArgs{A: a, B: a, D: d}))
			r.ok(r.q.TileCopy(TileCopyArgs{Source: a, Destination: d}))
			r.ok(d.FillBytes(r.q, 0))
		})
		if allocations != 0 {
			r.Errorf("got %v allocations", allocations)
		}
	})
}
