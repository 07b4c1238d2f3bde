"""Arrays: views of memory that keep it alive."""

import ctypes
import math
import operator
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from . import _dlpack, abi
from ._dtypes import DType, DTypeLike
from ._info import HOST
from ._library import call, fitting, library
from ._queue import Home, Queue

_DTYPES = {int(dtype): dtype for dtype in DType}


class ArrayLike(Protocol):
    """An array of PyTorch, CuPy, JAX, NumPy or any other library that speaks DLPack."""

    def __dlpack__(self, *args: Any, **kwargs: Any) -> Any: ...


class Array:
    """A view of memory, which it keeps alive. Operations, `asarray`, `empty` and `upload` make them.

    Any library's `from_dlpack` adopts one without copying.
    """

    __slots__ = ("__weakref__", "_device", "_dtype", "_home", "_owner", "_shape", "_tensor", "_writable")

    def __init__(
        self, tensor: abi.gpuprim_tensor, device: tuple[int, int], home: Home, owner: object, writable: bool
    ) -> None:
        self._tensor = tensor
        self._device = device
        self._home = home
        self._owner = owner
        self._writable = writable
        self._dtype = _DTYPES[tensor.dtype]
        self._shape: tuple[int, ...] = tuple(tensor.shape[: tensor.rank])

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> DType:
        return self._dtype

    @property
    def strides(self) -> tuple[int, ...]:
        """In elements."""
        if self._tensor.flags & abi.GPUPRIM_TENSOR_STRIDED:
            return tuple(self._tensor.strides[: len(self._shape)])
        return _row_major(self._shape)

    @property
    def address(self) -> int:
        """Of the first element."""
        return int(self._tensor.address)

    @property
    def nbytes(self) -> int:
        return math.prod(self._shape) * self._dtype.itemsize

    @property
    def writable(self) -> bool:
        return self._writable

    @property
    def contiguous(self) -> bool:
        """Whether it is row-major, with no gaps."""
        axes = zip(self._shape, self.strides, _row_major(self._shape), strict=True)
        return self.nbytes == 0 or all(size == 1 or stride == packed for size, stride, packed in axes)

    @property
    def queue(self) -> Queue:
        """The queue that a call on this array would use now, such as the one on PyTorch's current stream."""
        return self._home._current_queue()

    def numpy(self) -> Any:
        """Waits for the work queued so far, and returns a copy in host memory.

        NumPy has no bfloat16, so that becomes float32, exactly.
        """
        widened = self._dtype is DType.bfloat16
        dtype = np.dtype("uint16" if widened else self._dtype.name)
        last = sum((size - 1) * stride for size, stride in zip(self._shape, self.strides, strict=True))
        span = np.empty(last + 1 if self.nbytes else 0, dtype)
        call(library.gpuprim_download, self.queue._handle, span.ctypes.data, self.address, span.nbytes)
        if widened:
            span = (span.astype(np.uint32) << 16).view(np.float32)
        return np.ndarray(self._shape, span.dtype, span, strides=[stride * span.itemsize for stride in self.strides])

    def item(self) -> Any:
        """Waits likewise, and returns the only element as a Python number."""
        return self.numpy().item()

    def __bool__(self) -> bool:
        """Waits likewise. Without this, `while kept.count:` would never end."""
        return bool(self.item())

    def __repr__(self) -> str:
        device = "HOST" if self._home.device == HOST else self._home.device
        return f"Array(shape={self._shape}, dtype={self._dtype}, device={device})"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        if self._device[0] != _dlpack.CPU:
            raise TypeError("the array is on a GPU; call numpy() to copy it to the host")
        return np.asarray(np.from_dlpack(self), dtype, copy=copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._device

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        if copy or dl_device not in (None, self._device):
            raise BufferError("gpuprim exports only views; adopt the array where it is, then copy it")
        if stream != _dlpack.NO_STREAM and not self._ordered_with(stream):
            self.queue.synchronize()
        return _dlpack.export_array(self, max_version)

    def _ordered_with(self, stream: int | None) -> bool:
        if self._device[0] in (_dlpack.CPU, _dlpack.CUDA_HOST):  # Its next user is the host.
            return False
        if stream in (None, _dlpack.LEGACY_STREAM, _dlpack.PER_THREAD_STREAM):
            return self.queue.stream in (0, _dlpack.LEGACY_STREAM)
        return self.queue.stream == stream


def _row_major(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def _tensor_without_memory(shape: Sequence[int], dtype: DType) -> tuple[abi.gpuprim_tensor, int]:
    if len(shape) > abi.GPUPRIM_MAX_RANK or min(shape, default=0) < 0:
        raise ValueError(f"shape is {shape}; it needs at most {abi.GPUPRIM_MAX_RANK} sizes, none of them negative")
    sizes = tuple([fitting(ctypes.c_int64, operator.index(size)) for size in shape])
    return abi.gpuprim_tensor(dtype=dtype, rank=len(sizes), shape=sizes), math.prod(sizes) * dtype.itemsize


def allocate(home: Home, shape: Sequence[int], dtype: DType) -> Array:
    tensor, nbytes = _tensor_without_memory(shape, dtype)
    tensor.address, owner = home._allocate(nbytes)
    device = (_dlpack.CPU, 0) if home.device == HOST else (_dlpack.CUDA, home.device)
    return Array(tensor, device, home, owner, True)


def asarray(source: ArrayLike) -> Array:
    """Wraps an array without copying it. Wrap once what many calls use, since wrapping costs more than a launch."""
    return source if type(source) is Array else Array(*_dlpack.import_array(source))


def empty(shape: Sequence[int], dtype: DTypeLike, queue: Queue, *, pinned: bool = False) -> Array:
    """Allocates an uninitialised array on the queue's device, or in host memory that the GPU can address too."""
    if not pinned:
        return allocate(queue, shape, DType(dtype))
    tensor, nbytes = _tensor_without_memory(shape, DType(dtype))
    tensor.address, owner = queue._allocate(nbytes, abi.GPUPRIM_MEMORY_PINNED)
    return Array(tensor, (_dlpack.CPU, 0), queue, owner, True)


def upload(source: Any, queue: Queue) -> Array:
    """Copies what `numpy.asarray` takes into a new array on the queue's device, and waits until that is done."""
    packed = asarray(np.asarray(source, order="C"))
    array = empty(packed.shape, packed.dtype, queue)
    call(library.gpuprim_upload, queue._handle, array.address, packed.address, packed.nbytes)
    return array
