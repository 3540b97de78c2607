"""Reductions of 64-bit integers, and the 64-bit sums and products of narrower ones, in each way that rows are tiled."""

import numpy as np
import pytest

import opgen

RESULTS = {
    "total": ("T", "sum(x)"),
    "product": ("T", "prod(x | 1)"),
    "least": ("T", "min(x)"),
    "greatest": ("T", "max(x)"),
    "first_greatest": ("int64", "argmax(x)"),
    "first_least": ("int32", "argmin(x)"),
    "odd": ("int64", "sum(x & 1 == 1)"),
    "of_int8": ("int64", "sum(cast(x, int8))"),
    "of_uint16": ("uint64", "sum(cast(x, uint16))"),
    "of_int32": ("int64", "sum(cast(x, int32))"),
    "of_uint32": ("uint32", "max(cast(x, uint32))"),
    "rest": ("T", "x - sum(x)"),
}
FORMULAS = {name: text[:-1] + ", axis=axis, keepdims=True)" for name, (_, text) in RESULTS.items()}
SPEC = "\n".join(
    [
        "spec: 1\nname: WideRows\nsocs: [ascend910b, ascend950]\ndtypes: {T: [int64, uint64]}\ninputs: {x: T}",
        "attrs: {axis: {type: int}}\noutputs:",
        *(f"  {name}: {dtype}" for name, (dtype, _) in RESULTS.items()),
        "compute: |",
        *(f"  {name} = {text}" for name, text in FORMULAS.items()),
    ]
)
NUMPY = vars(np) | {"cast": lambda value, dtype: value.astype(dtype)}
EDGES = [0, 1, 2**31 - 1, 2**31, 2**32 - 1, 2**32, 2**53 - 1, 2**53 + 1, 2**63 - 1]


@pytest.fixture(scope="module", params=["ascend910b", "ascend950"])
def operator(tmp_path_factory, request):
    path = tmp_path_factory.mktemp("wide") / "wide_rows.yaml"
    path.write_text(SPEC)
    return opgen.load(path, soc=request.param)


@pytest.mark.parametrize("dtype", ["int64", "uint64"])
@pytest.mark.parametrize(
    ("shape", "axis"),
    [((1, 1), 1), ((300, 3), 1), ((70, 41), 1), ((9, 700), 1), ((1, 30011), 1), ((37, 90), 0), ((9001, 5), 0)],
)
def test_results_equal_numpy(operator, dtype, shape, axis):
    """Words come from a few values, so that many elements tie in their high words, or altogether."""
    random = np.random.default_rng(9)
    edges = np.array([*EDGES, *(~edge for edge in EDGES)], np.int64)
    noise = random.integers(-(2**63), 2**63, shape) >> random.choice([0, 31, 63], shape)
    x = (random.choice(edges, shape) ^ noise * (random.random(shape) < 0.5)).astype(dtype)
    for (name, text), actual in zip(FORMULAS.items(), operator(x, axis=axis), strict=True):
        np.testing.assert_array_equal(actual, eval(text, NUMPY, {"x": x, "axis": axis}), name)


MOVES = """
spec: 1
name: WideViews
dtypes: {T: [float64, complex128]}
inputs: {x: {dtype: T, shape: [H, R]}, row: {dtype: T, shape: [R]}, w: {dtype: float32, shape: [R, H]}}
outputs: {y: T}
compute: |
  spare = where(max(w, axis=-1, keepdims=True) > 2, cast(1.5, T), cast(-3, T))
  y = where(w > 0, transpose(x)[::-1], where(w > -1, row[:, None], spare))
"""


def test_wide_elements_are_moved_through_views_beside_a_reduction(write_spec):
    operator, random = opgen.load(write_spec(MOVES)), np.random.default_rng(10)
    for dtype in (np.float64, np.complex128):
        for rows, length in ((1, 1), (301, 3), (37, 70), (5, 1500)):
            w = random.normal(size=(rows, length)).astype(np.float32)
            words = np.dtype(dtype).itemsize // 8
            x, row = (random.normal(size=(count, rows * words)).view(dtype) for count in (length, 1))
            spare = np.where(w.max(axis=-1, keepdims=True) > 2, 1.5, -3)
            np.testing.assert_array_equal(
                operator(x, row[0], w), np.where(w > 0, x.T[::-1], np.where(w > -1, row.T, spare))
            )
