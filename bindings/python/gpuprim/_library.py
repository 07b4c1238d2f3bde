"""Loads libgpuprim, and turns its statuses into exceptions."""

import ctypes
import os
from pathlib import Path
from typing import Any

from . import abi


class _Library(ctypes.CDLL):
    def __getitem__(self, name: str) -> Any:
        function = super().__getitem__(name)
        function.restype, function.argtypes = abi.PROTOTYPES[name]
        return function


_LIB_DIR = Path(os.environ.get("GPUPRIM_LIB_DIR") or Path(__file__).with_name("lib")).absolute()
library = _Library(str(_LIB_DIR / "libgpuprim.so"))


def include_dir() -> Path:
    """The folder with gpuprim.h and the device headers, for kernels of your own."""
    return _LIB_DIR.with_name("include")


class Error(RuntimeError):
    """A failure that the library reported. `status` is a constant of `gpuprim.abi`, and `cuda_error` CUDA's code."""

    def __init__(self, message: str, status: int, cuda_error: int) -> None:
        super().__init__(message, status, cuda_error)
        self.message = message
        self.status = status
        self.cuda_error = cuda_error

    def __str__(self) -> str:
        return f"{self.message} ({library.gpuprim_status_name(self.status).decode()})"


class InvalidArgumentError(Error, ValueError):
    """The request is wrong. Nothing was written."""


class UnsupportedError(Error):
    """The request is valid, but this version, build or device cannot serve it."""


class NoGpuError(Error):
    """There is no driver, it is too old, or there is no such GPU."""


class OutOfMemoryError(Error, MemoryError):
    """The queue stays usable."""


class FaultError(Error):
    """Earlier work on the queue met bad data, such as an index out of range."""


_ERROR_CLASSES: dict[int, type[Error]] = {
    abi.GPUPRIM_ERROR_INVALID_ARGUMENT: InvalidArgumentError,
    abi.GPUPRIM_ERROR_UNSUPPORTED: UnsupportedError,
    abi.GPUPRIM_ERROR_NO_DRIVER: NoGpuError,
    abi.GPUPRIM_ERROR_DRIVER_TOO_OLD: NoGpuError,
    abi.GPUPRIM_ERROR_NO_DEVICE: NoGpuError,
    abi.GPUPRIM_ERROR_OUT_OF_MEMORY: OutOfMemoryError,
} | {status: FaultError for name, status in vars(abi).items() if name.startswith("GPUPRIM_FAULT_")}


def call(function: Any, *arguments: object) -> None:
    """Calls a function whose last parameter is a gpuprim_error."""
    error = abi.gpuprim_error()
    if function(*arguments, error):
        message = error.message.decode(errors="replace")
        raise _ERROR_CLASSES.get(error.status, Error)(message, error.status, error.cuda_error)


class Choices(dict[str, int]):
    """A family of the ABI's constants, by the lower-case ends of their names."""

    def __init__(self, family: str) -> None:
        prefix = f"GPUPRIM_{family.upper()}_"
        super().__init__((name[len(prefix) :].lower(), n) for name, n in vars(abi).items() if name.startswith(prefix))
        self._family = family

    def __missing__(self, name: str) -> int:
        raise ValueError(f"{self._family} is {name!r}; use one of {', '.join(self)}")


def fitting(ctype: Any, value: int) -> int:
    """Refuses an integer that ctypes would silently wrap round."""
    if ctype(value).value != value:
        raise OverflowError(f"{value} does not fit the C type {ctype.__name__}")
    return value
