"""GPU primitives for the arrays of PyTorch, CuPy, JAX and NumPy.

Every operation takes any DLPack array without copying it, writes to `out` or returns a new `Array`, and returns once
its work is queued: on `queue`, or else on the current stream of the library that its arrays came from. An optional
`length` is one int64 on the device that stands in for the size of the leading axis.
"""

from . import abi
from ._array import Array, ArrayLike, asarray, empty, upload
from ._barrier import Barrier, ResidentKernel
from ._compaction import Compaction, Partition, compact, partition, scan
from ._dtypes import DType
from ._gemm import gemm
from ._info import HOST, DeviceInfo, Option, device_count, device_info, library_version, options
from ._library import (
    Error,
    FaultError,
    InvalidArgumentError,
    NoGpuError,
    OutOfMemoryError,
    UnsupportedError,
    include_dir,
    library,
)
from ._moving import copy, fill, gather, scatter, tile_copy
from ._queue import Event, Graph, Queue
from ._reductions import Rescaled, reduce, rescaled_reduce, segmented_reduce, softmax

__version__ = f"{abi.GPUPRIM_VERSION_MAJOR}.{abi.GPUPRIM_VERSION_MINOR}.{abi.GPUPRIM_VERSION_PATCH}"

__all__ = [
    "HOST",
    "Array",
    "ArrayLike",
    "Barrier",
    "Compaction",
    "DType",
    "DeviceInfo",
    "Error",
    "Event",
    "FaultError",
    "Graph",
    "InvalidArgumentError",
    "NoGpuError",
    "Option",
    "OutOfMemoryError",
    "Partition",
    "Queue",
    "Rescaled",
    "ResidentKernel",
    "UnsupportedError",
    "abi",
    "asarray",
    "compact",
    "copy",
    "device_count",
    "device_info",
    "empty",
    "fill",
    "gather",
    "gemm",
    "include_dir",
    "library",
    "library_version",
    "options",
    "partition",
    "reduce",
    "rescaled_reduce",
    "scan",
    "scatter",
    "segmented_reduce",
    "softmax",
    "tile_copy",
    "upload",
]
