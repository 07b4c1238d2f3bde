"""Random cases for the differential tests. NumPy is the reference for the host back end, and PyTorch for the GPU."""

import math
import os
import zlib

import gpuprim
import numpy as np
import pytest

LAYOUTS = ["contiguous", "sliced", "stepped", "transposed"]
INTEGERS = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64"]
INDICES = ["int32", "int64"]
EPSILON = {"bfloat16": 2.0**-8, "float16": 2.0**-11, "float32": 2.0**-24, "float64": 2.0**-53}
UNWRITTEN = 77


class NumPy:
    xp = np
    floats = ("float16", "float32", "float64")
    rounds, most_items = 30, (3000,)

    def vector(self, data, dtype):
        return data.astype(dtype)

    def view(self, vector, shape, strides, offset):
        return np.lib.stride_tricks.as_strided(vector[offset:], shape, [s * vector.itemsize for s in strides])

    def cast(self, array, dtype):
        return array.astype(dtype)

    def to_numpy(self, array):
        return np.asarray(array)

    def erf(self, array):
        return np.vectorize(math.erf, otypes=[float])(array)

    def softmax(self, array, axis, log):
        shifted = array - array.max(axis, keepdims=True)
        logs = shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))
        return logs if log else np.exp(logs)

    def logsumexp(self, array, axis):
        return np.logaddexp.reduce(array, axis)


class PyTorch:
    floats = ("bfloat16", "float16", "float32", "float64")
    rounds, most_items = 40, (1_000_000, 30_000, 30_000)

    def __init__(self, torch):
        self.xp = torch
        self.erf, self.logsumexp = torch.erf, torch.logsumexp

    def vector(self, data, dtype):
        return self.cast(self.xp.from_numpy(data).cuda(), dtype)

    def view(self, vector, shape, strides, offset):
        return vector.as_strided(shape, strides, offset)

    def cast(self, array, dtype):
        return array.to(getattr(self.xp, dtype))

    def to_numpy(self, array):
        return array.cpu().numpy()

    def softmax(self, array, axis, log):
        return array.log_softmax(axis) if log else array.softmax(axis)


class Case:
    """One seeded call: makes its arrays in one layout, and checks its results."""

    def __init__(self, library, layout, seed):
        self.library, self.xp, self.layout = library, library.xp, layout
        self.random = np.random.default_rng(seed)
        self.most_items = int(self.random.choice(library.most_items))
        self.floats = list(library.floats)
        self.notes = []
        self.outputs = []

    def choice(self, options):
        chosen = options[self.random.integers(len(options))]
        self.notes.append(chosen)
        return chosen

    def maybe(self):
        return self.choice([False, True])

    def size(self, most):
        """From 1 up, evenly in its logarithm, and often a multiple of 8 so as to reach the vector kernels."""
        size = int(math.exp(self.random.uniform(0, math.log(max(most, 1) + 1))))
        return size // 8 * 8 if size > 8 and self.random.random() < 0.4 else size

    def items(self):
        return self.size(self.most_items)

    def shape(self, rank):
        sizes = []
        for _ in range(rank):
            sizes.append(self.size(self.most_items // math.prod(sizes)))
        return tuple(self.random.permutation(sizes).tolist())

    def data(self, shape, dtype):
        if dtype in EPSILON:
            return self.random.standard_normal(shape)
        return self.random.integers(0 if dtype.startswith("u") else -100, 100, shape)

    def _strides(self, shape, needs):
        """`needs` is what the operation asks of a layout: None, "rows" (each contiguous) or "packed"."""
        order = list(range(len(shape)))
        if self.layout == "transposed" and needs is None:
            order = order[::-1] if len(order) < 3 else self.random.permutation(order).tolist()
        strides, stride = [0] * len(shape), 1
        for axis in reversed(order):
            if needs is None or (needs == "rows" and axis == 0):
                if self.layout == "stepped" or (self.layout == "transposed" and (needs or len(shape) == 1)):
                    stride *= 2
                elif self.layout == "sliced" and axis < len(shape) - 1:
                    stride += int(self.random.choice([1, 3, 8]))
            strides[axis] = stride
            stride *= max(shape[axis], 1)
        return strides, stride

    def _place(self, data, dtype, needs):
        strides, span = self._strides(data.shape, needs)
        offset = 0 if self.layout == "contiguous" else int(self.random.choice([0, 1, 3, 8]))
        vector = np.full(offset + span + 8, UNWRITTEN, np.float64 if dtype in EPSILON else np.int64)
        NumPy().view(vector, data.shape, strides, offset)[...] = data
        self.notes.append(f"{dtype}{list(data.shape)} strides {strides} +{offset}")
        return self.library.vector(vector, dtype), (data.shape, strides, offset)

    def input(self, data, dtype, needs=None):
        vector, view = self._place(np.asarray(data), dtype, needs)
        return self.library.view(vector, *view)

    def output(self, shape, dtype, needs=None, data=UNWRITTEN):
        vector, view = self._place(np.broadcast_to(data, shape), dtype, needs)
        self.outputs.append((vector, view))
        return self.library.view(vector, *view)

    def output_or_new(self, shape, dtype, needs=None):
        return self.output(shape, dtype, needs) if self.random.random() < 0.7 else None

    def length(self, size, least=0):
        """Sometimes a length on the device, and the number of leading indices that then count."""
        if self.random.random() < 0.7:
            return None, size
        count = int(self.random.integers(least, size + 1))
        self.notes.append(f"length {count}")
        return self.input(count, "int64"), count

    def wide(self, array):
        """A copy in float64 or int64, for the reference to work on."""
        if isinstance(array, gpuprim.Array):
            array.queue.synchronize()
            self.notes.append(array.queue.plan())
            array = self.xp.from_dlpack(array)
        return self.library.cast(array, "float64" if "float" in str(array.dtype) else "int64")

    def expect(self, result, expected, error=None):
        """`result` starts with `expected`: exactly, or within `error` and its own rounding."""
        actual, expected = self.library.to_numpy(self.wide(result)), self.library.to_numpy(expected)
        actual = actual[: len(expected)] if expected.ndim else actual
        assert actual.shape == expected.shape
        right = (actual == expected) | (np.isnan(actual) & np.isnan(expected))
        if error is not None and result.dtype.kind == "f":
            error = error if isinstance(error, float) else self.library.to_numpy(error)
            right |= abs(actual - expected) <= error + abs(expected) * EPSILON[result.dtype.name] * 1.01 + 2.0**-24 * (
                result.dtype.name == "float16"
            )
        assert right.all(), f"{np.argwhere(~right)[:3].tolist()}: {actual[~right][:3]}, not {expected[~right][:3]}"

    def expect_unwritten(self, out, start):
        if out is not None:
            assert (self.wide(out)[start:] == UNWRITTEN).all(), f"written from {start} on"

    def expect_gaps_unwritten(self):
        for vector, view in self.outputs:
            gaps = self.library.to_numpy(self.wide(vector)).copy()
            NumPy().view(gaps, *view)[...] = UNWRITTEN
            assert (gaps == UNWRITTEN).all(), "written outside an output"


def differential(check):
    """Makes a test for each back end and layout, which runs `check` on many cases."""

    @pytest.mark.parametrize("layout", LAYOUTS)
    @pytest.mark.parametrize("back_end", ["host", "gpu"])
    def test(request, back_end, layout):
        library = NumPy() if back_end == "host" else PyTorch(request.getfixturevalue("torch"))
        failures = []
        for number in range(library.rounds // (8 if os.environ.get("GPUPRIM_TEST_SMALL") == "1" else 1)):
            case = Case(library, layout, [zlib.crc32(check.__name__.encode()), LAYOUTS.index(layout), number])
            try:
                with np.errstate(all="ignore"):
                    check(case)
                    case.expect_gaps_unwritten()
            except (AssertionError, gpuprim.Error) as failure:
                failures.append(f"case {number}: {failure}\n    {case.notes}")
        if failures:
            pytest.fail(f"{len(failures)} cases failed\n" + "\n".join(failures[:4]), pytrace=False)

    return test
