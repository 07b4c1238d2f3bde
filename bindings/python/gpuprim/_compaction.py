"""Compaction, partition and scan."""

import ctypes
import operator
from typing import Any, Literal, NamedTuple

from . import abi
from ._array import Array, ArrayLike
from ._call import Call, require_given
from ._dtypes import DType, DTypeLike
from ._library import Choices, fitting, library
from ._queue import Queue

Selector = Literal[
    "flags", "bits", "equal", "not_equal", "less", "less_equal", "greater", "greater_equal", "in_range", "any_bits"
]
_SELECTORS = Choices("select")


class Compaction(NamedTuple):
    """Only the first `count` indices and values are written."""

    indices: Array | None
    values: Array | None
    count: Array  # type: ignore[assignment]  # Hides tuple.count.


class Partition(NamedTuple):
    """Bucket b is indices[offsets[b] : offsets[b + 1]]."""

    indices: Array
    offsets: Array


def _integer_or_none(value: Any) -> int | None:
    """Also finds the integer in any library's array of one element, which a float could round."""
    try:
        return None if isinstance(value, float) else operator.index(value)
    except TypeError:
        return None


def _scalar(value: float) -> abi.gpuprim_scalar:
    integer = _integer_or_none(value)
    if integer is not None and -(2**63) <= integer < 2**64:
        dtype = abi.GPUPRIM_DTYPE_I64 if integer < 2**63 else abi.GPUPRIM_DTYPE_U64
        return abi.gpuprim_scalar(dtype=dtype, integer=integer)
    return abi.gpuprim_scalar(dtype=abi.GPUPRIM_DTYPE_F64, real=value)


def compact(
    keys: ArrayLike,
    select: Selector = "flags",
    comparand: float | None = None,
    upper: float | None = None,
    *,
    values: ArrayLike | None = None,
    indices: bool = True,
    invert: bool = False,
    append: bool = False,
    truncate: bool = False,
    bit_offset: int = 0,
    bit_count: int | None = None,
    index_base: int = 0,
    length: ArrayLike | None = None,
    index_dtype: DTypeLike = DType.int64,
    out_indices: ArrayLike | None = None,
    out_values: ArrayLike | None = None,
    out_count: ArrayLike | None = None,
    queue: Queue | None = None,
) -> Compaction:
    """Keeps the items whose key is selected, in order: their indices unless `indices` is false, and their `values`.

    New results have room for every item. With "bits", `bit_count` is by default all bits from `bit_offset` on.
    """
    if append:
        require_given("append", out_count, not indices or out_indices, values is None or out_values)
    call = Call(queue)
    keys = call.input(keys)
    args = abi.gpuprim_compact_args(select=_SELECTORS[select], keys=keys._tensor)
    args.flags = (
        (abi.GPUPRIM_COMPACT_INVERT if invert else 0)
        | (abi.GPUPRIM_COMPACT_APPEND if append else 0)
        | (abi.GPUPRIM_COMPACT_TRUNCATE if truncate else 0)
    )
    if comparand is not None:
        args.comparand = _scalar(comparand)
    if upper is not None:
        args.upper = _scalar(upper)
    if index_base:
        args.index_base = fitting(ctypes.c_int64, index_base)
    if bit_offset:
        args.bit_offset = fitting(ctypes.c_int64, bit_offset)
    if select == "bits" and bit_count is None:
        bit_count = keys.nbytes * 8 - bit_offset
    if bit_count is not None:
        args.bit_count = fitting(ctypes.c_int64, bit_count)

    items = keys._shape[:1] if bit_count is None else (bit_count,)
    kept_indices = kept_values = None
    if values is not None:
        values = call.input(values)
        kept_values = call.output(out_values, values._shape, values._dtype)
        args.values, args.out_values = values._tensor, kept_values._tensor
    elif out_values is not None:
        args.out_values = call.output(out_values)._tensor
    if indices or out_indices is not None:
        kept_indices = call.output(out_indices, items, index_dtype)
        args.out_indices = kept_indices._tensor
    count = call.output(out_count, (), DType.int64)
    args.count = count._tensor
    call.run(library.gpuprim_compact, args, length)
    return Compaction(kept_indices, kept_values, count)


def partition(
    keys: ArrayLike,
    buckets: int,
    *,
    length: ArrayLike | None = None,
    index_dtype: DTypeLike = DType.int64,
    out_indices: ArrayLike | None = None,
    out_offsets: ArrayLike | None = None,
    queue: Queue | None = None,
) -> Partition:
    """Groups indices by their integer key, stably. Negative keys are dropped."""
    call = Call(queue)
    keys = call.input(keys)
    args = abi.gpuprim_partition_args(keys=keys._tensor)
    indices = call.output(out_indices, keys._shape, index_dtype)
    offsets = call.output(out_offsets, (buckets + 1,), index_dtype)
    if offsets._shape != (buckets + 1,):
        raise ValueError(f"out_offsets has the shape {offsets._shape}; {buckets} buckets need ({buckets + 1},)")
    args.out_indices, args.out_offsets = indices._tensor, offsets._tensor
    call.run(library.gpuprim_partition, args, length)
    return Partition(indices, offsets)


def scan(
    x: ArrayLike,
    *,
    exclusive: bool = False,
    total: bool = False,
    dtype: DTypeLike = None,
    out: ArrayLike | None = None,
    queue: Queue | None = None,
) -> Array:
    """Running sums of integers. With `total`, a new result of an exclusive scan has one more element, for the total."""
    call = Call(queue)
    x = call.input(x)
    shape = tuple(size + 1 for size in x._shape) if total else x._shape
    sums = call.output(out, shape, x._dtype if dtype is None else dtype)
    flags = abi.GPUPRIM_SCAN_EXCLUSIVE if exclusive else 0
    call.run(library.gpuprim_scan, abi.gpuprim_scan_args(flags=flags, input=x._tensor, output=sums._tensor))
    return sums
