"""Evaluates elementwise steps into the parts of a `Held`, chunk by chunk."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from opgen.verify.golden.casts import convert, is_inexact, numpy_dtype, precise
from opgen.verify.golden.chunks import Boxes, Chunk, chunks_of
from opgen.verify.golden.departures import Departure, affected
from opgen.verify.golden.exactness import is_exact
from opgen.verify.golden.intervals.bounds import Bounds
from opgen.verify.golden.intervals.propagation import propagate
from opgen.verify.golden.points import exact_values, held_values
from opgen.verify.golden.steps import Array, Held, Parts, Shape, Step, in_order
from opgen.verify.golden.working.witnesses import WITNESSES, Witnesses


@dataclass(frozen=True)
class Bench:
    inputs: Mapping[str, Array]
    departures: Mapping[str, Departure] | None  # without them, there are no bounds
    witnesses: Witnesses | None = None  # for what leads to the state of a loop
    is_exact: bool = False

    @property
    def has_bounds(self) -> bool:
        return self.departures is not None

    @property
    def points(self) -> tuple[str, ...]:
        """The parts that are each one evaluation of the formula."""
        return ("value", "same", *(WITNESSES if self.witnesses else ())) if self.has_bounds else ("value",)

    @property
    def reasons(self) -> tuple[str, ...]:
        return tuple(self.departures or ())

    def for_moving(self, *operands: Step) -> "Bench":
        """For work that adds no error to these."""
        return Bench(self.inputs, None, is_exact=True) if is_exact(*operands) else self

    def for_combining(self, kind: str, *operands: Step) -> "Bench":
        """Integers combine exactly. So do the extremes of floats, unless the two zeros may meet."""
        bench = self.for_moving(*operands)
        if not is_inexact(operands[0].dtype):
            return bench
        if kind not in ("max", "min") or not bench.is_exact:
            return self
        pieces = (parts["value"] for operand in operands for _, parts in bench.pieces(operand))
        return self if any(np.signbit(each[each == 0]).any() for each in pieces) else bench

    def chunks(self, steps: Sequence[Step], shape: Shape, boxes: Boxes | None = None) -> Iterator[Chunk]:
        return chunks_of(in_order(steps), shape, self.inputs, boxes)

    def bounds(self, step: Step, inputs: Mapping[str, Array]) -> Bounds:
        return propagate(in_order([step]), inputs)[step]

    def parts(self, step: Step, inputs: Mapping[str, Array]) -> Parts:
        """For the inputs of a chunk."""
        steps = in_order([step])
        if self.is_exact:
            return {"value": exact_values(steps, inputs)}
        parts = {"value": held_values(steps, inputs, "value")}
        if self.departures is None:
            return parts
        bounds = propagate(steps, inputs)
        parts["same"] = held_values(steps, inputs, "same")
        parts |= {name: getattr(bounds[step], name) for name in _fields(step)}
        parts |= {reason: affected(bounds, reason, each, inputs)[step] for reason, each in self.departures.items()}
        return parts | (self.witnesses.follow(bounds, inputs) if self.witnesses else {})

    def pieces(self, step: Step, boxes: Boxes | None = None) -> Iterator[tuple[Chunk, Parts]]:
        return ((chunk, self.parts(step, chunk.inputs)) for chunk in self.chunks([step], step.shape, boxes))

    def blank(self, step: Step, shape: Shape | None = None) -> Parts:
        """Zeros of each part's type."""
        own = numpy_dtype(step.dtype)
        held = own if self.is_exact else precise(np.zeros(0, own), step.dtype).dtype
        types = dict.fromkeys(self.points, held)
        if self.has_bounds:
            types |= {"same": numpy_dtype(step.dtype.widened)} | dict.fromkeys(self.reasons, np.dtype(bool))
            special = {"nan": np.dtype(bool), "radius": np.dtype(np.float64)}
            types |= {name: special.get(name, held) for name in _fields(step)}
        return {part: np.zeros(step.shape if shape is None else shape, dtype) for part, dtype in types.items()}

    def copy(self, step: Step) -> Parts:
        """All of a step, in new arrays."""
        if self.is_exact and step.op in ("input", "exact"):
            return {"value": np.array(self.whole(step).parts["value"], order="C")}
        whole = self.blank(step)
        for chunk, parts in self.pieces(step):
            for part, values in parts.items():
                whole[part].reshape(-1)[chunk.start : chunk.start + chunk.size] = values
        return whole

    def whole(self, step: Step) -> Held:
        """All of a step, only to be read."""
        if self.is_exact and step.op == "input":
            return Held({"value": convert(self.inputs[step.value], step.dtype).reshape(step.shape)}, is_exact=True)
        if step.op == ("exact" if self.is_exact else "held"):
            return step.value  # type: ignore[no-any-return]
        return Held(self.copy(step), self.is_exact)

    def leaf(self, step: Step, parts: Parts, table: Array | None = None) -> Step:
        """Takes the place of a step that has been worked out."""
        held = Held({name: np.asarray(part).reshape(step.shape) for name, part in parts.items()}, self.is_exact, table)
        if not self.is_exact and not is_inexact(step.dtype) and self._is_decided(parts):
            held = Held({"value": held.parts["value"]}, is_exact=True)
        return replace(step, op="exact" if held.is_exact else "held", args=(), value=held)

    def _is_decided(self, parts: Parts) -> bool:
        if not self.has_bounds:
            return True
        return np.array_equal(parts["low"], parts["high"]) and not any(parts[each].any() for each in self.reasons)


def _fields(step: Step) -> tuple[str, ...]:
    return ("centre", "radius") if step.dtype.category == "complex" else ("low", "high", "nan")
