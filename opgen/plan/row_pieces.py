"""Equal pieces of a row that has been reduced, such as the halves that a rotary embedding takes of a norm.

The stage goes through one piece's elements, with the others beside them, and each reduction first combines its terms
from all pieces. So the row is loaded once, and its results need no temporary.
"""

from functools import cache

from opgen.formula import host, shapes
from opgen.formula.graph import Level, Node, node
from opgen.formula.numbers import Numbers
from opgen.plan.inlining import Inliner
from opgen.plan.model import IndexStep, is_tile
from opgen.plan.proofs import Proofs
from opgen.plan.values import Inline, Lanes, broadcast_to, rebuilt, tensors

_MOST_PIECES = 4
_MOST_NODES = 96  # in all pieces together
_COMBINATIONS = {"sum": "add", "mean": "add", "prod": "multiply", "max": "maximum", "min": "minimum"}
_NUMBERS = Numbers()


class RowPieces:
    def __init__(self, proofs: Proofs, lanes: Lanes, inliner: Inliner) -> None:
        self._proofs, self._lanes, self._inliner = proofs, lanes, inliner

    def of(self, value: Inline, step: IndexStep, origin: Node) -> Inline | None:
        """If the step takes such a piece."""
        if not (value.space and self._is_along_rows(value, step) and self._can_be_cut(value, step)):
            return None
        axis, count, wanted = step.args
        space = self._inliner.space_of(step.shape, value.space.axes, origin, value.space.outer, None)

        @cache
        def piece(part: Node, index: int) -> Node:
            if part.level < Level.TENSOR:
                return part
            if is_tile(part):
                own = IndexStep("piece", (axis, count, host.literal(index)), step.shape)
                return self._lanes.load(
                    self._proofs.extended(self._lanes.accesses[part], broadcast_to(value.shape), own)
                )
            if part.op == "reduce":
                result = total(part)
            else:
                result = rebuilt(part, {arg: piece(arg, index) for arg in part.args})
            self._lanes.note(result, list(self._lanes.origins.get(part, ())))
            return result

        def total(part: Node) -> Node:
            kind, pieces = part.value[0], [piece(part.args[0], index) for index in range(count.value)]
            while pieces[1:]:
                pieces = [_NUMBERS.apply(_COMBINATIONS[kind], pieces[at : at + 2]) for at in range(0, len(pieces), 2)]
            result = node("reduce", (pieces[0],), part.type, (kind, self._inliner.number_of(space)), Level.TENSOR)
            self._lanes.note(result, list(self._lanes.origins.get(part, ())))
            return _NUMBERS.apply("multiply", [result, host.literal(1 / count.value)]) if kind == "mean" else result

        return Inline(piece(value.lanes, wanted.value), step.shape, step.shape, space, value.outer)

    def _is_along_rows(self, value: Inline, step: IndexStep) -> bool:
        assert value.space
        if step.op != "piece" or value.is_reshaped or value.reduces_outer:
            return False
        rows = shapes.operation("reduced", step.shape, value.space.axes, host.TRUE)
        return self._proofs.identical(value.shape, value.space.shape) and self._proofs.identical(rows, value.space.rows)

    def _can_be_cut(self, value: Inline, step: IndexStep) -> bool:
        """A mean stays exact on a constant row if the pieces are a power of two."""
        _, count, index = step.args
        parts = tensors([value.lanes])
        if not (count.op == index.op == "const" and count.value in (2, _MOST_PIECES)):
            return False
        loads = (self._lanes.accesses[part] for part in parts if is_tile(part))
        return (
            len(parts) * count.value <= _MOST_NODES
            and all(part.op != "scan" and (part.op != "reduce" or part.value[0] in _COMBINATIONS) for part in parts)
            and all(self._proofs.allows(self._proofs.extended(each, broadcast_to(value.shape), step)) for each in loads)
        )
