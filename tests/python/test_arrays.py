"""Arrays in and out, and how long their memory lives."""

import gc
import subprocess
import sys
import weakref

import gpuprim
import numpy as np
import pytest
from gpuprim import DType


class OldProducer:
    """Speaks DLPack as it was before version 1."""

    def __init__(self, array):
        self.array = array
        self.__dlpack_device__ = array.__dlpack_device__

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


@pytest.mark.parametrize("dtype", [dtype.name for dtype in DType if dtype is not DType.bfloat16])
def test_a_round_trip_shares_memory(dtype):
    source = np.arange(60).astype(dtype).reshape(3, 4, 5).transpose(2, 0, 1)[1:, ::2]
    array = gpuprim.asarray(source)
    assert (array.shape, array.strides, array.dtype) == ((4, 2, 4), (1, 40, 5), DType(source.dtype))
    assert (array.address, array.nbytes, array.contiguous) == (source.ctypes.data, source.nbytes, False)
    adopted = np.from_dlpack(array)
    source.flags.writeable = np.from_dlpack(source).flags.writeable  # Older NumPy adopts everything as read-only.
    assert adopted.__array_interface__ == source.__array_interface__
    np.testing.assert_array_equal(array.numpy(), source, strict=True)


@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (2, 3)])
def test_upload_and_download(queue, shape):
    data = np.full(shape, 7, np.int16)
    np.testing.assert_array_equal(gpuprim.upload(data, queue).numpy(), data, strict=True)


@pytest.mark.parametrize("shape", [(), (0,), (3, 0)])
def test_new_arrays_of_any_shape_are_adopted(shape):
    assert np.from_dlpack(gpuprim.empty(shape, np.float32, gpuprim.Queue(gpuprim.HOST))).shape == shape


def test_numpy_converts_host_arrays():
    result = gpuprim.scan(np.ones(3, np.int32))
    assert np.asarray(result).ctypes.data == result.address


def test_numpy_does_not_copy_from_a_gpu_unasked(gpu):
    with pytest.raises(TypeError, match="on a GPU"):
        np.asarray(gpuprim.upload([1], gpuprim.Queue(gpu)))


def test_booleans_are_flags():
    kept = gpuprim.compact(np.array([False, True, True]))
    assert kept.indices.numpy()[: kept.count.item()].tolist() == [1, 2]


def test_a_count_is_false_when_it_is_zero():
    assert [bool(gpuprim.compact(np.array([flag])).count) for flag in (False, True)] == [False, True]
    with pytest.raises(ValueError, match="size 1"):
        bool(gpuprim.asarray(np.ones(2)))


def test_bfloat16_reaches_the_host_as_float32():
    x = np.array([[1.5, -2.0], [0.25, 2.0**100]], np.float32)
    np.testing.assert_array_equal(gpuprim.gemm(x, np.eye(2, dtype=x.dtype), dtype="bfloat16").numpy(), x, strict=True)
    assert gpuprim.reduce(x[0], "sum", dtype="bfloat16").item() == -0.5


def test_a_wrapper_and_its_exports_keep_the_source_alive():
    source = np.arange(4)
    alive = weakref.ref(source)
    array = gpuprim.asarray(source)
    adopted, unused_capsule = np.from_dlpack(array), array.__dlpack__()
    del source, array
    assert adopted.tolist() == [0, 1, 2, 3]
    del adopted
    assert alive() is not None
    del unused_capsule
    assert alive() is None


def test_a_result_is_freed_with_its_last_user():
    result = gpuprim.scan(np.ones(3, np.int32))
    memory, adopted = weakref.ref(result._owner), np.from_dlpack(result)
    del result
    gc.collect()
    assert adopted.tolist() == [1, 2, 3]
    del adopted
    assert memory() is None


def test_exports_may_die_during_an_exception_and_at_exit():
    program = """
import numpy as np, gpuprim
kept = np.from_dlpack(gpuprim.scan(np.ones(3, np.int32)))
try:
    [np.from_dlpack(gpuprim.scan(kept)), gpuprim.scan(kept).__dlpack__(), 1 / 0]
except ZeroDivisionError:
    print(kept)
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert (run.returncode, run.stdout, run.stderr) == (0, "[1 2 3]\n", "")


def test_read_only_arrays_stay_so():
    frozen = np.ones(3, np.int32)
    frozen.flags.writeable = False
    assert gpuprim.scan(frozen).numpy().tolist() == [1, 2, 3]
    assert not np.from_dlpack(gpuprim.asarray(frozen)).flags.writeable
    with pytest.raises(ValueError, match="read-only"):
        gpuprim.scan(np.ones(3, np.int32), out=frozen)


def test_an_old_producer_is_read_but_not_written():
    old = OldProducer(np.ones(3, np.int32))
    assert gpuprim.scan(old).numpy().tolist() == [1, 2, 3]
    with pytest.raises(ValueError, match="read-only"):
        gpuprim.fill(old)


def test_exports_are_never_copies():
    with pytest.raises(BufferError):
        np.from_dlpack(gpuprim.asarray(np.ones(3)), copy=True)


def test_pinned_memory_is_adopted_by_numpy(queue):
    pinned = gpuprim.empty((3,), "int32", queue, pinned=True)
    gpuprim.scan(gpuprim.upload(np.ones(3, np.int32), queue), out=pinned)
    assert np.from_dlpack(pinned).tolist() == [1, 2, 3]


@pytest.mark.parametrize("name", ["float32", np.float32, np.dtype("f4"), DType.float32])
def test_dtypes_have_many_names(name):
    assert DType(name) is DType.float32


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        ([1, 2], TypeError, "list is not an array"),
        (np.ones(2, np.complex64), gpuprim.UnsupportedError, "no gpuprim dtype"),
        (np.ones(4)[::-1], gpuprim.Error, "stride"),
        (np.ones((1,) * 9), gpuprim.InvalidArgumentError, "ndim is 9"),
    ],
)
def test_what_cannot_be_wrapped(source, error, message):
    with pytest.raises(error, match=message):
        gpuprim.asarray(source)
