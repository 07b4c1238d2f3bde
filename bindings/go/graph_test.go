package gpuprim_test

import (
	"errors"
	"io"
	"testing"

	. "gpuprim"
)

func TestGraphReplaysOnNewData(t *testing.T) {
	onBoth(t, func(r rig) {
		flags, indices, count := vector[uint8](r, 1, 0, 1, 0), zeros[int32](r, 4), zeros[int64](r)
		r.ok(r.q.Synchronize())
		recorder := newRig(r.T, r.device).q
		graph, err := recorder.Capture(func() error {
			return recorder.Compact(CompactArgs{Keys: flags, OutIndices: indices, Count: count})
		})
		r.ok(err)
		r.ok(recorder.Close())
		holds(r, count, 0)

		r.ok(r.q.Launch(graph))
		holds(r, indices, 0, 2, 0, 0)
		r.ok(flags.Upload(r.q, []uint8{0, 1, 1, 1}))
		r.ok(r.q.Launch(graph))
		holds(r, indices, 1, 2, 3, 0)

		r.ok(indices.Close())
		r.fails(r.q.Launch(graph), ErrClosed, "buffer")
		r.ok(graph.Close())
		r.fails(r.q.Launch(graph), ErrClosed, "the graph is")
	})
}

func TestCaptureEndsOnErrorAndPanic(t *testing.T) {
	onBoth(t, func(r rig) {
		b := vector[uint8](r, 7)
		_, err := r.q.Capture(func() error { return errors.Join(b.FillBytes(r.q, 1), io.EOF) })
		r.fails(err, io.EOF, "")
		holds(r, b, 7)

		func() {
			defer func() {
				if got := recover(); got != "stop" {
					r.Errorf("recovered %v", got)
				}
			}()
			_, _ = r.q.Capture(func() error { panic("stop") })
		}()
		holds(r, b, 7)
	})
}

func TestRefusalsLeaveACaptureValid(t *testing.T) {
	onBoth(t, func(r rig) {
		b := vector[uint8](r, 7)
		graph, err := r.q.Capture(func() error {
			r.fails(b.Close(), ErrInvalidArgument, "captur")
			_, err := r.q.Capture(func() error { return nil })
			r.fails(err, ErrInvalidArgument, "captur")
			return b.FillBytes(r.q, 1)
		})
		r.ok(err)
		r.ok(r.q.Launch(graph))
		holds(r, b, 1)
		r.ok(graph.Close())
	})
}
