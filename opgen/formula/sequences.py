"""Host sequences that are made item by item. One whose items are known in number is written out."""

from collections.abc import Callable
from weakref import WeakKeyDictionary

from opgen.formula import guards, host, ops
from opgen.formula.graph import Host, Level, Node, node, walk
from opgen.formula.host import FormulaError, describe

EMPTY = host.sequence([])
_free: WeakKeyDictionary[Node, frozenset[int]] = WeakKeyDictionary()  # by id, or an element would keep itself alive


def each(items: Node, body: Callable[[Node], Node], name: str) -> Node:
    """The sequences that `body` gives for each item, end to end. One within another needs another name."""
    if items.type not in host.ITEM_TYPES:
        raise FormulaError(f"a comprehension goes through a list that the host knows, not {describe(items)}")
    if items.op == "tuple":
        return chained([body(item) for item in items.args])
    element = ops.make("element", items, value=name)
    return ops.make("each", element, body(element))


def chained(parts: list[Node]) -> Node:
    parts = [part for part in parts if part is not EMPTY]
    if all(part.op == "tuple" for part in parts):
        return host.sequence([item for part in parts for item in part.args])
    kind = Host.FLOATS if any(part.type is Host.FLOATS for part in parts) else Host.INTS
    return parts[0] if len(parts) == 1 else node("chain", tuple(as_type(part, kind) for part in parts), kind)


def as_type(items: Node, kind: Host) -> Node:
    if items.type is kind:
        return items
    if items is EMPTY:
        return node("tuple", (), kind)
    return each(items, lambda item: host.sequence([host.widen(item, Host.FLOAT)]), "integer'")


def only_if(condition: Node, items: Node) -> Node:
    if condition.op == "const":
        return items if condition.value else EMPTY
    return node("if", (condition, items, as_type(EMPTY, Host(items.type))), items.type)


def indices(count: Node) -> Node:
    if count.op == "const":
        return host.sequence([host.literal(index) for index in range(min(count.value, host.LONGEST_RANGE + 1))])
    return host.integer_range(host.ZERO, count, host.ONE)


def written_out(items: Node) -> Node:
    """A short `range` of constants, as its items."""
    if items.op == "range" and all(bound.op == "const" for bound in items.args) and items.args[2].value:
        numbers = range(*(bound.value for bound in items.args))
        if not numbers[host.LONGEST_RANGE :]:
            return host.sequence(list(map(host.literal, numbers)))
    return items


def repeated(items: Node, count: Node) -> Node:
    """A count beyond the longest list still gives a list that is too long."""
    if count.op == "const" and items.op == "tuple":
        return chained([items] * min(count.value, host.LONGEST_RANGE + 1))
    return ops.make("repeated", items, count)


def bounded(items: Node) -> Node:
    """A list that a formula makes by counting."""
    is_short = host.call("less_equal", host.length(items), host.LONGEST_RANGE)
    return guards.given(items, is_short, f"a list that a formula makes has at most {host.LONGEST_RANGE} items")


def for_any(element: Node, condition: Node) -> Node:
    """Whether a condition holds for some item of the sequence that the element goes through."""
    items = element.args[0]
    if not depends_on(condition, element):
        return host.conjunction(host.call("greater", host.length(items), 0), condition)
    if condition.op == "and" and not depends_on(condition.args[1], element):
        return host.conjunction(for_any(element, condition.args[0]), condition.args[1])
    found = node("each", (element, only_if(condition, host.sequence([host.ONE]))), Host.INTS, level=Level.HOST)
    return host.call("greater", host.length(found), 0)


def depends_on(value: Node, element: Node) -> bool:
    return id(element) in free_elements(value)


def free_elements(root: Node) -> frozenset[int]:
    """The ids of the elements that a value reads, but for those of an `each` within it. A round counts as one."""
    if root not in _free:
        for value in walk([root], stop=_free.__contains__):
            if value not in _free:
                found = frozenset[int]().union(*(_free[arg] for arg in value.args))
                if value.op in ("element", "round_index"):
                    found |= {id(value)}
                elif value.op in ("each", "most_in_rounds"):
                    found -= {id(value.args[0])}
                _free[value] = found
    return _free[root]
