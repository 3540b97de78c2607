"""The shape of each output's value, as an expression that the host can evaluate.

A shape is kept as the shapes that broadcast to it, each with the condition under which it takes part. In that form
the steps of a long formula collapse, and signatures that differ only in their casts come out equal.
"""

from collections.abc import Mapping, Sequence
from functools import cache, reduce
from typing import assert_never

from opgen.formula import host, shapes
from opgen.formula.analysis import Check
from opgen.formula.graph import Host, Level, Node, const, node, walk
from opgen.formula.needs import can_hold
from opgen.formula.operator import Operator
from opgen.formula.ops import Kind, kind_of
from opgen.spec.signatures import Signature

Parts = Mapping[Node, Node]

SCALAR = node("tuple", (), Host.INTS)


def shape_of(name: str) -> Node:
    return node("shape", (), Host.INTS, name, Level.HOST)


def type_variable(name: str) -> Node:
    return node("typevar", (), Host.DTYPE, name, Level.HOST)


def output_parts(operator: Operator) -> dict[str, Parts]:
    """For each output. Where signatures read different inputs, the conditions name the type variables."""
    groups: dict[str, dict[tuple[tuple[Node, Node], ...], list[Signature]]] = {}
    for signature, formula in operator.analysis.formulas.items():
        known: dict[Node, Parts] = {}
        for value in walk(formula.outputs.values(), stop=lambda value: value.level < Level.UNIFORM):
            is_scalar = value.op == "input" and operator.spec.inputs[value.value].scalar
            known[value] = {} if is_scalar else _parts(value, [known.get(arg, {}) for arg in value.args])
        for name, value in formula.outputs.items():
            parts = _merged(operator, known[value])
            groups.setdefault(name, {}).setdefault(tuple(parts.items()), []).append(signature)
    return {name: _by_signature(found) for name, found in groups.items()}


def formula_checks(operator: Operator) -> list[Check]:
    """Those of all signatures, but for what the rest of the spec checks anyway. Each names the signatures it is for."""
    formulas = operator.analysis.formulas
    groups: dict[Check, list[Signature]] = {}
    for signature, formula in formulas.items():
        for check in dict.fromkeys(formula.checks):
            groups.setdefault(check, []).append(signature)
    common = {check.fails for check in operator.analysis.checks}
    among = cache(lambda group: host.TRUE if len(group) == len(formulas) else _is_among(group, list(formulas)))
    return [
        Check(host.conjunction(among(tuple(group)), check.fails), check.message)
        for check, group in groups.items()
        if check.fails not in common
    ]


def representative(operator: Operator, name: str) -> str:
    """The first required input whose pattern gives it the same shape as this input has."""
    patterns = operator.analysis.input_shapes
    if name not in patterns:
        return name
    forms = {other: [(form.dims, form.when) for form in patterns[other]] for other in patterns}
    inputs = operator.spec.inputs
    required = (other for other in patterns if not inputs[other].optional and inputs[other].list == inputs[name].list)
    alike = (other for other in required if forms[other] == forms[name])
    return next(alike, name)


def expression(parts: Parts) -> Node:
    operands = [shape if when is host.TRUE else host.choice(when, shape, SCALAR) for shape, when in parts.items()]
    return node("broadcast", tuple(operands), Host.INTS) if len(operands) > 1 else next(iter(operands), SCALAR)


def _parts(value: Node, operands: Sequence[Parts]) -> Parts:
    match kind := kind_of(value):
        case Kind.HOST:
            return {}
        case Kind.ELEMENTWISE | Kind.COLLECTIVE:
            return _union(operands)
        case Kind.CHOICE:
            return _either(value.args[0], operands[1], operands[2])
        case (
            Kind.INPUT
            | Kind.VIEW
            | Kind.REDUCTION
            | Kind.CONCATENATION
            | Kind.JOIN
            | Kind.ASSIGNMENT
            | Kind.COUNTER
            | Kind.GATHER
            | Kind.SCATTER
            | Kind.SCAN
            | Kind.SORT
            | Kind.STATE
            | Kind.LOOP
        ):
            return {shapes.shape_of(value): host.TRUE}
        case _:
            assert_never(kind)


def _union(operands: Sequence[Parts]) -> Parts:
    union: dict[Node, Node] = {}
    for parts in operands:
        for shape, when in parts.items():
            union[shape] = host.disjunction(union.get(shape, host.FALSE), when)
    return union


def _either(condition: Node, first: Parts, second: Parts) -> Parts:
    def when(a: Node, b: Node) -> Node:
        if a is b:
            return a
        then, otherwise = host.conjunction(condition, a), host.conjunction(host.negation(condition), b)
        return host.disjunction(a if b is host.TRUE else then, b if a is host.TRUE else otherwise)

    return {shape: when(first.get(shape, host.FALSE), second.get(shape, host.FALSE)) for shape in {**first, **second}}


def _merged(operator: Operator, parts: Parts) -> Parts:
    """In the spec's order, and with inputs that must have one shape counted once."""
    order = [shape_of(name) for name in operator.spec.inputs]
    merged: dict[Node, Node] = {}
    for shape in sorted(parts, key=lambda shape: order.index(shape) if shape in order else len(order)):
        first = shape_of(representative(operator, shape.value)) if shape.op == "shape" else shape
        merged[first] = host.disjunction(merged.get(first, host.FALSE), parts[shape])
    return {shape: when if can_hold(host.negation(when)) else host.TRUE for shape, when in merged.items()}


def _by_signature(groups: Mapping[tuple[tuple[Node, Node], ...], list[Signature]]) -> Parts:
    everything = [signature for group in groups.values() for signature in group]
    *rare, commonest = sorted(groups, key=lambda parts: len(groups[parts]))
    result: Parts = dict(commonest)
    for parts in rare:
        result = _either(_is_among(groups[parts], everything), dict(parts), result)
    return result


def _is_among(group: Sequence[Signature], everything: Sequence[Signature]) -> Node:
    """A test that names as few type variables as tell the group from the rest."""
    variables = [variable for variable, _ in group[0].bindings]
    members = set(group)
    rest = [signature for signature in everything if signature not in members]

    def rows(signatures: Sequence[Signature], names: Sequence[str]) -> dict[tuple[object, ...], Signature]:
        return {tuple(signature[name] for name in names): signature for signature in signatures}

    for variable in list(variables):
        fewer = [name for name in variables if name != variable]
        if not rows(group, fewer).keys() & rows(rest, fewer).keys():
            variables = fewer
    tests = (
        [host.equality(type_variable(name), const(signature[name], Host.DTYPE)) for name in variables]
        for signature in rows(group, variables).values()
    )
    return reduce(host.disjunction, (reduce(host.conjunction, test) for test in tests))
