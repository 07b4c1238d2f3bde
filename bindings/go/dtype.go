package gpuprim

// #include <gpuprim.h>
import "C"

// Float16 holds the bits of an IEEE half-precision number.
type Float16 uint16

// BFloat16 holds the bits of a bfloat16, which are the upper half of a float32's.
type BFloat16 uint16

// Element is what a tensor can hold.
type Element interface {
	uint8 | int8 | uint16 | int16 | uint32 | int32 | uint64 | int64 | Float16 | BFloat16 | float32 | float64
}

// A DType names an [Element] at run time.
type DType int32

// The dtypes, in the order of [Element].
const (
	U8   DType = C.GPUPRIM_DTYPE_U8
	I8   DType = C.GPUPRIM_DTYPE_I8
	U16  DType = C.GPUPRIM_DTYPE_U16
	I16  DType = C.GPUPRIM_DTYPE_I16
	U32  DType = C.GPUPRIM_DTYPE_U32
	I32  DType = C.GPUPRIM_DTYPE_I32
	U64  DType = C.GPUPRIM_DTYPE_U64
	I64  DType = C.GPUPRIM_DTYPE_I64
	F16  DType = C.GPUPRIM_DTYPE_F16
	BF16 DType = C.GPUPRIM_DTYPE_BF16
	F32  DType = C.GPUPRIM_DTYPE_F32
	F64  DType = C.GPUPRIM_DTYPE_F64
)

// DTypeOf returns the dtype of T.
func DTypeOf[T Element]() DType {
	switch any(T(0)).(type) {
	case uint8:
		return U8
	case int8:
		return I8
	case uint16:
		return U16
	case int16:
		return I16
	case uint32:
		return U32
	case int32:
		return I32
	case uint64:
		return U64
	case int64:
		return I64
	case Float16:
		return F16
	case BFloat16:
		return BF16
	case float32:
		return F32
	case float64:
		return F64
	}
	return C.GPUPRIM_DTYPE_NONE
}

// String returns a short name, such as "bf16".
func (d DType) String() string { return C.GoString(C.gpuprim_dtype_name(C.gpuprim_dtype(d))) }

// Size returns the bytes per element, or 0 for an unknown dtype.
func (d DType) Size() int { return int(C.gpuprim_dtype_size(C.gpuprim_dtype(d))) }

// A Scalar is a number that keeps 64-bit integers exact. The zero value is 0.
type Scalar struct{ raw C.gpuprim_scalar }

// Int makes a scalar of a signed integer.
func Int(value int64) Scalar {
	return Scalar{C.gpuprim_scalar{dtype: C.GPUPRIM_DTYPE_I64, integer: C.int64_t(value)}}
}

// Uint makes a scalar of an unsigned integer.
func Uint(value uint64) Scalar {
	return Scalar{C.gpuprim_scalar{dtype: C.GPUPRIM_DTYPE_U64, integer: C.int64_t(value)}}
}

// Float makes a scalar of a floating-point number.
func Float(value float64) Scalar {
	return Scalar{C.gpuprim_scalar{dtype: C.GPUPRIM_DTYPE_F64, real: C.double(value)}}
}
