package gpuprim

// #include <gpuprim.h>
import "C"

import (
	"math"
	"slices"
	"unsafe"
)

// MaxRank is the most axes that a tensor has.
const MaxRank = C.GPUPRIM_MAX_RANK

// A layout is a view without its element type. The library checks a tensor against the memory that it can see, and
// this file keeps a view inside the one that it was cut from.
type layout struct {
	raw         C.gpuprim_tensor
	elementSize int
	owner       *lifetime // Nil for foreign memory.
	err         error
}

func (l *layout) failed(format string, values ...any) layout {
	result := *l
	if result.err == nil {
		result.err = invalid(format, values...)
	}
	return result
}

func (l *layout) shape() []int {
	shape := make([]int, l.raw.rank)
	for axis := range shape {
		shape[axis] = int(l.raw.shape[axis])
	}
	return shape
}

func (l *layout) strides() []int {
	strides := make([]int, l.raw.rank)
	packed := 1
	for axis := len(strides) - 1; axis >= 0; axis-- {
		strides[axis] = packed
		if l.raw.flags&C.GPUPRIM_TENSOR_STRIDED != 0 {
			strides[axis] = int(l.raw.strides[axis])
		}
		packed *= int(l.raw.shape[axis])
	}
	return strides
}

func (l *layout) elements() int {
	count := 1
	for _, size := range l.raw.shape[:l.raw.rank] {
		count *= int(size)
	}
	return count
}

func (l *layout) contiguous() bool {
	if l.raw.flags&C.GPUPRIM_TENSOR_STRIDED == 0 || l.elements() == 0 {
		return true
	}
	packed := C.int64_t(1)
	for axis := l.raw.rank - 1; axis >= 0; axis-- {
		if l.raw.shape[axis] != 1 && l.raw.strides[axis] != packed {
			return false
		}
		packed *= l.raw.shape[axis]
	}
	return true
}

// with returns the same memory in another shape, which is row-major if strides is nil.
func (l *layout) with(shape, strides []int) layout {
	if len(shape) > MaxRank {
		return l.failed("shape %v has %d axes; the most is %d", shape, len(shape), MaxRank)
	}
	result := *l
	result.raw = C.gpuprim_tensor{address: l.raw.address, dtype: l.raw.dtype, rank: C.int32_t(len(shape))}
	bytes := l.elementSize
	for axis, size := range shape {
		if size < 0 || size > math.MaxInt/bytes {
			return l.failed("shape %v has a size that is negative or too large", shape)
		}
		bytes *= max(size, 1)
		result.raw.shape[axis] = C.int64_t(size)
	}
	for axis, stride := range strides {
		result.raw.flags = C.GPUPRIM_TENSOR_STRIDED
		result.raw.strides[axis] = C.int64_t(stride)
	}
	return result
}

func (l *layout) reshape(shape []int) layout {
	if !l.contiguous() {
		return l.failed("Reshape needs a contiguous view, not strides %v; copy it with TileCopy", l.strides())
	}
	result := l.with(shape, nil)
	if result.elements() != l.elements() {
		return l.failed("Reshape from %v to %v changes the number of elements; Slice it first", l.shape(), shape)
	}
	return result
}

func (l *layout) slice(axis, start, end int) layout {
	shape, strides := l.shape(), l.strides()
	if axis < 0 || axis >= len(shape) || start < 0 || start > end || end > shape[axis] {
		return l.failed("Slice [%d:%d] of axis %d lies outside shape %v", start, end, axis, shape)
	}
	shape[axis] = end - start
	result := l.with(shape, strides)
	if result.elements() != 0 {
		result.raw.address += C.uint64_t(start * strides[axis] * l.elementSize)
	}
	return result
}

func (l *layout) permute(axes []int) layout {
	oldShape, oldStrides := l.shape(), l.strides()
	var shape, strides []int
	for i, axis := range axes {
		if axis >= 0 && axis < len(oldShape) && slices.Index(axes, axis) == i {
			shape, strides = append(shape, oldShape[axis]), append(strides, oldStrides[axis])
		}
	}
	if len(shape) != len(axes) || len(shape) != len(oldShape) {
		return l.failed("Permute%v must name each axis of shape %v once", axes, oldShape)
	}
	return l.with(shape, strides)
}

func (l *layout) strided(shape, strides []int) layout {
	if !l.contiguous() {
		return l.failed("Strided needs a contiguous view, not strides %v; apply it to the buffer", l.strides())
	}
	if len(strides) != len(shape) || slices.ContainsFunc(strides, func(stride int) bool { return stride < 0 }) {
		return l.failed("strides %v must have one entry, not negative, for each axis of shape %v", strides, shape)
	}
	result := l.with(shape, strides)
	if result.err != nil || result.elements() == 0 {
		return result
	}
	room := l.elements() - 1
	for axis, size := range shape {
		if size > 1 && strides[axis] > room/(size-1) {
			room = -1
			break
		}
		room -= (size - 1) * strides[axis]
	}
	if room < 0 {
		return l.failed("shape %v with strides %v runs past the view's %d elements", shape, strides, l.elements())
	}
	return result
}

func foreignLayout[T Element](address uintptr, shape []int) layout {
	start := layout{elementSize: int(unsafe.Sizeof(T(0)))}
	start.raw.address, start.raw.dtype = C.uint64_t(address), C.gpuprim_dtype(DTypeOf[T]())
	return start.with(shape, nil)
}
