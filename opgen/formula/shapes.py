"""The shape of any value, as an expression that the host can evaluate.

An operation that is given a bad axis or size yields a shape that says so, and every later one passes that on.
"""

from typing import assert_never
from weakref import WeakKeyDictionary

from opgen.formula import host
from opgen.formula.graph import Host, Level, Node, node, walk
from opgen.formula.ops import OPS, Kind, kind_of, make

SCALAR = host.sequence([])

_known: WeakKeyDictionary[Node, Node] = WeakKeyDictionary()


def input_shape(name: str) -> Node:
    return node("shape", (), Host.INTS, name, Level.HOST)


def input_strides(name: str) -> Node:
    """The list is empty for a contiguous input."""
    return node("strides", (), Host.INTS, name, Level.HOST)


def shape_of(value: Node) -> Node:
    for part in walk([value], stop=lambda part: part in _known or part.level < Level.UNIFORM):
        if part not in _known:
            _known[part] = SCALAR if part.level < Level.UNIFORM else _shape(part)
    return _known[value]


def rank_of(value: Node) -> Node:
    return host.length(shape_of(value))


def size_of(shape: Node) -> Node:
    return node("product", (shape,), Host.INT, level=Level.HOST)


def operation(op: str, *args: Node) -> Node:
    return node(op, args, Host.INTS, level=Level.HOST)


def spliced(shape: Node, axis: Node, sizes: Node) -> Node:
    return operation("spliced", shape, axis, sizes)


def sizes_after(shape: Node, axis: Node) -> Node:
    end = host.literal(host.FAR)
    return make("part", shape, host.choice(host.call("equal", axis, -1), end, host.offset(axis, 1)), end, host.ONE)


def always_exists(shape: Node) -> bool:
    """Whether it is seen that no mistake in a call can show in this shape."""
    while shape.op == "given" and shape.args[1].op not in ("is_shape", "stretches"):
        shape = shape.args[0]
    return shape.op in ("given", "shape", "tuple", "chain", "each")


def broadcast(shapes: list[Node]) -> Node:
    parts = {part: None for shape in shapes for part in (shape.args if shape.op == "broadcast" else [shape])}
    parts.pop(SCALAR, None)
    return operation("broadcast", *parts) if len(parts) > 1 else next(iter(parts), SCALAR)


def _without_own_reduction(shape: Node, axes: Node) -> Node:
    """`x - mean(x, axes, keepdims=True)` reduces over those axes as `x` does, and fails where that does.

    This keeps the shapes of a chain of normalisations from growing with each link.
    """
    if shape.op == "broadcast":
        for part in shape.args:
            if part.op == "reduced" and part.args[1:] == (axes, host.TRUE):
                rest = broadcast([other for other in shape.args if other is not part])
                if rest is part.args[0]:
                    return rest
    return shape


def checked(root: Node) -> Node:
    """The same for a call that has passed its checks, where a shape absorbs its own reductions."""
    plain: dict[Node, Node] = {}
    for value in walk([root]):
        args = tuple(plain[arg] for arg in value.args)
        if value.op == "broadcast":
            absorbed = [arg for arg in args if arg.op == "reduced" and arg.args[2] is host.TRUE and arg.args[0] in args]
            plain[value] = broadcast([arg for arg in args if arg not in absorbed])
        else:
            plain[value] = node(value.op, args, value.type, value.value, value.level)
    return plain[root]


def _shape(value: Node) -> Node:
    operands, rule = [_known.get(arg, SCALAR) for arg in value.args], OPS[value.op].shape
    match kind := kind_of(value):
        case Kind.HOST:
            return SCALAR
        case Kind.INPUT:
            return input_shape(value.value)
        case Kind.ELEMENTWISE if value.op == "given" and value.value:
            return make("given", operands[0], value.args[1], value=value.value)
        case Kind.ELEMENTWISE | Kind.COLLECTIVE:
            return broadcast(operands)
        case Kind.CHOICE:
            return host.choice(value.args[0], *operands[1:])
        case Kind.VIEW:
            # All pieces have one shape, whichever is taken.
            arguments = value.args[1:-1] if value.op == "piece" else value.args[1:]
            return operation(rule, operands[0], *arguments) if rule else value.args[1]
        case Kind.REDUCTION:
            return operation(rule, _without_own_reduction(operands[0], value.args[1]), *value.args[1:])
        case Kind.CONCATENATION:
            return operation(rule, value.args[0], *operands[1:])
        case Kind.JOIN:
            return operation(rule, *value.args[1:], operands[0])
        case Kind.ASSIGNMENT | Kind.SCATTER | Kind.SCAN | Kind.STATE:
            return operands[0]
        case Kind.LOOP:
            return operands[1]
        case Kind.COUNTER:
            return host.sequence([value.args[0]])
        case Kind.GATHER:
            return broadcast([operation(rule, operands[0], value.args[1], host.TRUE), *operands[2:]])
        case Kind.SORT:
            return operation(rule, operands[0], value.args[1], host.sequence([value.args[2]]))
        case _:
            assert_never(kind)
