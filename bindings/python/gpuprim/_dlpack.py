"""DLPack capsules in and out."""

import ctypes
import sys
from functools import cache
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from . import abi
from ._dtypes import DType
from ._homes import cupy_home, default_queue, pytorch_home
from ._info import HOST
from ._library import call, library
from ._queue import Home, Queue, on_collection

CPU, CUDA, CUDA_HOST, CUDA_MANAGED = 1, 2, 3, 13
NO_STREAM, LEGACY_STREAM, PER_THREAD_STREAM = -1, 1, 2
_READ_ONLY = 1
_INT, _UINT, _FLOAT, _BFLOAT = 0, 1, 2, 4


class _TensorHead(ctypes.Structure):
    """The start of a DLTensor. The library reads the rest."""

    _fields_ = (
        ("data", ctypes.c_uint64),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("type_code", ctypes.c_uint8),
    )


class _VersionedHead(ctypes.Structure):
    """The start of a DLManagedTensorVersioned. The older DLManagedTensor starts with its DLTensor."""

    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("manager", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("tensor", _TensorHead),
    )


# Prototypes of our own, since other packages change those on ctypes.pythonapi.
_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _open(capsule: object) -> tuple[_TensorHead, bool]:
    """The capsule's tensor, and whether the capsule says that it may be written. The older kind cannot say."""
    if _capsule_name(capsule) == b"dltensor_versioned":
        head = _VersionedHead.from_address(_capsule_pointer(capsule, b"dltensor_versioned"))
        return head.tensor, not head.flags & _READ_ONLY
    return _TensorHead.from_address(_capsule_pointer(capsule, b"dltensor")), False


class Imported(NamedTuple):
    tensor: abi.gpuprim_tensor
    device: tuple[int, int]
    home: Home
    owner: object
    writable: bool


def _gpu_of(device: tuple[int, int]) -> int:
    return device[1] if device[0] in (CUDA, CUDA_MANAGED) else HOST


def _read(capsule: object) -> tuple[abi.gpuprim_tensor, tuple[int, int], bool]:
    """The capsule is left unconsumed, so it keeps the memory alive and its own destructor releases it."""
    head, writable = _open(capsule)
    tensor = abi.gpuprim_tensor()
    call(library.gpuprim_tensor_from_dlpack, ctypes.addressof(head), tensor)
    return tensor, (head.device_type, head.device_id), writable


@cache
def _default_stream_watcher(device: int) -> Queue:
    """Waiting through this queue leaves faults pending on the one that did the work."""
    return Queue(device, stream=0)


class _HeldUntilIdle:
    """Memory that its library would reuse without regard to the default stream, as JAX would."""

    def __init__(self, capsule: object, device: int) -> None:
        on_collection(self, lambda watcher, _held: watcher.synchronize(), _default_stream_watcher(device), capsule)


def _import_by_protocol(source: Any) -> Imported:
    if not hasattr(source, "__dlpack__"):
        raise TypeError(f"{type(source).__name__} is not an array; pass something that has __dlpack__")
    gpu = _gpu_of(source.__dlpack_device__())
    stream = None if gpu == HOST else LEGACY_STREAM
    try:
        capsule = source.__dlpack__(stream=stream, max_version=(1, 0), copy=False)
    except TypeError:  # How the protocol tells a producer from before version 1.
        capsule = source.__dlpack__(stream=stream)
    tensor, device, writable = _read(capsule)
    owner = capsule if gpu == HOST else _HeldUntilIdle(capsule, gpu)
    return Imported(tensor, device, default_queue(gpu), owner, writable)


def import_array(source: Any) -> Imported:
    """PyTorch and CuPy are asked for no ordering here, since each call orders itself with their current streams."""
    if (torch := sys.modules.get("torch")) and isinstance(source, torch.Tensor):
        capsule, home_on = torch.to_dlpack(source), pytorch_home
    elif (cupy := sys.modules.get("cupy")) and isinstance(source, cupy.ndarray):
        capsule, home_on = source.__dlpack__(stream=NO_STREAM), cupy_home
    else:
        return _import_by_protocol(source)
    tensor, device, _ = _read(capsule)
    return Imported(tensor, device, home_on(_gpu_of(device)), capsule, True)


def export_array(array: Any, max_version: tuple[int, int] | None) -> object:
    """Has NumPy make the capsule from a stand-in that is never read, and then corrects its device and type.

    A capsule's deleter runs on any thread, during exceptions and after the interpreter has ended. NumPy's can; one
    written with ctypes cannot.
    """
    size = array.dtype.itemsize
    interface = {
        "version": 3,
        "data": (array.address or size, not array.writable),  # NumPy gives a null address a meaning of its own.
        "typestr": f"=u{size}",
        "shape": array.shape,
        "strides": tuple(stride * size for stride in array.strides),
    }
    stand_in = np.asarray(SimpleNamespace(__array_interface__=interface, keeps_alive=array))
    capsule = stand_in.__dlpack__(max_version=max_version)
    head, _ = _open(capsule)
    head.data = array.address
    head.device_type, head.device_id = array.__dlpack_device__()
    head.type_code = (
        _BFLOAT if array.dtype is DType.bfloat16 else {"i": _INT, "u": _UINT, "f": _FLOAT}[array.dtype.kind]
    )
    return capsule
