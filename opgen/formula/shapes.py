"""The shape of any value, as an expression that the host can evaluate.

An operation that is given a bad axis or size yields a shape that says so, and every later one passes that on.
"""

from weakref import WeakKeyDictionary

from opgen.formula import host
from opgen.formula.graph import Host, Level, Node, node, walk

SCALAR = host.sequence([])
STRUCTURAL = frozenset({"reduce", "split", "slice", "reshape", "transpose", "concatenate", "strided", "share", "join"})
"""The ops whose elements do not each come from the same place in their operands."""

_known: WeakKeyDictionary[Node, Node] = WeakKeyDictionary()


def input_shape(name: str) -> Node:
    return node("shape", (), Host.INTS, name, Level.HOST)


def shape_of(value: Node) -> Node:
    for part in walk([value], stop=lambda part: part in _known or part.level < Level.UNIFORM):
        if part not in _known:
            _known[part] = SCALAR if part.level < Level.UNIFORM else _shape(part)
    return _known[value]


def rank_of(value: Node) -> Node:
    return host.length(shape_of(value))


def operation(op: str, *args: Node) -> Node:
    return node(op, args, Host.INTS, level=Level.HOST)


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
    tensors = [_known.get(arg, SCALAR) for arg in value.args]
    match value.op:
        case "input":
            return input_shape(value.value)
        case "assigned":
            return SCALAR  # such an output has the shape that it states
        case "if":
            return tensors[1] if tensors[1] is tensors[2] else operation("if", value.args[0], *tensors[1:])
        case "reduce":
            return operation("reduced", _without_own_reduction(tensors[0], value.args[1]), *value.args[1:])
        case "split":
            return operation("divided", tensors[0], value.args[1], host.literal(value.value[1]))
        case "slice":
            return operation("sliced", tensors[0], *value.args[1:], host.literal(value.value))
        case "reshape":
            return value.args[1]
        case "transpose":
            return operation("transposed", tensors[0], value.args[1])
        case "concatenate":
            return operation("joined", value.args[0], *tensors[1:])
        case "strided":
            return operation("strided_shape", tensors[0], *value.args[1:])
        case "share":
            return operation("divided", tensors[0], *value.args[1:])
        case "join":
            return operation("joined_members", *value.args[1:], tensors[0])
    return broadcast(tensors)
