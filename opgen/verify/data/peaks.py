"""Data in which one element of a row decides its reduction, so that no element can be lost unseen.

Random data saturates `any`, `all`, `prod` and `max` on a long row, and drowns one term of a sum. So the elements of the
inputs are shuffled: those whose terms change a result least fill the rows, and one that changes it much goes to
a chosen place. No value is made up, so all stay in their ranges and in the formula's domain.
"""

import itertools
import math
from collections.abc import Collection, Iterator, Mapping

import numpy as np

from opgen.verify.golden import Call, owner
from opgen.verify.golden.casts import precise
from opgen.verify.golden.steps import STRUCTURAL, Array, Step, in_order, run
from opgen.verify.golden.whole import filled, step_values
from opgen.verify.golden.working.totals import as_rows
from opgen.verify.values import Random

_LAST, _NOWHERE, _FIRST, _ANYWHERE, _NEAR_THE_END = range(5)
_PLACES_TO_TRY = 4
_MOST_REDUCTIONS = 3
_MOST_DRAWS = 6
_MOST_SOURCES = 16
_ROUNDS = 3
_TAIL = 64
_LOUD_SHARE = 0.3
_QUIET_TERMS = 20  # a sum draws its quiet terms from the least of about so many in each row
_LARGEST_LOGARITHM = 30  # of the product of a row's quiet terms, in any order

Sources = dict[tuple[str, int], Array]
"""For each way in which an input reaches a step: the flat position, from 1, that each element of the step reads."""


def peak_draws(
    call: Call, inputs: Mapping[str, Array], random: Random, fixed: Collection[str]
) -> Iterator[dict[str, Array]]:
    """Enough variations of the inputs to put a peak in each kind of place, for each reduction."""
    reductions = [step for step in call.steps if step.op == "reduce" and _row_length(step) > 1 and 0 not in step.shape]
    # Of those that there is no time for, `any` and the like need it more than a sum.
    reductions = sorted(reductions, key=lambda step: step.value[0] == "sum")[:_MOST_REDUCTIONS]
    draws = [_Shuffler(step, inputs, fixed).draws(random) for step in reductions]
    in_turn = itertools.chain.from_iterable(itertools.zip_longest(*draws))
    return itertools.islice(filter(None, in_turn), _MOST_DRAWS)


def _row_length(reduction: Step) -> int:
    return math.prod(reduction.args[0].shape[axis] for axis in reduction.value[1])


class _Shuffler:
    """For one reduction. A position counts through the terms that it reduces."""

    def __init__(self, reduction: Step, inputs: Mapping[str, Array], fixed: Collection[str]) -> None:
        self.inputs, self.term, (self.kind, axes) = inputs, reduction.args[0], reduction.value
        self.steps = in_order([self.term])
        self.rows = as_rows(np.arange(math.prod(self.term.shape)).reshape(self.term.shape), axes)
        # An input that is the same all along a row cannot set one element apart.
        sources = (each for each in _sources(self.steps) if owner(each[0]) not in fixed)
        self.sources = [(name, at) for name, at in sources if not _repeats(at[self.rows[0]])]
        self.own = [(name, at) for name, at in self.sources if not _repeats(at)]
        self.is_shared = len(self.own) < len(self.sources)

    def draws(self, random: Random) -> Iterator[dict[str, Array]]:
        first = self._loudness(self.inputs)
        usable = np.flatnonzero(np.isfinite(first))
        if not self.sources or not usable.size:
            return
        usable = usable[np.argsort(first[usable])]
        quiet = usable[: _quiet_count(self.kind, first[usable], self.rows.shape[1])]
        louder = usable[first[usable] > first[quiet[-1]]]
        loud = louder[-math.ceil(_LOUD_SHARE * louder.size) :]
        for peaks in self._places(random) if loud.size else [usable[:0]]:
            yield self._shuffled(peaks, quiet, loud, first[quiet[-1]], random)

    def _places(self, random: Random) -> Iterator[Array]:
        count, length = self.rows.shape
        if self.is_shared:
            # Rows share an input, such as a weight, and so a peak's column too.
            for turn, column in enumerate((length - 1, 0, random.integers(length))):
                yield self.rows[: count - (count > 1 or turn > 1), column]
            return
        for turn in range(math.ceil(_PLACES_TO_TRY / count)):
            kinds, anywhere = (
                (np.arange(count) + turn * count) % (_NEAR_THE_END + 1),
                random.integers(length, size=count),
            )
            columns = np.select(
                [kinds == _LAST, kinds == _FIRST, kinds == _ANYWHERE],
                [length - 1, 0, anywhere],
                length - 1 - anywhere % _TAIL,
            )
            yield self.rows[np.arange(count), columns][kinds != _NOWHERE]

    def _shuffled(self, peaks: Array, quiet: Array, loud: Array, ceiling: float, random: Random) -> dict[str, Array]:
        shuffled = {name: array.copy() for name, array in self.inputs.items()}

        def any_of(donors: Array, count: int) -> Array:
            return np.asarray(donors[random.integers(max(donors.size, 1), size=count)])

        def move(targets: Array, drawn: Array, sources: list[tuple[str, Array]]) -> None:
            for name, at in sources:
                both = (at[targets] > 0) & (at[drawn] > 0)
                shuffled[name].reshape(-1)[at[targets[both]] - 1] = self.inputs[name].reshape(-1)[at[drawn[both]] - 1]

        # Where rows share an input, a whole column has one donor, whose elements only give its term together.
        count, length = self.rows.shape
        move(
            self.rows.reshape(-1),
            np.resize(any_of(quiet, length * (1 if self.is_shared else count)), count * length),
            self.sources,
        )
        move(
            peaks,
            np.resize(any_of(loud, min(peaks.size, 1) if self.is_shared else peaks.size), peaks.size),
            self.sources,
        )
        # A term also depends on what a row or a column shares, so a donor's elements may not give it elsewhere.
        for _ in range(_ROUNDS if self.own else 0):
            is_loud = ~(self._loudness(shuffled) <= ceiling)
            faint = peaks[~is_loud[peaks]]
            is_loud[peaks] = False
            if not is_loud.any() and not faint.size:
                break
            for targets, donors in ((np.flatnonzero(is_loud), quiet), (faint, loud)):
                move(targets, any_of(donors, targets.size), self.own)
        return shuffled

    def _loudness(self, inputs: Mapping[str, Array]) -> Array:
        terms = precise(filled(step_values(self.steps, inputs)[self.term], self.term), self.term.dtype)
        return _loudness(self.kind, terms).reshape(-1)


def _loudness(kind: str, terms: Array) -> Array:
    """How much a term pulls the result from where the others would leave it."""
    values = np.abs(terms) if terms.dtype.kind == "c" else terms.astype(np.float64)
    with np.errstate(all="ignore"):
        if kind == "prod":
            return np.asarray(np.abs(np.log(np.abs(values))))
    return np.abs(values) if kind == "sum" else values if kind in ("max", "argmax", "any") else -values


def _quiet_count(kind: str, rising: Array, length: int) -> int:
    if kind == "prod":
        count = int(np.searchsorted(rising, _LARGEST_LOGARITHM / length))
    else:
        count = rising.size * _QUIET_TERMS // max(length, 2 * _QUIET_TERMS) if kind == "sum" else rising.size // 2
    return max(min(count, int(np.searchsorted(rising, rising[-1]))), 1)


def _repeats(positions: Array) -> bool:
    return bool(np.bincount(positions)[1:].max(initial=0) > 1)


def _sources(steps: tuple[Step, ...]) -> Iterator[tuple[str, Array]]:
    """The inputs that reach the last step with no reduction on the way, and which of their elements it reads."""

    def apply(step: Step, args: list[Sources]) -> Sources:
        if step.op == "input":
            return {(step.value, 0): np.arange(1, math.prod(step.shape) + 1).reshape(step.shape)}
        found: Sources = {}
        for number, sources in enumerate(args) if step.op not in STRUCTURAL or step.op == "arrange" else ():
            for (name, way), at in list(sources.items())[: _MOST_SOURCES - len(found)]:
                if step.op == "arrange":
                    operands = [
                        filled(at if each == number else np.zeros(1, at.dtype), arg)
                        for each, arg in enumerate(step.args)
                    ]
                    found[name, hash((way, order[step], number))] = np.asarray(step.value(*operands))
                else:
                    found[name, way] = at
        return found

    order = {step: number for number, step in enumerate(steps)}
    for (name, _), at in run(steps, apply)[steps[-1]].items():
        yield name, filled(at, steps[-1]).reshape(-1)
