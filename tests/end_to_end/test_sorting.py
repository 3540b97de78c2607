"""The sort strategy against numpy. With tiles of 128 elements, small tensors take every course that large ones do."""

import json
import re

import ml_dtypes
import numpy as np
import pytest

import opgen
from opgen import pipeline
from opgen.cli import main
from opgen.errors import SpecError
from opgen.resources import CATALOGUE

HEAD = """\
spec: 1
name: Sorting
tiling: {tile_elements: 128, max_cores: 3}
"""
TOP_K = """\
inputs: {x: T}
outputs: {values: T, indices: int64}
attrs: {k: {type: int}, dim: {type: int, default: -1}, largest: {type: bool, default: true}}
compute: values, indices = topk(x, k, axis=dim, largest=largest)
"""
# Between them, each way to a score and each width. The catalogue's TopK has the commonest on the 910B.
DTYPES = {"ascend910b": ["float32", "int64", "uint16", "bool"], "ascend950": ["float8_e4m3fn", "uint32"]}
COURSES = [
    ((40, 7), 2, 1, "whole rows"),
    ((5, 97), 97, 1, "whole rows"),
    ((2, 1000), 5, 1, "chunks sorted and cut.* 2 levels"),
    ((1, 1000), 1000, 1, "runs merged.* 4 levels"),
    ((2, 700), 150, 1, "runs merged"),
    ((20, 9), 20, 0, "whole rows.*columns sorted"),
    ((300, 5), 3, 0, "chunks sorted.*columns sorted"),
    ((300, 2), 290, 0, "runs merged.*columns sorted"),
    ((9, 5, 2), 3, 1, "slabs"),
]


@pytest.fixture(scope="module", params=DTYPES)
def top_k(request, write_spec):
    soc = request.param
    path = write_spec(f"{HEAD}socs: [{soc}]\ndtypes: {{T: [{', '.join(DTYPES[soc])}]}}\n{TOP_K}")
    with opgen.load(path) as operator:
        yield path, operator, DTYPES[soc]


def samples(shape, name):
    """Any bits; few values, and so many ties; and the extremes, which need more than one score."""
    random, dtype = np.random.default_rng(0), np.dtype(getattr(ml_dtypes, name, name))
    yield random.integers(0, 3, shape).astype(dtype)
    if name == "bool":
        return
    yield random.integers(0, 256, (*shape, dtype.itemsize), np.uint8).view(dtype)[..., 0]
    if dtype.kind in "iu":
        least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
        yield random.choice(np.array([least, least + 1, most - 1, most], dtype), shape)
    else:
        yield random.choice(np.float32([0, -0.0, np.inf, -np.inf, np.nan, -np.nan, 1e-45]), shape).astype(dtype)


def order_of(x, axis=-1, descending=False):
    """Ranks, unlike the values, can be negated whatever the dtype. numpy gives every NaN the last one."""
    with np.errstate(invalid="ignore"):
        ranks = np.unique(x if x.dtype.kind in "iub" else x.astype(np.float64), return_inverse=True)[1].reshape(x.shape)
    return np.argsort(-ranks if descending else ranks, axis, kind="stable")


def assert_is_top_k(operator, x, k, dim, largest):
    values, indices = operator(x, k=k, dim=dim, largest=largest)
    wanted = order_of(x, dim, largest).take(np.arange(k), dim)
    np.testing.assert_array_equal(indices, wanted)
    assert values.tobytes() == np.take_along_axis(x, wanted, dim).tobytes()


@pytest.mark.parametrize(("shape", "k", "dim", "words"), COURSES)
def test_each_course_is_stable_and_keeps_the_bits(top_k, capsys, shape, k, dim, words):
    path, operator, dtypes = top_k
    call = ["--shape", f"x={','.join(map(str, shape))}", "--attr", f"k={k}", "--attr", f"dim={dim}"]
    assert main(["explain", str(path), *call, "--json"]) == 0
    assert re.search(words, json.loads(capsys.readouterr().out)["strategy"])
    for x in (x for dtype in dtypes for x in samples(shape, dtype)):
        for largest in (False, True):
            assert_is_top_k(operator, x, k, dim, largest)


@pytest.mark.parametrize(("length", "k"), [(1, 1), (262_144, 10), (30_000, 30_000)])
def test_one_row_takes_as_many_cores_as_it_is_worth(length, k):
    x = np.random.default_rng(0).normal(size=length).astype(np.float16)
    with opgen.load("top_k") as operator:
        assert_is_top_k(operator, x, k, 0, largest=True)
        assert (operator.run(x, k=k).launches[0].block_dim > 8) == (length > 1)


def test_a_sort_composes_with_views_members_and_updates(write_spec):
    path = write_spec(
        HEAD
        + """\
inputs:
  x: {dtype: float16, shape: [M, N]}
  parts: {dtype: float16, list: true}
outputs:
  order: int32
  medians: float32
  halves: {dtype: float16, list: true}
  x: float16
compute: |
  order = cast(argsort(x.T[1:, 2:], descending=True), int32)
  medians = sort(sliding_window_view(cast(x, float32), 3, axis=1))[..., 1]
  halves = topk(parts, parts.shape[0] // 2, axis=0)[0]
  x = sort(x[::-1], axis=0)
"""
    )
    x, *parts = (next(samples(shape, "float16")) for shape in [(150, 5), (300, 2), (0, 3), (20, 1700)])
    before = x.copy()
    with opgen.load(path) as operator:
        order, medians, halves, _ = operator(x, parts)
    np.testing.assert_array_equal(order, order_of(before.T[1:, 2:], descending=True))
    np.testing.assert_array_equal(medians, np.median(np.lib.stride_tricks.sliding_window_view(before, 3, 1), -1))
    np.testing.assert_array_equal(x, np.sort(before, 0))
    for half, part in zip(halves, parts, strict=True):
        np.testing.assert_array_equal(half, np.sort(part, 0)[::-1][: len(part) // 2])


def test_each_group_is_sorted_by_itself(write_spec):
    path = write_spec(
        HEAD
        + """\
inputs:
  x: {dtype: int8, shape: [M]}
  ends: {dtype: int32, shape: [G], ends: M}
outputs:
  order: {dtype: int64, shape: [M]}
compute: |
  for g, lo, hi in groups(ends):
      order[lo:hi] = lo + argsort(x[lo:hi])
"""
    )
    x, ends = next(samples((500,), "int8")), np.int32([3, 3, 450, 500])
    with opgen.load(path) as operator:
        np.testing.assert_array_equal(operator(x, ends), np.lexsort((x, ends.searchsorted(np.arange(500), "right"))))


def test_float64_is_sorted_on_the_ai_cpu_alone(write_spec):
    with pytest.raises(SpecError, match=r"cannot compute sort of float64.*'aicpu'"):
        pipeline.compile_spec(write_spec(f"{HEAD}dtypes: {{T: [float64]}}\n{TOP_K}"))


def test_the_310p_sorts_on_the_ai_cpu():
    support = pipeline.compile_spec(CATALOGUE / "top_k.yaml").operator.support
    assert set(support["ascend310p"].values()) == {"aicpu"}
    assert "aicore" in support["ascend910b"].values()
