"""Multiplies PyTorch's own tensors, on PyTorch's stream, through nothing but ctypes.

usage: torch_gemm.py path/to/libgpuprim.so
"""

import ctypes as c
import sys

import torch

BF16, STRIDED, BORROW_STREAM = 10, 1, 1
LLAMA_3_8B_LAYERS = [(6144, 4096), (4096, 4096), (28672, 4096), (4096, 14336)]


class Tensor(c.Structure):
    _fields_ = (("address", c.c_uint64), ("dtype", c.c_int32), ("rank", c.c_int32), ("flags", c.c_uint64),
                ("shape", c.c_int64 * 8), ("strides", c.c_int64 * 8))  # fmt: skip


# Both structs stop early: the fields that are left out take their defaults.
class QueueArgs(c.Structure):
    _fields_ = (("struct_size", c.c_uint32), ("flags", c.c_uint32), ("stream", c.c_uint64))


class GemmArgs(c.Structure):
    _fields_ = (("struct_size", c.c_uint32), ("flags", c.c_uint32), *((name, Tensor) for name in "abcd"))


def view(matrix: torch.Tensor) -> Tensor:
    return Tensor(matrix.data_ptr(), BF16, 2, STRIDED, tuple(matrix.shape), matrix.stride())


library = c.CDLL(sys.argv[1])


def call(name: str, *arguments: object) -> None:
    error = c.create_string_buffer(512)
    if getattr(library, name)(*arguments, error):
        raise RuntimeError(c.string_at(c.byref(error, 8)).decode())


queue = c.c_void_p()
queue_args = QueueArgs(c.sizeof(QueueArgs), BORROW_STREAM, torch.cuda.current_stream().cuda_stream)
call("gpuprim_queue_create", c.byref(queue_args), c.byref(queue))
for n, k in LLAMA_3_8B_LAYERS:
    x = torch.randn(4096, k, dtype=torch.bfloat16, device="cuda")
    weight = torch.randn(n, k, dtype=torch.bfloat16, device="cuda") / k**0.5
    y = torch.empty(4096, n, dtype=torch.bfloat16, device="cuda")
    call("gpuprim_gemm", queue, c.byref(GemmArgs(c.sizeof(GemmArgs), a=view(x), b=view(weight.T), d=view(y))))
    torch.testing.assert_close(y, x @ weight.T, rtol=2**-7, atol=1e-3)
    print(f"4096 x {n} x {k} matches PyTorch")
call("gpuprim_queue_destroy", queue)
