"""Finds the attrs, optional inputs and sizes that take each branch of a spec and break each of its conditions."""

import ast
import itertools
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from opgen.spec.signatures import Signature
from opgen.verify.cases.attr_values import (
    ORDINARY,
    as_text,
    bounds_of,
    branch_conditions,
    choices_of,
    conditions,
    near_multiples,
    numbers_in,
)
from opgen.verify.cases.stated import stated_form
from opgen.verify.forms import Form, has_lists
from opgen.verify.golden import Call, InvalidCall, group_limit, members_of
from opgen.verify.golden.steps import ALONG_ROWS, STRUCTURAL, Step
from opgen.verify.roles import attrs_used_as, may_be_structural
from opgen.verify.sizes import USUAL, Setting, Solver, Wish, at_least, exactly, principal_shape
from opgen.verify.sizes.obstacles import clauses
from opgen.verify.sizes.principal import size_attrs

_RANDOM_TRIES = 30
_TRIES_FOR_A_VALID_CALL = 300
_REFUSALS_PER_CONDITION = 4
_MOST_MEMBERS = 1025
_MOST_SPANNING = 6
# A spec may demand a larger call than the other cases would afford.
_FIRST_WISH = replace(USUAL, room=1 << 24)
_OTHER_RANKS = ((6, 5, 68), (2, 6, 4, 52), (2, 3, 4, 6, 18))

Predict = Callable[[Form], Call]


@dataclass(frozen=True)
class Settings:
    accepted: tuple[Form, ...] = ()  # each takes a way of its own; the first has the defaults, where they are valid
    refused: tuple[Form, ...] = ()
    has_defaults: bool = False


def structure(call: Call) -> Hashable:
    """Which axes the call reduces, scans, sorts or indexes, and which its views change. A loop repeats the same."""

    def of(step: Step) -> Hashable:
        if step.op == "arrange":
            return tuple(a == b for a, b in zip(step.shape, step.args[0].shape, strict=False))
        return tuple(step.value[1:] if step.op in ("gather", "scatter") else step.value)

    found = tuple(of(step) for step in call.steps if step.op in STRUCTURAL and step.op not in ("count", "carry"))
    return frozenset(found) if call.rounds else found


def spanning(accepted: Sequence[Form], predict: Predict) -> list[Form]:
    """A few of the calls that between them take every branch, on both engines, and reduce each way."""
    left = []
    for form in (*accepted[1:], *accepted[:1]):  # the defaults lose a draw
        call = predict(form)
        left.append((form, {*call.branches, call.falls_back, *((kind, 0 in axes) for kind, axes in _reductions(call))}))
    chosen: list[Form] = []
    while len(chosen) < _MOST_SPANNING and any(ways for _, ways in left):
        form, taken = max(left, key=lambda each: len(each[1]))
        chosen.append(form)
        left = [(each, ways - taken) for each, ways in left]
    return chosen


def _reductions(call: Call) -> list[tuple[str, tuple[int, ...]]]:
    return [step.value[:2] for step in call.steps if step.op in ALONG_ROWS]


def _has_lone_member(call: Call) -> bool:
    """A split into one piece is a plain copy, which shows little."""
    return any(len(members_of(name, call.outputs)) == 1 for name in call.spec.outputs)


class Explorer:
    """For the signatures of one kind. It finds the same calls under every seed; only their data differs."""

    def __init__(self, solver: Solver, signature: Signature, predict: Predict) -> None:
        self.solver, self.spec, self.signature, self.predict = solver, solver.spec, signature, predict
        spec = self.spec
        self.is_structural = may_be_structural(spec) or has_lists(spec)
        self.attrs = {name: attr for name, attr in spec.attrs.items() if attr.value is None and attr.of is None}
        self.bounds = {name: bounds_of(spec, name) for name in self.attrs}
        self.choices = {
            name: choices_of(spec, name, each, is_structural=self.is_structural) for name, each in self.attrs.items()
        }
        self.optional = [name for name, tensor in spec.inputs.items() if tensor.optional]
        counted = [f"len({name})" for name, tensor in spec.inputs.items() if tensor.list]
        counted += [tensor.shape[0] for tensor in spec.inputs.values() if group_limit(tensor) and tensor.shape]
        about = (each for each in conditions(spec) if any(text in ast.unparse(each) for text in counted))
        near = (int(number) + side for number in numbers_in(about) for side in (0, 1, -1))
        self.lengths = sorted({length for length in near if 1 <= length <= _MOST_MEMBERS})
        self._variations: dict[Hashable, list[Setting]] = {}

    def settings(self) -> Settings:
        start, has_defaults = self.start()
        if start is None:
            return Settings()
        ordinary = self._settled(start)
        accepted = self._telling(start, ordinary, self._around(ordinary), seeks_branches=True)
        return Settings(accepted, tuple(self._refused(ordinary)), has_defaults)

    def quick_settings(self) -> tuple[Form, ...]:
        """Only those that need no long search: each choice and optional input, and the other side of `fallback`."""
        start, _ = self.start()
        if start is None:
            return ()
        ordinary = self._settled(start)
        setting, choosing = Setting.of(self.spec, ordinary), ("bool", "str")
        numbers = {name: setting.attrs[name] for name, attr in self.attrs.items() if attr.type not in choosing}
        others = (each for each in self._neighbours(setting) if numbers.items() <= each.attrs.items())
        forms = (self._solve(each, self._wish(ordinary)) for each in others if each.members == setting.members)
        return self._telling(start, ordinary, forms, seeks_branches=self.spec.fallback is not None)

    def _settled(self, start: Form) -> Form:
        """Tells the solver of the first valid call, and gives the ordinary one."""
        self.solver.learn(start)
        self.solver.settle(self.predict(start))
        return self._ordinary(start)

    def _telling(
        self, start: Form, ordinary: Form, others: Iterator[Form | None], *, seeks_branches: bool
    ) -> tuple[Form, ...]:
        accepted: list[Form] = []
        seen: set[Hashable] = set()
        missing = self._for_branches(accepted, seen) if seeks_branches else ()
        for form in itertools.chain([start, ordinary], others, missing):
            if form is not None and form not in accepted and (call := self._call(form)):
                features = self._features(form, call)
                if not features <= seen or form == ordinary:
                    seen |= features
                    accepted.append(form)
        return tuple(accepted)

    def variations(self, setting: Setting, wish: Wish) -> list[Setting]:
        """Those that differ from it in one attr at most: one for each structure and branch at the wish's rank."""
        rank = len(wish.shape)
        small = Wish((7, 5, 3, 4, 2, 3, 2, 6)[:rank][:-1] + (12,) * bool(rank), exactly(rank), size=at_least(1))
        first = self._solve(setting, replace(small, rank=USUAL.rank), move_attrs=True)
        shape = principal_shape(self.spec, first) if first else small.shape
        if (key := (repr(setting), len(shape) if first else -rank - 1)) not in self._variations:
            found: dict[Hashable, Setting] = {}
            axes = attrs_used_as(self.spec, "view axis")  # a flip or a roll leaves no mark on a shape
            for each in (setting, *self._changed_attrs(setting)):
                if (form := self._solve(each, of_rank(shape))) and (call := self._call(form)):
                    found.setdefault((structure(call), call.branches, *map(each.attrs.get, axes)), each)
            self._variations[key] = list(found.values())
        return self._variations[key]

    def _solve(self, setting: Setting, wish: Wish, *, move_attrs: bool = False) -> Form | None:
        return self.solver.solve(self.signature, setting, wish, move_attrs=move_attrs)

    def _call(self, form: Form) -> Call | None:
        try:
            return self.predict(form)
        except InvalidCall:
            return None

    def _wish(self, form: Form) -> Wish:
        return of_rank(principal_shape(self.spec, form))

    def _changed_attrs(self, setting: Setting) -> Iterator[Setting]:
        for name, choices in self.choices.items():
            for value in sorted(choices, key=lambda choice: choice not in self.bounds[name]):
                yield setting.with_attrs({name: value})

    def _neighbours(self, setting: Setting) -> Iterator[Setting]:
        """The settings that differ in one thing."""
        yield from self._changed_attrs(setting)
        yield from (replace(setting, absent=setting.absent ^ {name}) for name in self.optional)
        yield from (replace(setting, members=members) for members in self.lengths)

    def _random_settings(self, count: int) -> Iterator[Setting]:
        random = Random(0)
        for _ in range(count if self.choices or self.optional else 0):
            attrs = {name: random.choice(choices) for name, choices in self.choices.items()}
            yield Setting(attrs, frozenset(name for name in self.optional if random.random() < 0.5))

    def start(self) -> tuple[Form | None, bool]:
        """A valid call, and whether it has the defaults. It grows from the spec's own cases, if it has any."""
        defaults = {name: attr.default for name, attr in self.attrs.items() if attr.default is not None}
        first = Setting({name: defaults.get(name, choices[0]) for name, choices in self.choices.items()})
        stated = [stated_form(self.spec, self.signature, case)[0] for case in self.spec.tests.cases]
        stated = [form for form in stated if self._call(form)]
        for known in stated:
            self.solver.learn(known)
        given = [replace(own := Setting.of(self.spec, form), attrs={**first.attrs, **own.attrs}) for form in stated]
        tries = [first, *given, *self._neighbours(first), *self._random_settings(_TRIES_FOR_A_VALID_CALL)]
        # Attrs such as a permutation decide the rank, and one axis would show little.
        rank = 2 * any(attr.type == "ints" and attr.default is None for attr in self.attrs.values())
        poor: tuple[Form | None, bool] = None, False
        for has_defaults, move_attrs in ((True, False), (False, False), (False, True)):
            settings = (each.with_attrs(defaults) if has_defaults else each for each in tries)
            for setting in {repr(each): each for each in settings}.values():
                if (form := self._solve(setting, _FIRST_WISH, move_attrs=move_attrs)) and (call := self._call(form)):
                    is_default = self._has_defaults(form, defaults)
                    if not _has_lone_member(call) and len(principal_shape(self.spec, form)) >= rank:
                        return form, is_default
                    poor = poor if poor[0] else (form, is_default)
            if poor[0]:
                break
        return poor

    def _has_defaults(self, form: Form, defaults: Mapping[str, Any]) -> bool:
        """The attrs that are sizes follow the wish, as a shape does."""
        return all(form.attrs[name] == value for name, value in defaults.items() if name not in size_attrs(self.spec))

    def _ordinary(self, form: Form) -> Form:
        """Moves each number off its default, since a default such as 0 or 1 hides mistakes, and gives each its own."""
        for name, attr in self.attrs.items():
            setting = Setting.of(self.spec, form)
            for value in self.choices[name] if attr.type in ORDINARY else ():
                is_new = value not in setting.attrs.values()
                changed = self._solve(setting.with_attrs({name: value}), self._wish(form)) if is_new else None
                if changed and (call := self._call(changed)) and not _has_lone_member(call):
                    form = changed
                    break
        return form

    def _around(self, form: Form) -> Iterator[Form | None]:
        setting, wish = Setting.of(self.spec, form), self._wish(form)
        for each in self._neighbours(setting):
            yield self._solve(each, wish)
        for shape in _OTHER_RANKS if self.is_structural else ():
            yield self._solve(setting, of_rank(shape))
        for each in self._random_settings(_RANDOM_TRIES if conditions(self.spec) else 0):
            yield self._solve(each, wish)

    def _for_branches(self, accepted: list[Form], seen: set[Hashable]) -> Iterator[Form | None]:
        """Solves for each side of a condition that no call so far has taken."""
        for condition, holds in itertools.product(branch_conditions(self.spec), (True, False)):
            is_fallback = self.spec.fallback and ast.dump(condition) == ast.dump(branch_conditions(self.spec)[-1])
            feature = ("falls back", holds) if is_fallback else (condition.lineno, condition.col_offset, holds)
            text = as_text(condition, holds)
            for form in list(accepted):
                if feature not in seen:
                    wish = replace(_FIRST_WISH, shape=principal_shape(self.spec, form), conditions=(text,))
                    yield self._solve(Setting.of(self.spec, form), wish, move_attrs=True)

    def _features(self, form: Form, call: Call) -> set[Hashable]:
        """What a call exercises. It is worth cases of its own if it has a feature that no earlier one had."""
        setting = Setting.of(self.spec, form)
        found: set[Hashable] = {*call.branches, ("falls back", call.falls_back), structure(call)}
        found.update(itertools.combinations(sorted(call.branches), 2))  # one branch may hide a mistake in another
        found |= {("absent", name, name in setting.absent) for name in self.optional}
        for name, value in setting.attrs.items():
            if self.attrs[name].type in ("bool", "str") or value in self.bounds[name]:
                found.add(("attr", name, value))
            elif self.attrs[name].type in ORDINARY:
                found.add(("negative", name, value < 0))
        return found

    def _refused(self, form: Form) -> Iterator[Form]:
        """Calls that break each condition or name a bad axis, by a little and in one way only."""
        setting, shape = Setting.of(self.spec, form), principal_shape(self.spec, form)
        near = [replace(form, attrs={**form.attrs, **each.attrs}) for each in self._changed_attrs(setting)]
        others = (each for each in self._neighbours(setting) if each.attrs == setting.attrs)
        near += [self.solver.literal(self.signature, each, shape) for each in others]
        broken = [
            self.solver.solve(self.signature, setting, wish, move_attrs=True, breaking=(text, number))
            for text in self.spec.require
            for number, clause in enumerate(clauses(text))
            for wish in (Wish(shape), *(Wish(shape, conditions=(each,)) for each in near_multiples(clause)))
        ]
        counts: Counter[str] = Counter()
        for each in {str(each): each for each in (*broken, *near) if each}.values():
            try:
                self.predict(each)
            except InvalidCall as refusal:
                counts[reason := str(refusal) if refusal.kind == "require" else refusal.kind] += each not in broken
                if refusal.kind in ("require", "axis") and counts[reason] <= _REFUSALS_PER_CONDITION:
                    yield each


def of_rank(shape: tuple[int, ...]) -> Wish:
    return Wish(shape, exactly(len(shape)), size=at_least(1))
