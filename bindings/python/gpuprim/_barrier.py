"""Grid barriers for the caller's own kernels."""

import ctypes
import math
from collections.abc import Sequence

from . import abi
from ._array import ArrayLike, asarray
from ._library import call, fitting, library
from ._queue import Home, Queue, Resource, on_collection

Extent = int | tuple[int, ...]


class Barrier:
    """A barrier for `blocks` blocks of a kernel that includes <gpuprim/grid_barrier.cuh>.

    Pass the kernel `handle`, which is 8 bytes. `queue` reports a wait of more than `timeout` seconds, by default 30.
    """

    def __init__(self, queue: Queue, blocks: int, *, timeout: float | None = None, pinned: bool = False) -> None:
        args = abi.gpuprim_barrier_args(
            ctypes.sizeof(abi.gpuprim_barrier_args),
            blocks=fitting(ctypes.c_int32, blocks),
            memory=abi.GPUPRIM_MEMORY_PINNED if pinned else abi.GPUPRIM_MEMORY_DEVICE,
            timeout_microseconds=fitting(ctypes.c_uint64, math.ceil((timeout or 0) * 1e6)),
        )
        self._home: Home = queue
        self._handle = ctypes.POINTER(abi.gpuprim_barrier)()
        call(library.gpuprim_barrier_create, queue._handle, args, self._handle)
        on_collection(self, queue._release, library.gpuprim_barrier_destroy, self._handle)

        handle = ctypes.c_uint64()
        call(library.gpuprim_barrier_get_handle, self._handle, handle)
        self.handle = handle.value

    def reset(self) -> None:
        """Queues what makes the barrier usable again after a timeout."""
        self._home._current_queue()._submit([self], library.gpuprim_barrier_reset, self._handle)


def _extent(sizes: Extent) -> tuple[int, ...]:
    return tuple(fitting(ctypes.c_uint32, size) for size in (sizes if isinstance(sizes, tuple) else (sizes,)))


class ResidentKernel:
    """A kernel whose blocks must all be resident at once, as a barrier needs.

    `function` is the address of a CUfunction, or with `cukernel` of a CUkernel.
    """

    def __init__(self, function: int, block: Extent, *, shared_bytes: int = 0, cukernel: bool = False) -> None:
        self._args = abi.gpuprim_barrier_launch_args(
            ctypes.sizeof(abi.gpuprim_barrier_launch_args),
            flags=abi.GPUPRIM_BARRIER_CUKERNEL if cukernel else 0,
            function=function,
            block=_extent(block),
            shared_bytes=fitting(ctypes.c_uint64, shared_bytes),
        )

    def max_blocks(self, queue: Queue) -> int:
        """The most blocks that fit on the queue's GPU."""
        blocks = ctypes.c_int32()
        call(library.gpuprim_barrier_max_blocks, queue._handle, self._args, blocks)
        return blocks.value

    def launch(self, queue: Queue, grid: Extent, parameters: bytes, uses: Sequence[ArrayLike | Barrier] = ()) -> None:
        """`parameters` is laid out as a C struct. What is in `uses` is ordered and kept alive as an operation's arrays are."""
        args = abi.gpuprim_barrier_launch_args.from_buffer_copy(self._args)
        args.grid = _extent(grid)
        resources: list[Resource] = [used if isinstance(used, Barrier) else asarray(used) for used in uses]
        queue._submit(resources, library.gpuprim_barrier_launch, args, parameters, len(parameters))
