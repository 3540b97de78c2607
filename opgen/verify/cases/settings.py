"""Finds attrs, optional inputs and shapes that take each branch of a spec and break each of its conditions."""

import ast
import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, permutations
from random import Random
from typing import Any, TypeGuard

from opgen.spec.model import Attr, Spec
from opgen.spec.signatures import Signature
from opgen.verify.forms import USUAL_MEMBERS, USUAL_SHAPE, Form, Shape, form_near
from opgen.verify.golden import Call, InvalidCall, members_of
from opgen.verify.golden.steps import STRUCTURAL

_RANDOM_TRIES = 30
_TRIES_FOR_A_VALID_CALL = 2000
_REFUSALS_PER_CONDITION = 4
_MOST_MEMBERS = 1025
_MOST_ELEMENTS = 1 << 22
_ORDINARY = {"float": (0.75, 1.75, -0.375, 0.001, 3.0), "int": (3, 2, 1, 0, -1, -2)}


@dataclass(frozen=True)
class Setting:
    """All that a caller chooses but dtypes and data."""

    attrs: Mapping[str, Any]
    absent: frozenset[str] = frozenset()
    shape: Shape = USUAL_SHAPE
    members: int = USUAL_MEMBERS  # of each list among the inputs

    def form(self, spec: Spec, signature: Signature, shape: Shape | None = None) -> Form:
        return form_near(spec, signature, self.attrs, self.shape if shape is None else shape, self.absent, self.members)


@dataclass(frozen=True)
class Settings:
    accepted: tuple[Setting, ...]  # the first has the defaults, where they are valid
    refused: tuple[Setting, ...]


def similar_shapes(known: Shape, elements: int) -> tuple[Shape, ...]:
    """Shapes of about this size, which a spec may well allow if it allows the known one."""
    rows = -(-elements // max(math.prod(known[1:]), 1))
    repeats = -(-elements // max(math.prod(known), 1))
    return (rows, *known[1:]), (repeats, *known), (repeats * math.prod(known[:1]), *known[1:])


def conditions(spec: Spec) -> list[ast.expr]:
    texts = [*spec.require, *([spec.fallback.when] if spec.fallback else [])]
    branches = [node.test for node in ast.walk(ast.parse(spec.compute.strip())) if isinstance(node, ast.IfExp)]
    return [ast.parse(f"({text}\n)", mode="eval").body for text in texts] + branches


def names_in(expressions: Iterable[ast.AST]) -> set[str]:
    return {node.id for expression in expressions for node in ast.walk(expression) if isinstance(node, ast.Name)}


def _numbers_in(expressions: list[ast.expr]) -> list[float]:
    numbers: list[float] = []
    for node in (node for expression in expressions for node in ast.walk(expression)):
        match node:
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
                numbers.append(-number)
            case ast.Constant(int() | float() as number):
                numbers.append(number)
    return [number for number in dict.fromkeys(numbers) if abs(number) < 2**62]


class _Search:
    def __init__(self, spec: Spec, signature: Signature, predict: Callable[[Form], Call], is_structural: bool) -> None:
        self.is_structural = is_structural
        self.spec, self.signature, self.predict = spec, signature, predict
        self.random = Random(0)  # the same cases under every seed; only their data differs
        self.conditions = conditions(spec)
        self.attrs = {name: attr for name, attr in spec.attrs.items() if attr.value is None and attr.of is None}
        self.bounds = {name: self._bounds(name) for name in self.attrs}
        self.choices = {name: self._choices(name, attr) for name, attr in self.attrs.items()}
        self.optional = [name for name, tensor in spec.inputs.items() if tensor.optional]
        self.shapes = self._shapes()
        lists = {name for name, tensor in spec.inputs.items() if tensor.list}
        near = (int(number) + side for name in lists for number in self._length_bounds(name) for side in (0, 1, -1))
        self.lengths = sorted({length for length in near if 1 <= length <= _MOST_MEMBERS})

    def _length_bounds(self, name: str) -> list[float]:
        return _numbers_in([each for each in self.conditions if f"len({name})" in ast.unparse(each)])

    def _bounds(self, name: str) -> list[float]:
        """The numbers that an attr is compared with. A condition on a name in the formula may stand for any attr."""
        assigned = names_in([ast.parse(self.spec.compute.strip())]) - {*self.spec.attrs, *self.spec.inputs}
        return _numbers_in([each for each in self.conditions if names_in([each]) & {name, *assigned}])

    def _choices(self, name: str, attr: Attr) -> list[Any]:
        bounds = self.bounds[name]
        member = attr.type.removesuffix("s")
        found: list[Any]
        if attr.type == "bool":
            found = [False, True]
        elif attr.type == "str":
            constants = (node for each in self.conditions for node in ast.walk(each) if isinstance(node, ast.Constant))
            found = list(attr.choices) or ["text", *(node.value for node in constants if isinstance(node.value, str))]
        elif member == "float":
            beside = [bound + side * max(abs(bound), 1) / 4 for bound in bounds for side in (1, -1)]
            found = [*_ORDINARY["float"], *map(float, bounds), *beside]
        else:
            found = [*_ORDINARY["int"], *(int(bound) + side for bound in bounds for side in (0, 1, -1))]
        if attr.type in ("ints", "floats"):
            runs = [tuple(found[start : start + length]) for length in range(5) for start in range(len(found))]
            found = [*runs, *((number,) * length for number in found for length in (2, 3, 4))]
            if attr.type == "ints":
                found += [USUAL_SHAPE[-1:], USUAL_SHAPE]
            if attr.type == "ints" and self.is_structural:
                found = [
                    (-1,),
                    (0,),
                    (0, -1),
                    (1, -1),
                    USUAL_SHAPE[-1:],
                    *found,
                    *permutations(range(3)),
                    (0, 2),
                    (1, 3),
                ]
        return list(dict.fromkeys(found))

    def _shapes(self) -> list[Shape]:
        about_shapes = [each for each in self.conditions if names_in([each]) - {*self.spec.attrs, *self.spec.dtypes}]
        numbers = [int(number) for number in _numbers_in(about_shapes) if 0 <= number < _MOST_ELEMENTS]
        sizes = dict.fromkeys(size for number in numbers for size in (number, number + 1, 2 * number, number - 1))
        shapes: list[Shape] = [USUAL_SHAPE]
        if self.is_structural:
            shapes += [(36, 66), (6, 6, 68), (2, 6, 4, 52), (2, 3, 4, 6, 18)]
        if about_shapes:
            shapes += [(*(2,) * (rank - 1), 67) for rank in range(1, 9)] + [(67, 67), (36, 64), ()]
        for size in (size for size in sizes if size >= 0):
            shapes += [(size,), (3, size), (size, 3), (2, 3, size), (2, size, 3, 5), (size, size)]
        return [shape for shape in dict.fromkeys(shapes) if math.prod(shape) <= 2 * _MOST_ELEMENTS]

    def outcome(self, setting: Setting) -> Call | InvalidCall:
        try:
            return self.predict(setting.form(self.spec, self.signature))
        except InvalidCall as refusal:
            return refusal

    def neighbours(self, setting: Setting) -> Iterator[Setting]:
        """The settings that differ in one thing."""
        for name, choices in self.choices.items():
            for value in sorted(choices, key=lambda choice: choice not in self.bounds[name]):
                yield replace(setting, attrs={**setting.attrs, name: value})
        for name in self.optional:
            yield replace(setting, absent=setting.absent ^ {name})
        for shape in self.shapes:
            yield replace(setting, shape=shape)
        for members in self.lengths:
            yield replace(setting, members=members)

    def any_setting(self) -> Setting:
        return Setting(
            {name: self.random.choice(choices) for name, choices in self.choices.items()},
            frozenset(name for name in self.optional if self.random.random() < 0.5),
            self.random.choice(self.shapes),
        )

    def start(self) -> Setting | None:
        """The valid setting that is nearest to the defaults."""
        attrs = {
            name: self.choices[name][0] if attr.default is None else attr.default for name, attr in self.attrs.items()
        }
        stated = [
            Setting({**attrs, **{name: value for name, value in case.attrs.items() if name in attrs}}, shape=shape)
            for case in self.spec.tests.cases
            for shape in (USUAL_SHAPE, *(each for each in case.shapes.values() if _is_shape(each)))
        ]
        tries = chain(
            [Setting(attrs)],
            self.neighbours(Setting(attrs)),
            stated,
            (self.any_setting() for _ in range(_TRIES_FOR_A_VALID_CALL)),
        )
        poor = None
        for each in tries:
            call = self.outcome(each)
            if isinstance(call, Call) and all(0 not in step.shape for step in call.steps) and 0 not in call.shape:
                if not _has_lone_member(call):
                    return each
                poor = poor or each
        return poor

    def ordinary(self, setting: Setting) -> Setting:
        """Moves each number off its default, since a default such as 0 or 1 hides mistakes, and gives each its own."""
        for name, attr in self.attrs.items():
            taken = list(setting.attrs.values())
            for value in self.choices[name] if attr.type in _ORDINARY else ():
                changed = replace(setting, attrs={**setting.attrs, name: value})
                if (
                    value not in taken
                    and isinstance(call := self.outcome(changed), Call)
                    and not _has_lone_member(call)
                ):
                    setting = changed
                    break
        return setting

    def features(self, setting: Setting, call: Call) -> set[Hashable]:
        """What a call exercises. A setting is worth a case if it has a feature that no earlier one had."""
        found: set[Hashable] = {*call.branches, ("falls back", call.falls_back), structure(call)}
        found |= {("absent", name, name in setting.absent) for name in self.optional}
        for name, value in setting.attrs.items():
            if self.attrs[name].type in ("bool", "str") or value in self.bounds[name]:
                found.add(("attr", name, value))
            elif self.attrs[name].type in _ORDINARY:
                found.add(("negative", name, value < 0))
        return found


def _has_lone_member(call: Call) -> bool:
    """A split into one piece is a plain copy, which shows little."""
    return any(len(members_of(name, call.outputs)) == 1 for name in call.spec.outputs)


def structure(call: Call) -> Hashable:
    """Which axes the call reduces, and which its views change."""
    return tuple(
        step.value
        if step.op == "reduce"
        else tuple(a == b for a, b in zip(step.shape, step.args[0].shape, strict=False))
        for step in call.steps
        if step.op in STRUCTURAL
    )


def _is_shape(value: Any) -> TypeGuard[Shape]:
    return isinstance(value, tuple) and all(isinstance(dim, int) for dim in value)


def variations(
    spec: Spec, signature: Signature, predict: Callable[[Form], Call], setting: Setting
) -> Iterator[Setting]:
    """The valid settings of this shape that differ from it in one attr at most, one for each structure and branch."""
    search, seen = _Search(spec, signature, predict, is_structural=True), set()
    shape = setting.shape
    own = [
        replace(setting, attrs={**setting.attrs, name: shape[start:]})
        for name, attr in search.attrs.items()
        if attr.type == "ints"
        for start in (-1, 1)
    ]
    for each in (setting, *search.neighbours(setting), *own):
        call = search.outcome(each) if (each.shape, each.absent) == (shape, setting.absent) else None
        if isinstance(call, Call):
            is_near = any(info.shape[-1:] == shape[-1:] for info in each.form(spec, signature).inputs.values())
            if is_near and (key := (structure(call), call.branches)) not in seen:
                seen.add(key)
                yield each


def find_settings(spec: Spec, signature: Signature, predict: Callable[[Form], Call], is_structural: bool) -> Settings:
    search = _Search(spec, signature, predict, is_structural)
    start = search.start()
    if start is None:
        return Settings((), ())
    ordinary = search.ordinary(start)
    accepted: list[Setting] = []
    refused: list[Setting] = []
    seen: set[Hashable] = set()
    refusals: Counter[str] = Counter()
    mixed = [search.any_setting() for _ in range(_RANDOM_TRIES if search.conditions else 0)]
    for setting in (start, ordinary, *search.neighbours(ordinary), *mixed):
        if setting in accepted or setting in refused:
            continue
        outcome = search.outcome(setting)
        if isinstance(outcome, Call):
            features = search.features(setting, outcome)
            if not features <= seen or setting == ordinary:
                seen |= features
                accepted.append(setting)
        elif outcome.kind in ("require", "axis"):
            refusals[reason := str(outcome) if outcome.kind == "require" else outcome.kind] += 1
            refused += [setting] * (refusals[reason] <= _REFUSALS_PER_CONDITION)
    return Settings(tuple(accepted), tuple(refused))
