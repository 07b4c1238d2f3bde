package gpuprim

/*
#cgo noescape gpuprim_gemm
#cgo nocallback gpuprim_gemm
#include <gpuprim.h>
*/
import "C"

// An Activation is applied to each element of a product.
type Activation int32

// The activations.
const (
	NoActivation Activation = C.GPUPRIM_ACTIVATION_NONE
	ReLU         Activation = C.GPUPRIM_ACTIVATION_RELU
	GELU         Activation = C.GPUPRIM_ACTIVATION_GELU // The exact form, x * Phi(x).
	SiLU         Activation = C.GPUPRIM_ACTIVATION_SILU
)

// GemmArgs describes a matrix product. For a batch, A, B, C and D all get one more leading axis.
type GemmArgs struct {
	A          Tensor   // M x K, of BFloat16, Float16 or float32.
	B          Tensor   // K x N, of A's type.
	C          Tensor   // M x N, of D's type. Optional, and not read when Beta is 0. May be the same view as D.
	D          Tensor   // M x N, of BFloat16, Float16 or float32.
	Alpha      *float32 // Nil means 1.
	Beta       float32
	Activation Activation
	Bias       Tensor // Optional: N elements, of D's type or float32, added to every row.
	Length     Tensor // Optional: one int64 that stands in for M.

	// Optional: G + 1 of 32- or 64-bit integers. B is then G x K x N, and B[g] multiplies the rows
	// [offsets[g], offsets[g+1]) of A. Bias may then be G x N.
	GroupOffsets Tensor
}

// Gemm queues D = Activation(Alpha*A*B + Beta*C + Bias).
func (q *Queue) Gemm(args GemmArgs) error {
	var c call
	c.begin(q)
	defer c.release()
	raw := C.gpuprim_gemm_args{
		struct_size:   C.sizeof_gpuprim_gemm_args,
		a:             *c.tensor("A", args.A),
		b:             *c.tensor("B", args.B),
		c:             *c.tensor("C", args.C),
		d:             *c.tensor("D", args.D),
		beta:          C.float(args.Beta),
		activation:    C.int32_t(args.Activation),
		bias:          *c.tensor("Bias", args.Bias),
		length:        *c.tensor("Length", args.Length),
		group_offsets: *c.tensor("GroupOffsets", args.GroupOffsets),
	}
	if args.Alpha != nil {
		raw.flags, raw.alpha = C.GPUPRIM_GEMM_ALPHA_GIVEN, C.float(*args.Alpha)
	}
	if c.err != nil {
		return c.err
	}
	return c.queued(C.gpuprim_gemm(q.raw, &raw, &c.report))
}
