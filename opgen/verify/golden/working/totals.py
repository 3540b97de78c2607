"""Reductions and scans. Each part of the result comes from totals that can be gathered piece by piece."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from opgen.dtypes import DType
from opgen.verify.golden.casts import is_inexact
from opgen.verify.golden.chunks import along
from opgen.verify.golden.intervals import reductions
from opgen.verify.golden.intervals.bounds import held_bounds
from opgen.verify.golden.intervals.reductions import Length
from opgen.verify.golden.intervals.span import Span
from opgen.verify.golden.steps import Array, Parts, Step
from opgen.verify.golden.working.bench import Bench
from opgen.verify.golden.working.witnesses import MARGIN, WITNESSES

Terms = dict[str, tuple[np.ufunc, Array]]
_NO_STEP = 1 << 20  # names the error of a reduction, as its place names that of an elementwise step


@dataclass(frozen=True)
class Combiner:
    bench: Bench
    kind: str
    dtype: DType

    def terms(self, parts: Parts) -> Terms:
        found: Terms = {name: (reductions.UFUNCS[self.kind], parts[name]) for name in self.bench.points}
        found |= {reason: (np.logical_or, parts[reason]) for reason in self.bench.reasons}
        if self.bench.has_bounds:
            found |= reductions.rule(self.kind, self.dtype).terms(self.kind, held_bounds(parts.__getitem__, self.dtype))
        return found

    def parts(self, totals: Parts, length: Length) -> Parts:
        found = {name: totals[name] for name in (*self.bench.points, *self.bench.reasons)}
        if not self.bench.has_bounds:
            return found
        found |= vars(reductions.rule(self.kind, self.dtype).bounds(totals, length, self.dtype))
        if self.bench.witnesses and self.kind in ("sum", "prod") and is_inexact(self.dtype):
            roundings = totals.get("additions", reductions.additions(length)) if self.kind == "sum" else length
            scale = magnitude(totals) * np.maximum(2 * roundings / MARGIN, 1)
            where = found["radius"] > 0 if "radius" in found else found["low"] < found["high"]
            for number, name in enumerate(WITNESSES):
                found[name] = self.bench.witnesses.disturbed(found[name], self.dtype, scale, where, (number, _NO_STEP))
        return found


def magnitude(totals: Parts) -> Array:
    """Of the terms of a sum together, or of a product."""
    return totals["most"] if "most" in totals else totals["above"] - totals["below"]


def identity(ufunc: np.ufunc, like: Array) -> Any:
    if ufunc not in (np.maximum, np.minimum):
        return ufunc.identity
    if like.dtype.kind in "iu":
        return np.iinfo(like.dtype).min if ufunc is np.maximum else np.iinfo(like.dtype).max
    return ufunc is np.minimum if like.dtype.kind == "b" else -np.inf if ufunc is np.maximum else np.inf


def reduced(bench: Bench, step: Step) -> Step:
    (operand,), (kind, axes) = step.args, step.value
    if kind.startswith("arg"):
        return _first_extreme(bench.for_moving(operand), step)
    bench, shape = bench.for_combining(kind, operand), operand.shape
    combiner = Combiner(bench, kind, operand.dtype)
    kept = tuple(1 if axis in axes else size for axis, size in enumerate(shape))
    totals = {
        name: np.full(kept, identity(ufunc, blank), blank.dtype)
        for name, (ufunc, blank) in combiner.terms(bench.blank(operand, (0,))).items()
    }
    for chunk, parts in bench.pieces(operand):
        box = chunk.box(shape)
        target: tuple[Any, ...] = (*(slice(None) if axis in axes else each for axis, each in enumerate(box)), ...)
        is_first = not any(box[axis].start for axis in axes)
        for name, (ufunc, values) in combiner.terms(parts).items():
            total = ufunc.reduce(chunk.shaped(values, shape), axes, keepdims=True)
            totals[name][target] = total if is_first else ufunc(totals[name][target], total)
    found = combiner.parts(totals, math.prod(shape[axis] for axis in axes))
    return bench.leaf(step, {name: np.broadcast_to(part, kept or (1,)) for name, part in found.items()})


def _first_extreme(bench: Bench, step: Step) -> Step:
    (operand,), (kind, axes) = step.args, step.value
    found = bench.blank(step)
    if 0 in operand.shape:
        return bench.leaf(step, found)
    parts = {name: as_rows(array, axes) for name, array in bench.whole(operand).parts.items()}
    found |= {name: getattr(np, kind)(parts[name], -1) for name in bench.points}
    found |= {reason: np.asarray(parts[reason].any(-1)) for reason in bench.reasons}
    if bench.has_bounds:
        span = reductions.first_extreme(kind, Span(parts["low"], parts["high"], parts["nan"]))
        found |= {"low": span.low, "high": span.high}
    return bench.leaf(step, found)


def as_rows(array: Array, axes: tuple[int, ...]) -> Array:
    """A matrix, each of whose rows reduces to one result."""
    length = math.prod(array.shape[axis] for axis in axes)
    count = math.prod(size for axis, size in enumerate(array.shape) if axis not in axes)
    return np.moveaxis(array, axes, range(-len(axes), 0)).reshape(count, length)


def scanned(bench: Bench, step: Step) -> Step:
    """Each element is the reduction of those up to it. A sum may also go through one running total after another."""
    (operand,), (kind, (axis,)), shape = step.args, step.value, step.shape
    bench = bench.for_combining(kind, operand)
    combiner, whole, carries = Combiner(bench, kind, step.dtype), bench.blank(step), Parts()
    before = (slice(None),) * axis

    def running(name: str, ufunc: np.ufunc, values: Array) -> Array:
        if name in carries:
            values = np.concatenate((carries[name], values), axis)
        totals = ufunc.accumulate(values, axis, values.dtype)[(*before, slice(int(name in carries), None))]
        carries[name] = totals[(*before, slice(-1, None))]
        return totals

    for chunk, parts in bench.pieces(operand, along(shape, axis, whole=False)):
        box = chunk.box(shape)
        if not box[axis].start:
            carries.clear()
        terms = combiner.terms(parts).items()
        totals = {name: running(name, ufunc, chunk.shaped(values, shape)) for name, (ufunc, values) in terms}
        positions = range(shape[axis])[box[axis]]
        length = np.arange(positions.start + 1, positions.stop + 1).reshape(-1, *[1] * (len(shape) - axis - 1))
        if bench.has_bounds and kind == "sum" and is_inexact(step.dtype):
            in_sequence = running("running totals", np.add, np.abs(totals["value"])) / magnitude(totals)
            totals["additions"] = np.fmin(length - 1, reductions.additions(length) + in_sequence)
        for name, values in combiner.parts(totals, length).items():
            whole[name][box] = values
    return bench.leaf(step, whole)
