"""Does the int64 work of stages with indices in int32, wherever the result is the same.

`arange` and PyTorch's indices are int64, which some chips compute as pairs of words. An int64 value has two narrow
forms. Its low word is the value itself if that fits. The nearest int32 is enough to compare it with one that fits.
"""

from dataclasses import replace
from functools import reduce

from opgen.dtypes import DType
from opgen.formula import host
from opgen.formula.functions import FUNCTIONS, Rule
from opgen.formula.graph import Level, Node, const, node, walk
from opgen.formula.intrinsics import Intrinsic
from opgen.formula.numbers import cast
from opgen.plan.model import Assumption, Indexing, Plan, Resident, Stage, scatter_of
from opgen.schedule.magnitudes import LARGEST, Magnitudes, host_integer, operands_of

_I32, _I64 = DType.INT32, DType.INT64
_CHOICES = ("where", "if")
_WRAPPING = ("add", "subtract", "multiply", "negative", "bitwise_and", "bitwise_or", "bitwise_xor", "invert", *_CHOICES)
_MONOTONIC = ("minimum", "maximum", *_CHOICES)
_DEAR = ("multiply", "floor_divide", "remainder", "fmod")
_EXACT = ("abs", "sign", "right_shift", *_DEAR)  # the same in int32, if their operands fit too


def narrowed(plan: Plan, *, may_assume: bool) -> Plan:
    """Where sizes or attrs decide whether values fit, it may assume so: if that saves much, or adds no general plan."""
    stages, assumptions = list[Stage](), list(plan.assumptions)
    for stage in plan.stages:
        if isinstance(stage, Resident):
            stages.append(replace(stage, phases=narrowed(Plan(stage.phases), may_assume=False).stages))
            continue
        if not stage.is_indexed:
            stages.append(stage)
            continue
        narrower = _Narrower(stage, may_assume=False)
        if may_assume and not stage.is_looped:
            bolder = _Narrower(stage, may_assume=True)
            if bolder.condition is not host.TRUE and (plan.assumptions or bolder.dear_steps < narrower.dear_steps):
                narrower, condition = bolder, host.disjunction(host.negation(stage.when), bolder.condition)
                assumptions.append(Assumption("index arithmetic fits 32 bits", condition))
        stages.append(narrower.stage())
    return Plan(tuple(stages), tuple(assumptions))


class _Narrower:
    def __init__(self, stage: Stage, *, may_assume: bool) -> None:
        self._stage, self._may_assume = stage, may_assume
        self._known = Magnitudes(stage.outputs.values(), stage.loads)
        self._new: dict[Node, Node] = {}  # of the same dtype
        self._low: dict[Node, Node] = {}
        self._nearest: dict[Node, Node] = {}
        self._assumed: dict[Node, list[Node]] = {}  # for a new node, the sizes that must be small
        self._sizes: list[Node] = []  # for the node in hand
        for value in walk(stage.outputs.values(), stop=lambda value: value.level <= Level.HOST):
            same = self._rebuilt(value)
            if value.type is _I64:
                self._narrow(value, same)
            else:
                self._new[value] = self._noted(self._from_narrow(value)) or same
        self._reached = set(walk(self._new[value] for value in stage.outputs.values()))

    @property
    def condition(self) -> Node:
        """A size is no less than those that it is found from, so they need no test of their own."""
        sizes = dict.fromkeys(size for value, own in self._assumed.items() if value in self._reached for size in own)
        inner = set(walk(arg for size in sizes for arg in size.args))
        tests = (host.call("less", size, LARGEST) for size in sizes if size not in inner)
        return reduce(host.conjunction, tests, host.TRUE)

    @property
    def dear_steps(self) -> int:
        return sum(each.op in _DEAR and each.type is _I64 and each.level is Level.TENSOR for each in self._reached)

    def stage(self) -> Stage:
        stage, new = self._stage, self._new

        def named(value: Node) -> Node:
            forms = (each[value] for each in (new, self._low, self._nearest) if value in each)
            return next((form for form in forms if form in self._reached), value)

        return replace(
            stage,
            stores=tuple(replace(store, value=new[store.value]) for store in stage.stores),
            statements=tuple(replace(each, value=named(each.value)) for each in stage.statements),
            places={named(value): place for value, place in stage.places.items()},
            exact_means=frozenset(map(named, stage.exact_means)),
        )

    def _rebuilt(self, value: Node) -> Node:
        if value.level <= Level.HOST:
            return value
        args = [self._new[arg] for arg in value.args]
        scatter = scatter_of(value)
        if value.op == "gather" or scatter:
            # The scalar unit has 64 bits.
            is_scalar = (scatter.indexing if scatter else value.value) is Indexing.RUNS
            args[1:] = value.args[1:] if is_scalar else [self._exact(arg) or self._new[arg] for arg in value.args[1:]]
        rebuilt = node(value.op, tuple(args), value.type, value.value, value.level)
        return self._noted(rebuilt) or rebuilt

    def _noted(self, result: Node | None) -> Node | None:
        """Ties what has been assumed to the node that needs it."""
        sizes, self._sizes = self._sizes, []
        if result and sizes:
            self._assumed.setdefault(result, []).extend(sizes)
        return result

    def _fits(self, value: Node, *, strictly: bool = False) -> bool:
        """Whether its low word is the same number, if need be by an assumption."""
        if self._known.is_small(value) if strictly else self._known.fits(value):
            return True
        size = self._known.sizes.get(value)
        if not self._may_assume or size is None or (size.op == "const" and size.value >= LARGEST):
            return False
        self._sizes.append(size)
        return True

    def _exact(self, value: Node, *, strictly: bool = False) -> Node | None:
        return self._low[value] if value.type is _I64 and self._fits(value, strictly=strictly) else None

    def _narrow(self, value: Node, same: Node) -> None:
        """Finds the three forms of an int64 value."""
        low = self._low_word(value)
        self._low[value] = low or cast(same, _I32)
        self._new[value] = same
        if low and value.op != "cast" and value.level is Level.TENSOR and self._fits(value):
            self._new[value] = self._noted(cast(low, _I64)) or same
        self._nearest[value] = self._low[value] if self._known.fits(value) else self._saturated(value)

    def _low_word(self, value: Node) -> Node | None:
        """Unless it must be cut from the whole."""
        if number := host_integer(value):
            return cast(number, _I32)
        if value.op == "const" or (value.op == "cast" and value.args[0] in self._known.ranges):
            return cast(self._new.get(value.args[0], value.args[0]) if value.args else value, _I32)
        if value.level <= Level.HOST:
            return None
        operands = operands_of(value)
        if value.op in _WRAPPING:
            return self._in_int32(value, [self._low[arg] for arg in operands])
        if value.op in _MONOTONIC:
            return self._noted(self._saturated(value) if self._fits(value) else None)
        is_exact = value.op in _EXACT and all(map(self._fits, (*operands, value)))
        return self._noted(self._in_int32(value, [self._low[arg] for arg in operands]) if is_exact else None)

    def _saturated(self, value: Node) -> Node:
        if number := host_integer(value):
            return cast(host.call("maximum", host.call("minimum", number, LARGEST), -LARGEST - 1), _I32)
        if value.op == "const":
            return const(max(min(value.value, LARGEST), -LARGEST - 1), _I32)
        if value.op == "cast" and value.args[0].type is DType.FLOAT32 and value.level > Level.HOST:
            return cast(self._new[value.args[0]], _I32)
        if value.op in _MONOTONIC and value.level > Level.HOST:
            return self._in_int32(value, [self._nearest[arg] for arg in operands_of(value)])
        return node(Intrinsic.SATURATE, (self._new[value],), _I32)

    def _in_int32(self, value: Node, operands: list[Node]) -> Node:
        condition = [self._new[value.args[0]]] if value.op in _CHOICES else []
        return node(value.op, (*condition, *operands), _I32)

    def _from_narrow(self, value: Node) -> Node | None:
        """A result of another dtype, from the narrow forms of int64 operands."""
        if value.level <= Level.HOST or not value.args or any(arg.type is not _I64 for arg in value.args):
            return None
        first = value.args[0]
        if value.op == "cast" and first.op not in ("reduce", "scan"):
            if value.dtype.is_integer and value.dtype.size <= 4:
                return cast(self._low[first], value.dtype)
            exact = (
                self._nearest[first] if value.type is DType.BOOL else value.type is DType.FLOAT32 and self._exact(first)
            )
            return cast(exact, value.dtype) if exact else None
        if value.op not in FUNCTIONS or FUNCTIONS[value.op].rule is not Rule.COMPARE:
            return None
        for side in sorted(value.args, key=lambda arg: not self._known.is_small(arg)):
            if small := self._exact(side, strictly=True):
                return node(
                    value.op, tuple(small if arg is side else self._nearest[arg] for arg in value.args), value.type
                )
        return None
