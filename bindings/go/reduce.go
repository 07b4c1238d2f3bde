package gpuprim

/*
#cgo noescape gpuprim_reduce
#cgo nocallback gpuprim_reduce
#cgo noescape gpuprim_segmented_reduce
#cgo nocallback gpuprim_segmented_reduce
#cgo noescape gpuprim_rescaled_reduce
#cgo nocallback gpuprim_rescaled_reduce
#cgo noescape gpuprim_softmax
#cgo nocallback gpuprim_softmax
#include <gpuprim.h>
*/
import "C"

// An Op is what a reduction computes.
type Op int32

// The operators.
const (
	Sum          Op = C.GPUPRIM_OP_SUM
	Product      Op = C.GPUPRIM_OP_PRODUCT
	Min          Op = C.GPUPRIM_OP_MIN
	Max          Op = C.GPUPRIM_OP_MAX
	ArgMin       Op = C.GPUPRIM_OP_ARGMIN // Output gets the index, and the optional Second the value.
	ArgMax       Op = C.GPUPRIM_OP_ARGMAX
	Mean         Op = C.GPUPRIM_OP_MEAN
	Variance     Op = C.GPUPRIM_OP_VARIANCE
	SumOfSquares Op = C.GPUPRIM_OP_SUM_OF_SQUARES
	CountNonzero Op = C.GPUPRIM_OP_COUNT_NONZERO
	LogSumExp    Op = C.GPUPRIM_OP_LOGSUMEXP
	MinMax       Op = C.GPUPRIM_OP_MIN_MAX       // Output gets the minimum, and Second the maximum.
	MeanVariance Op = C.GPUPRIM_OP_MEAN_VARIANCE // Output gets the mean, and Second the variance.
)

// Axes is a set of axes. Join them with |.
type Axes uint32

// Axis returns the set of one axis. One that no tensor can have is refused by the operation.
func Axis(axis int) Axes { return 1 << min(uint(axis), 31) }

func reduceFlags(skipNaN, accumulate bool) C.uint32_t {
	return flagIf(skipNaN, C.GPUPRIM_REDUCE_SKIP_NAN) | flagIf(accumulate, C.GPUPRIM_REDUCE_ACCUMULATE)
}

// ReduceArgs describes a reduction.
type ReduceArgs struct {
	Op         Op
	Axes       Axes // None means all.
	Input      Tensor
	Length     Tensor  // Optional: one int64 that stands in for the size of the leading axis.
	Output     Tensor  // Input's shape, with the reduced axes left out or of size 1.
	Second     Tensor  // Of the same shape, for operators with two results.
	Correction float64 // A variance divides by the count minus this.
	SkipNaN    bool    // Leave NaNs out instead of propagating them.
	Accumulate bool    // Combine the result with what the outputs hold.
}

// Reduce queues a reduction over any axes.
func (q *Queue) Reduce(args ReduceArgs) error {
	var c call
	c.begin(q)
	defer c.release()
	raw := C.gpuprim_reduce_args{
		struct_size: C.sizeof_gpuprim_reduce_args,
		flags:       reduceFlags(args.SkipNaN, args.Accumulate),
		op:          C.int32_t(args.Op),
		axes:        C.uint32_t(args.Axes),
		input:       *c.tensor("Input", args.Input),
		length:      *c.tensor("Length", args.Length),
		output:      *c.tensor("Output", args.Output),
		second:      *c.tensor("Second", args.Second),
		correction:  C.double(args.Correction),
	}
	if c.err != nil {
		return c.err
	}
	return c.queued(C.gpuprim_reduce(q.raw, &raw, &c.report))
}

// SegmentedReduceArgs describes a reduction of each segment of a vector.
type SegmentedReduceArgs struct {
	Op         Op
	Input      Tensor  // A vector.
	Offsets    Tensor  // Segments + 1 of 32- or 64-bit integers. Segment s is [offsets[s], offsets[s+1]).
	Output     Tensor  // One element per segment.
	Second     Tensor  // Likewise, for operators with two results.
	Correction float64 // A variance divides by the count minus this.
	SkipNaN    bool    // Leave NaNs out instead of propagating them.
	Accumulate bool    // Combine the result with what the outputs hold.
}

// SegmentedReduce queues a reduction of each segment.
func (q *Queue) SegmentedReduce(args SegmentedReduceArgs) error {
	var c call
	c.begin(q)
	defer c.release()
	raw := C.gpuprim_segmented_reduce_args{
		struct_size: C.sizeof_gpuprim_segmented_reduce_args,
		flags:       reduceFlags(args.SkipNaN, args.Accumulate),
		op:          C.int32_t(args.Op),
		input:       *c.tensor("Input", args.Input),
		offsets:     *c.tensor("Offsets", args.Offsets),
		output:      *c.tensor("Output", args.Output),
		second:      *c.tensor("Second", args.Second),
		correction:  C.double(args.Correction),
	}
	if c.err != nil {
		return c.err
	}
	return c.queued(C.gpuprim_segmented_reduce(q.raw, &raw, &c.report))
}

// MaxWeights is the most weights that [Queue.RescaledReduce] takes.
const MaxWeights = C.GPUPRIM_MAX_WEIGHTS

// RescaledReduceArgs describes sums of exponentials, relative to the maximum.
type RescaledReduceArgs struct {
	Axes         Axes // None means all.
	X            Tensor
	Weights      [MaxWeights]Tensor // Optional, of X's shape.
	Length       Tensor             // Optional: one int64 that stands in for the size of the leading axis.
	Anchor       Tensor             // Gets the maximum of X.
	Sum          Tensor             // Optional: gets the sum of Base^(x - anchor).
	WeightedSums [MaxWeights]Tensor // One for each weight: gets the sum of weight * Base^(x - anchor).
	Base         float64            // Above 1; 0 means e.
	SkipNaN      bool               // Leave NaNs out instead of propagating them.
	Accumulate   bool               // Combine the result with what the outputs hold.
}

// RescaledReduce queues sums of exponentials that cannot overflow and can be merged later.
func (q *Queue) RescaledReduce(args RescaledReduceArgs) error {
	var c call
	c.begin(q)
	defer c.release()
	raw := C.gpuprim_rescaled_reduce_args{
		struct_size: C.sizeof_gpuprim_rescaled_reduce_args,
		flags:       reduceFlags(args.SkipNaN, args.Accumulate),
		axes:        C.uint32_t(args.Axes),
		x:           *c.tensor("X", args.X),
		length:      *c.tensor("Length", args.Length),
		anchor:      *c.tensor("Anchor", args.Anchor),
		sum:         *c.tensor("Sum", args.Sum),
		base:        C.double(args.Base),
	}
	for i := range MaxWeights {
		raw.weights[i] = *c.tensor("one of Weights", args.Weights[i])
		raw.weighted_sums[i] = *c.tensor("one of WeightedSums", args.WeightedSums[i])
	}
	if c.err != nil {
		return c.err
	}
	return c.queued(C.gpuprim_rescaled_reduce(q.raw, &raw, &c.report))
}

// SoftmaxArgs describes a softmax.
type SoftmaxArgs struct {
	Axis       Axes // One axis. None means the last.
	Input      Tensor
	Length     Tensor   // Optional: one int64 that stands in for the size of the leading axis.
	Output     Tensor   // Of Input's shape. May be the same view.
	Scale      *float64 // Multiplies the input. Nil means 1.
	Log        bool     // Log-softmax.
	ZeroMasked bool     // A row of nothing but -Inf gives probabilities of 0, not NaN.
}

// Softmax queues a softmax along one axis.
func (q *Queue) Softmax(args SoftmaxArgs) error {
	var c call
	c.begin(q)
	defer c.release()
	raw := C.gpuprim_softmax_args{
		struct_size: C.sizeof_gpuprim_softmax_args,
		flags:       flagIf(args.Log, C.GPUPRIM_SOFTMAX_LOG) | flagIf(args.ZeroMasked, C.GPUPRIM_SOFTMAX_ZERO_MASKED),
		axes:        C.uint32_t(args.Axis),
		input:       *c.tensor("Input", args.Input),
		length:      *c.tensor("Length", args.Length),
		output:      *c.tensor("Output", args.Output),
	}
	if args.Scale != nil {
		raw.flags |= C.GPUPRIM_SOFTMAX_SCALE_GIVEN
		raw.scale = C.double(*args.Scale)
	}
	if c.err != nil {
		return c.err
	}
	return c.queued(C.gpuprim_softmax(q.raw, &raw, &c.report))
}
