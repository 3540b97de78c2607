"""Every back end is asked about every row of the table of ops, so that a new row cannot be forgotten in one."""

import math
import re
from dataclasses import dataclass

import pytest

from opgen import pipeline
from opgen.emit import library
from opgen.emit.host import call, graph_node
from opgen.emit.host_expression import SEQUENCE_HELPERS, host_code
from opgen.formula import host, ops, shape_values
from opgen.formula.calls import CALLS
from opgen.formula.functions import FUNCTIONS, Rule
from opgen.formula.graph import Host, Level, node, walk
from opgen.formula.ops import OPS, Kind, kind_of
from opgen.resources import TEMPLATES
from opgen.verify.golden import calls as golden_calls
from opgen.verify.golden.functions import FUNCTIONS as GOLDEN_FUNCTIONS

SPEC = """\
spec: 1
name: Subject
socs: [ascend950]
dtypes: {{T: {{{engine}: [float32]}}}}
inputs: {{x: T, i: {i}}}
outputs: {{y: T}}
attrs: {{n: {{type: int}}, p: {{type: ints}}}}
compute: |
  {formula}
"""
EVERY_FUNCTION = "y = " + " + ".join(
    f"{name}({', '.join(['i' if row.rule is Rule.BITS else 'x'] * row.arity)})" for name, row in FUNCTIONS.items()
)
TENSOR_OPS = {
    **dict.fromkeys(FUNCTIONS, EVERY_FUNCTION),
    "input": "y = x",
    "where": "y = where(x > 0, x, 1)",
    "cast": "y = cast(i, T)",
    "view": "y = view(i, T)",
    "if": "y = x if n else -x",
    "broadcast_to": "y = broadcast_to(x, p)",
    "reshape": "y = reshape(x, p)",
    "transpose": "y = x.T",
    "slice": "y = x[::n]",
    "strided": "y = flip(x, p)",
    "piece": "y = split(x, 2)[1]",
    "window": "y = sliding_window_view(x, n, 0)",
    "reduce": "y = sum(x, axis=p)",
    "concatenate": "y = concatenate((x, x * x), axis=n)",
    "join": "y = stack(split(x, n))",
    "assign": "x[n] = 0\n  y = x",
    "assign_groups": "y = x\n  for g, lo, hi in groups(i): y[lo:hi] = g",
    **dict.fromkeys(("state", "after_rounds"), "y = x\n  for k in range(n): y = y * y + k"),
    "iota": "y = x + arange(n)",
    "gather": "y = take_along_axis(x, i, n)",
    "scatter": "y = x\n  add.at(y, i, 1)",
    "scan": "y = cumsum(x, n)",
    "sort": "y = sort(x, n)",
    "all_reduce": "y = all_reduce(x)\nranks: [2]",
}
HOST_OPS = [name for name, row in OPS.items() if row.kind is Kind.HOST]
# What the call itself holds, and what is never printed.
VARIABLES = {
    "attr",
    "typevar",
    "dim",
    "run",
    "count",
    "member",
    "shape",
    "strides",
    "absent",
    "falls_back",
    "element",
    "loop",
    "round_index",
}
SPELLED_OUT = {"const", "tuple", "tensors", "pairs", "not", "and", "or", "overflows", "total_before"}


def defined(*texts):
    return {name for text in texts for name in re.findall(r"\b([A-Z]\w+)\(", text)}


def headers(pattern):
    return [text for path, text in library.whole_library().items() if re.search(pattern, path)]


def test_each_op_on_tensors_has_a_sample():
    assert TENSOR_OPS.keys() == OPS.keys() - {*HOST_OPS} - ops.STEP_OPS - ops.GUARDS


@pytest.mark.parametrize(
    ("text", "engine"),
    [
        pytest.param(text, engine, id=f"{op}-{engine}")
        for text, op in {text: op for op, text in TENSOR_OPS.items()}.items()
        for engine in (["aicore"] if op == "all_reduce" else ["aicore", "aicpu"])
    ],
)
def test_each_engine_has_each_op_on_tensors(write_spec, text, engine):
    integers = "{dtype: int32, shape: [G], ends: n}" if "groups" in text else "int32"
    compiled = pipeline.compile_spec(write_spec(SPEC.format(engine=engine, formula=text, i=integers)))
    assert compiled.operator.signatures_on(engine)
    (formula,) = compiled.operator.analysis.formulas.values()
    values = list(walk(formula.outputs.values()))
    sampled = {op for op, sample in TENSOR_OPS.items() if sample == text}
    assert sampled <= {value.op for value in values if kind_of(value) is not Kind.HOST}
    for value in values:
        assert value.op not in ops.GUARDS
        assert ops.type_by_rule(value.op, value.args) in (None, value.type), value
        assert kind_of(value) is not Kind.VIEW or value.value is None
    assert any("op_kernel" in path for path in pipeline.render([compiled])["subject"])


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_host_has_each_function(name):
    kind = Host.INT if FUNCTIONS[name].rule is Rule.BITS else Host.FLOAT
    operand = node("attr", (), kind, "a", Level.HOST)
    code = host_code(host.call(name, *[operand] * FUNCTIONS[name].arity), {operand: "a"})
    assert set(re.findall(r"opcall::(\w+)", code)) <= defined(*headers("host_numbers|opgen_integers"))
    in_libm = {*dir(math), "nearbyint", "signbit"}
    assert set(re.findall(r"std::(\w+)", code)) <= in_libm


def test_the_host_has_each_op_of_its_own():
    assert {*HOST_OPS} == SEQUENCE_HELPERS.keys() | SPELLED_OUT | VARIABLES & OPS.keys()
    assert {*SEQUENCE_HELPERS.values()} <= defined(*headers("host_|opgen_(view_)?shapes"))


def test_each_shape_op_serves_graphs_pytorch_and_examples_too():
    names = {SEQUENCE_HELPERS[op] for op in ops.SHAPE_OPS}
    assert graph_node._HELPERS.keys() & call._SYMBOLIC >= ops.SHAPE_OPS
    assert names <= defined(*headers("graph_(dims|views)"))
    assert names <= defined((TEMPLATES / "package/torch/shapes.h.j2").read_text())
    assert ops.SHAPE_OPS - {"joined_members"} <= shape_values.OPERATIONS.keys()
    assert {row.shape for row in OPS.values()} <= {"", "if", *ops.SHAPE_OPS}


def test_the_golden_has_each_function_that_a_formula_can_call():
    known = {*GOLDEN_FUNCTIONS, *golden_calls.VIEWS, *golden_calls.REDUCTIONS, *golden_calls._OTHERS, "where"}
    assert CALLS.keys() <= known


def test_an_op_without_a_row_has_no_kind():
    with pytest.raises(KeyError):
        kind_of(node("unheard_of", (), Host.INT))


def test_payloads_are_interned_by_their_fields():
    @dataclass(frozen=True)
    class Payload:
        part: object

    def made(part):
        return node("const", (), Host.INT, Payload(part))

    first, second = (host.offset(node("dim", (), Host.INT, name, Level.HOST), 1) for name in "MN")
    assert repr(first) == repr(second)
    assert made(first) is made(first)
    assert made(math.nan) is made(float("nan"))
    assert len({made(part) for part in (first, second, 0.0, -0.0, 0, False)}) == 6
