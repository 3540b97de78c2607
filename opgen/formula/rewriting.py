"""Replaces some of a formula's values, and all that is built on them."""

from collections.abc import Callable
from dataclasses import replace

from opgen.formula.analysis import Formula
from opgen.formula.graph import Level, Node, node, walk


def rewritten(formula: Formula, change: Callable[[Node, Node], Node]) -> Formula:
    """`change` is given each tensor as it was, and on its new arguments. What it returns must have the same shape."""
    new: dict[Node, Node] = {}
    origins: dict[Node, Node] = {}
    for value in (value for value in walk(formula.outputs.values()) if value.level is Level.TENSOR):
        rebuilt = node(value.op, tuple(new.get(arg, arg) for arg in value.args), value.type, value.value, value.level)
        new[value] = change(value, rebuilt)
        origins[rebuilt] = origins[new[value]] = value
    return replace(
        formula,
        statements=tuple(replace(each, value=new.get(each.value, each.value)) for each in formula.statements),
        outputs={name: new.get(value, value) for name, value in formula.outputs.items()},
        places={
            **formula.places,
            **{now: formula.places[old] for now, old in origins.items() if old in formula.places},
        },
    )
