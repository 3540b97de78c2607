"""Chains of views: how an array is brought to the shape of the space."""

from dataclasses import dataclass, replace
from typing import Literal

from opgen.formula import host, ops, shapes
from opgen.formula.graph import Node
from opgen.schedule.misfit import Misfit

LAST_AXIS = host.literal(-1)


@dataclass(frozen=True)
class Step:
    """A call of a method of the tiling's `View`. `Fit` gives a result the shape of the space, or of its rows."""

    method: Literal["Broadcast", "Reshape", "Slice", "Transpose", "Piece", "Fit"]
    args: tuple[Node, ...] = ()  # for a piece: the axis, the number of pieces, and whether they interleave
    index: int | None = None  # of a piece; None stands for all of them, side by side


Chain = tuple[Step, ...]
"""The steps in the order in which they apply. After the last, the array broadcasts to the space."""

FIT = Step("Fit")


@dataclass(frozen=True)
class Pieces:
    """How a concatenation cuts the last axis."""

    count: int
    interleaved: Node  # a host bool

    def step(self, index: int | None) -> Step:
        return Step("Piece", (LAST_AXIS, host.literal(self.count), self.interleaved), index)


def through_view(view: Node, chain: Chain) -> Chain:
    """The chain of a view's operand."""
    operand, *args = view.args
    if view.op == "reshape":
        return reshaped(operand, args[0], chain)
    if view.op == "transpose":
        return (Step("Transpose", tuple(args)), *chain)
    if view.op == "piece":
        return (Step("Piece", (args[0], args[1], host.FALSE), args[2].value), *chain)
    if view.op == "strided":
        raise Misfit(view, "beside reductions or several inputs, a slice is written as a subscript")
    if args[3].value < 0:
        raise Misfit(view, "it cannot copy backwards, which a negative step needs")
    return (Step("Slice", tuple(args)), *chain)


def reshaped(operand: Node, shape: Node, chain: Chain) -> Chain:
    if chain and chain[0].method == "Reshape":
        shape, chain = chain[0].args[0], chain[1:]
    return chain if shape is shapes.shape_of(operand) else (Step("Reshape", (shape,)), *chain)


def through_broadcast(operand: Node, result: Node, chain: Chain) -> Chain:
    """The chain of an elementwise operation's operand."""
    shape = shapes.shape_of(result)
    if not chain or chain[0].method == "Broadcast" or shapes.shape_of(operand) is shape:
        return chain
    return (Step("Broadcast", (shape,)), *chain)


def keeps_order(chain: Chain) -> bool:
    return all(step.method in ("Broadcast", "Reshape", "Fit") for step in chain)


def siblings(chain: Chain) -> tuple[Chain, int, int] | None:
    """If a chain takes one of several like pieces: the chain that takes them all, its index, and their number."""
    for position, step in enumerate(chain):
        if step.method == "Slice":
            axis, start, stop, stride = step.args
            if start.op == "const" and 0 <= start.value < stride.value <= 4 and stop.value == host.FAR:
                step = Step("Piece", (axis, stride, host.TRUE), start.value)
        if step.index is not None:
            return (
                (*chain[:position], replace(step, index=None), *chain[position + 1 :]),
                step.index,
                step.args[1].value,
            )
    return None


def pieces_of(value: Node, known: dict[Node, Pieces]) -> Pieces | None:
    """The pieces that a value must be computed in, given those of its arguments."""
    if stacked := interleaved_stack(value):
        return Pieces(len(stacked.args) - 1, host.TRUE)
    inner = [known[arg] for arg in value.args if arg in known]
    if value.op == "concatenate" and not inner:
        if value.args[0] is not LAST_AXIS:
            raise Misfit(value, "beside arithmetic, tensors can be joined only along axis=-1")
        return Pieces(len(value.args) - 1, host.FALSE)
    if not inner:
        return None
    if value.op in ops.STRUCTURAL:
        kind = value.value if value.op == "reduce" else value.op
        raise Misfit(value, f"{kind} cannot take joined tensors; apply it to each of them")
    if len({*inner}) == 1:
        return inner[0]
    if value.op != "if" or inner[0].count != inner[1].count:
        raise Misfit(value, "these operands are joined from different pieces")
    condition, (then, otherwise) = value.args[0], (pieces.interleaved for pieces in inner)
    either = host.conjunction(condition, then), host.conjunction(host.negation(condition), otherwise)
    return Pieces(inner[0].count, host.disjunction(*either))


def interleaved_stack(value: Node) -> Node | None:
    """The concatenation in `reshape(stack(..., axis=-1), shape)`."""
    joined = value.args[0] if value.op == "reshape" else value
    if joined is value or joined.op != "concatenate" or joined.args[0] is not LAST_AXIS:
        return None
    new_axes = [piece.args[1] for piece in joined.args[1:] if piece.op == "reshape"]
    is_stack = [shape.op == "expanded" and shape.args[1] is LAST_AXIS for shape in new_axes].count(True)
    return joined if is_stack == len(joined.args) - 1 else None
