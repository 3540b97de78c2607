"""Scatters. The new elements are taken chunk by chunk, in the order in which the last of duplicates wins."""

import math
from collections.abc import Iterator, Mapping
from functools import reduce
from typing import NamedTuple

import numpy as np

from opgen.verify.golden.chunks import CHUNK_ELEMENTS, pick
from opgen.verify.golden.exactness import is_exact
from opgen.verify.golden.intervals import indices, reductions
from opgen.verify.golden.intervals.bounds import held_bounds
from opgen.verify.golden.intervals.span import Span, hull
from opgen.verify.golden.lookups import flat_positions
from opgen.verify.golden.steps import Array, Parts, Step
from opgen.verify.golden.working.bench import Bench
from opgen.verify.golden.working.totals import Combiner, identity

_SLAB = 1 << 23  # elements of the target that have their totals at one time


class _Batch(NamedTuple):
    """Some new elements, and the flat positions to which they go."""

    parts: Parts
    positions: Array
    points: tuple[str, ...] | None = None  # if it is only for these parts; with none, for the bounds and departures
    is_sure: bool = True  # otherwise they only may go there

    def is_for(self, name: str, bench: Bench) -> bool:
        return self.points is None or (name in self.points if self.points else name not in bench.points)


def scattered(bench: Bench, step: Step) -> Step:
    base, values, *coordinates = step.args
    kind = step.value.combine
    if is_exact(*coordinates):
        bench = bench.for_combining(kind, base, values) if kind else bench.for_moving(base, values)
    whole = {name: part.reshape(-1) for name, part in bench.copy(base).items()}
    scatter, size = _Scatter(bench, step), math.prod(step.shape)
    if kind:
        length = _SLAB if bench.has_bounds else size + 1
        for slab in (range(size)[start : start + length] for start in range(0, size, length)):
            scatter.combine({name: part[slab.start : slab.stop] for name, part in whole.items()}, slab)
    else:
        scatter.assign(whole, range(size))
    if scatter.unbounded.any():
        positions = np.flatnonzero(np.broadcast_to(scatter.unbounded, step.shape))
        indices.admit_anything(whole, positions, step.dtype)
        for reason in scatter.departed:
            whole[reason][positions] = True
    return bench.leaf(step, whole)


class _Scatter:
    def __init__(self, bench: Bench, step: Step) -> None:
        self._bench, self._step, self._axes = bench, step, step.value.axes
        self._values, *self._coordinates = step.args[1:]
        # Where an index has too many candidates, all along the indexed axes.
        self.unbounded = np.zeros([1 if axis in self._axes else size for axis, size in enumerate(step.shape)], bool)
        self.departed: set[str] = set()

    def assign(self, whole: Parts, slab: range) -> None:
        unsure = []
        for batch in self._batches(slab):
            for name, values in batch.parts.items() if batch.is_sure else ():
                if batch.is_for(name, self._bench):
                    whole[name][batch.positions] = values
            if not batch.is_sure:
                unsure.append(batch)
        for batch in unsure:
            indices.admit(whole, batch.positions, held_bounds(batch.parts.__getitem__, self._step.dtype))
            for reason in self._bench.reasons:
                np.logical_or.at(whole[reason], batch.positions, batch.parts[reason])

    def combine(self, old: Parts, slab: range) -> None:
        bench, kind = self._bench, self._step.value.combine
        combiner = Combiner(bench, kind, self._step.dtype)
        own = (*bench.points, *bench.reasons)
        totals = {name: values if name in own else values.copy() for name, (_, values) in combiner.terms(old).items()}
        lengths = np.ones(len(slab) * bench.has_bounds, np.int64)
        for batch in self._batches(slab):
            for name, (ufunc, values) in combiner.terms(
                batch.parts if batch.is_sure else _or_none(batch, kind)
            ).items():
                if batch.is_for(name, bench):
                    _combine_at(ufunc, totals[name], batch.positions, np.broadcast_to(values, batch.positions.shape))
            if bench.has_bounds and batch.is_for("low", bench):
                np.add.at(lengths, batch.positions, 1)
        touched = np.flatnonzero(lengths > 1)
        for some in np.array_split(touched, touched.size // CHUNK_ELEMENTS + 1) if touched.size else ():
            found = {name: total[some] for name, total in totals.items()} | {"additions": lengths[some] - 1}
            for name, values in combiner.parts(found, lengths[some]).items():
                old[name][some] = values

    def _batches(self, slab: range) -> Iterator[_Batch]:
        """With positions from the start of the slab."""
        bench = self._bench
        exact = bench.for_moving(*self._coordinates)
        for chunk in bench.chunks(self._step.args[1:], self._step.value.region):
            own = [exact.parts(each, chunk.inputs) for each in self._coordinates]
            everyone = np.arange(chunk.size)
            for point in exact.points:
                points = (point,) if exact.has_bounds else None
                yield from self._batch(chunk.inputs, everyone, [each[point] for each in own], slab, points)
            if exact.has_bounds:
                yield from self._bounded(chunk.inputs, everyone, own, slab)

    def _batch(
        self,
        inputs: Mapping[str, Array],
        owners: Array,
        coordinates: list[Array],
        slab: range,
        points: tuple[str, ...] | None,
        marks: Parts | None = None,
    ) -> Iterator[_Batch]:
        positions = np.broadcast_to(flat_positions(coordinates, self._step.shape, self._axes), owners.shape)
        kept = np.flatnonzero((positions >= slab.start) & (positions < slab.stop))
        if kept.size:
            parts = self._bench.parts(self._values, pick(inputs, owners[kept]))
            parts |= {name: parts[name] | mark for name, mark in pick(marks or {}, owners[kept]).items()}
            yield _Batch(parts, positions[kept] - slab.start, points)

    def _bounded(self, inputs: Mapping[str, Array], everyone: Array, own: list[Parts], slab: range) -> Iterator[_Batch]:
        spans = [span for each in self._coordinates if isinstance(span := self._bench.bounds(each, inputs), Span)]
        marks = {reason: reduce(np.logical_or, (each[reason] for each in own)) for reason in self._bench.reasons}
        lows = [np.broadcast_to(span.low, everyone.shape) for span in spans]
        is_wide = np.broadcast_to(reduce(np.logical_or, (span.is_wide for span in spans)), everyone.shape)
        yield from self._batch(inputs, everyone[~is_wide], [low[~is_wide] for low in lows], slab, (), marks)
        owners, coordinates, unbounded = indices.candidates(spans, everyone.size)
        if self._step.dtype.category == "complex":
            unbounded = everyone[is_wide]
        else:
            yield from (
                each._replace(is_sure=False) for each in self._batch(inputs, owners, coordinates, slab, (), marks)
            )
        if unbounded.size:
            self.unbounded[tuple(0 if axis in self._axes else low[unbounded] for axis, low in enumerate(lows))] = True
            self.departed |= {reason for reason, mark in pick(marks, unbounded).items() if mark.any()}


def _or_none(batch: _Batch, kind: str) -> Parts:
    """Terms that may also be left out."""
    low, high = batch.parts["low"], batch.parts["high"]
    neutral = np.full(1, identity(reductions.UFUNCS[kind], low), low.dtype)
    return batch.parts | vars(hull([low, high, neutral], batch.parts["nan"]))


def _combine_at(ufunc: np.ufunc, totals: Array, positions: Array, values: Array) -> None:
    if ufunc is np.logical_or:  # for which numpy has no fast way
        totals[positions[values]] = True
    else:
        ufunc.at(totals, positions, values)
