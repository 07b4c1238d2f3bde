"""What the library says about itself and the devices."""

import ctypes
from dataclasses import dataclass, fields
from typing import Any

from . import abi
from ._library import call, fitting, library

HOST = abi.GPUPRIM_DEVICE_HOST


@dataclass(frozen=True)
class DeviceInfo:
    """As gpuprim_device_info. What does not apply to the host back end is 0 there."""

    name: str
    compute_capability: int
    multiprocessors: int
    shared_bytes_per_block: int
    driver_version: int
    toolkit_version: int
    memory_bytes: int
    l2_bytes: int


@dataclass(frozen=True)
class Option:
    """A tuning choice that `Queue.set_option` can force."""

    name: str
    values: str
    description: str


def _describe(function: Any, index: int, struct: Any, record: Any) -> list[Any]:
    info = struct(ctypes.sizeof(struct))
    call(function, index, info)
    values = (getattr(info, field.name) for field in fields(record))
    return [value.decode() if isinstance(value, bytes) else value for value in values]


def library_version() -> tuple[int, int, int]:
    """The major, minor and patch version of the loaded library."""
    number = library.gpuprim_version()
    return number // 1_000_000, number // 1000 % 1000, number % 1000


def device_count() -> int:
    """The number of GPUs. Raises NoGpuError, saying why, rather than return 0."""
    count = ctypes.c_int32()
    call(library.gpuprim_device_count, count)
    return count.value


def device_info(device: int = 0) -> DeviceInfo:
    """Describes a GPU, or `HOST`."""
    device = fitting(ctypes.c_int32, device)
    return DeviceInfo(*_describe(library.gpuprim_device_get_info, device, abi.gpuprim_device_info, DeviceInfo))


def options() -> list[Option]:
    """Every tuning option. They may change in any version."""
    return [
        Option(*_describe(library.gpuprim_option_get_info, index, abi.gpuprim_option_info, Option))
        for index in range(library.gpuprim_option_count())
    ]
