"""The values that are worth trying for an attr, from its type and from the numbers in the spec's conditions."""

import ast
from collections.abc import Iterable
from itertools import permutations
from typing import Any

from opgen.spec.model import Attr, Spec
from opgen.verify.forms import USUAL_SHAPE
from opgen.verify.roles import attr_roles, attrs_used_as, words_for
from opgen.verify.sizes.obstacles import assigned_names

ORDINARY: dict[str, tuple[Any, ...]] = {"float": (0.75, 1.75, -0.375, 0.001, 3.0), "int": (3, 2, 1, 0, -1, -2)}
# Code tends to treat these apart, as a factor, a shift, a power or a count.
NOTABLE: dict[str, tuple[Any, ...]] = {
    "float": (0.0, 1.0, -1.0, 2.0, 0.5, -2.0, 3.0, 1e-6, 100.0, 1e4),
    "int": (0, 1, -1, 2, -2, 3, 4, 5, 6, 7, 8, 16, 32, 64, 128, 100003),
}
_AXES = ((-1,), (0,), (0, -1), (1, -1), USUAL_SHAPE[-1:])
_EXTENTS = ((2, 3), (2, 5), (3,), (1, 2, 3))


def branch_conditions(spec: Spec) -> list[ast.expr]:
    """Those that choose what a valid call does."""
    branches = [node.test for node in ast.walk(ast.parse(spec.compute.strip())) if isinstance(node, ast.IfExp)]
    return branches + ([_parsed(spec.fallback.when)] if spec.fallback else [])


def as_text(condition: ast.expr, holds: bool) -> str:
    """One side of it, for the solver."""
    return ast.unparse(condition) if holds else f"not ({ast.unparse(condition)})"


def conditions(spec: Spec) -> list[ast.expr]:
    return [*map(_parsed, spec.require), *branch_conditions(spec)]


def near_multiples(clause: ast.expr) -> list[str]:
    """For `H % 48 == 0`, the conditions that a check with a factor missing would hold to: `H % 24` and `H % 16`."""
    match clause:
        case ast.Compare(ast.BinOp(size, ast.Mod(), unit), [ast.Eq()], [ast.Constant(0)]):
            whole, part = ast.unparse(size), ast.unparse(unit)
            return [f"({whole}) > 0 and ({whole}) * {factor} % ({part}) == 0" for factor in _factors(unit)]
    return []


def _factors(unit: ast.expr) -> list[int]:
    number = unit.value if isinstance(unit, ast.Constant) and isinstance(unit.value, int) else 2
    return [prime for prime in (2, 3, 5, 7) if number % prime == 0]


def _parsed(text: str) -> ast.expr:
    return ast.parse(f"({text}\n)", mode="eval").body


def names_in(expressions: Iterable[ast.AST]) -> set[str]:
    return {node.id for expression in expressions for node in ast.walk(expression) if isinstance(node, ast.Name)}


def numbers_in(expressions: Iterable[ast.expr]) -> list[float]:
    numbers: list[float] = []
    for node in (node for expression in expressions for node in ast.walk(expression)):
        match node:
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
                numbers.append(-number)
            case ast.Constant(int() | float() as number):
                numbers.append(number)
    return [number for number in dict.fromkeys(numbers) if abs(number) < 2**62]


def bounds_of(spec: Spec, name: str) -> list[float]:
    """The numbers that an attr is compared with. A condition on a name in the formula may stand for any attr."""
    assigned = assigned_names(spec.compute) | {other for other, attr in spec.attrs.items() if attr.value is not None}
    return numbers_in(each for each in conditions(spec) if names_in([each]) & {name, *assigned})


def choices_of(spec: Spec, name: str, attr: Attr, *, is_structural: bool) -> list[Any]:
    bounds = bounds_of(spec, name)
    found: list[Any]
    if attr.type == "bool":
        found = [False, True]
    elif attr.type == "str":
        constants = (node for each in conditions(spec) for node in ast.walk(each) if isinstance(node, ast.Constant))
        found = list(attr.choices) or [
            *(words_for(spec, name) or ["text"]),
            *(node.value for node in constants if isinstance(node.value, str)),
        ]
    elif attr.type in ("float", "floats"):
        beside = [bound + side * max(abs(bound), 1) / 4 for bound in bounds for side in (1, -1)]
        found = [*ORDINARY["float"], *map(float, bounds), *beside]
    else:
        found = [*ORDINARY["int"], *(int(bound) + side for bound in bounds for side in (0, 1, -1))]
    if attr.type in ("ints", "floats"):
        runs = [tuple(found[start : start + length]) for length in range(5) for start in range(len(found))]
        found = [*runs, *((number,) * length for number in found for length in (2, 3, 4))]
        if attr.type == "ints":
            found += [USUAL_SHAPE[-1:], USUAL_SHAPE]
        if attr.type == "ints" and is_structural:
            found = [*_AXES, *found, *permutations(range(3)), (0, 2), (1, 3)]
    if attr.type == "ints" and name in (*attrs_used_as(spec, "extent"), attr_roles(spec).get("positions")):
        found = [*_EXTENTS, *(each for each in found if USUAL_SHAPE[-1] not in each)]
    return list(dict.fromkeys(found))
