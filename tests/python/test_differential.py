"""Every operation against NumPy or PyTorch, on random arrays in each layout that it accepts."""

import math
import operator

import gpuprim
import numpy as np
from cases import EPSILON, INDICES, INTEGERS, differential

COMPARISONS = {
    "equal": operator.eq,
    "not_equal": operator.ne,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
}
OPS = ["sum", "product", "min", "max", "argmin", "argmax", "mean", "variance", "sum_of_squares", "count_nonzero"]
OPS += ["logsumexp", "min_max", "mean_variance"]


def activate(case, name, x):
    if name == "gelu":
        return x * (1 + case.library.erf(x / math.sqrt(2))) / 2
    return {"none": x, "relu": x.clip(0), "silu": x / (1 + case.xp.exp(-x))}[name]


@differential
def test_gemm(case):
    dtypes = [dtype for dtype in case.floats if dtype != "float64"]
    dtype, result_dtype, form = case.choice(dtypes), case.choice(dtypes), case.choice(["plain", "batch", "groups"])
    side = math.isqrt(case.most_items)
    m, n, k, count = case.size(2 * side), case.size(side), case.size(side), case.size(6)
    batch = (count,) if form == "batch" else ()
    a = case.input(case.data((*batch, m, k), dtype), dtype)
    b = case.input(case.data((k, n) if form == "plain" else (count, k, n), dtype), dtype)
    c = case.input(case.data((*batch, m, n), dtype), result_dtype) if case.maybe() else None
    bias = case.input(case.data(n, dtype), case.choice([result_dtype, "float32"])) if case.maybe() else None
    alpha, beta = case.choice([1.0, -0.5]), 0.0 if c is None else case.choice([1.0, 0.25])
    activation = case.choice(["none", "none", "relu", "gelu", "silu"])
    length, rows = case.length(m) if form == "plain" else (None, None)
    bounds = [0, *sorted(case.random.integers(0, m + 1, count - 1).tolist()), m]
    offsets = case.input(bounds, case.choice(INDICES), "packed") if form == "groups" else None
    out = case.output_or_new((*batch, m, n), result_dtype)

    options = {"c": c, "alpha": alpha, "beta": beta, "bias": bias, "activation": activation, "length": length}
    result = gpuprim.gemm(a, b, group_offsets=offsets, dtype=result_dtype, out=out, **options)

    def product(a, b):
        if form != "groups":
            return a @ b
        return case.xp.concatenate([a[bounds[g] : bounds[g + 1]] @ b[g] for g in range(count)])

    a, b = case.wide(a), case.wide(b)
    terms = [alpha * product(a, b), 0 if c is None else beta * case.wide(c), 0 if bias is None else case.wide(bias)]
    error = 2e-6 * (product(abs(a), abs(b)) + abs(terms[1]) + abs(terms[2])) + 1e-6
    case.expect(result, activate(case, activation, sum(terms))[:rows], error[:rows])
    if form == "plain":
        case.expect_unwritten(out, rows)


def selection(case, items):
    """Keys, the arguments that select some of them, and which those are."""
    select = case.choice(["flags", "bits", "in_range", "any_bits", *COMPARISONS])
    if select == "bits":
        offset = int(case.random.integers(20))
        bits = case.random.random(offset + items) < case.random.random()
        keys = case.input(np.packbits(bits, bitorder="little"), "uint8", "packed")
        chosen = case.wide(case.input(bits[offset:], "uint8")) != 0
        return keys, {"select": select, "bit_offset": offset, "bit_count": items}, chosen
    dtype = case.choice({"flags": INTEGERS[:2], "any_bits": INTEGERS}.get(select, INTEGERS + case.floats))
    data = case.data(items, dtype) * (case.random.random(items) < case.random.random())
    if dtype in EPSILON:
        data[case.random.random(items) < 0.01] = np.nan
    keys = case.input(data, dtype)
    wide, comparand = case.wide(keys), case.choice([5, 64] if select == "any_bits" else [0, 1, -3, 0.5])
    if select == "flags":
        return keys, {}, wide != 0
    if select == "in_range":
        return keys, {"select": select, "comparand": comparand, "upper": 40}, (wide >= comparand) & (wide <= 40)
    chosen = wide & comparand != 0 if select == "any_bits" else COMPARISONS[select](wide, comparand)
    return keys, {"select": select, "comparand": comparand}, chosen


@differential
def test_compact(case):
    items = case.items()
    keys, options, chosen = selection(case, items)
    dtype, invert, base = case.choice(INTEGERS + case.floats), case.maybe(), case.choice([0, 1000])
    shape = (items, case.size(min(40, 2 * case.most_items // items))) if case.maybe() else (items,)
    values = case.input(case.data(shape, dtype), dtype, "rows")
    length, counted = case.length(items)
    out_indices = case.output_or_new((items,), case.choice(INDICES), "packed")
    out_values = case.output_or_new(shape, dtype, "rows")

    options |= {"invert": invert, "index_base": base, "length": length}
    kept = gpuprim.compact(keys, values=values, out_indices=out_indices, out_values=out_values, **options)

    (indices,) = case.xp.where((chosen != invert)[:counted])
    assert kept.count.item() == len(indices)
    case.expect(kept.indices, indices + base)
    case.expect(kept.values, case.wide(values)[indices])
    case.expect_unwritten(out_indices, len(indices))
    case.expect_unwritten(out_values, len(indices))


@differential
def test_partition(case):
    items, dtype = case.items(), case.choice(INTEGERS)
    buckets = case.size(min(5000, np.iinfo(dtype).max))
    keys = case.input(case.random.integers(-2 * (dtype[0] == "i"), buckets, items), dtype, "packed")
    length, counted = case.length(items)
    out = case.output_or_new((items,), case.choice(INDICES), "packed")

    indices, offsets = gpuprim.partition(
        keys, buckets, length=length, out_indices=out, index_dtype=case.choice(INDICES)
    )

    keys = case.wide(keys)[:counted]
    order = case.xp.argsort(keys, stable=True)
    order = order[keys[order] >= 0]
    case.expect(indices, order)
    case.expect(offsets, case.xp.searchsorted(keys[order], case.library.vector(np.arange(buckets + 1), "int64")))
    case.expect_unwritten(out, len(order))


@differential
def test_scan(case):
    items, dtype, form = case.items(), case.choice(INTEGERS[4:]), case.choice(["inclusive", "exclusive", "total"])
    x = case.input(case.data(items, dtype), dtype, "packed")
    result_dtype = case.choice([dtype, dtype.replace("32", "64")])
    out = case.output_or_new((items + (form == "total"),), result_dtype, "packed")

    result = gpuprim.scan(x, exclusive=form != "inclusive", total=form == "total", dtype=result_dtype, out=out)

    sums = case.wide(x).cumsum(0)
    if form != "inclusive":
        sums = case.xp.concatenate([sums[:1] * 0, sums])[: items + (form == "total")]
    assert result.shape == sums.shape
    case.expect(result, sums)


def reduced(case, op, x, correction):
    """The operator's results along the last axis of `x`, each with the error allowed."""
    xp, real = case.xp, case.library.cast(x, "float64")
    if op in ("min_max", "mean_variance"):
        return [result for part in op.split("_") for result in reduced(case, part, x, correction)]
    if op == "variance":
        squares = ((real - real.mean(-1, keepdims=True)) ** 2).sum(-1)
        variance = squares / (x.shape[-1] - correction) if x.shape[-1] > correction else squares * math.nan
        return [(variance, 1e-5 * variance)]
    references = {
        "sum": lambda: (x.sum(-1), 1e-6 * abs(real).sum(-1)),
        "product": lambda: (x.prod(-1), 1e-7 * x.shape[-1] * abs(real.prod(-1))),
        "min": lambda: (xp.amin(x, -1), 0.0),
        "max": lambda: (xp.amax(x, -1), 0.0),
        "argmin": lambda: (x.argmin(-1), None),
        "argmax": lambda: (x.argmax(-1), None),
        "mean": lambda: (real.mean(-1), 1e-6 * abs(real).mean(-1)),
        "sum_of_squares": lambda: ((x * x).sum(-1), 1e-6 * (real * real).sum(-1)),
        "count_nonzero": lambda: ((x != 0).sum(-1), None),
        "logsumexp": lambda: (case.library.logsumexp(real, -1), 2e-6 * (1 + xp.amax(abs(real), -1))),
    }
    return [references[op]()]


def reduction_input(case, op, shape, dtype):
    data = case.data(shape, dtype)
    if op == "product":  # Neither overflows nor vanishes.
        data = 1 + data / 256 if dtype in EPSILON else data | 1
    if dtype in EPSILON and case.random.random() < 0.2:
        data.flat[case.random.integers(data.size)] = np.nan
    return case.input(data, dtype)


def reduction_dtype(case, op, dtype):
    if op.startswith("arg") or op == "count_nonzero":
        return case.choice(INDICES)
    if op in ("min", "max", "min_max"):
        return dtype
    if dtype in INTEGERS and op in ("sum", "product", "sum_of_squares"):
        return "int64"
    return case.choice(["float32", "float64"])


def random_axes(case, rank):
    return tuple(sorted(case.random.choice(rank, case.random.integers(1, rank + 1), replace=False).tolist()))


def axes_last(case, x, axes):
    kept = [size for axis, size in enumerate(x.shape) if axis not in axes]
    return case.xp.moveaxis(x, axes, tuple(range(len(kept), x.ndim))).reshape((*kept, -1))


@differential
def test_reduce(case):
    for op in case.random.choice(OPS, 3, replace=False).tolist():
        case.notes = [op]
        shape, dtype = case.shape(case.choice([1, 2, 2, 3, 4])), case.choice(INTEGERS + 3 * case.floats)
        x, axes = reduction_input(case, op, shape, dtype), case.choice([random_axes(case, len(shape))])
        correction, result_dtype = case.choice([0, 1]) if "variance" in op else 0, reduction_dtype(case, op, dtype)
        length, counted = case.length(shape[0], least=1)
        kept = tuple(size for axis, size in enumerate(shape) if axis not in axes)
        outs = tuple(case.output_or_new(kept, result_dtype) for _ in range(1 + (op in OPS[-2:])))

        options = {"correction": correction, "length": length, "dtype": result_dtype}
        results = gpuprim.reduce(x, op, axes, out=outs if len(outs) == 2 else outs[0], **options)

        expected = reduced(case, op, axes_last(case, case.wide(x)[:counted], axes), correction)
        for result, reference in zip(results if len(outs) == 2 else [results], expected, strict=True):
            case.expect(result, *reference)


@differential
def test_segmented_reduce(case):
    op, items, dtype = case.choice(OPS), case.items(), case.choice(INTEGERS + 3 * case.floats)
    x = reduction_input(case, op, (items,), dtype)
    # Few distinct lengths, so that the reference can take the segments of each length as one matrix.
    lengths = case.random.choice(
        [0, *(case.size(items) for _ in range(2)), case.size(min(items, 20))], case.size(items)
    )
    bounds = np.cumsum([0, *lengths])
    bounds = bounds[bounds <= items]
    bounds += case.random.integers(items - bounds[-1] + 1)
    lengths, offsets = np.diff(bounds), case.input(bounds, case.choice(INDICES), "packed")

    results = gpuprim.segmented_reduce(x, offsets, op, dtype=reduction_dtype(case, op, dtype))

    results = results if isinstance(results, tuple) else [results]
    assert all(result.shape == lengths.shape for result in results)
    for length in set(lengths.tolist()) - {0}:
        (segments,) = np.where(lengths == length)
        positions = case.library.vector(bounds[segments, None] + np.arange(length), "int64")
        for result, reference in zip(results, reduced(case, op, case.wide(x)[positions], 0), strict=True):
            picked = case.library.cast(case.wide(result)[case.library.vector(segments, "int64")], result.dtype.name)
            case.expect(gpuprim.asarray(picked), *reference)


@differential
def test_rescaled_reduce(case):
    shape, dtype, base = case.shape(case.choice([1, 2, 3])), case.choice(case.floats), case.choice([None, 2.0])
    x, *weights = (case.input(3 * case.data(shape, dtype), dtype) for _ in range(case.choice([1, 2, 3, 5])))
    axes = case.choice([random_axes(case, len(shape))])
    length, counted = case.length(shape[0], least=1)

    state = gpuprim.rescaled_reduce(x, weights, axes, base=base, length=length)

    x, *weights = (axes_last(case, case.wide(array)[:counted], axes) for array in (x, *weights))
    anchor = case.xp.amax(x, -1)
    powers = (base or math.e) ** (x - anchor[..., None])
    case.expect(state.anchor, anchor)
    for result, weight in zip((state.sum, *state.weighted_sums), (1, *weights), strict=True):
        case.expect(result, (weight * powers).sum(-1), 1e-5 * abs(weight * powers).sum(-1))


@differential
def test_softmax(case):
    shape, dtype, result_dtype = (
        case.shape(case.choice([1, 2, 2, 3])),
        case.choice(case.floats),
        case.choice(case.floats),
    )
    axis, log, scale = case.choice([-1, *range(len(shape))]), case.maybe(), case.choice([None, 0.125])
    data = 3 * case.data(shape, dtype)
    if case.maybe():
        data[case.random.random(shape) < 0.3] = -np.inf
    x, out = case.input(data, dtype), case.output_or_new(shape, result_dtype)
    length, counted = case.length(shape[0], least=1)

    result = gpuprim.softmax(x, axis, log=log, scale=scale, length=length, dtype=result_dtype, out=out)

    expected = case.library.softmax((scale or 1) * case.wide(x)[:counted], axis, log)
    case.expect(result, expected, 1e-5 if log else 1e-5 * expected)
    case.expect_unwritten(out, counted)


def rows_case(case):
    table_rows, *row = case.shape(case.choice([1, 2, 2, 3]))
    count, dtype = case.size(case.most_items // math.prod(row)), case.choice(INTEGERS + case.floats)
    return (table_rows, *row), (count, *row), dtype, case.random.integers(-1, table_rows, count)


@differential
def test_gather(case):
    table_shape, rows_shape, dtype, indices = rows_case(case)
    table, out = case.input(case.data(table_shape, dtype), dtype, "rows"), case.output(rows_shape, dtype, "rows")
    indices = case.input(indices, case.choice(INDICES))
    length, counted = case.length(len(indices))
    expected = case.wide(out) + 0

    result = gpuprim.gather(table, indices, length=length, out=out)

    (used,) = case.xp.where(indices[:counted] >= 0)
    expected[used] = case.wide(table)[case.wide(indices)[used]]
    case.expect(result, expected)


@differential
def test_scatter(case):
    table_shape, rows_shape, dtype, indices = rows_case(case)
    if unique := case.maybe():
        indices = case.random.permutation(max(table_shape[0], len(indices)))[: len(indices)]
        indices[indices >= table_shape[0]] = -1
    rows, out = case.input(case.data(rows_shape, dtype), dtype, "rows"), case.output(table_shape, dtype, "rows")
    length, counted = case.length(len(indices))
    expected = case.wide(out) + 0

    result = gpuprim.scatter(rows, case.input(indices, case.choice(INDICES)), out=out, unique=unique, length=length)

    targets, from_the_end = np.unique(indices[:counted][::-1], return_index=True)
    targets, winners = (case.library.vector(v[targets >= 0], "int64") for v in (targets, counted - 1 - from_the_end))
    expected[targets] = case.wide(rows)[winners]
    case.expect(result, expected)


@differential
def test_tile_copy(case):
    shape, dtype = case.shape(case.choice([1, 2, 2, 3, 4, 5])), case.choice(INTEGERS + case.floats)
    source, origin, window = case.input(case.data(shape, dtype), dtype), [0] * len(shape), shape
    if case.maybe():
        origin = case.choice([[int(case.random.integers(-(size // 3) - 1, size // 2 + 1)) for size in shape]])
        window = tuple(int(case.random.integers(1, size + 2)) for size in shape)

    result = gpuprim.tile_copy(source, origin, window, out=case.output_or_new(window, dtype))

    expected = case.xp.zeros_like(case.wide(result))
    inside = [(max(o, 0), max(min(o + w, size), o, 0)) for o, w, size in zip(origin, window, shape, strict=True)]
    expected[tuple(slice(start - o, end - o) for (start, end), o in zip(inside, origin, strict=True))] = case.wide(
        source
    )[tuple(slice(*bounds) for bounds in inside)]
    assert result.shape == window
    case.expect(result, expected)
