"""Mutants of the formula behind a kernel. Each is wrong only for some calls."""

import ast
import copy
import math
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from benchmarks.mutation.specs import ATTR_VALUES, RandomSpec
from opgen.verify.golden.tracing import Branch

KINDS = ("past a size", "for one attr value", "in a tail")
_OPERATORS = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Add, ast.Div: ast.Mult}
_COMPARISONS = {ast.Gt: ast.Lt, ast.Lt: ast.Gt, ast.LtE: ast.Gt, ast.Eq: ast.NotEq}
_FUNCTIONS = {
    "sum": "mean",
    "mean": "sum",
    "max": "min",
    "min": "max",
    "any": "all",
    "all": "any",
    "prod": "sum",
    "argmax": "argmin",
    "argmin": "argmax",
    "maximum": "minimum",
    "minimum": "maximum",
    "floor": "round",
    "round": "floor",
    "log": "log1p",
    "log1p": "log",
    "sqrt": "rsqrt",
    "rsqrt": "sqrt",
    "tanh": "erf",
    "erf": "tanh",
}
_REDUCTIONS = ("sum", "mean", "max", "min", "prod", "any", "all", "argmax", "argmin")
_LARGEST_THRESHOLD = 50_000


@dataclass(frozen=True)
class FormulaMutant:
    change: str
    compute: str
    branch: Branch  # that a call takes if it meets the wrong code


def formula_mutant(random: Random, spec: RandomSpec, kind: str) -> FormulaMutant:
    tree = ast.parse(spec.document["compute"])
    sites = [site for statement in tree.body for site in _sites(statement, "value")]
    reductions = [site for site in sites if _called(_at(site)) in _REDUCTIONS]
    if kind == "in a tail" and reductions and random.random() < 0.7:
        site = random.choice(reductions)
        wrong, trigger = _without_the_last(_at(site), random, spec)
    else:
        site, trigger = random.choice(sites), _trigger(random, spec, kind)
        wrong = random.choice(list(_wrong_forms(_at(site))))
    change = f"if {trigger}: {ast.unparse(_at(site))} -> {ast.unparse(wrong)}"
    _put(site, choice := ast.IfExp(_parsed(trigger), wrong, _at(site)))
    compute = ast.unparse(tree) + "\n"
    test = next(
        node.test
        for node in ast.walk(ast.parse(compute))
        if isinstance(node, ast.IfExp) and ast.unparse(node) == ast.unparse(choice)
    )
    return FormulaMutant(change, compute, (test.lineno, test.col_offset, True))


Site = tuple[ast.AST, str, int | None]


def _at(site: Site) -> ast.expr:
    parent, name, index = site
    found: ast.expr = getattr(parent, name) if index is None else getattr(parent, name)[index]
    return found


def _put(site: Site, expression: ast.expr) -> None:
    parent, name, index = site
    if index is None:
        setattr(parent, name, expression)
    else:
        getattr(parent, name)[index] = expression


def _sites(parent: ast.AST, name: str, index: int | None = None) -> Iterator[Site]:
    """The operations on tensors."""
    node = _at(site := (parent, name, index))
    if isinstance(node, ast.BinOp | ast.Compare | ast.Call) and _called(node) != "reshape":
        yield site
    for child in {ast.IfExp: ("body", "orelse"), ast.BinOp: ("left", "right")}.get(type(node), ()):
        yield from _sites(node, child)
    for position in range(len(node.args)) if isinstance(node, ast.Call) and _called(node) != "reshape" else ():
        yield from _sites(node, "args", position)


def _called(node: ast.expr) -> str:
    return ast.unparse(node.func) if isinstance(node, ast.Call) else ""


def _parsed(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def _wrong_forms(node: ast.expr) -> Iterator[ast.expr]:
    text, changed = ast.unparse(node), copy.deepcopy(node)
    if isinstance(changed, ast.Compare):
        changed.ops = [_COMPARISONS[type(changed.ops[0])]()]
        yield changed
        return
    if isinstance(changed, ast.BinOp):
        changed.op = _OPERATORS[type(changed.op)]()
        yield changed
    elif isinstance(changed, ast.Call) and _called(node) in _FUNCTIONS:
        changed.func = ast.Name(_FUNCTIONS[_called(node)])
        yield changed
    if _called(node) in ("any", "all"):
        yield _parsed(f"({text}) | True" if _called(node) == "any" else f"({text}) & False")
    elif _called(node).startswith("arg"):
        yield _parsed(f"({text}) * 0")
    else:
        yield from map(_parsed, (f"({text}) * 1.05", f"({text}) + 0.25", f"-({text})"))


def _threshold(random: Random) -> int:
    return int(math.exp(random.uniform(math.log(4), math.log(_LARGEST_THRESHOLD))))


def _trigger(random: Random, spec: RandomSpec, kind: str) -> str:
    if kind == "past a size":
        return f"{random.choice([*spec.dims.values(), 'x.size'])} > {_threshold(random)}"
    if kind == "for one attr value":
        name = random.choice(list(spec.document["attrs"]))
        return f"{name} == {random.choice(ATTR_VALUES[name])!r}"
    size, unit = random.choice([spec.dims["H"], "x.size"]), 1 << random.randint(3, 13)
    return f"{size} > {unit} and {size} % {unit} != 0"


def _without_the_last(reduction: ast.expr, random: Random, spec: RandomSpec) -> tuple[ast.expr, str]:
    """A reduction that loses the last element of a row that has a tail."""
    assert isinstance(reduction, ast.Call)
    wrong, operand = copy.deepcopy(reduction), ast.unparse(reduction.args[0])
    axis = ast.unparse(reduction.keywords[0].value)
    wrong.args = [_parsed(f"({operand})[:-1]" if axis == "0" else f"({operand})[..., :-1]")]
    size = next(iter(spec.dims.values())) if axis == "0" else spec.dims["H"]
    trigger = f"{size} > {_threshold(random)} and {size} % 64 != 0"
    return wrong, f"{trigger} and axis == -1" if axis == "axis" else trigger
