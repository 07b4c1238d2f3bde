package gpuprim_test

import (
	"math"
	"testing"

	. "gpuprim"
)

var (
	nan = float32(math.NaN())
	inf = float32(math.Inf(1))
)

func TestReduceOperators(t *testing.T) {
	onBoth(t, func(r rig) {
		input, first, second, index := vector[float32](r, 2, 1, 6, 3), zeros[float32](r), zeros[float32](r), zeros[int64](r)
		for op, want := range map[Op]float64{
			Sum: 12, Product: 36, Min: 1, Max: 6, Mean: 3, Variance: 3.5, SumOfSquares: 50,
			LogSumExp: math.Log(math.Exp(2) + math.Exp(1) + math.Exp(6) + math.Exp(3)),
		} {
			r.ok(r.q.Reduce(ReduceArgs{Op: op, Input: input, Output: first}))
			holdsAbout(r, first, want)
		}
		for op, want := range map[Op]int64{ArgMin: 1, ArgMax: 2, CountNonzero: 4} {
			r.ok(r.q.Reduce(ReduceArgs{Op: op, Input: input, Output: index}))
			holds(r, index, want)
		}
		r.ok(r.q.Reduce(ReduceArgs{Op: MinMax, Input: input, Output: first, Second: second}))
		holds(r, first, 1)
		holds(r, second, 6)
		r.ok(r.q.Reduce(ReduceArgs{Op: MeanVariance, Input: input, Output: first, Second: second, Correction: 2}))
		holdsAbout(r, first, 3)
		holdsAbout(r, second, 7)
	})
}

func TestReduceAxesAndFlags(t *testing.T) {
	onBoth(t, func(r rig) {
		input, sums := vector(r, upTo[float32](8)...).Reshape(2, 2, 2), zeros[float32](r, 2)
		r.ok(r.q.Reduce(ReduceArgs{Op: Sum, Axes: Axis(0) | Axis(2), Input: input, Output: sums}))
		holds(r, sums, 10, 18)

		r.ok(r.q.Reduce(ReduceArgs{
			Op: Sum, Axes: Axis(0), Input: matrix(r, 3, 1, nan, 3, 4, 5, 6), Length: vector[int64](r, 2), Output: sums,
			SkipNaN: true, Accumulate: true,
		}))
		holds(r, sums, 14, 22)

		for _, axis := range []int{-1, 3, 32, 1000} {
			r.fails(r.q.Reduce(ReduceArgs{Op: Sum, Axes: Axis(axis), Input: input, Output: zeros[float32](r)}), ErrInvalidArgument, "axes")
		}
	})
}

func TestSegmentedReduce(t *testing.T) {
	onBoth(t, func(r rig) {
		first, second := zeros[float32](r, 3), zeros[float32](r, 3)
		args := SegmentedReduceArgs{Op: Sum, Input: vector[float32](r, 1, 2, 3), Offsets: vector[int32](r, 0, 2, 2, 3), Output: first}
		r.ok(r.q.SegmentedReduce(args))
		holds(r, first, 3, 0, 3)

		args.Input, args.SkipNaN, args.Accumulate = vector(r, nan, 2, 3), true, true
		r.ok(r.q.SegmentedReduce(args))
		holds(r, first, 5, 0, 6)

		r.ok(r.q.SegmentedReduce(SegmentedReduceArgs{
			Op: MeanVariance, Input: vector[float32](r, 1, 3, 2, 6, 5, 5), Offsets: vector[int64](r, 0, 2, 4, 6),
			Output: first, Second: second, Correction: 1,
		}))
		holdsAbout(r, first, 2, 4, 5)
		holdsAbout(r, second, 2, 8, 0)

		args.Offsets = vector[int32](r, 0, 2, 1, 3)
		r.ok(r.q.SegmentedReduce(args))
		r.fails(r.q.Synchronize(), ErrBadOffsets, "")
	})
}

func TestRescaledReduce(t *testing.T) {
	onBoth(t, func(r rig) {
		anchor, sum, weighted := zeros[float32](r, 1), zeros[float32](r, 1), zeros[float32](r, MaxWeights)
		r.ok(r.q.RescaledReduce(RescaledReduceArgs{X: vector[float32](r, 1, 2, 3), Anchor: anchor, Sum: sum}))
		holds(r, anchor, 3)
		holdsAbout(r, sum, 1.5032147)

		args := RescaledReduceArgs{
			Axes: Axis(0), X: matrix(r, 4, 1, nan, 2, 9), Length: vector[int64](r, 3), Anchor: anchor, Sum: sum, Base: 2, SkipNaN: true,
		}
		for j := range MaxWeights {
			args.Weights[j], args.WeightedSums[j] = matrix(r, 4, 2, 0, float32(j), 9), weighted.Slice(0, j, j+1)
		}
		r.ok(r.q.RescaledReduce(args))
		holds(r, anchor, 2)
		holdsAbout(r, weighted, 1, 2, 3, 4)

		args.Accumulate = true
		r.ok(r.q.RescaledReduce(args))
		holdsAbout(r, sum, 3)
	})
}

func TestSoftmax(t *testing.T) {
	onBoth(t, func(r rig) {
		input, output, scale := matrix[float32](r, 2, 0, 1, 2, 1), zeros[float32](r, 2, 2), math.Log(3)
		r.ok(r.q.Softmax(SoftmaxArgs{Input: input, Output: output, Scale: &scale}))
		holdsAbout(r, output, 0.25, 0.75, 0.75, 0.25)

		r.ok(r.q.Softmax(SoftmaxArgs{Axis: Axis(0), Input: input, Output: output, Scale: &scale, Log: true}))
		holdsAbout(r, output, math.Log(0.1), math.Log(0.5), math.Log(0.9), math.Log(0.5))

		masked := matrix(r, 2, -inf, -inf, 5, 6)
		r.ok(r.q.Softmax(SoftmaxArgs{Input: masked, Length: vector[int64](r, 1), Output: masked, ZeroMasked: true}))
		holds(r, masked, 0, 0, 5, 6)
	})
}
