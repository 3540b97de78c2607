"""Gathers whose indices are work on lanes. Each reads its source through a window in UB; see `opgen_source.h`."""

from collections.abc import Sequence

from opgen.dtypes import DType
from opgen.formula.graph import Level, Node, node, walk
from opgen.formula.intrinsics import Intrinsic
from opgen.plan.model import Indexing, Role, Stage, is_tile


def is_by_lanes(value: Node) -> bool:
    return value.op == "gather" and value.value is Indexing.LANES


def gathers_of(stage: Stage) -> dict[str, list[Node]]:
    """By the name of the load that is their source."""
    found: dict[str, list[Node]] = {}
    for gather in filter(is_by_lanes, walk(stage.outputs.values())):
        found.setdefault(gather.args[0].value, []).append(gather)
    return found


def are_counted(stage: Stage, source: str) -> bool:
    """Whether the indices into a source follow from counters alone."""
    counters = {load.tile for load in stage.loads if load.access.buffer.role is Role.COUNTER}
    indices = (index for gather in gathers_of(stage)[source] for index in gather.args[1:])
    return all(value in counters for value in walk(indices) if is_tile(value))


def taken(source: Node, indices: Sequence[Node]) -> Node:
    """An int64 index stays as it is, since its axis may be too long for a place of 32 bits."""
    places = (
        node(Intrinsic.LOCATE, (source, index), DType.INT32, axis) if index.type is DType.INT32 else index
        for axis, index in enumerate(indices)
    )
    return node(Intrinsic.TAKE, (source, *places), source.type, level=Level.TENSOR)
