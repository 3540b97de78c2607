"""Keeps trigonometry from looking at angles that a call never loads.

Its routines branch on the largest angle of a tile. A value that only some calls need is sometimes computed in the
others too, from whatever UB holds. That is harmless for arithmetic, but a branch must not depend on it.
"""

from opgen.formula import host
from opgen.formula.analysis import Formula
from opgen.formula.graph import Level, Node, node, walk
from opgen.formula.needs import conditions
from opgen.formula.rewriting import rewritten

_TRIGONOMETRY = ("sin", "cos", "tan")


def with_guarded_angles(formula: Formula, *, is_elementwise: bool) -> Formula:
    """Puts each such function under the condition that the call needs it."""
    order = list(walk(formula.outputs.values()))
    if not any(value.op in _TRIGONOMETRY for value in order):
        return formula
    needed = conditions(formula.outputs.values())
    doubtful: set[Node] = set()  # the values that may come from a tile that is not loaded
    for value in (value for value in order if value.level is Level.TENSOR):
        # Other schedules load each view of an input only if that view is needed.
        may_be_skipped = needed[value] is not host.TRUE and (value.op == "input" or not is_elementwise)
        if may_be_skipped or not doubtful.isdisjoint(value.args):
            doubtful.add(value)

    def guarded(written: Node, value: Node) -> Node:
        if written.op not in _TRIGONOMETRY or written not in doubtful or needed[written] is host.TRUE:
            return value
        return node("if", (needed[written], value, value.args[0]), value.type)

    return rewritten(formula, guarded)
