"""Searches for the ranges of inputs that lie in the formula's domain and take both sides of its decisions."""

import math
from collections.abc import Collection, Hashable, Iterator, Mapping
from statistics import fmean

import numpy as np

from opgen.dtypes import DType
from opgen.spec.model import Spec
from opgen.verify.data.index_inputs import index_inputs
from opgen.verify.data.indices import fitted
from opgen.verify.data.variety import finite_share, sample, variety
from opgen.verify.forms import Form
from opgen.verify.golden import Call, convert, groups_input, owner, owners
from opgen.verify.golden.functions import FUNCTIONS
from opgen.verify.golden.lookups import located
from opgen.verify.golden.steps import Array, Step
from opgen.verify.golden.whole import step_values
from opgen.verify.values import Counts, Distinct, Given, Sprinkled, Typical, Values

_FLOAT_RANGES = ((0.1, 5), (-1, 1), (0.05, 1), (1, 5), (-5, -0.1), (-0.1, 0.1), (-100, 100), (5, 100), (0.9, 1.1))
_INTEGER_RANGES = ((0, 7), (-7, 7), (1, 100), (0, 1), (-30000, 30000))
_THRESHOLDS = (0.01, 1e4)  # those outside are guards, such as an epsilon, which ordinary data does not reach
_MOST_THRESHOLDS = 4
_ROUNDS = 3
_LEAST_GAIN = 0.02
_ENOUGH_VARIETY, _ENOUGH_BALANCE, _ENOUGH_INSIDE = 0.3, 0.1, 0.7
_MOST_WORK = 1 << 23  # elements computed in a whole search
_TRIAL_ELEMENTS = 1024
_FEW = 4


def typical_values(spec: Spec) -> dict[str, Values]:
    return {
        name: (Distinct if name in spec.tests.distinct else Typical)(spec.tests.ranges.get(name))
        for name in spec.inputs
    }


class RangeChooser:
    """`choose_ranges` for the calls of one operator. Elementwise calls that differ only in size share a search."""

    def __init__(self, spec: Spec) -> None:
        self._free = spec.inputs.keys() - {*spec.tests.ranges, *spec.tests.distinct, groups_input(spec)}
        self._chosen: dict[Hashable, dict[str, Values]] = {}

    def choose(self, call: Call, form: Form, values: Mapping[str, Values]) -> dict[str, Values]:
        if not call.results:
            return dict(values)
        inputs = tuple((name, info if call.is_structural else info.dtype) for name, info in form.inputs.items())
        key = (
            call.signature,
            repr(call.attrs) if call.is_structural else "",
            repr(call.thresholds),
            call.branches,
            call.ends,
            inputs,
            tuple(values.items()),
        )
        if key not in self._chosen:
            self._chosen[key] = choose_ranges(call, form, values, self._free)
        return self._chosen[key]


def choose_ranges(call: Call, form: Form, values: Mapping[str, Values], free: Collection[str]) -> dict[str, Values]:
    """`values`, with better rules for the `free` inputs if there are any. It depends on no seed."""
    chosen, trial = dict(values), _Trial(call, form)
    score = trial.score(chosen)
    tries = _MOST_WORK // trial.work
    indices = owners(name for name, wanted in index_inputs(call).items() if wanted.is_bounded)
    names = [name for name in owners(trial.shapes) if name in free and name not in indices]
    for _ in range(_ROUNDS):
        before = score
        # Inputs often have to move together, as in log(p / q) or a == b.
        for group in [names] * (len(names) > 1) + [[name] for name in names]:
            best = score + _LEAST_GAIN, chosen
            for rules in zip(*(_candidates(call, trial.dtypes[name], chosen[name]) for name in group), strict=False):
                if (tries := tries - 1) > 0 and best[0] < 1:
                    changed = chosen | dict(zip(group, rules, strict=True))
                    if (new := trial.score(changed)) > best[0]:
                        best = new, changed
            if best[1] is not chosen:
                score, chosen = best
        if score == before:
            break
    return chosen


def _candidates(call: Call, dtype: DType, current: Values) -> Iterator[Values]:
    if dtype is DType.BOOL:
        yield from (Sprinkled(Given((usual,)), Given((1 - usual,)), 0.1) for usual in (0, 1))
        return
    ranges = _INTEGER_RANGES if dtype.is_integer else _FLOAT_RANGES
    yield from (Typical(each) for each in ranges)
    yield Counts()
    thresholds = [each for each in call.thresholds if _THRESHOLDS[0] <= abs(each) <= _THRESHOLDS[1]]
    for number in thresholds[:_MOST_THRESHOLDS]:
        yield Typical((-2 * abs(number), 2 * abs(number)))
        yield Typical((number - abs(number) / 2, number + abs(number) / 2))
    for exact in ((1,), (0, 1, *thresholds)):  # for what holds only at one value
        yield Sprinkled(current, Given(exact), 0.5)
    if dtype.is_float and any(step.op in ("isnan", "isinf", "isfinite") for step in call.steps):
        yield Sprinkled(Typical(), Given((math.nan, math.inf, -math.inf)), 0.6)


class _Trial:
    """Evaluates the call on trial data. An elementwise one needs only a few elements."""

    def __init__(self, call: Call, form: Form) -> None:
        self.call = call
        read = {step.value for step in call.steps if step.op == "input"}
        infos = {name: info for name, info in form.inputs.items() if name in read}
        self.dtypes = {owner(name): info.dtype for name, info in infos.items()}
        self.shapes = {name: info.shape if call.is_structural else (_TRIAL_ELEMENTS,) for name, info in infos.items()}
        self.work = sum(math.prod(step.shape) if call.is_structural else _TRIAL_ELEMENTS for step in call.steps) + 1
        self.work += len(call.steps) * _TRIAL_ELEMENTS * bool(call.rounds)  # a loop has many small steps
        self._drawn: dict[tuple[str, Values], Array] = {}

    def score(self, values: Mapping[str, Values]) -> float:
        """1 if nothing is left to wish for."""
        rules = fitted(self.call, values)
        inputs = {name: self._draw(name, rules.get(name) or rules[owner(name)]) for name in self.shapes}
        found = step_values(self.call.steps, inputs)
        outputs = [sample(convert(found[step], step.dtype)) for step in self.call.results.values()]
        steps = [
            step
            for step in self.call.steps
            if step.op not in ("input", "constant", "cast", "arrange", "count", "carry")
        ]
        # Values on the way count too, since one NaN in a row hides how near the rest are to the domain.
        inner = [finite_share(sample(found[step])) for step in steps if step.dtype.is_float]
        sides = [side for step in steps if (side := _balance(step, found)) is not None]
        return (
            0.35 * fmean(map(finite_share, outputs))
            + 0.2 * fmean(min(variety(each) / _ENOUGH_VARIETY, 1) for each in outputs)
            + 0.1 * fmean(map(_richness, outputs))
            + 0.15 * fmean(inner or [1])
            + 0.2 * fmean([min(side / _ENOUGH_BALANCE, 1) for side in sides] or [1])
        )

    def _draw(self, name: str, rule: Values) -> Array:
        if (name, rule) not in self._drawn:
            random = np.random.default_rng(list(self.shapes).index(name))
            self._drawn[name, rule] = rule.make(random, self.shapes[name], self.dtypes[owner(name)])
        return self._drawn[name, rule]


def _richness(values: Array) -> float:
    """1 unless nearly all floats have one of two values, as between the bounds of a clip."""
    if values.dtype.kind != "f" or values.size <= _FEW:
        return 1.0
    counts = np.sort(np.unique(values, return_counts=True)[1])
    return min(float(counts[:-2].sum()) / values.size / _ENOUGH_VARIETY, 1)


def _balance(step: Step, found: Mapping[Step, Array]) -> float | None:
    """The share of elements on the rarer side of a decision. None if the step makes none."""
    if step.op in ("gather", "scatter"):  # which is worth its full score only if most indices are in range
        shape = step.args[0].shape
        inside = located([found[arg] for arg in step.args[-len(shape) :]], shape, step.value.axes)[1]
        return float(inside.mean()) * _ENOUGH_BALANCE / _ENOUGH_INSIDE if inside.size else None
    if step.op in ("minimum", "maximum"):
        side = np.less(*(found[arg] for arg in step.args))
    elif step.op in FUNCTIONS and step.dtype is DType.BOOL:
        side = found[step]
    else:
        return None
    share = float(side.mean()) if side.size else 0.0
    return min(share, 1 - share)
