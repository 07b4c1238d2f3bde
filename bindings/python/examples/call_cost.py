"""Times every operation on a small and a large input. Needs PyTorch and a GPU.

wrapped  The host's time in a call on arrays that asarray wrapped beforehand, writing to `out`.
plain    The same on PyTorch's tensors.
new      The same, returning new arrays.
total    The time for each wrapped call, until all have run.
"""

import statistics
import time
from collections.abc import Callable
from typing import Any

import gpuprim
import torch

Operations = dict[str, Callable[[], object]]


def operations(side: int, given: Callable[[Any], Any], outputs: Callable[[Any], Any]) -> Operations:
    """`given` and `outputs` turn each tensor into what the calls are passed."""
    with torch.device("cuda"):
        reals = torch.rand(side, side) * 2 - 1
        x, flat, transposed, factor = map(given, (reals, reals.flatten(), reals.T, reals.bfloat16()))
        keys = given(torch.randint(16, (side * side,), dtype=torch.int32))
        segments = given(torch.arange(side + 1, dtype=torch.int32) * side)
        rows = given(torch.arange(side, dtype=torch.int32).flip(0))
        table = given(torch.empty(side, side))
        y, anchors, sums = (outputs(torch.empty(shape)) for shape in ((side, side), side, side))
        indices, buckets = (outputs(torch.empty(size, dtype=torch.int32)) for size in (side * side, 17))
        count = outputs(torch.empty((), dtype=torch.int64))
        product = outputs(torch.empty(side, side, dtype=torch.bfloat16))
    state: Any = None if sums is None else (anchors, sums, ())
    return {
        "gemm": lambda: gpuprim.gemm(factor, factor, out=product),
        "compact": lambda: gpuprim.compact(keys, "less", 8, out_indices=indices, out_count=count),
        "partition": lambda: gpuprim.partition(keys, 16, out_indices=indices, out_offsets=buckets),
        "scan": lambda: gpuprim.scan(keys, out=indices),
        "reduce": lambda: gpuprim.reduce(x, "sum", 1, out=sums),
        "segmented_reduce": lambda: gpuprim.segmented_reduce(flat, segments, "sum", out=sums),
        "rescaled_reduce": lambda: gpuprim.rescaled_reduce(x, axis=1, out=state),
        "softmax": lambda: gpuprim.softmax(x, out=y),
        "gather": lambda: gpuprim.gather(x, rows, out=y),
        "scatter": lambda: gpuprim.scatter(x, rows, out=table, unique=True),
        "tile_copy": lambda: gpuprim.tile_copy(transposed, out=y),
    }


def microseconds(operation: Callable[[], object], calls: int) -> tuple[float, float]:
    """The median time for each call: on the host, and until the GPU is done."""
    host, total = [], []
    for _ in range(11):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(calls):
            operation()
        host.append(time.perf_counter() - start)
        torch.cuda.synchronize()
        total.append(time.perf_counter() - start)
    return statistics.median(host) * 1e6 / calls, statistics.median(total) * 1e6 / calls


def report(side: int, calls: int) -> None:
    """`calls` is small enough that the driver's launch queue never fills."""
    wrapped = operations(side, gpuprim.asarray, gpuprim.asarray)
    plain = operations(side, lambda tensor: tensor, lambda tensor: tensor)
    new = operations(side, lambda tensor: tensor, lambda _: None)
    for name, operation in wrapped.items():
        host, total = microseconds(operation, calls)
        times = host, microseconds(plain[name], calls)[0], microseconds(new[name], calls)[0], total
        print(f"{name:<18}{side * side:>10}" + "".join(f"{each:>10.1f}" for each in times), flush=True)


if __name__ == "__main__":
    print(f"{gpuprim.device_info().name}, in microseconds")
    print(f"{'operation':<18}" + "".join(f"{title:>10}" for title in ("elements", "wrapped", "plain", "new", "total")))
    report(64, 100)
    report(4096, 20)
    ones = torch.ones(64, 64, device="cuda")
    print(f"For comparison, torch.neg with out= takes {microseconds(lambda: torch.neg(ones, out=ones), 100)[0]:.1f}")
