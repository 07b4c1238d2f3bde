"""Queues, and the events and graphs that order and replay their work."""

import ctypes
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol

from . import abi
from ._info import HOST
from ._library import FaultError, call, fitting, library


class Home(Protocol):
    """Whoever manages some memory: an array library on one device, or a queue.

    A home uses and frees its memory in the order of its current queue, so work elsewhere must be ordered with that.
    """

    device: int

    def _current_queue(self) -> "Queue": ...

    def _allocate(self, nbytes: int) -> tuple[int, object]:
        """Returns an address, and the object that keeps it valid."""


class Resource(Protocol):
    """Something that queued work uses."""

    _home: Home


def on_collection(owner: object, release: Callable[..., object], *arguments: object) -> None:
    """Not at exit, when other libraries may have destroyed their streams, and the process frees everything anyway."""
    weakref.finalize(owner, release, *arguments).atexit = False  # type: ignore[misc]  # It is a property.


def _destroy_queue(handle: object, _stream_kept_alive: object) -> None:
    call(library.gpuprim_queue_destroy, handle)


class _Allocation:
    """Frees a block of memory by being collected."""


class Queue:
    """A device, a stream, and the scratch memory for work on that stream.

    `device` is a GPU's number or `HOST`. The queue has a stream of its own unless it borrows `stream`: a stream of
    PyTorch or CuPy, or a CUstream as an integer, which must then outlive the queue.
    """

    def __init__(self, device: int = 0, *, stream: Any = None, check_pointers: bool = True) -> None:
        args = abi.gpuprim_queue_args(ctypes.sizeof(abi.gpuprim_queue_args), device=fitting(ctypes.c_int32, device))
        if stream is not None:
            args.flags |= abi.GPUPRIM_QUEUE_BORROW_STREAM
            args.stream = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
        if not check_pointers:
            args.flags |= abi.GPUPRIM_QUEUE_UNCHECKED_POINTERS
        self.device = device
        self._handle = ctypes.POINTER(abi.gpuprim_queue)()
        self._capture: Graph | None = None
        self._releases_after_capture: list[tuple[Any, object]] = []
        call(library.gpuprim_queue_create, args, self._handle)
        on_collection(self, _destroy_queue, self._handle, stream)

        handle = ctypes.c_uint64()
        call(library.gpuprim_queue_get_stream, self._handle, handle)
        self.stream = handle.value

    def __repr__(self) -> str:
        return "Queue(HOST)" if self.device == HOST else f"Queue({self.device}, stream={self.stream:#x})"

    def synchronize(self) -> None:
        """Waits for the queue's work, then raises FaultError if any of it met bad data."""
        call(library.gpuprim_queue_synchronize, self._handle)

    def memory_info(self) -> tuple[int, int]:
        """The device's free and total bytes."""
        free, total = ctypes.c_uint64(), ctypes.c_uint64()
        call(library.gpuprim_memory_info, self._handle, free, total)
        return free.value, total.value

    def set_option(self, name: str, value: str | int) -> None:
        """Forces a tuning choice for later calls. The value "auto" hands it back to the planner."""
        call(library.gpuprim_queue_set_option, self._handle, name.encode(), str(value).encode())

    def plan(self) -> dict[str, str]:
        """How the last operation ran."""
        text = ctypes.create_string_buffer(abi.GPUPRIM_PLAN_CAPACITY)
        call(library.gpuprim_queue_get_plan, self._handle, text, len(text))
        return dict(pair.split("=", 1) for pair in text.value.decode().split())

    def record(self) -> "Event":
        """Marks the end of the work queued so far."""
        return Event(self)

    def wait(self, event: "Event") -> None:
        """Makes later work start after the event. The host does not wait."""
        call(library.gpuprim_queue_wait_event, self._handle, event._handle)

    @contextmanager
    def capture(self) -> Iterator["Graph"]:
        """Records the block's work on this queue instead of running it. The graph can be launched after the block."""
        graph = Graph(self)
        call(library.gpuprim_capture_begin, self._handle)
        self._capture = graph
        try:
            yield graph
        finally:
            self._end_capture(graph)

    def _end_capture(self, graph: "Graph") -> None:
        try:
            call(library.gpuprim_capture_end, self._handle, graph._handle)
        finally:
            self._capture = None
        while self._releases_after_capture:
            self._release(*self._releases_after_capture.pop())

    def _current_queue(self) -> "Queue":
        return self

    def _allocate(self, nbytes: int, kind: int = abi.GPUPRIM_MEMORY_DEVICE) -> tuple[int, object]:
        address, owner = ctypes.c_uint64(), _Allocation()
        call(library.gpuprim_allocate, self._handle, kind, fitting(ctypes.c_uint64, nbytes), address)
        on_collection(owner, self._release, library.gpuprim_free, address)
        return address.value, owner

    def _release(self, function: Any, handle: object) -> None:
        """Releasing waits for the queue, which a capture forbids, and the collector may ask for it at any time."""
        if self._capture is None:
            call(function, self._handle, handle)
        else:
            self._releases_after_capture.append((function, handle))

    def _submit(self, resources: Iterable[Resource], function: Any, *arguments: object) -> None:
        """Queues work as if it ran on the current queue of each resource's home."""
        if self._capture is not None:
            call(function, self._handle, *arguments)
            self._capture._resources.update(resources)
            return
        others = {home._current_queue() for home in {resource._home for resource in resources}}
        others.discard(self)
        for other in others:
            self._follow(other)
        call(function, self._handle, *arguments)
        try:
            for other in others:
                other._follow(self)
        except FaultError:
            self.synchronize()  # The fault cut the ordering short, and the work may still be using the memory.
            raise

    def _follow(self, earlier: "Queue") -> None:
        if earlier.device != self.device:
            earlier.synchronize()  # Events do not cross devices.
        elif earlier.stream != self.stream:
            self.wait(earlier.record())


class Event:
    """A point in a queue's work, for timing and for ordering queues. `Queue.record` makes one."""

    def __init__(self, queue: Queue) -> None:
        self._handle = ctypes.POINTER(abi.gpuprim_event)()
        call(library.gpuprim_event_create, queue._handle, self._handle)
        on_collection(self, library.gpuprim_event_destroy, self._handle)
        call(library.gpuprim_event_record, queue._handle, self._handle)

    def synchronize(self) -> None:
        """Waits until the work before the event is done."""
        call(library.gpuprim_event_synchronize, self._handle)

    def microseconds_since(self, start: "Event") -> float:
        """Waits for both events."""
        elapsed = ctypes.c_double()
        call(library.gpuprim_event_elapsed, start._handle, self._handle, elapsed)
        return elapsed.value


class Graph:
    """Recorded work, which keeps its arrays alive. `Queue.capture` makes one."""

    def __init__(self, queue: Queue) -> None:
        self._queue = queue
        self._resources: set[Resource] = set()
        self._handle = ctypes.POINTER(abi.gpuprim_graph)()
        on_collection(self, library.gpuprim_graph_destroy, self._handle)

    def launch(self, queue: Queue | None = None) -> None:
        """Queues the work, by default on the queue that recorded it."""
        (queue or self._queue)._submit(self._resources, library.gpuprim_graph_launch, self._handle)
