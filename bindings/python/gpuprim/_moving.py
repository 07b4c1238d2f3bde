"""Moving data."""

import ctypes
from collections.abc import Sequence

from . import abi
from ._array import Array, ArrayLike
from ._call import Call
from ._library import fitting, library
from ._queue import Queue


def gather(
    table: ArrayLike,
    indices: ArrayLike,
    *,
    length: ArrayLike | None = None,
    out: ArrayLike | None = None,
    queue: Queue | None = None,
) -> Array:
    """table[indices], except that a negative index leaves its row unwritten."""
    call = Call(queue)
    table, indices = call.input(table), call.input(indices)
    args = abi.gpuprim_gather_args(table=table._tensor, indices=indices._tensor)
    rows = call.output(out, indices._shape[:1] + table._shape[1:], table._dtype)
    args.rows = rows._tensor
    call.run(library.gpuprim_gather, args, length)
    return rows


def scatter(
    rows: ArrayLike,
    indices: ArrayLike,
    *,
    out: ArrayLike,
    unique: bool = False,
    length: ArrayLike | None = None,
    queue: Queue | None = None,
) -> Array:
    """out[indices] = rows. A negative index is skipped, and the last of equal ones wins unless they are `unique`."""
    call = Call(queue)
    args = abi.gpuprim_scatter_args(
        flags=abi.GPUPRIM_SCATTER_UNIQUE if unique else 0,
        rows=call.input(rows)._tensor,
        indices=call.input(indices)._tensor,
    )
    table = call.output(out)
    args.table = table._tensor
    call.run(library.gpuprim_scatter, args, length)
    return table


def tile_copy(
    source: ArrayLike,
    origin: Sequence[int] = (),
    shape: Sequence[int] | None = None,
    *,
    out: ArrayLike | None = None,
    queue: Queue | None = None,
) -> Array:
    """Copies the window that starts at `origin`, with zeros where it lies outside the source.

    The window has the shape of `out`, or else `shape`, or else the source's. Axes that `origin` leaves out start at 0.
    """
    call = Call(queue)
    source = call.input(source)
    if len(origin) > len(source._shape):
        raise ValueError(f"origin is {origin}; it has more entries than the source's {len(source._shape)} axes")
    window = call.output(out, source._shape if shape is None else shape, source._dtype)
    args = abi.gpuprim_tile_copy_args(source=source._tensor, destination=window._tensor)
    args.origin = tuple([fitting(ctypes.c_int64, start) for start in origin])
    call.run(library.gpuprim_tile_copy, args)
    return window


def _as_bytes(array: Array) -> tuple[int, int]:
    if not array.contiguous:
        raise ValueError(f"{array} has the strides {array.strides}, so it is not one run of bytes; use tile_copy")
    return array.address, array.nbytes


def copy(source: ArrayLike, *, out: ArrayLike, queue: Queue | None = None) -> Array:
    """Copies the bytes of one contiguous array into another, in device or pinned memory."""
    call = Call(queue)
    start, nbytes = _as_bytes(call.input(source))
    target = call.output(out)
    destination, capacity = _as_bytes(target)
    if capacity != nbytes:
        raise ValueError(f"source has {nbytes} bytes and out has {capacity}; they must be equal")
    call.submit(library.gpuprim_copy, destination, start, nbytes)
    return target


def fill(out: ArrayLike, byte: int = 0, *, queue: Queue | None = None) -> Array:
    """Sets every byte of a contiguous array."""
    call = Call(queue)
    target = call.output(out)
    destination, nbytes = _as_bytes(target)
    call.submit(library.gpuprim_fill, destination, fitting(ctypes.c_uint8, byte), nbytes)
    return target
