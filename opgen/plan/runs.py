"""Indices that the scalar unit computes, once for each run of elements that they choose."""

from opgen.dtypes import DType
from opgen.formula.graph import Level, Node, node, walk
from opgen.plan.model import Indexing
from opgen.plan.values import Lanes, rebuilt, tensors

MOST_SCALAR_OPERATIONS = 32  # more would take longer than the copy of a long run


def is_scalar_work(index: Node) -> bool:
    """Whether it is a little work on integers and bools alone."""
    parts = [
        each for each in walk([index], stop=lambda each: each.level < Level.UNIFORM) if each.level >= Level.UNIFORM
    ]
    return len(parts) <= MOST_SCALAR_OPERATIONS and all(
        (each.dtype.is_integer or each.type is DType.BOOL) and each.op not in ("reduce", "scan") for each in parts
    )


def as_scalar_work(index: Node, lanes: Lanes) -> Node:
    """What it gathers itself is read by the scalar unit too."""
    return _by_runs(index, lanes, [each for each in tensors([index]) if each.op == "gather"])


def with_gathers_by_runs(root: Node, lanes: Lanes) -> Node:
    """For a value that is broadcast along the last axis, and whose indices therefore are too."""
    gathers = [each for each in tensors([root]) if each.op == "gather" and all(map(is_scalar_work, each.args[1:]))]
    return _by_runs(root, lanes, gathers)


def _by_runs(root: Node, lanes: Lanes, gathers: list[Node]) -> Node:
    new: dict[Node, Node] = {}
    for value in tensors([root]) if any(each.value is Indexing.LANES for each in gathers) else ():
        own = rebuilt(value, new) if value.args else value
        new[value] = node("gather", own.args, own.type, Indexing.RUNS) if value in gathers else own
        lanes.note(new[value], list(lanes.origins.get(value, ())))
    return new.get(root, root)
