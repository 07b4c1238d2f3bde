"""How arguments reach the library, and what new results look like. The numbers are the differential tests' job."""

import math

import gpuprim
import numpy as np
import pytest

MATRIX = np.arange(6, dtype=np.float32).reshape(2, 3)
KEYS = np.array([3, 0, 5, 0])


def kept_indices(kept):
    return kept.indices.numpy()[: kept.count.item()].tolist()


def test_c_is_added_by_default_and_sets_the_dtype():
    half = MATRIX.astype(np.float16)
    result = gpuprim.gemm(half, half.T, c=np.ones((2, 2), np.float32))
    np.testing.assert_array_equal(result.numpy(), MATRIX @ MATRIX.T + 1, strict=True)


def test_comparands_stay_exact():
    keys = np.array([2**64 - 1, 2**64 - 2, 0], np.uint64)
    assert kept_indices(gpuprim.compact(keys, "equal", 2**64 - 2)) == [1]
    assert kept_indices(gpuprim.compact(keys, "equal", keys[0])) == [0]
    assert kept_indices(gpuprim.compact(keys, "equal", np.array(keys[1]))) == [1]
    assert kept_indices(gpuprim.compact(keys, "less", np.array(0.5))) == [2]
    assert kept_indices(gpuprim.compact(keys, "less", 2**70)) == [0, 1, 2]


def test_bits_run_to_the_end_by_default():
    assert kept_indices(gpuprim.compact(np.array([0b10000101], np.uint8), "bits", bit_offset=2)) == [0, 5]


def test_counting_appending_and_truncating():
    assert gpuprim.compact(KEYS, "greater", 0, indices=False)[:2] == (None, None)
    outs = {"out_indices": np.zeros(3, np.int32), "out_count": np.zeros((), np.int64)}
    for base in (0, 4):
        gpuprim.compact(
            KEYS, "greater", 0, index_base=base, append=True, truncate=True, **outs
        ).count.queue.synchronize()
    assert (outs["out_indices"].tolist(), outs["out_count"]) == ([0, 2, 4], 4)


@pytest.mark.parametrize(
    ("op", "given", "expected"),
    [
        ("sum", "int8", "int64"),
        ("sum", "uint8", "uint64"),
        ("sum", "float16", "float16"),
        ("max", "int8", "int8"),
        ("mean", "int8", "float64"),
        ("argmax", "float32", "int64"),
    ],
)
def test_reductions_choose_dtypes_as_numpy_does(op, given, expected):
    x = MATRIX.astype(given)
    result = gpuprim.reduce(x, op, -1, keepdims=True)
    assert result.dtype.name == expected
    np.testing.assert_array_equal(result.numpy(), getattr(x, op)(-1, keepdims=True), strict=True)


def test_an_axis_may_be_a_numpy_integer():
    x = np.ones((3, 11))  # A shape of its own, since axes that were seen before are cached.
    assert gpuprim.reduce(x, "sum", np.int64(1)).numpy().tolist() == [11, 11, 11]


def test_a_pair_asks_argmax_for_the_value_too():
    assert [result.item() for result in gpuprim.reduce(MATRIX + 1, "argmax", out=(None, None))] == [5, 6.0]


def test_reductions_skip_nan_and_accumulate():
    total = gpuprim.reduce(np.array([1, np.nan]), "sum", skip_nan=True)
    assert gpuprim.reduce(np.array([2.0]), "sum", accumulate=True, out=total).item() == 3


def test_a_rescaled_state_takes_more_data():
    state = gpuprim.rescaled_reduce(np.array([1.0]), [np.array([4.0])], base=2)
    state = gpuprim.rescaled_reduce(np.array([2.0]), [np.array([1.0])], base=2, accumulate=True, out=state)
    assert [state.anchor.item(), state.sum.item(), state.weighted_sums[0].item()] == pytest.approx([2, 1.5, 3])


def test_softmax_flags():
    assert gpuprim.softmax(np.full(2, -math.inf), zero_masked=True).numpy().tolist() == [0, 0]
    assert gpuprim.softmax(np.array([1.0, 9.0]), scale=0).numpy().tolist() == [0.5, 0.5]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: gpuprim.gemm(MATRIX, MATRIX), gpuprim.InvalidArgumentError, "3 columns"),
        (lambda: gpuprim.gemm(MATRIX[0], np.ones((), np.float32)), gpuprim.InvalidArgumentError, "rank"),
        (lambda: gpuprim.gemm(MATRIX, MATRIX.T, activation="tanh"), ValueError, "use one of none, relu"),
        (lambda: gpuprim.gemm(MATRIX, MATRIX.T, dtype="float8"), ValueError, "float8"),
        (lambda: gpuprim.gather(MATRIX.T, KEYS), gpuprim.Error, "contiguous"),
        (lambda: gpuprim.scan(KEYS[::2]), gpuprim.Error, "contiguous"),
        (lambda: gpuprim.scan(KEYS, total=True), gpuprim.InvalidArgumentError, "output"),
        (lambda: gpuprim.partition(KEYS[::2], 8), gpuprim.Error, "contiguous"),
        (lambda: gpuprim.partition(KEYS, 8, out_offsets=np.zeros(8, int)), ValueError, "8 buckets"),
        (lambda: gpuprim.compact(KEYS, "less", 1, append=True), TypeError, "append"),
        (lambda: gpuprim.compact(KEYS, "less", 1, append=True, out_count=KEYS[:1].copy()), TypeError, "append"),
        (lambda: gpuprim.reduce(KEYS, "sum", accumulate=True), TypeError, "accumulate"),
        (lambda: gpuprim.reduce(KEYS, "sum", 1), ValueError, "axis 1"),
        (lambda: gpuprim.reduce(KEYS, "sum", ()), ValueError, "axis"),
        (lambda: gpuprim.rescaled_reduce(MATRIX, MATRIX), TypeError, "list or tuple"),
        (lambda: gpuprim.tile_copy(KEYS, [2**64]), OverflowError, "fit"),
        (lambda: gpuprim.tile_copy(KEYS, shape=[-1]), ValueError, "negative"),
        (lambda: gpuprim.tile_copy(KEYS, shape=[2.5]), TypeError, "integer"),
        (lambda: gpuprim.tile_copy(KEYS, [0, 1]), ValueError, "more entries"),
        (lambda: gpuprim.fill(MATRIX.T), ValueError, "one run of bytes"),
        (lambda: gpuprim.fill(KEYS.copy(), 256), OverflowError, "fit"),
        (lambda: gpuprim.copy(KEYS, out=KEYS[:2].copy()), ValueError, "must be equal"),
    ],
)
def test_mistakes_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
