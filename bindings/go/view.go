package gpuprim

// #include <gpuprim.h>
import "C"

import "unsafe"

// A Tensor is an argument of an operation: a *[Buffer] or *[View] of any element type. Nil leaves an optional one out.
type Tensor interface {
	layout() *layout
}

// A View is a shape and strides over memory that it does not own. It never changes.
//
// Methods that derive a view return no error, so that they chain. A mistake is returned by [View.Err], and by any call
// that is given the view or one derived from it.
type View[T Element] struct {
	untyped layout
}

// Wrap views row-major memory from another allocator, which you keep alive until all work on it is done. It must not be
// Go's memory.
func Wrap[T Element](address uintptr, shape ...int) *View[T] {
	return &View[T]{foreignLayout[T](address, shape)}
}

// FromDLPack views what a DLPack DLTensor describes, under the rules of [Wrap]. Booleans are uint8.
func FromDLPack[T Element](dlTensor unsafe.Pointer) (*View[T], error) {
	var c call
	var raw C.gpuprim_tensor
	if err := c.result(C.gpuprim_tensor_from_dlpack(dlTensor, &raw, &c.report)); err != nil {
		return nil, err
	}
	if DType(raw.dtype) != DTypeOf[T]() {
		return nil, invalid("the DLTensor holds %v, not %v; change the type argument", DType(raw.dtype), DTypeOf[T]())
	}
	view := Wrap[T](0)
	view.untyped.raw = raw
	return view, nil
}

func (v *View[T]) layout() *layout {
	if v == nil {
		return nil
	}
	return &v.untyped
}

// Err returns the first mistake that was made in deriving the view, or nil.
func (v *View[T]) Err() error { return v.untyped.err }

// Address returns the address of the first element, for other CUDA code.
func (v *View[T]) Address() uintptr { return uintptr(v.untyped.raw.address) }

// Shape returns the size of each axis.
func (v *View[T]) Shape() []int { return v.untyped.shape() }

// Strides returns the step of each axis, in elements.
func (v *View[T]) Strides() []int { return v.untyped.strides() }

// Len returns the number of elements.
func (v *View[T]) Len() int { return v.untyped.elements() }

// Reshape views the elements of a contiguous view in another shape.
func (v *View[T]) Reshape(shape ...int) *View[T] { return &View[T]{v.untyped.reshape(shape)} }

// Slice views the indices [start, end) of one axis.
func (v *View[T]) Slice(axis, start, end int) *View[T] {
	return &View[T]{v.untyped.slice(axis, start, end)}
}

// Permute reorders the axes: axis i of the result is axes[i]. Permute(1, 0) transposes a matrix.
func (v *View[T]) Permute(axes ...int) *View[T] { return &View[T]{v.untyped.permute(axes)} }

// Strided lays any shape and strides, in elements, over a contiguous view. A stride of 0 broadcasts.
func (v *View[T]) Strided(shape, strides []int) *View[T] {
	return &View[T]{v.untyped.strided(shape, strides)}
}
