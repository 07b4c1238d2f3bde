package gpuprim_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	. "gpuprim"
)

// selectItems lists, in row-major order, the item that `at` gives for each index of a shape.
func selectItems(shape [3]int, at func(index [3]int) int32) []int32 {
	var items []int32
	for i := range shape[0] * shape[1] * shape[2] {
		items = append(items, at([3]int{i / shape[2] / shape[1], i / shape[2] % shape[1], i % shape[2]}))
	}
	return items
}

func TestRandomViewsSeeTheRightElements(t *testing.T) {
	onBoth(t, func(r rig) {
		random := rand.New(rand.NewPCG(1, 2))
		whole, packed := vector(r, upTo[int32](4*5*6)...).Reshape(4, 5, 6), zeros[int32](r, 4*5*6)
		for range 200 {
			view, axes, first := whole, random.Perm(3), [3]int{}
			for axis, size := range whole.Shape() {
				first[axis] = random.IntN(size)
				view = view.Slice(axis, first[axis], first[axis]+random.IntN(size-first[axis]+1))
			}
			view = view.Permute(axes...)
			copied := packed.Slice(0, 0, view.Len()).Reshape(view.Shape()...)
			r.ok(r.q.TileCopy(TileCopyArgs{Source: view, Destination: copied}))
			holds(r, copied, selectItems([3]int(view.Shape()), func(index [3]int) int32 {
				at := first
				for i, axis := range axes {
					at[axis] += index[i]
				}
				return int32(30*at[0] + 6*at[1] + at[2])
			})...)
		}
	})
}

func TestStridedViews(t *testing.T) {
	onBoth(t, func(r rig) {
		view, packed := vector[int8](r, 1, 2, 3, 4, 5).Strided([]int{2, 3}, []int{0, 2}), zeros[int8](r, 2, 3)
		r.ok(r.q.TileCopy(TileCopyArgs{Source: view, Destination: packed}))
		holds(r, packed, 1, 3, 5, 1, 3, 5)
		if !slices.Equal(view.Strides(), []int{0, 2}) || !slices.Equal(packed.Strides(), []int{3, 1}) {
			r.Errorf("got the strides %v and %v", view.Strides(), packed.Strides())
		}
	})
}

func TestMistakesInViewsReachTheCall(t *testing.T) {
	r := newRig(t, Host)
	b := zeros[int32](r, 2, 3)
	for _, test := range []struct {
		view *View[int32]
		text string
	}{
		{b.Slice(2, 0, 1), "axis 2"},
		{b.Slice(-1, 0, 1), "axis -1"},
		{b.Slice(1, 2, 4).Permute(1, 0).Reshape(6), "[2:4]"},
		{b.Slice(0, 1, 0), "[1:0]"},
		{b.Reshape(7), "number of elements"},
		{b.Reshape(-2, -3), "negative"},
		{b.Reshape(1<<32, 1<<32), "too large"},
		{b.Reshape(1, 1, 1, 1, 1, 1, 1, 2, 3), "9 axes"},
		{b.Permute(1, 0).Reshape(6), "contiguous"},
		{b.Permute(0, 0), "once"},
		{b.Permute(0), "once"},
		{b.Strided([]int{4}, []int{2}), "runs past"},
		{b.Strided([]int{3, 3}, []int{math.MaxInt, math.MaxInt}), "runs past"},
		{b.Strided([]int{2}, []int{-1}), "negative"},
		{b.Strided([]int{2}, nil), "each axis"},
		{b.Slice(0, 0, 0).Strided(nil, nil), "runs past"},
	} {
		r.fails(test.view.Err(), ErrInvalidArgument, test.text)
		r.fails(r.q.TileCopy(TileCopyArgs{Source: test.view, Destination: b}), ErrInvalidArgument, test.text)
		_, err := test.view.Read(r.q)
		r.fails(err, ErrInvalidArgument, test.text)
	}
}

func TestNilPointersLeaveATensorOut(t *testing.T) {
	r := newRig(t, Host)
	count := zeros[int64](r)
	r.ok(r.q.Compact(CompactArgs{Keys: vector[uint8](r, 1, 0, 1), Count: count, Length: (*Buffer[int64])(nil), OutIndices: (*View[int32])(nil)}))
	holds(r, count, 2)
}

func TestForeignMemory(t *testing.T) {
	onBoth(t, func(r rig) {
		owner := vector[int32](r, 1, 2, 3, 4)
		holds(r, Wrap[int32](owner.Address()+4, 2), 2, 3)

		stray := Wrap[int32](256, 4)
		r.fails(r.q.Scan(ScanArgs{Input: stray, Output: owner}), ErrInvalidArgument, "input")

		unchecked := newRig(r.T, r.device, UncheckedPointers())
		graph, err := unchecked.q.Capture(func() error { return unchecked.q.Scan(ScanArgs{Input: stray, Output: owner}) })
		r.ok(err)
		r.ok(graph.Close())
	})
}

func TestDLPack(t *testing.T) {
	r := newRig(t, Host)
	type dlTensor struct {
		data                     uintptr
		deviceType, device, rank int32
		code, bits               uint8
		lanes                    uint16
		shape, strides           uintptr
		byteOffset               uint64
	}
	data, shape := vector[float32](r, 1, 2, 3), vector[int64](r, 2)
	described := dlTensor{data: data.Address(), deviceType: 1, rank: 1, code: 2, bits: 32, lanes: 1, shape: shape.Address(), byteOffset: 4}
	view, err := FromDLPack[float32](unsafe.Pointer(&described))
	r.ok(err)
	holds(r, view, 2, 3)

	_, err = FromDLPack[int32](unsafe.Pointer(&described))
	r.fails(err, ErrInvalidArgument, "f32, not i32")
	_, err = FromDLPack[float32](nil)
	r.fails(err, ErrInvalidArgument, "NULL")
}
