"""Works out a call's reductions and views in turn, which leaves each output an elementwise call on their results.

A result is held as several arrays: its value, its value in the kernel's precision, its bounds, and where it rests on a
departure. See `steps.held_key`.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from opgen.dtypes import DType
from opgen.verify.golden.binding import check_scalars
from opgen.verify.golden.call import Call
from opgen.verify.golden.casts import convert, numpy_dtype, precise
from opgen.verify.golden.chunks import Chunk, chunks
from opgen.verify.golden.departures import Departure, affected
from opgen.verify.golden.intervals import reductions
from opgen.verify.golden.intervals.propagation import held_bounds, propagate
from opgen.verify.golden.intervals.span import Span
from opgen.verify.golden.points import expected, held_values
from opgen.verify.golden.steps import STRUCTURAL, Array, Shape, Step, TensorInfo, held_key, in_order

Parts = dict[str, Array]
_ENDS = ("low", "high", "nan")


def evaluate(call: Call, inputs: Mapping[str, Any]) -> dict[str, Array]:
    """The golden: each output in float64 or exact integers, rounded to its dtype at the end."""
    outputs = {name: np.empty(info.shape, numpy_dtype(info.dtype)) for name, info in call.outputs.items()}
    for part, arrays in elementwise_calls(call, inputs):
        for chunk in chunks(part, arrays):
            for name, values in expected(part, chunk.inputs).items():
                outputs[name].reshape(-1)[chunk.start : chunk.start + chunk.size] = values
    return outputs


def elementwise_calls(
    call: Call, inputs: Mapping[str, Any], departures: Mapping[str, Departure] | None = None
) -> Iterator[tuple[Call, Mapping[str, Any]]]:
    """Calls that give the outputs between them, each with its inputs. Without `departures` they have no bounds."""
    check_scalars(call.spec, call.signature, inputs)
    is_one_shape = len({info.shape for info in call.outputs.values()}) == 1
    if not call.is_structural and is_one_shape and call.outputs.keys() <= call.spec.outputs.keys():
        yield call, inputs
        return
    stager = _Stager(call, inputs, departures)
    for name, info in call.outputs.items():
        with np.errstate(all="ignore"):
            last = stager.call_for(name, stager.staged(call.results[name]), info.shape)
        yield last, stager.arrays


def _identity(ufunc: np.ufunc, like: Array) -> Any:
    if like.dtype.kind == "f" and ufunc in (np.maximum, np.minimum):
        return -np.inf if ufunc is np.maximum else np.inf
    return ufunc.identity or 0


class _Stager:
    def __init__(self, call: Call, inputs: Mapping[str, Any], departures: Mapping[str, Departure] | None) -> None:
        self.call, self.departures = call, departures
        self.arrays = {name: np.asarray(array) for name, array in inputs.items() if array is not None}
        self._staged: dict[Step, Step] = {}
        # Every group or member may take its own part of one value, which is then worked out once.
        self._readers = Counter(arg for step in call.steps if step.op == "arrange" for arg in step.args)
        self._shared: dict[Step, Parts | None] = {}

    def call_for(self, name: str, result: Step, shape: Shape) -> Call:
        outputs = {name: TensorInfo(shape, result.dtype)}
        return replace(self.call, outputs=outputs, results={name: result}, steps=in_order([result]))

    def staged(self, result: Step) -> Step:
        """The same value, from elementwise steps alone."""
        for step in in_order([result]):
            if step not in self._staged:
                whole = replace(step, args=tuple(self._staged[arg] for arg in step.args))
                self._staged[step] = self._work_out(whole) if step.op in STRUCTURAL else whole
                if self._readers[step] > 1:
                    self._shared[self._staged[step]] = None
        return self._staged[result]

    def _work_out(self, step: Step) -> Step:
        name = f"{step.op} {len(self._staged)}"
        if step.op == "arrange" and all(arg.op == "input" for arg in step.args):
            self.arrays[name] = step.value(
                *(convert(self.arrays[arg.value], arg.dtype).reshape(arg.shape) for arg in step.args)
            )
            return Step("input", (), step.dtype, step.shape, name)
        if step.op == "arrange":
            operands = [self._operand(arg) for arg in step.args]
            parts = {part: step.value(*(each[part] for each in operands)) for part in operands[0]}
        else:
            find = self._first_extreme if step.value[0].startswith("arg") else self._reduced
            parts = {part: array.reshape(step.shape) for part, array in find(step.args[0], *step.value).items()}
        self.arrays |= {held_key(name, part): array for part, array in parts.items()}
        return Step("held", (), step.dtype, step.shape, name)

    def _operand(self, step: Step) -> Parts:
        parts = self._shared.get(step) or self._whole(step)
        if step in self._shared:
            self._shared[step] = parts
        return parts

    def _pieces(self, step: Step) -> Iterator[tuple[Chunk, Parts]]:
        """A step's parts, chunk by chunk."""
        call = self.call_for("", step, step.shape)
        for chunk in chunks(call, self.arrays):
            parts = {"value": held_values(call, chunk.inputs, exact=True)[""]}
            if self.departures is not None:
                bounds = propagate(call.steps, chunk.inputs)
                parts["same"] = held_values(call, chunk.inputs, exact=False)[""]
                parts |= vars(bounds[step])
                parts |= {
                    reason: affected(bounds, reason, each, chunk.inputs)[step]
                    for reason, each in self.departures.items()
                }
            yield chunk, parts

    def _blank(self, step: Step, shape: Shape) -> Parts:
        """Zeros of each part's type."""
        held = precise(np.zeros(0, numpy_dtype(step.dtype)), step.dtype).dtype
        types = {"value": held}
        if self.departures is not None:
            types |= {"same": numpy_dtype(step.dtype.widened)} | dict.fromkeys(self.departures, np.dtype(bool))
            if step.dtype.category == "complex":
                types |= {"centre": held, "radius": np.dtype(np.float64)}
            else:
                types |= {"low": held, "high": held, "nan": np.dtype(bool)}
        return {part: np.zeros(shape, dtype) for part, dtype in types.items()}

    def _whole(self, step: Step) -> Parts:
        whole = self._blank(step, step.shape)
        for chunk, parts in self._pieces(step):
            for part, values in parts.items():
                whole[part].reshape(-1)[chunk.start : chunk.start + chunk.size] = values
        return whole

    def _first_extreme(self, operand: Step, kind: str, axes: Shape) -> Parts:
        def rows(array: Array) -> Array:
            moved = np.moveaxis(array, axes, range(-len(axes), 0))
            return moved.reshape(*moved.shape[: moved.ndim - len(axes)], math.prod(array.shape[axis] for axis in axes))

        if 0 in operand.shape:
            kept = tuple(size for axis, size in enumerate(operand.shape) if axis not in axes)
            return self._blank(replace(operand, dtype=DType.INT64), kept)
        source = operand.args[0] if operand.op == "cast" and operand.args[0].dtype.widened is operand.dtype else operand
        if source.op == "input":
            index = np.asarray(
                getattr(np, kind)(rows(convert(convert(self.arrays[source.value], source.dtype), operand.dtype)), -1)
            )
            return self._blank(operand, index.shape) | dict.fromkeys(("value", "same", "low", "high"), index)
        parts = {part: rows(array) for part, array in self._whole(operand).items()}
        found = {
            part: np.asarray(getattr(np, kind)(parts[part], -1) if part in ("value", "same") else parts[part].any(-1))
            for part in parts
        }
        if self.departures is not None:
            span = reductions.first_extreme(kind, Span(*(parts[end] for end in _ENDS)))
            found |= {"low": np.asarray(span.low), "high": np.asarray(span.high), "nan": np.zeros_like(found["nan"])}
        return found

    def _reduced(self, operand: Step, kind: str, axes: Shape) -> Parts:
        rule, shape = reductions.rule(kind, operand.dtype), operand.shape

        def terms(parts: Parts) -> dict[str, tuple[np.ufunc, Array]]:
            found: dict[str, tuple[np.ufunc, Array]] = {}
            found |= {part: (reductions.UFUNCS[kind], parts[part]) for part in parts if part in ("value", "same")}
            if self.departures is not None:
                found |= {reason: (np.logical_or, parts[reason]) for reason in self.departures}
                found |= rule.terms(kind, held_bounds(parts.__getitem__, operand.dtype))
            return found

        kept = tuple(1 if axis in axes else size for axis, size in enumerate(shape))
        totals = {
            name: np.full(kept, _identity(ufunc, blank), blank.dtype)
            for name, (ufunc, blank) in terms(self._blank(operand, (0,))).items()
        }
        for chunk, parts in self._pieces(operand):
            box = chunk.box(shape)
            sizes = tuple(len(range(size)[each]) for size, each in zip(shape, box, strict=True))
            target: tuple[Any, ...] = (*(slice(None) if axis in axes else each for axis, each in enumerate(box)), ...)
            is_first = not any(box[axis].start for axis in axes)
            for name, (ufunc, values) in terms(parts).items():
                total = ufunc.reduce(
                    values.reshape(sizes) if values.size > 1 else np.broadcast_to(values.reshape(()), sizes),
                    axes,
                    keepdims=True,
                )
                totals[name][target] = total if is_first else ufunc(totals[name][target], total)
        found = {name: total for name, total in totals.items() if name in ("value", "same", *(self.departures or ()))}
        if self.departures is not None:
            bounds = rule.bounds(totals, math.prod(shape[axis] for axis in axes), operand.dtype)
            found |= {part: np.broadcast_to(values, kept or (1,)) for part, values in vars(bounds).items()}
        return found
