"""What all operations share: wrapping their arrays, allocating their results and choosing their queue."""

import ctypes
from collections.abc import Sequence
from typing import Any

from ._array import Array, ArrayLike, allocate, asarray
from ._dtypes import DType, DTypeLike
from ._info import HOST
from ._library import call
from ._queue import Home, Queue


class Call:
    """One operation's arrays. Give it the inputs before the outputs.

    The methods are flat because a Python call costs a noticeable part of a launch.
    """

    __slots__ = ("_arrays", "_queue")

    def __init__(self, queue: Queue | None) -> None:
        self._queue = queue
        self._arrays: list[Array] = []

    def input(self, source: ArrayLike) -> Array:
        array = source if type(source) is Array else asarray(source)
        self._arrays.append(array)
        return array

    def output(self, out: ArrayLike | None, shape: Sequence[int] = (), dtype: DTypeLike = None) -> Array:
        """`out`, or else a new array of this shape and dtype."""
        if out is None:
            out = allocate(self._home(), shape, DType(dtype))
        array = out if type(out) is Array else asarray(out)
        if not array._writable:
            raise ValueError(f"cannot write to a read-only {type(out).__name__}; pass an array that may be changed")
        self._arrays.append(array)
        return array

    def _home(self) -> Home:
        for array in self._arrays:
            if array._home.device != HOST:
                return array._home
        return self._queue or self._arrays[0]._home

    def submit(self, function: Any, *arguments: object) -> None:
        (self._queue or self._home()._current_queue())._submit(self._arrays, function, *arguments)

    def run(self, function: Any, args: ctypes.Structure, length: ArrayLike | None = None) -> None:
        args.struct_size = ctypes.sizeof(args)
        if length is not None:
            args.length = self.input(length)._tensor
        home = self._arrays[0]._home
        for array in self._arrays:
            if array._home is not home:
                return self.submit(function, args)
        queue = home._current_queue()
        if queue._capture is not None or self._queue not in (None, queue):
            return self.submit(function, args)
        return call(function, queue._handle, args)  # The usual case: there is nothing to order or to record.


def require_given(flag: str, *outputs: object) -> None:
    if any(output is None for output in outputs):
        raise TypeError(f"{flag}=True continues an earlier result; pass the arrays that hold it")
