"""Finds the means that a formula spells as a sum over its length, so that they get the care that `mean` gets."""

from collections.abc import Mapping, Sequence

from opgen.formula import host, shapes
from opgen.formula.analysis import Formula, ShapePattern
from opgen.formula.graph import Host, Level, Node, node
from opgen.formula.grouped import GroupedFormula
from opgen.formula.numbers import cast
from opgen.formula.rewriting import rewritten

Patterns = Mapping[str, Sequence[ShapePattern]]


def with_means(formula: Formula, patterns: Patterns) -> Formula:
    def change(written: Node, value: Node) -> Node:
        if value.op != "divide" or not value.dtype.is_float or value.args[1].level > Level.HOST:
            return value
        total, divisor = value.args
        if total.op == "reduce" and total.value == "sum":
            return _as(total, "mean") if _is_among(divisor, _lengths(written.args[0], patterns)) else value
        if isinstance(formula, GroupedFormula) and total.op == "block_reduce" and total.value[0] == "sum":
            block, row = (formula.layouts[each].unit for each in (written.args[0], written.args[0].args[0]))
            return _as(total, ("mean", total.value[1])) if _is_among(divisor, [host.literal(block // row)]) else value
        return value

    return rewritten(formula, change)


def _as(total: Node, kind: object) -> Node:
    return node(total.op, total.args, total.type, kind, total.level)


def _is_among(divisor: Node, lengths: Sequence[Node]) -> bool:
    return any(cast(length, divisor.dtype) is divisor for length in lengths)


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
    forms = patterns.get(shape.value, ()) if shape.op == "shape" else ()
    if len(forms) != 1 or not -len(forms[0].dims) <= axis < len(forms[0].dims):
        return None
    passed = forms[0].dims[axis:] if axis < 0 else forms[0].dims[: axis + 1]
    return forms[0].dims[axis] if all(dim.type is Host.INT for dim in passed) else None
