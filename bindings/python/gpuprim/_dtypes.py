"""Element types."""

import enum
from typing import Any

import numpy as np

from . import abi
from ._library import library


class DType(enum.IntEnum):
    """An element type. `DType(x)` also takes a name such as "float32", or a dtype of any array library."""

    uint8 = abi.GPUPRIM_DTYPE_U8
    int8 = abi.GPUPRIM_DTYPE_I8
    uint16 = abi.GPUPRIM_DTYPE_U16
    int16 = abi.GPUPRIM_DTYPE_I16
    uint32 = abi.GPUPRIM_DTYPE_U32
    int32 = abi.GPUPRIM_DTYPE_I32
    uint64 = abi.GPUPRIM_DTYPE_U64
    int64 = abi.GPUPRIM_DTYPE_I64
    float16 = abi.GPUPRIM_DTYPE_F16
    bfloat16 = abi.GPUPRIM_DTYPE_BF16
    float32 = abi.GPUPRIM_DTYPE_F32
    float64 = abi.GPUPRIM_DTYPE_F64

    def __init__(self, code: int) -> None:
        self.itemsize: int = library.gpuprim_dtype_size(code)
        self.short_name: str = library.gpuprim_dtype_name(code).decode()
        self.kind = self.short_name.removeprefix("b")[0]  # "u", "i" or "f", as in NumPy.

    @classmethod
    def _missing_(cls, value: Any) -> "DType | None":
        name = np.dtype(value).name if isinstance(value, type) else str(value).removeprefix("torch.")
        return cls.__members__.get(name)

    def __str__(self) -> str:
        return self.name


# Anything that DType() takes. The array libraries' dtypes share no type.
DTypeLike = Any
