"""Finds one small call that an operator accepts, for its example program.

Attrs, dims, shapes and the presence of optional inputs each have a list of candidates, drawn from the numbers that the
spec's own conditions mention. The search starts from the plainest call, and changes one thing at a time.
"""

import itertools
import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from opgen.dtypes import DType, float32_holds
from opgen.formula import host, shape_values
from opgen.formula.analysis import ShapePattern
from opgen.formula.graph import Host, Node, walk
from opgen.formula.host_values import MOST_MEMBERS, NO_VALUE, HostValues
from opgen.formula.lists import Lists
from opgen.formula.numbers import to_float32
from opgen.formula.operator import Operator
from opgen.formula.patterns import MAX_RANK
from opgen.formula.shapes import shape_of
from opgen.spec.model import Attr
from opgen.spec.signatures import Signature

Shape = tuple[int, ...]
_Key = tuple[str, str]  # a node's op and the name in it
_COMMON: _Key = ("shape", "")  # the shape of each input that has no pattern and no shape of its own
_MOST_ELEMENTS = 1 << 24
_MOST_TRIALS = 6000
_COUNT: _Key = ("count", "")  # the length of the input lists, whose members are all alike


@dataclass(frozen=True)
class SampleCall:
    signature: Signature
    attrs: Mapping[str, Any]
    inputs: Mapping[str, Shape | None]  # None for an absent one
    outputs: Mapping[str, Shape]
    members: Mapping[str, int]  # the length of each list; its shape is that of every member
    unlike_members: Mapping[str, list[Shape]]  # or else the shape of each
    last_end: int  # of the groups, if there are any
    is_valid: bool  # False if the search gave up; this is then the nearest miss


def sample_call(operator: Operator) -> SampleCall:
    choices = _choices(operator)
    signatures = sorted(operator.analysis.formulas, key=lambda signature: _awkwardness(operator, signature))
    choices["signature", ""] = [
        each for each in signatures if any(each in served for served in operator.support.values())
    ]
    best = current = _Trial(operator, {key: values[0] for key, values in choices.items()})
    chance, trials = random.Random(0), 0
    while best.misses and trials < _MOST_TRIALS:
        before = current
        for key, values in choices.items():
            for value in values:
                if current.misses and trials < _MOST_TRIALS:
                    trials += 1
                    trial = _Trial(operator, current.chosen | {key: value})
                    current = trial if trial.misses < current.misses else current
        best = current if current.misses < best.misses else best
        if current is before:
            # Only `random()` is promised to give the same sequence in every version of Python.
            jump = {
                key: values[int(chance.random() * len(values))]
                for key, values in choices.items()
                if chance.random() < 0.5
            }
            current = _Trial(operator, best.chosen | jump)
    return best.call()


def _awkwardness(operator: Operator, signature: Signature) -> tuple[int, ...]:
    engines = [served.get(signature) for served in operator.support.values()]
    dtypes = [dtype for _, dtype in signature.bindings]
    return (
        engines.count(None),
        engines.count("aicpu"),
        sum(dtype.widened is not dtype for dtype in dtypes),
        sum(dtype is not DType.FLOAT32 for dtype in dtypes),
        sum(dtype is not DType.INT32 for dtype in dtypes),
    )


def _choices(operator: Operator) -> dict[_Key, list[Any]]:
    spec, analysis = operator.spec, operator.analysis
    patterns = [each for forms in (*analysis.input_shapes.values(), *analysis.output_shapes.values()) for each in forms]
    roots = [each.value for each in analysis.requires] + [dim for pattern in patterns for dim in pattern.dims]
    nodes = list(walk(roots + [pattern.when for pattern in patterns if pattern.when]))
    numbers = sorted(
        {
            each.value
            for each in nodes
            if each.op == "const" and each.type in (Host.INT, Host.FLOAT) and math.isfinite(each.value)
        }
    )
    whole = [int(number) for number in numbers if abs(number) < 1 << 62]
    near = [number + step for step in (0, 1, -1) for number in whole] + [
        a * b for a in whole[:8] for b in (2, *whole[:8])
    ]
    ints = [2, 1, 0, -1, 3, 4, *(number for number in near if abs(number) < 1 << 62)]
    floats = [0.5, *numbers, *((a + b) / 2 for a, b in itertools.pairwise(numbers)), *map(float, ints)]
    floats = list(filter(float32_holds, floats))
    case_shapes = [
        shape for case in spec.tests.cases for shape in case.shapes.values() if shape and isinstance(shape[0], int)
    ]
    sizes = [
        4,
        *((2, 6, 12) if analysis.has_views else ()),
        *(size for size in ints if 0 < size <= _MOST_ELEMENTS),
        *(size for shape in case_shapes for size in shape),
    ]
    shapes: list[Any] = [(2, 4), *((2,) * rank for rank in range(MAX_RANK + 1)), *case_shapes]
    shapes += [(size,) * rank for size in sizes for rank in (1, 2)]
    shapes += [
        (2,) * before + (size,) + (2,) * (rank - 1 - before)
        for rank in (2, 3, 4)
        for before in range(rank)
        for size in sizes
    ]

    choices: dict[_Key, list[Any]] = {_COMMON: shapes}
    if Lists(spec).inputs:
        choices[_COUNT] = [count for count in ints if 0 < count <= MOST_MEMBERS]
    for name, attr in spec.attrs.items():
        if attr.value is None and attr.type != "dtype":
            stated = [attr.default, *(case.attrs.get(name) for case in spec.tests.cases)]
            choices["attr", name] = [value for value in stated if value is not None] + _attr_values(
                attr, ints, floats, shapes
            )
    for each in nodes:
        if each.op in ("dim", "run"):
            choices[each.op, each.value] = sizes if each.op == "dim" else shapes
    for name, tensor in spec.inputs.items():
        if tensor.optional:
            choices["absent", name] = [False, True]
        if name not in analysis.input_shapes and not tensor.scalar:
            choices["shape", name] = [None, *shapes]
    return {key: list(dict.fromkeys(values)) for key, values in choices.items()}


def _attr_values(attr: Attr, ints: list[int], floats: list[float], shapes: list[Shape]) -> list[Any]:
    match attr.type:
        case "bool":
            return [False, True]
        case "str":
            return list(attr.choices or [""])
        case "int":
            return ints
        case "float":
            return [float(number) for number in floats]
        case "ints":
            return shapes + [(number,) for number in ints]
    return [(float(number),) * length for length in (2, 1, *range(3, 9), 0) for number in floats]


class _Trial:
    """One candidate for everything, and the number of the spec's conditions that it misses."""

    def __init__(self, operator: Operator, chosen: dict[_Key, Any]) -> None:
        self.chosen = chosen
        self._operator = operator
        self._signature: Signature = chosen["signature", ""]
        self._outputs: dict[str, Shape] = {}
        self._shapes: dict[str, Shape] = {}
        self._unlike: dict[str, list[Shape]] = {}
        self._lists = Lists(operator.spec)
        self._members = dict.fromkeys([*self._lists.inputs, *self._lists.outputs], chosen.get(_COUNT, 1))
        self._value = HostValues(self._leaf)
        analysis = operator.analysis
        checks = (*analysis.checks, *analysis.formulas[self._signature].checks)
        conditions = _conjuncts([each.value for each in analysis.requires])
        conditions += [host.negation(check.fails) for check in checks]
        self.misses = sum(not self._holds(condition) for condition in conditions) + (not self._holds(None))

    def call(self) -> SampleCall:
        spec = self._operator.spec
        attrs = {name: value for (op, name), value in self.chosen.items() if op == "attr"}
        attrs |= {name: self._signature[attr.of] for name, attr in spec.attrs.items() if attr.of}
        inputs = {
            name: None if self.chosen.get(("absent", name)) else self._shapes.get(name, ()) for name in spec.inputs
        }
        groups = self._operator.analysis.groups
        last_end = self._value(groups.limit) if groups and not self.misses else 0
        return SampleCall(
            self._signature, attrs, inputs, self._outputs, self._members, self._unlike, last_end, not self.misses
        )

    def _holds(self, condition: Node | None) -> bool:
        try:
            return bool(self._value(condition)) if condition else self._shapes_agree()
        except NO_VALUE:
            return False

    def _shapes_agree(self) -> bool:
        spec, analysis = self._operator.spec, self._operator.analysis
        shapes = [self._shape(name) for name in spec.inputs]
        agree = True
        for name, value in analysis.formulas[self._signature].outputs.items():
            own = self._value(shape_of(value))
            stated = [self._matching(analysis.output_shapes[name])] if name in analysis.output_shapes else []
            self._outputs[name] = shape_values.broadcast(own, *stated)
            agree &= {self._outputs[name]}.issuperset(stated + ([self._shape(name)] if name in spec.inputs else []))
            joined = [each.args[0] for each in walk([value]) if each.op == "join"] if self._lists else []
            for mapped in (value, *joined) if self._lists else ():
                agree &= len({self._value(count) for count in self._lists.counts(mapped)}) <= 1
            if name in self._lists:
                self._members[name] = self._value(self._lists.counts(value)[0])
                each = self._value.of_members(shape_of(value), self._members[name])
                if len(set(each)) > 1 and not stated:
                    self._unlike[name] = each
        outputs = [*self._outputs.values(), *itertools.chain(*self._unlike.values())]
        return agree and all(
            len(shape) <= MAX_RANK and min(shape, default=1) > 0 and math.prod(shape) <= _MOST_ELEMENTS
            for shape in (*shapes, *outputs)
        )

    def _shape(self, name: str) -> Shape:
        if name not in self._shapes:
            self._shapes[name] = ()  # which ends the recursion if a pattern mentions its own tensor
            patterns = self._operator.analysis.input_shapes
            if name in patterns:
                self._shapes[name] = self._matching(patterns[name])
            elif not self._operator.spec.inputs[name].scalar:
                own = self.chosen["shape", name]
                self._shapes[name] = self.chosen[_COMMON] if own is None else own
        return self._shapes[name]

    def _matching(self, patterns: Sequence[ShapePattern]) -> Shape:
        pattern = next(each for each in patterns if each.when is None or self._value(each.when))
        runs = (self._value(dim) if dim.type is Host.INTS else (self._value(dim),) for dim in pattern.dims)
        return tuple(int(size) for run in runs for size in run)

    def _leaf(self, value: Node) -> Any:
        match value.op:
            case "count":
                return self.chosen[_COUNT]
            case "member":
                return 0
            case "typevar":
                return self._signature[value.value]
            case "shape":
                return () if self.chosen.get(("absent", value.value)) else self._shape(value.value)
            case "attr":
                return self._attr(value)
            case "dim" | "run" | "absent":
                return self.chosen.get((value.op, value.value), False)
        raise KeyError(value.op)

    def _attr(self, value: Node) -> Any:
        if variable := self._operator.spec.attrs[value.value].of:
            return self._signature[variable]
        chosen = self.chosen["attr", value.value]
        if value.type is Host.FLOATS:
            return tuple(map(to_float32, chosen))
        return to_float32(chosen) if value.type is Host.FLOAT else chosen


def _conjuncts(conditions: list[Node]) -> list[Node]:
    """Each counts on its own, so that the search can tell when it comes nearer."""
    return [part for part in walk(conditions, stop=lambda part: part.op != "and") if part.op != "and"]
