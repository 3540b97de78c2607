"""The solver of sizes, and the cases that rest on it. Nothing is compiled."""

import math
from dataclasses import replace

import pytest
import yaml

from opgen import pipeline
from opgen.spec.signatures import signatures
from opgen.verify.cases.case import Refusal, Settled
from opgen.verify.cases.computation import Computation
from opgen.verify.cases.generated import generated_cases
from opgen.verify.golden import plan_call
from opgen.verify.harness import Harness, choose_chip
from opgen.verify.sizes import USUAL, Setting, Solver, Wish, at_least, exactly, form_with_shapes


@pytest.fixture
def operator(write_spec):
    def compiled(shapes, compute="y = sum(x, axis=-1)", **keys):
        inputs = {name: {"dtype": "T"} | ({"shape": shape} if shape else {}) for name, shape in shapes.items()}
        spec = {"spec": 1, "name": "Sized", "dtypes": {"T": {"aicpu": ["float32"]}}, "inputs": inputs}
        text = yaml.safe_dump(spec | {"outputs": {"y": "T"}, "compute": compute} | keys, sort_keys=False)
        return pipeline.compile_spec(write_spec(text)).operator

    return compiled


class Uncompiled(Harness):
    def _prepare(self):
        pass


def cases_of(operator):
    cases = generated_cases(Uncompiled(operator, {}, choose_chip(operator, None)))
    return {case.name.rpartition("/")[2]: case for case in cases}


def planned(spec, form):
    return plan_call(spec, form.inputs, form.attrs, form.signature)


def solved(operator, wish=USUAL, **options):
    form = Solver(operator.spec).solve(signatures(operator.spec)[0], Setting(), wish, **options)
    return form and planned(operator.spec, form)


@pytest.mark.parametrize(
    "require",
    [
        ["H % 128 == 0"],
        ["H % 3 == 0", "H % 128 == 0", "H > 1000"],
        ["H % 128 == 0 and 1024 <= H <= 8192"],
        ["H % 64 == 5"],
        ["H & (H - 1) == 0"],
        ["H in (80, 96)"],
        ["H == 3 * K + 7"],
        ["H == M * K"],
        ["H // 16 == K", "H % 16 == 0"],
        ["M % K == 0", "K > 1"],
        ["x.size % 1000 == 0"],
        ["K == M + H"],
    ],
    ids=" and ".join,
)
def test_sizes_meet_the_conditions_and_differ(operator, require):
    dims = solved(operator({"x": ["M", "H"], "w": ["K"]}, require=require)).dims
    assert len(set(dims.values())) == 3 and min(dims.values()) > 1, dims


@pytest.mark.parametrize(
    "compute",
    [
        "y = sum(reshape(x, (M, H // 48, 48)), axis=-1)",
        "y = split(x, 3, axis=-1)[0] + split(x, 3, axis=-1)[1]",
        "y = split(x[:, 5:], 16, axis=-1)[0]",
        "y = concatenate((x, x), axis=-1) * w",
        "y = sum(reshape(split(x, 2, axis=0)[1], (-1, 7, 10)), axis=-1)",
        "y = x[:, 200:] * 2",
    ],
)
def test_sizes_meet_the_views(operator, compute):
    call = solved(operator({"x": ["M", "H"], "w": ["K"]}, compute))
    assert call and min(call.dims.values()) > 1 and math.prod(call.shape) > 1


def test_attrs_move_only_when_sizes_cannot(operator):
    attrs = {"q": {"type": "int", "default": 512}, "kv": {"type": "int", "default": 128}}
    tied = operator({"x": ["M", "W"]}, attrs=attrs, require=["W == q + 2 * kv"])
    assert solved(tied, move_attrs=True).dims["W"] == 768
    wide = Wish((3, 20011), last=exactly(20011))
    assert solved(tied, wide) is None
    assert solved(tied, wide, move_attrs=True).dims["W"] == 20011


def test_a_property_that_cannot_be_kept_gives_no_call(operator):
    aligned = operator({"x": ["M", "H"]}, require=["H % 128 == 0"])
    assert solved(aligned, Wish((9, 8), last=exactly(8))) is None
    assert solved(aligned, replace(USUAL, rank=exactly(3))) is None
    assert solved(aligned, Wish((5, 19), last=at_least(2))).dims["H"] == 128


def test_a_case_keeps_its_property_or_is_not_run(operator):
    cases = cases_of(operator({"x": ["M", "H"]}, require=["H % 128 == 0"]))
    for name in ("strided", "offset", "transposed", "rank-2", "rows-aligned"):
        assert min(cases[name].form.inputs["x"].shape) > 1, name
    for name in ("rank-3", "rows-block"):
        assert cases[name].outcome.status == "skipped" and isinstance(cases[f"{name}-refused"], Refusal)
    assert cases["long-H"].form.inputs["x"].shape[1] > 70000


@pytest.mark.parametrize(
    ("shapes", "compute"),
    [
        ({"b": ["M"], "x": ["M", "N"], "w": ["N"]}, "y = b + sum(x * w, axis=-1)"),
        ({"x": None, "w": None}, "y = sum(x[..., None, :] * w, axis=-1)"),
        ({"x": ["M", "H"], "w": ["R", "H"]}, "y = sum(x[:, None] * w, axis=-1)"),
    ],
)
def test_only_the_axis_under_test_is_long(operator, shapes, compute):
    subject = operator(shapes, compute)
    calls = [planned(subject.spec, case.form) for case in cases_of(subject).values() if isinstance(case, Computation)]
    assert max(math.prod(step.shape) for call in calls for step in call.steps) <= 1 << 21
    assert any(step.op == "reduce" and step.args[0].shape[-1] > 70000 for call in calls for step in call.steps)


def test_cases_grow_from_a_given_call(operator):
    keys = {"require": ["(M * M + 1) % 1009 == 0"]}
    assert "`tests.cases`" in cases_of(operator({"x": ["M", "H"]}, **keys))["valid-call"].outcome.message
    cases = cases_of(operator({"x": ["M", "H"]}, **keys, tests={"cases": [{"shapes": {"x": [469, 2]}}]}))
    assert "valid-call" not in cases
    assert cases["long-H"].form.inputs["x"].shape[1] > 1000


def test_no_valid_call_blames_require_only_if_there_is_one(operator):
    message = cases_of(operator({"x": [3]}, "y = reshape(x, (2, 2))"))["valid-call"].outcome.message
    assert "require" not in message


def test_defaults_that_no_call_can_have_fail(operator):
    cases = cases_of(operator({"x": None}, attrs={"k": {"type": "int", "default": 0}}, require=["k > 0"]))
    assert isinstance(cases["defaults"], Settled) and cases["defaults"].outcome.status == "failed"


def test_each_branch_is_solved_for(operator):
    compute = "width = 3 * K + 1\ny = sum(x, axis=-1) * (2 if width == 1234 else 3) * (5 if M == H else 7)"
    subject = operator({"x": ["M", "H"], "w": ["K"]}, compute)
    forms = [case.form for name, case in cases_of(subject).items() if name.startswith("typical")]
    assert len({branch for form in forms for branch in planned(subject.spec, form).branches}) == 4


def test_other_inputs_follow_the_shapes_that_are_given(operator):
    spec = operator({"gain": ["N"], "x": ["M", "N"], "half": ["M", "N // 2"]}).spec
    form = form_with_shapes(spec, signatures(spec)[0], {}, {"x": (8, 32)})
    assert [info.shape for info in form.inputs.values()] == [(32,), (8, 32), (8, 16)]
    form = form_with_shapes(spec, signatures(spec)[0], {}, {"half": (8, 16)})
    assert form.inputs["x"].shape in ((8, 32), (8, 33))
