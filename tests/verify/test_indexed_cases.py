"""The cases for indices, scans, sorts and loops. The operators under test are numpy programs: nothing is compiled."""

from types import SimpleNamespace

import numpy as np
import pytest

from opgen import sim
from opgen.spec.loader import parse_spec
from opgen.spec.signatures import signatures
from opgen.verify.cases import indexed
from opgen.verify.cases.generated import subjects_of
from opgen.verify.cases.measures import measures
from opgen.verify.cases.quick import quick_cases
from opgen.verify.cases.settings import Explorer
from opgen.verify.data.usual import usual_inputs
from opgen.verify.forms import Form
from opgen.verify.golden import TensorInfo
from opgen.verify.harness import Harness, choose_chip
from opgen.verify.running import run_case
from opgen.verify.sizes import Solver


class Numpy(Harness):
    """The output `y` comes from a function of the inputs."""

    sees_launches = False

    def __init__(self, compute, inputs, function=None, y="float32", attrs="", engine="aicpu"):
        text = (
            f"spec: 1\nname: Case\ninputs: {{{inputs}}}\noutputs: {{y: {y}}}\nattrs: {{{attrs}}}\ncompute: {compute!r}"
        )
        spec = parse_spec(text.replace("'", '"')).spec
        support = {soc: dict.fromkeys(signatures(spec), engine) for soc in spec.socs}
        operator = SimpleNamespace(spec=spec, support=support, path="")
        super().__init__(operator, {}, choose_chip(operator, None))
        self.function = function

    def _prepare(self):
        pass

    def call(self, arguments, **_):
        with np.errstate(all="ignore"):
            arguments["y"].array[...] = self.function(*(arguments[name].array for name in self.spec.inputs))
        return sim.CallResult("", 0, "", 0, (), (), (), 0)

    def failures(self):
        results = [run_case(case, self, 0) for case in quick_cases(self)]
        return {each.case.removeprefix("fixed/") for each in results if each.outcome.status == "failed"}

    def sized_cases(self):
        solver, (signature,) = Solver(self.spec), signatures(self.spec)
        accepted = Explorer(solver, signature, self.predict).quick_settings()
        (subject,) = subjects_of(self, solver, signature, accepted)
        cases = indexed.shape_cases(subject, accepted, every_shape=True, thorough=True)
        return {case.name.removeprefix("fixed/"): case for case in cases}


def read(x, i):
    return np.where(((i >= -len(x)) & (i < len(x)))[:, None], x[i % len(x)], 0)


def write(y, i, v, order=1):
    y = y.copy()
    for at, row in list(zip(i, v, strict=True))[::order]:
        if -len(y) <= at < len(y):
            y[at] = row
    return y


def add(y, i, v, once=False):
    y, kept = y.copy(), (i >= -len(y)) & (i < len(y))
    if once:
        y[i[kept]] += v[kept]
    else:
        np.add.at(y, i[kept], v[kept])
    return y


def stable(x):
    return np.argsort(x, kind="stable")


def by_bits(x):
    """The order of IEEE's totalOrder, in which -0 is below +0 and a negative NaN is the least."""
    bits = x.view(np.int32)
    return stable(bits ^ (bits >> 31 & 0x7FFFFFFF))


ROWS = "{dtype: float32, shape: [N, D]}"
INDICES = "i: {dtype: int64, shape: [M]}"
GATHER = {"compute": "y = x[i]", "inputs": f"x: {ROWS}, {INDICES}"}
UPDATE = {"inputs": f"y: {ROWS}, {INDICES}, v: {{dtype: float32, shape: [M, D]}}"}
SCATTER, ADD = {"compute": "y[i] = v", **UPDATE}, {"compute": "add.at(y, i, v)", **UPDATE}
SORT = {"compute": "y = argsort(x)", "inputs": f"x: {ROWS}", "y": "int64"}
SEARCH = {
    "compute": "y = searchsorted(sort(a), x)",
    "inputs": f"x: {ROWS}, a: {{dtype: float32, shape: [M]}}",
    "y": "int64",
}
SCAN = {"compute": "y = cummax(x, axis=-1)", "inputs": f"x: {ROWS}"}


@pytest.mark.parametrize(
    ("spec", "function"),
    [
        (GATHER, read),
        (SCATTER, write),
        (ADD, add),
        (SORT, stable),
        (SEARCH, lambda x, a: np.searchsorted(np.sort(a), x)),
        (SCAN, lambda x: np.maximum.accumulate(x, -1)),
    ],
)
def test_a_right_operator_passes(spec, function):
    assert not Numpy(**spec, function=function).failures()


@pytest.mark.parametrize(
    ("spec", "function", "case"),
    [
        pytest.param(GATHER, lambda x, i: read(x, np.where(i < 0, len(x), i)), "indices-negative", id="no wrap"),
        pytest.param(GATHER, lambda x, i: x[i.clip(-len(x), len(x) - 1)], "indices-outside", id="clamping"),
        pytest.param(GATHER, lambda x, i: read(x, i.astype(np.int32)), "indices-huge", id="truncation"),
        pytest.param(GATHER, lambda x, i: read(x, i * 8 // 8), "indices-huge", id="offset overflows"),
        pytest.param(GATHER, lambda x, i: read(x, np.where(i == len(x), 0, i)), "indices-edges", id="one too far"),
        pytest.param(SCATTER, lambda *args: write(*args, order=-1), "indices-duplicates", id="first wins"),
        pytest.param(ADD, lambda *args: add(*args, once=True), "indices-same", id="lost term"),
        pytest.param(SORT, lambda x: x.shape[-1] - 1 - stable(x[:, ::-1]), "order-ties", id="unstable"),
        pytest.param(SORT, by_bits, "order-zeros", id="two zeros"),
        pytest.param(SORT, lambda x: by_bits(x + 0), "order-nan", id="signed NaN"),
        pytest.param(SORT, lambda x: stable(np.where(x != x, np.inf, x)), "order-highest", id="NaN as infinity"),
        pytest.param(
            SORT | {"inputs": "x: int32"}, lambda x: stable(x.astype(np.float32)), "order-neighbours", id="float keys"
        ),
        pytest.param(SEARCH, lambda x, a: np.searchsorted(np.sort(a), x, "right"), "order-ties", id="side"),
        pytest.param(
            SCAN,
            lambda x: np.maximum.accumulate(np.where(np.arange(x.shape[-1]) == 64, -np.inf, x), -1),
            "scan-rising",
            id="lost element",
        ),
    ],
)
def test_a_wrong_operator_fails_the_case_that_is_for_it(spec, function, case):
    assert case in Numpy(**spec, function=function).failures()


@pytest.mark.parametrize(
    ("compute", "greatest"),
    [
        ("y = x[where(i < 0, len(x), i)]", {"i": 19}),
        ("y = x[i // 4, i % 4]", {"i": 79}),
        ("y = x[cast(i, int32) * 2 + 1]", {"i": 9}),
        ("y = x[j[i >> 1]]", {"i": 399, "j": 19}),
        ("y = take_along_axis(x[:1], 6 - clip(i, 1, 6)[None], axis=1)", {"i": 6}),
        ("y = x * sum(arange(20)[:, None] < i, axis=1, keepdims=True)", {"i": 20}),
        ("y = searchsorted(cumsum(i), arange(500))", {"i": 5}),
        ("y = searchsorted(j[1:], arange(150)) + x[0, 0]", {"j": 150}),
        ("y = x[j[1:] - 1]", {"j": 20}),
    ],
)
def test_the_valid_values_of_an_index_follow_from_the_formula(compute, greatest):
    harness = Numpy(compute, "x: float32, i: int64, j: int32")
    shapes = {"x": (20, 6), "i": (200,), "j": (200,)}
    form = Form({name: TensorInfo(shape, harness.spec.inputs[name].dtype) for name, shape in shapes.items()})
    data = usual_inputs(harness, form)
    for name in "ij":
        assert (data[name].min() >= 0) == (name in greatest)
    for name, most in greatest.items():
        assert 0.97 * most <= data[name].max() <= most
    assert (np.diff(data["j"]) >= 0).all() == ("j[1:]" in compute)


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        (
            SCATTER,
            {
                "scatter-block-runs": {"scatter table": 97, "scatter indices": 4501, "scatter run": 8},
                "scatter-empty-table": {"scatter table": 0},
                "cache-spaced": {"scatter indices": 700},
            },
        ),
        (
            {"compute": "y = topk(x, k, axis=0)[0]", "inputs": f"x: {ROWS}", "attrs": "k: {type: int}"},
            {"sort-of-33": {"sort length": 33, "sort kept": 33}, "sort-one-long-row": {"sort length": 262144}},
        ),
        (
            {"compute": "y = x[0]\nfor t in range(1, N):\n  y = y * 0.5 + x[t]", "inputs": f"x: {ROWS}"},
            {"rounds-0": {"loop rounds": 0}, "rounds-many": {"loop rounds": 130}},
        ),
    ],
)
def test_cases_have_the_sizes_that_they_are_named_for(spec, expected):
    harness = Numpy(**spec)
    cases = harness.sized_cases()
    for name, sizes in expected.items():
        assert sizes.items() <= measures(harness.predict(cases[name].form)).items(), name


@pytest.mark.parametrize(("bits", "status"), [(64, "passed"), (32, "failed")])
def test_an_offset_into_a_table_needs_64_bits(bits, status):
    def function(x, i):
        return x.reshape(-1)[(i[:, None] * x.shape[1] + np.arange(x.shape[1])).astype(f"uint{bits}")]

    harness = Numpy(**GATHER, function=function, engine="aicore")
    assert run_case(harness.sized_cases()["far-index"], harness, 0).outcome.status == status


def test_a_large_value_in_each_round_is_work_although_the_state_is_small():
    harness = Numpy("y = x[0, 0]\nfor t in range(100):\n  y = max(x - y)", f"x: {ROWS}")
    sizes = [np.prod(case.form.inputs["x"].shape) for case in quick_cases(harness) if hasattr(case, "form")]
    assert 0 < 100 * max(sizes) <= 1 << 21


def test_only_a_call_that_is_evaluated_follows_every_round():
    harness = Numpy("y = x[0]\nfor t in range(N):\n  y = y + x[t]", f"x: {ROWS}")
    long, short = (Form({"x": TensorInfo((size, 3), harness.spec.inputs["x"].dtype)}) for size in (10**9, 50))
    assert harness.accepts(long).rounds == (10**9,)
    assert len(harness.accepts(short).steps) < 50 < len(harness.predict(short).steps)
