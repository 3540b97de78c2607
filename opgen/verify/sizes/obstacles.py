"""What stands between some sizes and the call that is wanted."""

import ast
import itertools
import math
import re
from bisect import bisect
from collections.abc import Collection, Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple, cast

from opgen.verify.forms import Form
from opgen.verify.golden import Call, InvalidCall, plan_call
from opgen.verify.golden.call import run_formula, stated_shapes
from opgen.verify.golden.steps import Known
from opgen.verify.golden.tracing import parse_expression
from opgen.verify.sizes.unknowns import Point, Unknowns
from opgen.verify.sizes.watcher import Watcher
from opgen.verify.sizes.wish import Wish

# An obstacle weighs more the earlier it stops a call. One that weighs less than BLOCKING is only a blemish.
_WISH, _CONDITION, _FORMULA, _LATE, _COSTLY, BLOCKING, _BLEMISH = 1.2, 1.0, 0.9, 0.3, 0.15, 0.1, 0.001
_WORK_OF_A_PIECE, _WORK_OF_A_ROUND = 4096, 8192  # in elements, for the golden
_WORK_IN_A_LOOP = 4  # for each element of a round's largest value, with its witnesses


@dataclass(frozen=True)
class Obstacle:
    kind: str
    place: Hashable
    sizes: tuple[int, ...]  # the numbers that it is about, from which repairs are guessed
    weight: float
    pairs: int = 0  # how many pairs at the start of `sizes` should meet, or be a multiple and its factor


@lru_cache(maxsize=1024)
def clauses(condition: str) -> tuple[ast.expr, ...]:
    """The parts of a condition that must each hold."""

    def split(part: ast.expr) -> Iterator[ast.expr]:
        match part:
            case ast.BoolOp(ast.And(), operands):
                for operand in operands:
                    yield from split(operand)
            case ast.Compare(left, ops, rights):
                yield from (ast.Compare(a, [op], [b]) for a, op, b in zip([left, *rights], ops, rights, strict=False))
            case _:
                yield part

    return tuple(split(parse_expression(condition)))


@lru_cache(maxsize=1024)
def _variables(condition: str, clause: int) -> frozenset[str]:
    nodes = list(ast.walk(clauses(condition)[clause]))
    functions = {node.func for node in nodes if isinstance(node, ast.Call)}
    return frozenset(node.id for node in nodes if isinstance(node, ast.Name) and node not in functions)


@lru_cache(maxsize=256)
def assigned_names(formula: str) -> frozenset[str]:
    nodes = ast.walk(ast.parse(formula.strip()))
    return frozenset(node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))


class _Sizes(NamedTuple):
    """What a search needs of a valid call."""

    work: int
    dims: tuple[int, ...]  # of all its values
    has_empty_value: bool


@dataclass(frozen=True)
class Problem:
    unknowns: Unknowns
    wish: Wish
    require: tuple[str, ...]
    breaking: tuple[str, int] | None = None  # a clause of `require` that must fail
    tied: Collection[frozenset[str]] = ()  # pairs of named dims that the spec forces to be equal
    traced: dict[Hashable, _Sizes | Obstacle] = field(default_factory=dict)  # by call; all searches may share it

    @cached_property
    def _early_conditions(self) -> tuple[str, ...]:
        """Those of the wish that read nothing that the formula assigns."""
        spec = self.unknowns.spec
        assigned = assigned_names(spec.compute) - spec.inputs.keys()
        return tuple(each for each in self.wish.conditions if assigned.isdisjoint(re.findall(r"\w+", each)))

    @cached_property
    def divides(self) -> bool:
        spec = self.unknowns.spec
        patterns = (str(tensor.shape) for tensor in spec.inputs.values())
        return any("//" in text for text in (spec.compute, *self.require, *self.wish.conditions, *patterns))

    def needs_formula(self, obstacle: Obstacle) -> bool:
        """Whether only tracing the formula, which takes most of the time, can find this obstacle."""
        return obstacle.kind not in ("wish", "pattern") and (obstacle.kind != "condition" or obstacle.weight == _LATE)

    def is_ruled_out_by_attrs(self) -> bool:
        """Whether a condition fails that reads only attrs which cannot change. No sizes could then help."""
        unknowns = self.unknowns
        fixed = {name for name, attr in unknowns.spec.attrs.items() if attr.value is None} - unknowns.movable
        with suppress(InvalidCall):
            tracer, _ = unknowns.trace(unknowns.start(self.wish.shape))
            broken = _broken(tracer, self.require, _CONDITION, self.breaking)
            return any(_variables(*cast(tuple[str, int], each.place)) <= fixed for each in broken)
        return False

    def keeps_wish(self, point: Point) -> bool:
        with suppress(InvalidCall):
            return not any(self.wish.misses(self.unknowns.principal_shape(point)))
        return False

    def assess(self, point: Point, *, with_formula: bool | None = True) -> tuple[Form | None, list[Obstacle]]:
        """With None, the formula is traced only if nothing else is in the way."""
        unknowns = self.unknowns
        try:
            tracer, shapes = unknowns.trace(point)
        except InvalidCall:
            return None, [Obstacle("pattern", None, _all_sizes(point), 4 * _CONDITION)]
        form = unknowns.form(point, shapes)
        found = [
            Obstacle("pattern", name, (*shape, *shapes[name]), _CONDITION)
            for name, shape in unknowns.given.items()
            if shape != shapes[name] and unknowns.present[name].shape is not None
        ]
        found += _broken(tracer, self.require, _CONDITION, self.breaking)
        is_allowed = not found
        found += _broken(tracer, self._early_conditions, _WISH)
        misses = self.wish.misses(shapes[unknowns.principal])
        missed = [Obstacle("wish", name, sizes, _WISH, len(sizes) // 2) for name, sizes in misses]
        # A call that is meant to break a condition need not have a value.
        if is_allowed and self.breaking is None and (not found + missed if with_formula is None else with_formula):
            found += self._of_the_call(form, tracer, point)
        return form, found + missed

    def _of_the_call(self, form: Form, tracer: Watcher, point: Point) -> Iterator[Obstacle]:
        tracer.most_pieces = max(2 * self.unknowns.setting.members, self.wish.room // _WORK_OF_A_PIECE)
        tracer.most_rounds = 0
        key = tuple(form.inputs.items()), repr(form.attrs), form.signature, tracer.most_pieces
        if key not in self.traced:
            self.traced[key] = self._trace(form, tracer, point)
        if isinstance(found := self.traced[key], Obstacle):
            yield found
            return
        if late := tuple(each for each in self.wish.conditions if each not in self._early_conditions):
            self._run(tracer)
            for name, tensor in self.unknowns.present.items():  # the formula may have used an input's name again
                self.unknowns.introduce(tracer, name, form.inputs[f"{name}[0]" if tensor.list else name].shape)
            yield from _broken(tracer, late, _LATE)
        yield from self._of_its_sizes(found, point)

    def _trace(self, form: Form, tracer: Watcher, point: Point) -> _Sizes | Obstacle:
        spec = self.unknowns.spec
        try:
            call = plan_call(
                spec, form.inputs, form.attrs, form.signature, most_pieces=tracer.most_pieces, most_rounds=0
            )
        except InvalidCall as fault:
            with suppress(InvalidCall):
                self._run(tracer)
            (line, column), sizes = tracer.stops.get(str(fault), ((1 << 16, 0), _all_sizes(point)))
            return Obstacle(fault.kind, (line, column), sizes, _FORMULA - 0.4 * (1 - 1 / (1 + line + column / 1000)))
        shapes = [info.shape for info in (*form.inputs.values(), *call.outputs.values())]
        shapes += dict.fromkeys(step.shape for step in call.steps)
        sizes = tuple(map(math.prod, shapes))
        return _Sizes(max(work_of(call), *sizes), tuple(dict.fromkeys(itertools.chain(*shapes))), 0 in sizes)

    def _run(self, tracer: Watcher) -> None:
        spec = self.unknowns.spec
        run_formula(spec, self.unknowns.signature, tracer, stated_shapes(spec, tracer))

    def _of_its_sizes(self, sizes: _Sizes, point: Point) -> Iterator[Obstacle]:
        if (work := sizes.work) > self.wish.fair_work:
            weight = _COSTLY if work > self.wish.most_work else _BLEMISH
            yield Obstacle("work", None, (work, self.wish.fair_work), weight * (2 - self.wish.fair_work / work))
        if self.wish.size.start and not self.wish.may_be_empty and sizes.has_empty_value:
            written = map(int, re.findall(r"\b\d+\b", self.unknowns.spec.compute))  # such as where a slice starts
            yield Obstacle("empty", None, tuple(dict.fromkeys((*sizes.dims, *written))), _LATE)
        for pair in itertools.combinations(self.unknowns.dims, 2):
            is_settled = self.unknowns.settled.keys() >= set(pair)
            if point[pair[0]] == point[pair[1]] > (1,) and frozenset(pair) not in self.tied and not is_settled:
                yield Obstacle("equal", pair, point[pair[0]], _BLEMISH)


def work_of(call: Call) -> int:
    """The elements of the largest value, or as many as the rounds of its loops are worth."""
    starts, of_a_round = [each.start for each in call.looped], _WORK_OF_A_ROUND
    for step in call.steps if starts else ():
        # A store has the shape of its whole target, but a round touches only a part.
        if step.op not in ("arrange", "scatter") and step.serial in call.looped[bisect(starts, step.serial) - 1]:
            of_a_round = max(of_a_round, _WORK_IN_A_LOOP * math.prod(step.shape))
    rounds = sum(call.rounds) * of_a_round
    return max(rounds, *(math.prod(step.shape) for step in call.steps), 0)


def _broken(
    tracer: Watcher, conditions: tuple[str, ...], weight: float, breaking: tuple[str, int] | None = None
) -> Iterator[Obstacle]:
    for condition in conditions:
        for number, clause in enumerate(clauses(condition)):
            known = [tracer.names.get(name) for name in _variables(condition, number)]
            if all(isinstance(each, Known) for each in known):
                holds, sizes, pairs = _verdict_on_numbers(_Asked((condition, number, repr(known)), tracer, clause))
            else:
                holds, sizes, pairs = _verdict(tracer, clause)
            if holds == ((condition, number) == breaking):
                yield Obstacle("condition", (condition, number), sizes, weight, pairs)


def _verdict(tracer: Watcher, clause: ast.expr) -> tuple[bool, tuple[int, ...], int]:
    """Whether it holds, the numbers in it, and how many pairs those start with."""
    try:
        holds = tracer.holds_all(clause)
    except InvalidCall:
        holds = False
    return holds, (*itertools.chain(*tracer.pairs), *tracer.sizes()), len(tracer.pairs)


@dataclass(frozen=True)
class _Asked:
    key: Hashable
    tracer: Watcher = field(compare=False)
    clause: ast.expr = field(compare=False)


@lru_cache(maxsize=2048)
def _verdict_on_numbers(asked: _Asked) -> tuple[bool, tuple[int, ...], int]:
    """A search moves one size at a time, so most clauses have been asked before."""
    return _verdict(asked.tracer, asked.clause)


def _all_sizes(point: Point) -> tuple[int, ...]:
    return tuple(itertools.chain(*point.values()))
