"""What all operations share: wrapping their arrays, allocating their results and choosing their queue."""

import ctypes
from collections.abc import Sequence
from typing import Any

from . import abi
from ._array import Array, ArrayLike, allocate, asarray
from ._dtypes import DType, DTypeLike
from ._info import HOST
from ._queue import Home, Queue

LEFT_OUT = abi.gpuprim_tensor()


class Call:
    """One operation's arrays. Give it the inputs before the outputs."""

    __slots__ = ("_arrays", "_queue")

    def __init__(self, queue: Queue | None) -> None:
        self._queue = queue
        self._arrays: list[Array] = []

    def input(self, source: ArrayLike) -> Array:
        array = asarray(source)
        self._arrays.append(array)
        return array

    def optional(self, source: ArrayLike | None) -> abi.gpuprim_tensor:
        return LEFT_OUT if source is None else self.input(source)._tensor

    def target(self, out: ArrayLike) -> Array:
        array = self.input(out)
        if not array._writable:
            raise ValueError(f"cannot write to a read-only {type(out).__name__}; pass an array that may be changed")
        return array

    def output(self, out: ArrayLike | None, shape: Sequence[int], dtype: DTypeLike) -> Array:
        """`out`, or else a new array of this shape and dtype."""
        return self.target(allocate(self._home(), shape, DType(dtype)) if out is None else out)

    def _home(self) -> Home:
        for array in self._arrays:
            if array._home.device != HOST:
                return array._home
        return self._queue or self._arrays[0]._home

    def submit(self, function: Any, *arguments: object) -> None:
        (self._queue or self._home()._current_queue())._submit(self._arrays, function, *arguments)

    def run(self, function: Any, args: ctypes.Structure) -> None:
        args.struct_size = ctypes.sizeof(args)
        self.submit(function, args)


def require_given(flag: str, *outputs: object) -> None:
    if any(output is None for output in outputs):
        raise TypeError(f"{flag}=True continues an earlier result; pass the arrays that hold it")
