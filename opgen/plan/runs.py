"""Indices that the scalar unit computes, once for each run of elements that they choose."""

from dataclasses import replace

from opgen.dtypes import DType
from opgen.formula import host
from opgen.formula.graph import Level, Node, node, walk
from opgen.plan.model import Access, Indexing, scatter_of
from opgen.plan.sizes import ONE, Sizes, is_size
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


def chooses_runs(value: Node) -> bool:
    """Whether it is a gather or a scatter whose indices the rows strategy leaves to the scalar unit."""
    scatter = scatter_of(value)
    return scatter.is_fused if scatter else value.op == "gather" and value.value is Indexing.RUNS


def as_first_piece(access: Access, sizes: Sizes) -> Access:
    """The pieces of an axis along which a view is broadcast are equal. So the halves of a run can share its indices."""
    steps = list(access.steps)
    for at, step in enumerate(steps):
        if step.op == "piece" and _is_broadcast(Access(access.buffer, access.steps[:at]), step.args[0], sizes):
            steps[at] = replace(step, args=(*step.args[:2], host.ZERO))
    return Access(access.buffer, tuple(steps))


def _is_broadcast(access: Access, axis: Node, sizes: Sizes) -> bool:
    dims = sizes.dims(access.shape)
    if axis.op != "const" or not (axis.value < 0 or all(map(is_size, dims))):
        return False
    back = axis.value - len(dims) * (axis.value >= 0)
    for at, step in reversed(list(enumerate(access.steps))):
        before, after = (
            sizes.dims(each)[back:] for each in (Access(access.buffer, access.steps[:at]).shape, step.shape)
        )
        if not all(map(is_size, (*before, *after))):
            return False
        if step.op == "broadcast_to" and (len(before) < -back or before[0] is ONE):
            return True
        if step.op not in ("broadcast_to", "slice", "piece") and not (step.op == "reshape" and before == after):
            return False
    return False


def _by_runs(root: Node, lanes: Lanes, gathers: list[Node]) -> Node:
    new: dict[Node, Node] = {}
    for value in tensors([root]) if any(each.value is Indexing.LANES for each in gathers) else ():
        own = rebuilt(value, new) if value.args else value
        new[value] = node("gather", own.args, own.type, Indexing.RUNS) if value in gathers else own
        lanes.note(new[value], list(lanes.origins.get(value, ())))
    return new.get(root, root)
