"""The array libraries as homes of memory: their current streams and their allocators."""

import sys
import threading
from functools import cache
from typing import Any

from ._info import HOST
from ._queue import Home, Queue

# More than PyTorch's pool of streams. The limit is for programs that make a CuPy stream for each task.
_MOST_BORROWED_STREAMS = 256

_borrowers: dict[tuple[int, int], Queue] = {}
_borrowers_lock = threading.RLock()


def _borrower(device: int, handle: int, stream: Any) -> Queue:
    """The one queue on a stream. It keeps `stream` alive, so the handle cannot come to mean another."""
    queue = _borrowers.get((device, handle))
    if queue is None:
        with _borrowers_lock:
            if len(_borrowers) >= _MOST_BORROWED_STREAMS:
                del _borrowers[next(key for key in _borrowers if key[1] != 0)]
            queue = _borrowers.setdefault((device, handle), Queue(device, stream=stream))
    return queue


class _PyTorchHome:
    def __init__(self, device: int) -> None:
        self.device = device
        self._torch = sys.modules["torch"]
        # What Triton uses. torch.cuda.current_stream() takes longer than a launch.
        self._current_stream = self._torch._C._cuda_getCurrentRawStream

    def _current_queue(self) -> Queue:
        handle = self._current_stream(self.device)
        return _borrowers.get((self.device, handle)) or _borrower(self.device, handle, handle)

    def _allocate(self, nbytes: int) -> tuple[int, object]:
        block = self._torch.empty(nbytes, dtype=self._torch.uint8, device=self.device)
        return block.data_ptr(), block


class _CuPyHome:
    def __init__(self, device: int) -> None:
        self.device = device
        self._cuda = sys.modules["cupy"].cuda

    def _current_queue(self) -> Queue:
        stream = self._cuda.get_current_stream(self.device)
        return _borrower(self.device, stream.ptr, stream)

    def _allocate(self, nbytes: int) -> tuple[int, object]:
        with self._cuda.Device(self.device):
            block = self._cuda.alloc(nbytes)
        return block.ptr, block


@cache
def default_queue(device: int) -> Queue:
    """The home of arrays whose library has no current stream."""
    return Queue(HOST) if device == HOST else _borrower(device, 0, 0)


@cache
def pytorch_home(device: int) -> Home:
    return default_queue(HOST) if device == HOST else _PyTorchHome(device)


@cache
def cupy_home(device: int) -> Home:
    return _CuPyHome(device)
