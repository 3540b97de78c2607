"""Finds the means that a formula spells as a sum over its length or times the reciprocal, and makes them `mean`."""

from collections.abc import Mapping, Sequence

from opgen.dtypes import DType
from opgen.formula import host, shapes
from opgen.formula.analysis import Formula, ShapePattern
from opgen.formula.graph import Host, Level, Node, node
from opgen.formula.numbers import cast
from opgen.formula.rewriting import rewritten

Patterns = Mapping[str, Sequence[ShapePattern]]


def with_means(formula: Formula, patterns: Patterns) -> Formula:
    def change(written: Node, value: Node) -> Node:
        if value.op not in ("divide", "multiply") or not value.dtype.is_float:
            return value
        at = int(value.op == "multiply" and value.args[0].level <= Level.HOST)
        total, number, written_total = value.args[at], value.args[1 - at], written.args[at]
        if number.level > Level.HOST:
            return value
        if (total.op, total.value) != ("reduce", "sum"):
            return value
        matches = _is_length if value.op == "divide" else _is_reciprocal
        if any(matches(number, length, value.dtype) for length in _lengths(written_total, patterns)):
            return node(total.op, total.args, total.type, "mean", total.level)
        return value

    return rewritten(formula, change)


def _uncast(number: Node, dtype: DType) -> Node:
    """Without the casts that lose no more than one to `dtype` does."""
    while number.op == "cast" and number.type in (Host.FLOAT, DType.FLOAT64, dtype):
        number = number.args[0]
    return number


def _is_length(number: Node, length: Node, dtype: DType) -> bool:
    number = _uncast(number, dtype)
    if number.op == "cast" and number.type is DType.INT64 and number.args[0].type is Host.INT:
        number = number.args[0]
    return number is length or (length.op == "const" and _is_constant(number, length.value))


def _is_reciprocal(number: Node, length: Node, dtype: DType) -> bool:
    number = _uncast(number, dtype)
    if number.op == "divide":
        return _is_constant(_uncast(number.args[0], dtype), 1) and _is_length(number.args[1], length, dtype)
    if number.op == "power":
        return _is_constant(_uncast(number.args[1], dtype), -1) and _is_length(number.args[0], length, dtype)
    if number.op == length.op == "const" and length.value > 0:
        return cast(number, dtype) is cast(host.literal(1 / length.value), dtype)
    return False


def _is_constant(number: Node, value: int) -> bool:
    return number.op == "const" and number.value == value


def _lengths(total: Node, patterns: Patterns) -> list[Node]:
    """The ways to write how many terms a sum has."""
    operand, axes, _ = total.args
    written, shape = shapes.shape_of(operand), shapes.checked(shapes.shape_of(operand))
    if axes is host.integer_range(host.literal(0), shapes.rank_of(operand), host.literal(1)):
        return [node("product", (each,), Host.INT) for each in (written, shape)]
    if axes.op != "tuple" or len(axes.args) != 1:
        return []
    axis = axes.args[0]
    parts = shape.args if shape.op == "broadcast" else (shape,)
    lengths = [node("item", (each, axis), Host.INT) for each in (written, shape)]
    # Tensors broadcast from their last axes, so only those are known to be the same axis of each.
    if axis.op == "const" and (len(parts) == 1 or axis.value < 0):
        dims = {_declared(part, axis.value, patterns) for part in parts}
        if len(dims) == 1 and (dim := dims.pop()):
            lengths += [dim, *(node("item", (part, axis), Host.INT) for part in parts)]
    return lengths


def _declared(shape: Node, axis: int, patterns: Patterns) -> Node | None:
    if shape.op == "reshaped" and shape.args[1].op == "tuple":
        return _reshaped(shape.args[1].args, axis)
    if shape.op == "reshaped" and shape.args[1].op == "chain" and (front := shape.args[1].args[0]).op == "tuple":
        return _reshaped(front.args, axis) if axis >= 0 else None
    forms = patterns.get(shape.value, ()) if shape.op == "shape" else ()
    if len(forms) != 1 or not -len(forms[0].dims) <= axis < len(forms[0].dims):
        return None
    passed = forms[0].dims[axis:] if axis < 0 else forms[0].dims[: axis + 1]
    return forms[0].dims[axis] if all(dim.type is Host.INT for dim in passed) else None


def _reshaped(sizes: Sequence[Node], axis: int) -> Node | None:
    """A size is the axis's length unless it is -1, which only one of them can be."""
    if not -len(sizes) <= axis < len(sizes) or _is_constant(size := sizes[axis], -1):
        return None
    is_dim = size.op in ("const", "dim") or (size.op == "item" and size.args[0].op == "shape")
    return size if is_dim or any(_is_constant(each, -1) for each in sizes) else None
