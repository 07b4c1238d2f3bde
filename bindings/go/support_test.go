package gpuprim_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	. "gpuprim"
	"gpuprim/internal/backends"
)

// A rig is a test with a queue, whose buffers go when the test ends.
type rig struct {
	*testing.T
	device Device
	q      *Queue
}

func newRig(t *testing.T, device Device, options ...QueueOption) rig {
	t.Helper()
	q, err := NewQueue(device, options...)
	r := rig{t, device, q}
	r.ok(err)
	t.Cleanup(func() { r.ok(q.Close()) })
	return r
}

func onBoth(t *testing.T, test func(r rig)) {
	backends.Each(t, func(t *testing.T, device Device) { test(newRig(t, device)) })
}

func onGPU(t *testing.T) rig {
	backends.NeedGPU(t)
	return newRig(t, 0)
}

func (r rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r rig) fails(err, kind error, text string) {
	r.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		r.Errorf("got the error %v; want %v, mentioning %q", err, kind, text)
	}
}

func vector[T Element](r rig, data ...T) *Buffer[T] {
	r.Helper()
	b, err := FromSlice(r.q, data)
	r.ok(err)
	return b
}

func matrix[T Element](r rig, rows int, data ...T) *View[T] {
	r.Helper()
	return vector(r, data...).Reshape(rows, len(data)/rows)
}

func zeros[T Element](r rig, shape ...int) *Buffer[T] {
	r.Helper()
	b, err := Alloc[T](r.q, shape...)
	r.ok(err)
	r.ok(b.FillBytes(r.q, 0))
	return b
}

func upTo[T Element](count int) []T {
	data := make([]T, count)
	for i := range data {
		data[i] = T(i)
	}
	return data
}

type readable[T Element] interface{ Read(*Queue) ([]T, error) }

func holds[T Element](r rig, view readable[T], want ...T) {
	r.Helper()
	got, err := view.Read(r.q)
	r.ok(err)
	if !slices.Equal(got, want) {
		r.Errorf("got %v; want %v", got, want)
	}
}

func holdsAbout(r rig, view readable[float32], want ...float64) {
	r.Helper()
	got, err := view.Read(r.q)
	r.ok(err)
	near := func(g float32, w float64) bool { return math.Abs(float64(g)-w) <= 1e-5*max(1, math.Abs(w)) }
	if !slices.EqualFunc(got, want, near) {
		r.Errorf("got %v; want about %v", got, want)
	}
}
