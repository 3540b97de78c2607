"""Counters, gathers, scatters, scans, sorts and windows on the AI CPU, called through aclnn, against numpy."""

import ml_dtypes
import numpy as np
import pytest
import yaml
from numpy.lib.stride_tricks import sliding_window_view

import opgen

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

# Each leaves its result in `y`, and reads the same in numpy.
FORMULAS = [
    "y = x[i] * 2 + x[::-1][i[::-1]]",
    "y = x[:, i[:, None]][i, :, 0] if k else x.T[i % 2, i][None]",
    "y = sum(x[i] * arange(x.shape[1]), axis=k) + sum(x[i % 2, 0])",
    "y = x + 0; y[i] = tril(x[i], k) + 1",
    "y = x + 0; y[i[:, None], i[None]] = (x[i][:, i] + 1) / (sum(abs(x[i][:, i]), axis=k, keepdims=True) + 1)",
    "y = x + 0; y[i, 0] = sum(x[i] + arange(len(i))[:, None], axis=1)",
    "y = x + 0; add.at(y, i, x[i]); multiply.at(y, (slice(None), i % 2), 2)",
    "y = where(abs(x) > 4, cumsum(x - mean(x, axis=k, keepdims=True), axis=k), cumprod(x[:1, :1], axis=0))",
    "y = sum(cumsum(x, axis=k), axis=k, keepdims=True) + cumsum(x, axis=k)",
    "y = sum(sliding_window_view(pad(x, ((1, 2), (k, 3)), 'reflect'), (2, 3))[::2], axis=(-1, -2))",
]


def load(write_spec, dtypes, inputs, outputs, lines, **more):
    head = {"spec": 1, "name": "Indexed", "dtypes": {"T": {"aicpu": dtypes}}, "inputs": inputs, "outputs": outputs}
    return opgen.load(write_spec(yaml.safe_dump(head | {"compute": "\n".join(lines), **more}, sort_keys=False)))


@pytest.fixture(scope="module")
def mixes(write_spec):
    lines = [line for at, text in enumerate(FORMULAS) for line in (*text.split("; "), f"y{at} = y")]
    outputs = {f"y{at}": "T" for at in range(len(FORMULAS))}
    return load(write_spec, ["complex128"], {"x": "T", "i": "int32"}, outputs, lines, attrs={"k": {"type": "int"}})


@pytest.mark.parametrize("k", [0, 1])
@pytest.mark.parametrize(("size", "count"), [(2, 2), (5, 9), (300, 300)])
def test_they_compose_with_views_reductions_and_branches(mixes, size, count, k):
    rng = np.random.default_rng(size)
    x, i = rng.integers(-9, 10, (size, size, 2)) @ [1, 1j], rng.integers(-size, size, count, np.int32)
    for text, result in zip(FORMULAS, mixes(x, i, k=k), strict=True):
        names = vars(np) | {"sliding_window_view": sliding_window_view, "x": x, "i": i, "k": k}
        exec(text, names)
        np.testing.assert_allclose(result, names["y"], atol=1e-7, err_msg=text, strict=True)


HALVES = """\
picked = x[i]
total = x
add.at(total, i, 1)
peak, ordered = cummax(x, 0), sort(x, 0)
top, places = topk(x, k, 0)
each = sort(members[i], axis=0)
for g, lo, hi in groups(ends):
  running[lo:hi] = cumsum(sort(x[i[lo:hi]])) + arange(lo, hi)
  add.at(counts, (g, i[lo:hi]), 1)
x[i] = arange(M)
"""


@pytest.fixture(scope="module")
def halves(write_spec):
    def shaped(dtype, *shape, **more):
        return {"dtype": dtype, "shape": list(shape), **more}

    inputs = {"x": shaped("T", "N"), "i": shaped("int64", "M"), "members": {"dtype": "T", "list": True}}
    inputs["ends"] = shaped("int64", "G", ends="M")
    outputs = dict.fromkeys(("picked", "total", "peak", "ordered", "top", "x"), "T") | {"places": "int64"}
    outputs |= {"each": {"dtype": "T", "list": True}, "running": shaped("T", "M"), "counts": shaped("int32", "G", "N")}
    operator = load(write_spec, ["bfloat16"], inputs, outputs, [HALVES], attrs={"k": {"type": "int"}})

    def call(x, i, members=([1],), ends=(0,), k=0):
        x, *members = (np.array(each, ml_dtypes.bfloat16) for each in (x, *members))
        return dict(zip(outputs, operator(x, np.array(i, np.int64), members, np.array(ends), k=k), strict=True))

    return call


def test_an_index_out_of_range_reads_zero_and_writes_nothing(halves):
    results = halves([5, 6, 7], [3, -4, 1 << 32, -(1 << 63), -1, 2])
    assert results["picked"].tolist() == [0, 0, 0, 0, 7, 7]
    assert results["x"].tolist() == [5, 6, 5]
    assert halves([], [0, -1])["picked"].tolist() == [0, 0]


def test_a_narrow_sum_is_rounded_once(halves):
    assert halves([0, 0], [1] * 1000)["total"].tolist() == [0, 1000]


def test_a_sort_is_stable_and_keeps_bits(halves):
    bits = np.array([0x8000, 0xFFC1, 0x3F80, 0, 0x7FC2, 0xFF80, 0x3F80], np.uint16)
    results = halves(bits.view(ml_dtypes.bfloat16), [], k=6)
    assert results["ordered"].view(np.uint16).tolist() == bits[[5, 0, 3, 2, 6, 1, 4]].tolist()
    assert results["places"].tolist() == [1, 4, 2, 6, 0, 3]
    assert results["top"].view(np.uint16).tolist() == bits[results["places"]].tolist()
    assert np.isnan(results["peak"][1:]).all()


def test_members_and_groups_index_scan_and_sort(halves):
    i, members = [0, 1, 1, 2, 0], [np.array([3, 1, 2]), np.arange(8).reshape(4, 2)]
    results = halves([3, 1, 2], i, members, ends=[3, 3, 5])
    assert [each.tolist() for each in results["each"]] == [np.sort(each[i], axis=0).tolist() for each in members]
    assert results["running"].tolist() == [1, 3, 7, 5, 9]
    assert results["counts"].tolist() == [[1, 2, 0], [0, 0, 0], [1, 0, 1]]
