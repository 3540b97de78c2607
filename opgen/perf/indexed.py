"""Calls whose course depends on their data: how they are traced, and which bytes they cannot avoid."""

import math
from collections import Counter
from collections.abc import Mapping

import numpy as np

from opgen import sim
from opgen.verify.data.usual import usual_inputs
from opgen.verify.forms import Form
from opgen.verify.golden import Call, groups_input, numpy_dtype
from opgen.verify.golden.steps import Step
from opgen.verify.harness import Arguments, Harness, time_for
from opgen.verify.values import Values, drawn

_FOLLOW_DATA = ("gather", "scatter", "sort", "search")
_MOST_SETTLING_ELEMENTS = 1 << 22
_OVER_ROWS = ("reduce", "scan", "sort")


def has_indices(call: Call) -> bool:
    return any(step.op in _FOLLOW_DATA for step in call.steps)


def follows_data(call: Call) -> bool:
    """A loop on integers ends when they settle. Without data it takes all its rounds, and that is quicker to trace."""
    is_small = all(_size(step) <= _MOST_SETTLING_ELEMENTS for step in call.steps)
    return has_indices(call) or (
        bool(call.rounds) and is_small and not any(step.dtype.is_float for step in call.results.values())
    )


def traced_with_data(harness: Harness, form: Form, values: Mapping[str, Values] | None) -> sim.CallResult:
    """It does the arithmetic too, and so takes as long as a test of that size."""
    if harness.spec.ranks:
        ranks = form.rank_count(harness.spec)
        return harness.call_ranks([_arguments(harness, form, values) for _ in range(ranks)], ranks, keep_trace=True)
    return harness.call(_arguments(harness, form, values), keep_trace=True, **time_for(harness.predict(form)))


def compulsory_bytes(call: Call) -> tuple[int, int]:
    """Those read and those written, if no two indices are equal unless they must be."""
    needed, written = Counter[Step](), 0
    for name, result in call.results.items():
        scatters = _scatters_in_place(result, name)
        assigned = sum(math.prod(step.value.region) for step in scatters)
        size = math.prod(call.outputs[name].shape)
        written += (min(assigned, size) if scatters else size) * result.dtype.size
        needed.update({} if scatters else {result: size})
        for step in scatters:
            needed.update({arg: _size(arg) for arg in step.args[1:]})
            needed.update({step.args[0]: math.prod(step.value.region)} if step.value.combine else {})
    read = Counter[str]()
    for step in reversed(call.steps):
        count = min(needed[step], _size(step))
        if step.op == "input":
            read[step.value] += count * step.dtype.size
        for at, arg in enumerate(step.args if count else ()):
            needed[arg] += _needed_of(step, count, at)
    return read.total(), written


def _arguments(harness: Harness, form: Form, values: Mapping[str, Values] | None) -> Arguments:
    outputs = harness.predict(form).outputs
    arguments = harness.attr_arguments(form.attrs)
    arguments |= {
        name: sim.Tensor(np.empty(each.shape, numpy_dtype(each.dtype)), "out") for name, each in outputs.items()
    }
    inputs = usual_inputs(harness, form)
    given = {name: each for name, each in form.inputs.items() if values and name != groups_input(harness.spec)}
    inputs |= drawn(given, values or {}, np.random.default_rng(0))
    arguments |= {name: harness.input_argument(name, each) for name, each in inputs.items()}
    return arguments


def _size(step: Step) -> int:
    return math.prod(step.shape)


def _needed_of(step: Step, count: int, at: int) -> int:
    """Of an argument, for so many elements of a step."""
    size = _size(step.args[at])
    if step.op in _OVER_ROWS:
        return size * count // _size(step)
    return size if step.op == "scatter" and at > 0 else min(size, count)


def _scatters_in_place(result: Step, name: str) -> list[Step]:
    """Those that make an updated input's new value, if nothing else changes it."""
    scatters = []
    while result.op in ("scatter", "cast", "carry") or (result.op == "arrange" and _only_rearranges(result)):
        scatters += [result] if result.op == "scatter" else []
        result = result.args[0]
    return scatters if result.op == "input" and result.value == name else []


def _only_rearranges(step: Step) -> bool:
    return len(step.args) == 1 and _size(step.args[0]) == _size(step)
