"""Keeps trigonometry from looking at angles that a call never loads.

Its routines branch on the largest angle of a tile. A value that only some calls need is sometimes computed in the
others too, from whatever UB holds. That is harmless for arithmetic, but a branch must not depend on it.
"""

from dataclasses import replace

from opgen.formula import host
from opgen.formula.analysis import Formula
from opgen.formula.graph import Level, Node, node, walk
from opgen.formula.grouped import GroupedFormula
from opgen.formula.needs import conditions
from opgen.schedule.work import rebuilt

_TRIGONOMETRY = ("sin", "cos", "tan")


def with_guarded_angles(formula: Formula, *, is_elementwise: bool) -> Formula:
    """Puts each such function under the condition that the call needs it."""
    order = list(walk(formula.outputs.values()))
    if not any(value.op in _TRIGONOMETRY for value in order):
        return formula
    needed = conditions(formula.outputs.values())
    doubtful: set[Node] = set()  # the values that may come from a tile that is not loaded
    new: dict[Node, Node] = {}
    origins: dict[Node, Node] = {}
    for value in (value for value in order if value.level is Level.TENSOR):
        # Other schedules load each view of an input only if that view is needed.
        may_be_skipped = needed[value] is not host.TRUE and (value.op == "input" or not is_elementwise)
        if may_be_skipped or not doubtful.isdisjoint(value.args):
            doubtful.add(value)
        new[value] = rebuilt(value, new)
        origins[new[value]] = value
        if value.op in _TRIGONOMETRY and value in doubtful and needed[value] is not host.TRUE:
            new[value] = node("if", (needed[value], new[value], new[value].args[0]), value.type)
            origins[new[value]] = value
    guarded = replace(
        formula,
        statements=tuple(replace(each, value=new.get(each.value, each.value)) for each in formula.statements),
        outputs={name: new.get(value, value) for name, value in formula.outputs.items()},
        places={
            **formula.places,
            **{now: formula.places[old] for now, old in origins.items() if old in formula.places},
        },
    )
    if not isinstance(guarded, GroupedFormula):
        return guarded
    moved = {now: guarded.layouts[old] for now, old in origins.items() if old in guarded.layouts}
    return replace(guarded, layouts={**guarded.layouts, **moved})
