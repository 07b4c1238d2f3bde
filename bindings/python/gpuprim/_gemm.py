"""Matrix products."""

from typing import Literal

from . import abi
from ._array import Array, ArrayLike
from ._call import Call
from ._dtypes import DTypeLike
from ._library import Choices, library
from ._queue import Queue

Activation = Literal["none", "relu", "gelu", "silu"]
_ACTIVATIONS = Choices("activation")


def gemm(
    a: ArrayLike,
    b: ArrayLike,
    *,
    c: ArrayLike | None = None,
    alpha: float = 1.0,
    beta: float | None = None,
    bias: ArrayLike | None = None,
    activation: Activation = "none",
    group_offsets: ArrayLike | None = None,
    length: ArrayLike | None = None,
    dtype: DTypeLike = None,
    out: ArrayLike | None = None,
    queue: Queue | None = None,
) -> Array:
    """activation(alpha * a @ b + beta * c + bias), for matrices or batches of them.

    `beta` is 1 by default if there is a `c`. With `group_offsets`, b[g] multiplies the rows
    a[group_offsets[g] : group_offsets[g + 1]]. A new result has `dtype`, or else that of `c`, or else that of `a`.
    """
    call = Call(queue)
    a, b = call.input(a), call.input(b)
    args = abi.gpuprim_gemm_args(flags=abi.GPUPRIM_GEMM_ALPHA_GIVEN, a=a._tensor, b=b._tensor, alpha=alpha)
    args.activation = _ACTIVATIONS[activation]
    usual_dtype = a._dtype
    if c is not None:
        c = call.input(c)
        args.c, args.beta, usual_dtype = c._tensor, 1.0, c._dtype
    if beta is not None:
        args.beta = beta
    if bias is not None:
        args.bias = call.input(bias)._tensor
    if group_offsets is not None:
        args.group_offsets = call.input(group_offsets)._tensor
    d = call.output(out, a._shape[:-1] + b._shape[-1:], usual_dtype if dtype is None else dtype)
    args.d = d._tensor
    call.run(library.gpuprim_gemm, args, length)
    return d
