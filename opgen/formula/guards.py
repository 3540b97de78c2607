"""What a function asks of a call. It is tied to an operand, and so applies only where that is evaluated.

Guards last only until `host_checks.py` and `empty_axes.py` have read them. No back end sees one.
"""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from opgen.formula import host, ops, shapes
from opgen.formula.graph import Host, Node, node, walk
from opgen.formula.host import FormulaError

T = TypeVar("T")


def given(value: Node, holds: Node, message: str) -> Node:
    """The value, for a call in which the condition holds. Any other call that needs it is refused."""
    if holds is host.FALSE:
        raise FormulaError(message)
    return value if holds is host.TRUE else ops.make("given", value, holds, value=message)


def sealed(value: Node) -> Node:
    """The value, which nothing that is built on it looks into."""
    return ops.make("given", value, host.TRUE)


def or_identity(extreme: Node) -> Node:
    """A `max` or a `min` for which no call is refused. Of an empty axis it is the least or the greatest number."""
    return ops.make("or_identity", extreme)


def unguarded(whole: T) -> T:
    """Any nodes, tuples, mappings and dataclasses, without their guards."""
    plain: dict[Node, Node] = {}

    def cleared(part: Any) -> Any:
        if isinstance(part, Node):
            for value in walk([part], stop=plain.__contains__):
                if value not in plain:
                    plain[value] = _rebuilt(value, [plain[arg] for arg in value.args], cleared(value.value))
            return plain[part]
        if isinstance(part, tuple):
            return tuple(map(cleared, part))
        if isinstance(part, Mapping):
            merged: dict[Any, Any] = {}
            for key, item in part.items():
                merged.setdefault(cleared(key), cleared(item))
            return merged
        if is_dataclass(part) and not isinstance(part, type):
            return replace(part, **{each.name: cleared(getattr(part, each.name)) for each in fields(part)})
        return part

    result: T = cleared(whole)
    return result


def _rebuilt(value: Node, args: list[Node], payload: object) -> Node:
    """Shapes that differed only in their guards have become one, so these simplify again."""
    if value.op in ops.GUARDS:
        return args[0]
    if value.op == "less_equal" and args[0] is args[1] and args[0].type is Host.INT and args[0].op != "const":
        return host.TRUE  # clang warns of such a comparison
    if tuple(args) != value.args:
        if value.op == "broadcast":
            return shapes.broadcast(args)
        if value.op == "if" and value.type is Host.INTS:
            return host.choice(*args)
        if value.op == "len":
            return host.length(*args)
    return node(value.op, tuple(args), value.type, payload, value.level)
