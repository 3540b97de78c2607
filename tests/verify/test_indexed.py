"""The golden's indices, scans, sorts, windows and loops: its values against numpy's, and what its bounds admit."""

import itertools

import numpy as np
import pytest
from scipy.special import softmax

from opgen.dtypes import DType
from opgen.verify.golden import InvalidCall, chunks, evaluate
from opgen.verify.golden.working import scatters
from opgen.verify.judge import judge
from tests.verify.test_composition import planned, spec_of

RANDOM = np.random.default_rng(0)
X = RANDOM.integers(1, 99, (4, 6, 5)).astype(np.float32)
INPUTS = {"x": X, "i": RANDOM.integers(-4, 4, (3, 1)), "j": RANDOM.integers(-4, 4, 7).astype(np.int8)}
NAMES = vars(np) | {"sliding_window_view": np.lib.stride_tricks.sliding_window_view, "n": 3}


def floats(*shape, low=-1, high=1):
    return np.random.default_rng(shape).uniform(low, high, shape).astype(np.float32)


def golden(formula, dtype=DType.FLOAT32, ends=None, tensors=(), **inputs):
    """The value of `y`, and a function that counts the elements of another which the judge fails."""
    tensors = {"y": {}} | dict(tensors)
    tensors["y"] |= {"dtype": dtype}
    call, arrays = planned(spec_of(formula, inputs, ["y"], **tensors), inputs, ends)
    value = evaluate(call, arrays)["y"]
    return value, lambda actual: judge(call, arrays, {"y": np.asarray(actual, value.dtype)}).wrong


def by_numpy(formula, **inputs):
    names = NAMES | {name: array.copy() for name, array in inputs.items()}
    exec(formula, names)
    return names["y"]


def test_subscripts_follow_numpy():
    items = ["i", "j", "1", "::-2", "None", "...", "[0, -1, 2, 0, 1, 1, 3]"]
    for index in map(", ".join, itertools.product(items, repeat=3)):
        if index.count("...") < 2:
            for formula in (f"y = x[{index}]", f"y = x * 1\ny[{index}] = x[{index}] * 2"):
                value, _ = golden(formula, **INPUTS)
                np.testing.assert_array_equal(value, by_numpy(formula, **INPUTS), formula, strict=True)


@pytest.mark.parametrize(
    "formula",
    [
        "y = take(x / 3, i, axis=1) + take(x, j[:5])",
        "y = take_along_axis(x / 3, i[None], axis=1)",
        "y = x / 3\nput_along_axis(y, i[None], x[:, :3], axis=1)",
        "y = x / 3\nput_along_axis(y, j, arange(7), axis=None)",
        "y = x / 3\ny[j] = arange(7)[:, None, None]",
        *(f"y = x / 3\n{name}.at(y, (slice(None), j), x[0, 0])" for name in ("add", "multiply", "maximum", "minimum")),
        "y = x / 3\nadd.at(y[1:, 2], (i % 3, j), 0.7)",
        "y = cumsum(x / 3, axis=1) + cumprod(x / 7, axis=0) + reshape(cumsum(x), x.shape)",
        "y = sort(x / 3, axis=0) + argsort(x[0, :, 0])[:, None]",
        "y = searchsorted(sort(x[0, 0]), x, side='right') + searchsorted(arange(0.5, 99), x / 7)",
        "y = tril(x / 3, 1) + triu(x, -n)",
        "y = pad(x / 3, ((0, 1), (2, 0), (n, n)), constant_values=n)",
        *(f"y = pad(x / 3, (1, 7), mode='{mode}')" for mode in ("edge", "reflect", "wrap")),
        "y = sum(sliding_window_view(x / 3, (2, n), axis=(1, 2))[:, ::2, ..., ::2], axis=-1)",
        "y = x * 1\nfor t in range(1, len(x)):\n  for u in range(n):\n    y[t] += y[t - 1] / (u + 2)",
        "y = x[0]\nfor t in range(n - 3):\n  y = y * 2",
    ],
)
def test_values_are_numpys_and_bounds_are_tight(formula, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_ELEMENTS", 17)
    monkeypatch.setattr(scatters, "_SLAB", 50)
    (value, wrong), expected = golden(formula, **INPUTS), by_numpy(formula, **INPUTS)
    np.testing.assert_allclose(value, expected, rtol=1e-6)
    assert wrong(expected) == 0
    assert wrong(expected * 1.0001) == np.count_nonzero(expected)


def test_an_index_out_of_range_reads_zero_and_writes_nothing():
    index, x = np.array([-4, -3, 2, 3, 2**32 + 1, -(2**63), 2]), np.array([1, 2, 3], np.float32)
    assert golden("y = x[i]", x=x, i=index)[0].tolist() == [0, 1, 3, 0, 0, 0, 3]
    assert golden("y = x[:0][i]", x=x, i=index)[0].tolist() == [0] * 7
    assert golden("y = x\ny[i] = arange(7) + 10", x=x, i=index)[0].tolist() == [11, 2, 16]
    assert golden("y = x\nadd.at(y, i, 10)", x=x, i=index)[0].tolist() == [11, 2, 23]


def test_narrow_floats_combine_in_float32():
    value, _ = golden("y = x\nadd.at(y, i, 1)", DType.FLOAT16, x=np.float16([2048]), i=np.zeros(6, int))
    assert value.tolist() == [2054]


@pytest.mark.parametrize("key", ["x", "exp(x / 3)"])
@pytest.mark.parametrize(("descending", "order"), [(False, [5, 1, 3, 7, 0, 4, 2, 6]), (True, [2, 6, 0, 4, 1, 3, 7, 5])])
def test_order_is_stable_with_nan_largest_and_one_zero(key, descending, order):
    x = np.float32([1, 0, -np.nan, -0.0, 1, -np.inf, np.nan, 0])
    value, wrong = golden(f"y = argsort({key}, descending={descending})", DType.INT64, x=x)
    assert value.tolist() == order
    assert wrong([{0: 4, 4: 0, 2: 6, 6: 2}.get(at, at) for at in order]) == 4


def test_the_top_of_computed_values_may_swap_only_where_they_are_close():
    x = floats(1, 300)
    x[0, [7, 200, 100]] = 3, np.nextafter(np.float32(3), 4), 2
    value, wrong = golden("y = topk(softmax(x, axis=-1), 3)[1]", DType.INT64, x=x)
    assert value.tolist() == [[200, 7, 100]]
    assert (wrong([[7, 200, 100]]), wrong([[100, 7, 200]]), wrong([[200, 8, 100]])) == (0, 2, 1)
    _, wrong = golden("y = take_along_axis(w, topk(softmax(x, axis=-1), 3)[1])", x=x, w=np.float32([range(300)]) % 97)
    assert (wrong([[7, 6, 3]]), wrong([[8, 5, 4]])) == (0, 3)
    _, wrong = golden("y = zeros(300)\ny[topk(softmax(x[0]), 3)[1]] = arange(1, 4)", x=x)
    assert wrong(np.bincount([7, 200, 100], [1, 2, 3], 300)) == 0
    assert wrong(np.ones(300)) == 298
    _, wrong = golden("y = sort(softmax(x, axis=-1))", x=x)
    assert (wrong(np.sort(softmax(x))), wrong(np.sort(softmax(x)) * 1.0001)) == (0, 300)


def test_an_index_from_a_float_may_be_either_neighbour_only_on_a_step():
    x, c = np.float32([10, 20, 30, 40, 50]), np.float32([0.3, 0.25])
    _, wrong = golden("y = x[cast(floor(exp(log(c)) * 10), int32)]", x=x, c=c)
    assert (wrong([30, 30]), wrong([40, 30]), wrong([50, 20]), wrong([20, 40])) == (0, 0, 2, 2)
    _, wrong = golden("y = x\nadd.at(y, cast(floor(exp(log(c)) * 10), int32), 1)", x=x, c=c)
    assert (wrong([10, 20, 32, 40, 50]), wrong([10, 20, 31, 41, 50]), wrong([10, 21, 30, 42, 50])) == (0, 0, 3)


@pytest.mark.parametrize("x", [floats(3000), floats(3000, low=0), np.full(3000, 0.1, np.float32)])
def test_a_running_sum_may_take_any_order_but_not_lose_a_term(x):
    _, wrong = golden("y = cumsum(x)", x=x)
    doubled = x.copy()
    for shift in 2 ** np.arange(12):
        doubled[shift:] += doubled[:-shift].copy()
    blocks = x.reshape(-1, 8).cumsum(1)
    blocks[1:] += blocks[:-1, -1].cumsum()[:, None]
    assert wrong(x.cumsum()) == wrong(doubled) == wrong(blocks.reshape(-1)) == 0
    assert wrong(np.where(np.arange(3000) == 2000 + abs(x[2000:2010]).argmax(), 0, x).cumsum()) > 990

    index = np.arange(3000) % 4
    _, wrong = golden("y = zeros(4)\nadd.at(y, i, x)", x=x, i=index)
    columns = x.reshape(-1, 4)
    assert wrong(columns.cumsum(0)[-1]) == wrong(columns[::-1].cumsum(0)[-1]) == wrong(columns.T.copy().sum(1)) == 0
    assert wrong(columns.sum(0) + abs(columns[:10]).max(0)) == 4


SINKHORN = """y = exp(x)
for t in range(40):
  y = y / (sum(y, axis=-1, keepdims=True) + 1e-6)
  y = y / (sum(y, axis=-2, keepdims=True) + 1e-6)"""
DELTA_RULE = """s, y = zeros((32, 32), float32), zeros((150, 32), float32)
for t in range(150):
  s = s * g[t]
  s = s + (v[t] - sum(s * k[t], axis=-1))[:, None] * k[t]
  y[t] = sum(s * k[149 - t], axis=-1)"""
KEYS = floats(150, 32) / np.linalg.norm(floats(150, 32), axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("formula", "inputs"),
    [(SINKHORN, {"x": floats(50, 8, 8)}), (DELTA_RULE, {"g": floats(150, low=0.95), "k": KEYS, "v": floats(151, 32)})],
)
def test_the_bounds_of_a_long_loop_stay_narrow(formula, inputs):
    _, wrong = golden(formula, **inputs)
    in_sequence = (
        "sum = lambda x, axis, keepdims=False: cumsum(flip(x, axis), axis).take([-1] if keepdims else -1, axis)\n"
    )
    other = by_numpy(in_sequence + formula, **inputs)
    assert wrong(other) == 0
    assert wrong(other + 1e-3 * np.abs(other).mean()) > 0.99 * other.size


def test_a_loop_that_magnifies_its_errors_admits_them():
    formula, x = "y = x\nfor t in range(25):\n  y = 3.9 * y * (1 - y)", floats(500, low=0)
    _, wrong = golden(formula, x=x)
    assert wrong(by_numpy(formula.replace("3.9 * y * (1 - y)", "3.9 * (y * (1 - y))"), x=x)) == 0


def test_each_member_has_its_own_number_of_rounds():
    formula = "y = zeros(x.shape[1:]) + 1\nfor t in range(x.shape[0]):\n  y = y * len(x) + x[t]"
    inputs = {"x": [X[:2], X[:0], X[2:3]]}
    found = evaluate(*planned(spec_of(formula, inputs, ["y"], y={"list": True}), inputs))
    np.testing.assert_array_equal(list(found.values()), [(3 + X[0]) * 3 + X[1], X[0] * 0 + 1, 3 + X[2]])


def test_a_loop_may_stand_in_a_group():
    formula = """for g, lo, hi in groups(e):
      s = x[0] * 0
      for t in range(hi - lo):
        s = s + x[lo + t]
        y[lo + t] = s"""
    tensors = {"e": {"ends": "4"}, "y": {"shape": "x.shape"}}
    value, _ = golden(formula, ends=(1, 1, 4), tensors=tensors, x=X, e=np.array([1, 1, 4]))
    np.testing.assert_array_equal(value, np.concatenate((X[:1], X[1:].cumsum(0))))


@pytest.mark.parametrize(
    "formula",
    [
        "y = x[i, 6]",
        "y = x[i, j, j[:2]]",
        "y = take_along_axis(x, j)",
        "y = topk(x, 6)[0]",
        "y = cumsum(x, axis=3)",
        "y = pad(x, -1)",
        "y = pad(x[:0], 1, mode='edge')",
        "y = sliding_window_view(x, 5, axis=0)",
        "y = arange(0, 5, n - 3)",
        "y = x\ny[j] = x",
        "y = x[0]\nfor t in range(5):\n  y = y + x[t]",
        "y = x[0]\nfor t in range(2):\n  y = y + x",
    ],
)
def test_a_call_that_breaks_a_rule_is_invalid(formula):
    with pytest.raises(InvalidCall):
        golden(formula, **INPUTS)
