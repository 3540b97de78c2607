"""The cases follow the features that a formula has, in any mix. Nothing is rendered or compiled."""

from types import SimpleNamespace

import pytest

from opgen.spec.loader import parse_spec
from opgen.spec.signatures import signatures
from opgen.verify.cases import lengths
from opgen.verify.cases.case import Refusal
from opgen.verify.cases.computation import Computation
from opgen.verify.cases.generated import generated_cases
from opgen.verify.forms import row_length
from opgen.verify.golden import elements_for
from opgen.verify.harness import Harness, choose_chip
from opgen.verify.sizes import form_with_shapes

LIST = "{dtype: float32, list: true}"


class Uncompiled(Harness):
    def _prepare(self):
        pass


@pytest.fixture(autouse=True)
def without_the_slow_searches(monkeypatch):
    """Every operator gets these, whatever its features."""
    for name in ("long_cases", "large_cases"):
        monkeypatch.setattr(lengths, name, lambda *_: ())


def spec_of(compute, inputs, outputs="y: float32", attrs=""):
    tensors = f"inputs: {{{inputs}}}\noutputs: {{{outputs}}}\nattrs: {{{attrs}}}"
    file = parse_spec(f"spec: 1\nname: Mixed\n{tensors}\ncompute: {compute!r}".replace("'", '"'))
    assert not file.problems
    return file.spec


def calls_of(*text, **more):
    """The golden's view of each valid case, and the names of the refusals. The AI CPU needs no dry run."""
    spec = spec_of(*text, **more)
    support = {soc: dict.fromkeys(signatures(spec), "aicpu") for soc in spec.socs}
    operator = SimpleNamespace(spec=spec, support=support, path="")
    harness = Uncompiled(operator, {}, choose_chip(operator, None))
    cases = {case.name.removeprefix("fixed/"): case for case in generated_cases(harness)}
    calls = {name: harness.predict(case.form) for name, case in cases.items() if isinstance(case, Computation)}
    return calls, {name for name, case in cases.items() if isinstance(case, Refusal)}


def shape(call, name):
    return next(step.shape for step in call.steps if step.op == "input" and step.value == name)


def test_a_join_gets_unequal_and_empty_pieces():
    calls, _ = calls_of("y = concatenate((a * c, b), axis=0)", "a: float32, b: float32, c: float32")
    pieces = [(shape(call, "a"), shape(call, "b")) for call in calls.values()]
    assert any(a[0] > b[0] > 1 for a, b in pieces) and any(b[0] > a[0] > 1 for a, b in pieces)
    assert any(0 not in a and b[0] == 0 for a, b in pieces)


def test_elementwise_outputs_get_different_shapes():
    calls, _ = calls_of("y = a\nz = b + c", "a: float32, b: float32, c: float32", "y: float32, z: float32")
    call = calls["unequal-long-b.1"]
    assert call.outputs["y"].shape[1] > call.outputs["z"].shape[1] > 10000


def test_each_named_dim_may_be_the_only_empty_one():
    inputs = "q: {dtype: float32, shape: [M, NQ]}, k: {dtype: float32, shape: [M, NK]}"
    calls, _ = calls_of("y = concatenate((q, k), axis=1)", inputs)
    assert calls["empty-NK"].dims["NK"] == 0 and 0 not in calls["empty-NK"].shape
    assert "empty-M" not in calls


def test_pieces_that_attrs_measure_get_long():
    calls, _ = calls_of("y, z = split(x, [n], -1)", "x: float32", "y: float32, z: float32", "n: {type: int}")
    assert min(info.shape[-1] for info in calls["long-attrs-wide"].outputs.values()) > 100
    assert calls["least-n"].outputs["y"].shape[-1] == 0


def test_an_update_that_needs_a_square_gets_one():
    calls, _ = calls_of("v = sum(a * v, axis=-1)", "a: float32, v: float32", "v: float32")
    assert shape(calls["typical"], "a") == (50, 50)


def test_members_with_rows_and_a_number_each():
    calls, _ = calls_of("y = softmax(x, axis=-1) * unstack(s)", f"x: {LIST}, s: float32", f"y: {LIST}")
    assert shape(calls["list-33"], "s") == (33,)
    assert len({info.shape for info in calls["unlike-sizes"].outputs.values()}) > 3
    assert row_length(calls["rows-block"]) == 8


def test_groups_with_counts_and_whole_rows():
    compute = "for g, lo, hi in groups(n):\n  y[g] = sum(x[lo:hi], axis=0)"
    inputs = "x: {dtype: float32, shape: [M, N]}, n: {dtype: int32, shape: [G], counts: M}"
    calls, _ = calls_of(compute, inputs, "y: {dtype: float32, shape: [G, N]}")
    assert elements_for(calls["typical"].spec, calls["ends-extreme"].ends) == (-(2**31), 2, 2**31 - 1, -(2**31))
    assert row_length(calls["groups-long"]) > 20000 and "rows-tiles-peaks" in calls


def test_attrs_give_the_sizes_where_no_input_does():
    calls, refusals = calls_of("y = full(sizes, 2.0)", "", attrs="sizes: {type: ints}")
    assert [len(calls[f"rank-{rank}"].shape) for rank in range(9)] == [*range(9)]
    assert calls["rows-short"].shape == (3001, 7) and "negative-sizes" in refusals


@pytest.mark.parametrize("inputs", ["", "x: float32"])
def test_a_stated_call_keeps_its_attrs(inputs):
    spec = spec_of(f"y = full(sizes, {inputs[:1] or 1})", inputs, attrs="sizes: {type: ints}")
    form = form_with_shapes(spec, signatures(spec)[0], {"sizes": (4, 9)}, {"x": (9,)} if inputs else {})
    assert form.attrs == {"sizes": (4, 9)}
