"""Calls that take no new way through the spec, but might through its code: notable values, choices and boundaries."""

import ast
import itertools
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import Any

from opgen.verify.cases.attr_values import NOTABLE, conditions, names_in
from opgen.verify.cases.case import Case
from opgen.verify.cases.lengths import with_short_rows
from opgen.verify.cases.settings import Explorer, of_rank, spanning
from opgen.verify.cases.subject import Subject
from opgen.verify.forms import Form
from opgen.verify.golden.steps import MAX_RANK
from opgen.verify.roles import attr_roles, attrs_used_as
from opgen.verify.sizes import USUAL, Setting, Wish, principal_shape
from opgen.verify.sizes.obstacles import clauses

_MOST_COMBINATIONS = 48
_MOST_BOUNDS = 40
_MOST_PARTS = 128
_USUAL_REACH = 8  # usual data stays below it
# By how much the left side may differ from the right, if the comparison is required.
_ORDERINGS: dict[type[ast.cmpop], tuple[int, ...]] = {ast.Lt: (-1,), ast.LtE: (0, -1), ast.Gt: (1,), ast.GtE: (0, 1)}

_Probe = tuple[str, Form | None]


def probe_cases(subject: Subject, explorer: Explorer, accepted: Sequence[Form]) -> Iterator[Case]:
    """Each starts with the data of the first accepted call that takes its branches, unless that falls short."""
    harness = subject.harness
    by_branches = {harness.predict(form).branches: subject.like(form) for form in reversed(accepted)}
    bases = [subject.like(form) for form in spanning(accepted, harness.predict)]
    usual = subject.like(accepted[min(1, len(accepted) - 1)])
    probes = _notable_values(explorer, bases), _choices(explorer, usual, bases), _bounds(usual)
    for name, form in itertools.chain(*probes):
        if form and form not in accepted and (call := harness.accepts(form)):
            like = by_branches.setdefault(call.branches, subject.like(form))
            new = set(call.thresholds) - set(harness.predict(like.form).thresholds)
            yield (subject.like(form) if max(map(abs, new), default=0) > _USUAL_REACH else like).case(name, form)


def _solve(base: Subject, setting: Setting, wish: Wish, *, move_attrs: bool = False) -> Form | None:
    """On either engine."""
    return base.solver.solve(base.signature, setting, wish, move_attrs=move_attrs)


def _telling_shape(base: Subject) -> Wish:
    """An index, a truth value or a product says little of a long row, so it takes many short ones."""
    form = (base.harness.predict(base.form).saturates and with_short_rows(base)) or base.form
    return of_rank(principal_shape(base.spec, form))


def _notable_values(explorer: Explorer, bases: Sequence[Subject]) -> Iterator[_Probe]:
    for name, attr in explorer.attrs.items():
        near = [attr.default + side for side in (0, 1, -1)] if type(attr.default) is int else [attr.default]
        values = list(dict.fromkeys((*NOTABLE[attr.type], *near))) if attr.type in NOTABLE else []
        if name == attr_roles(explorer.spec).get("parts"):  # the golden follows each piece
            values = [value for value in values if value is not None and value <= _MOST_PARTS]
        if name in attrs_used_as(explorer.spec, "view axis"):
            values = [value for value in values if value is not None and value < MAX_RANK]
        for (number, base), value in itertools.product(enumerate(bases), values):
            if value is not None and value != base.form.attrs[name]:
                setting = base.setting.with_attrs({name: value})
                wish = replace(_telling_shape(base), may_be_empty=True)
                form = _solve(base, setting, wish) or _solve(base, setting, replace(wish, rank=USUAL.rank))
                yield f"{name}={value}" + (f"-{number + 1}" if number else ""), form


def _choices(explorer: Explorer, usual: Subject, bases: Sequence[Subject]) -> Iterator[_Probe]:
    """Combinations of the attrs that choose, and of the optional inputs, in each branch that numbers choose."""
    choosing = {name: explorer.choices[name] for name, attr in explorer.attrs.items() if attr.type in ("bool", "str")}
    options: list[list[Any]] = [*choosing.values(), *([(), (name,)] for name in explorer.optional)]
    random = Random(0)
    drawn = [tuple(map(random.choice, options)) for _ in range(4 * _MOST_COMBINATIONS if options else 0)]
    combinations = list(dict.fromkeys(drawn))[:_MOST_COMBINATIONS]
    found: dict[Hashable, Form] = {}
    for base in (usual, *bases):
        wish = _telling_shape(base)
        for each in combinations:
            absent = frozenset(itertools.chain(*each[len(choosing) :]))
            setting = replace(base.setting.with_attrs(dict(zip(choosing, each, strict=False))), absent=absent)
            if (form := _solve(base, setting, wish)) and (call := base.harness.accepts(form)):
                found.setdefault((each, call.branches, call.falls_back), form)
    return ((f"choices-{number + 1}", form) for number, form in enumerate(found.values()))


def _bounds(base: Subject) -> Iterator[_Probe]:
    """Each size at, and beside, each number that a condition holds it to."""
    spec, texts = base.spec, list[str]()
    required = {ast.unparse(clause) for each in spec.require for clause in clauses(each)}
    parts = (clause for each in conditions(spec) for clause in clauses(ast.unparse(each)))
    for part in itertools.chain.from_iterable(map(ast.walk, parts)):
        if isinstance(part, ast.Compare) and names_in([part]) - {*spec.attrs, *spec.dtypes}:
            left, right = ast.unparse(part.left), part.comparators[0]
            if allowed := _ORDERINGS.get(type(part.ops[0])):
                steps = allowed if ast.unparse(part) in required else (0, 1, -1)
                texts += [f"({left}) == ({ast.unparse(right)}) + {step}" for step in steps]
            elif isinstance(part.ops[0], ast.In) and isinstance(right, ast.Tuple | ast.List | ast.Set):
                texts += [f"({left}) == ({ast.unparse(item)})" for item in right.elts]
            elif isinstance(part.ops[0], ast.Eq):
                texts.append(ast.unparse(part))
    wish = replace(USUAL, shape=principal_shape(spec, base.form))
    forms = (
        _solve(base, base.setting, replace(wish, conditions=(text,)), move_attrs=True) for text in texts[:_MOST_BOUNDS]
    )
    distinct = {str(form): form for form in forms if form}
    return ((f"bound-{number + 1}", form) for number, form in enumerate(distinct.values()))
