"""Groups of rows, whose ends are data on the device.

In a loop over them, `g`, `lo` and `hi` are host integers that only a kernel knows. A value that depends on one stands
for each group in turn, until an `assign_groups` stores them all.
"""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

from opgen.formula import host
from opgen.formula.graph import Host, Level, Node, node, walk
from opgen.spec.problems import Place

GROUP, LO, HI = (node("loop", (), Host.INT, name, Level.HOST) for name in ("g", "lo", "hi"))
ROWS = host.call("subtract", HI, LO)

_known: WeakKeyDictionary[Node, bool] = WeakKeyDictionary()


@dataclass(frozen=True)
class Groups:
    source: str  # the input
    has_counts: bool  # and not ends
    count: Node
    limit: Node  # of the ends


@dataclass(frozen=True)
class Window:
    """The slice of one axis in which a group reads and assigns a value from before the loop."""

    axis: Node
    start: Node
    stop: Node
    place: Place


def is_of_group(value: Node) -> bool:
    """Whether it differs from group to group."""
    if value not in _known:
        for part in walk([value], stop=lambda part: part in _known or part.op == "assign_groups"):
            if part not in _known:
                is_open = part.op != "assign_groups"
                is_leaf = part.op == "loop" or (part.op == "round_index" and is_of_group(part.value.count))
                _known[part] = is_leaf or (is_open and any(_known[arg] for arg in part.args))
    return _known[value]


def for_some_group(condition: Node) -> Node:
    """A condition that the host can evaluate, and that holds if this one does for any group."""
    if not is_of_group(condition):
        return condition
    known: dict[Node, tuple[Node, Node]] = {}  # whether each part may hold, and whether it may fail
    for part in walk([condition], stop=lambda part: part.op not in ("not", "and", "or") or not is_of_group(part)):
        if not is_of_group(part):
            known[part] = part, host.negation(part)
        elif part.op == "not":
            known[part] = known[part.args[0]][::-1]
        elif part.op in ("and", "or"):
            holds, fails = zip(*(known[arg] for arg in part.args), strict=True)
            both, either = host.conjunction, host.disjunction
            known[part] = (both(*holds), either(*fails)) if part.op == "and" else (either(*holds), both(*fails))
        else:
            known[part] = host.TRUE, host.TRUE
    return known[condition][0]
