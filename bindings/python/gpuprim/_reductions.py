"""Reductions and softmax."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple, overload

from numpy.lib.array_utils import normalize_axis_tuple

from . import abi
from ._array import Array, ArrayLike
from ._call import Call, require_given
from ._dtypes import DType, DTypeLike
from ._library import Choices, library
from ._queue import Queue

Axis = int | tuple[int, ...] | None
Op = Literal[
    "sum",
    "product",
    "min",
    "max",
    "argmin",
    "argmax",
    "mean",
    "variance",
    "sum_of_squares",
    "count_nonzero",
    "logsumexp",
]
PairOp = Literal["min_max", "mean_variance"]
ArgOp = Literal["argmin", "argmax"]
Pair = tuple[ArrayLike | None, ArrayLike | None]
_OPS = Choices("op")


class Rescaled(NamedTuple):
    anchor: Array
    sum: Array
    weighted_sums: tuple[Array, ...]


@lru_cache(maxsize=1024)
def _axes_and_shape(shape: tuple[int, ...], axis: Axis, keepdims: bool) -> tuple[int, tuple[int, ...]]:
    """The ABI's mask of axes, and the shape of the result."""
    if isinstance(axis, tuple) and not axis:
        raise ValueError("axis is (); name at least one axis, or pass None for all")
    axes = range(len(shape)) if axis is None else normalize_axis_tuple(axis, len(shape))
    sizes = (1 if index in axes else size for index, size in enumerate(shape) if keepdims or index not in axes)
    return sum(1 << index for index in axes), tuple(sizes)


def _result_dtype(op: str, dtype: DType) -> DType:
    if op in ("argmin", "argmax", "count_nonzero"):
        return DType.int64
    if dtype.kind == "f" or op in ("min", "max", "min_max"):
        return dtype
    if op in ("sum", "product", "sum_of_squares"):
        return DType.uint64 if dtype.kind == "u" else DType.int64
    return DType.float64


def _flags(skip_nan: bool, accumulate: bool) -> int:
    return (abi.GPUPRIM_REDUCE_SKIP_NAN if skip_nan else 0) | (abi.GPUPRIM_REDUCE_ACCUMULATE if accumulate else 0)


def _bind_results(
    call: Call, args: Any, op: str, x: Array, shape: tuple[int, ...], dtype: DTypeLike, out: ArrayLike | Pair | None
) -> Array | tuple[Array, Array]:
    if out is None and op in ("min_max", "mean_variance"):
        out = (None, None)
    outs = out if isinstance(out, tuple) else (out,)
    if args.flags & abi.GPUPRIM_REDUCE_ACCUMULATE:
        require_given("accumulate", *outs)
    first = call.output(outs[0], shape, _result_dtype(op, x._dtype) if dtype is None else dtype)
    args.output = first._tensor
    if not isinstance(out, tuple):
        return first
    _, second_out = out
    second = call.output(second_out, shape, x._dtype if op in ("argmin", "argmax") else first._dtype)
    args.second = second._tensor
    return first, second


@overload
def reduce(x: ArrayLike, op: Op, axis: Axis = ..., *, out: ArrayLike | None = ..., **options: Any) -> Array: ...
@overload
def reduce(x: ArrayLike, op: ArgOp, axis: Axis = ..., *, out: Pair, **options: Any) -> tuple[Array, Array]: ...
@overload
def reduce(
    x: ArrayLike, op: PairOp, axis: Axis = ..., *, out: Pair | None = ..., **options: Any
) -> tuple[Array, Array]: ...
def reduce(  # type: ignore[misc]  # The overloads do not repeat the options.
    x: ArrayLike,
    op: Op | PairOp,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    skip_nan: bool = False,
    accumulate: bool = False,
    correction: float = 0.0,
    length: ArrayLike | None = None,
    dtype: DTypeLike = None,
    out: ArrayLike | Pair | None = None,
    queue: Queue | None = None,
) -> Array | tuple[Array, Array]:
    """Reduces the given axes, or all.

    "min_max" and "mean_variance" give two results. So do "argmin" and "argmax" if `out` is a pair: the index and the
    value. None in a pair asks for a new array. A variance divides by the count minus `correction`.
    """
    call = Call(queue)
    x = call.input(x)
    axes, shape = _axes_and_shape(x._shape, axis, keepdims)
    args = abi.gpuprim_reduce_args(
        flags=_flags(skip_nan, accumulate),
        op=_OPS[op],
        axes=axes,
        input=x._tensor,
        correction=correction,
    )
    results = _bind_results(call, args, op, x, shape, dtype, out)
    call.run(library.gpuprim_reduce, args, length)
    return results


@overload
def segmented_reduce(
    x: ArrayLike, offsets: ArrayLike, op: Op, *, out: ArrayLike | None = ..., **options: Any
) -> Array: ...
@overload
def segmented_reduce(
    x: ArrayLike, offsets: ArrayLike, op: ArgOp, *, out: Pair, **options: Any
) -> tuple[Array, Array]: ...
@overload
def segmented_reduce(
    x: ArrayLike, offsets: ArrayLike, op: PairOp, *, out: Pair | None = ..., **options: Any
) -> tuple[Array, Array]: ...
def segmented_reduce(  # type: ignore[misc]  # As for reduce.
    x: ArrayLike,
    offsets: ArrayLike,
    op: Op | PairOp,
    *,
    skip_nan: bool = False,
    accumulate: bool = False,
    correction: float = 0.0,
    dtype: DTypeLike = None,
    out: ArrayLike | Pair | None = None,
    queue: Queue | None = None,
) -> Array | tuple[Array, Array]:
    """Reduces each x[offsets[s] : offsets[s + 1]]. The results are as for `reduce`."""
    call = Call(queue)
    x, offsets = call.input(x), call.input(offsets)
    args = abi.gpuprim_segmented_reduce_args(
        flags=_flags(skip_nan, accumulate), op=_OPS[op], input=x._tensor, offsets=offsets._tensor, correction=correction
    )
    segments = max(offsets._tensor.shape[0] - 1, 0)
    results = _bind_results(call, args, op, x, (segments,), dtype, out)
    call.run(library.gpuprim_segmented_reduce, args)
    return results


def rescaled_reduce(
    x: ArrayLike,
    weights: Sequence[ArrayLike] = (),
    axis: Axis = None,
    *,
    base: float | None = None,
    keepdims: bool = False,
    skip_nan: bool = False,
    accumulate: bool = False,
    length: ArrayLike | None = None,
    dtype: DTypeLike = None,
    out: tuple[ArrayLike, ArrayLike, Sequence[ArrayLike]] | None = None,
    queue: Queue | None = None,
) -> Rescaled:
    """The maximum of `x` as an anchor, the sum of base ** (x - anchor), and that sum under each of the weights.

    `base` is e by default. New results have `dtype`, or else at least 32 bits. To add more data to a result, pass it as
    `out` with `accumulate`.
    """
    if accumulate:
        require_given("accumulate", out)
    if not isinstance(weights, (tuple, list)) or len(weights) > abi.GPUPRIM_MAX_WEIGHTS:
        raise TypeError(f"weights must be a list or tuple of at most {abi.GPUPRIM_MAX_WEIGHTS} arrays")
    call = Call(queue)
    x = call.input(x)
    axes, shape = _axes_and_shape(x._shape, axis, keepdims)
    args = abi.gpuprim_rescaled_reduce_args(
        flags=_flags(skip_nan, accumulate), axes=axes, x=x._tensor, base=base or 0.0
    )
    for index, weight in enumerate(weights):
        args.weights[index] = call.input(weight)._tensor
    if dtype is None:
        dtype = x._dtype if x._dtype.itemsize == 8 else DType.float32
    anchor_out, sum_out, weighted_outs = (None, None, [None] * len(weights)) if out is None else out
    anchor, total = call.output(anchor_out, shape, dtype), call.output(sum_out, shape, dtype)
    weighted_sums = tuple([call.output(weighted_out, shape, dtype) for weighted_out in weighted_outs])
    args.anchor, args.sum = anchor._tensor, total._tensor
    for index, weighted_sum in enumerate(weighted_sums):
        args.weighted_sums[index] = weighted_sum._tensor
    call.run(library.gpuprim_rescaled_reduce, args, length)
    return Rescaled(anchor, total, weighted_sums)


def softmax(
    x: ArrayLike,
    axis: int = -1,
    *,
    log: bool = False,
    scale: float | None = None,
    zero_masked: bool = False,
    length: ArrayLike | None = None,
    dtype: DTypeLike = None,
    out: ArrayLike | None = None,
    queue: Queue | None = None,
) -> Array:
    """The softmax of scale * x, or its logarithm. With `zero_masked`, a row of nothing but -inf gives 0, not NaN."""
    call = Call(queue)
    x = call.input(x)
    axes, _ = _axes_and_shape(x._shape, axis, True)
    args = abi.gpuprim_softmax_args(axes=axes, input=x._tensor, scale=scale or 0.0)
    args.flags = (
        (abi.GPUPRIM_SOFTMAX_LOG if log else 0)
        | (0 if scale is None else abi.GPUPRIM_SOFTMAX_SCALE_GIVEN)
        | (abi.GPUPRIM_SOFTMAX_ZERO_MASKED if zero_masked else 0)
    )
    result = call.output(out, x._shape, x._dtype if dtype is None else dtype)
    args.output = result._tensor
    call.run(library.gpuprim_softmax, args, length)
    return result
