"""Finds the integer inputs that are indices or lengths, and the values that are valid for each.

The range of an indexed axis is followed backwards through the formula. So in `cache[slot // 16, slot % 16]`, a valid
slot is below 16 times `len(cache)`, and so it is for a table whose entries are slots.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from itertools import product

from opgen.dtypes import DType
from opgen.verify.golden import Call, groups_input
from opgen.verify.golden.functions import COMPARISONS
from opgen.verify.golden.steps import ALLOWANCES, Step

Range = tuple[float, float]
_PASSING = ("cast", "arrange", "carry", "floor", "ceil", "round", "trunc", "abs", "minimum", "maximum", *ALLOWANCES)
_WRAPS = 4  # times that the dividend of a remainder goes round
_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "add": lambda a, b: a + b,
    "subtract": lambda a, b: a - b,
    "multiply": lambda a, b: a * b,
    "minimum": min,
    "maximum": max,
}


@dataclass(frozen=True)
class Wanted:
    """The values that a step should have."""

    low: float = -math.inf
    high: float = math.inf
    is_firm: bool = True  # otherwise other values are as valid, but show less
    rises: bool = False

    def between(self, low: float, high: float) -> "Wanted":
        return replace(self, low=low, high=max(low, high))

    def also(self, other: "Wanted") -> "Wanted":
        """A table of running totals keeps its range, whatever else reads it."""
        first, second = sorted((self, other), key=lambda each: (each.is_bounded, each.rises, each.is_firm))[::-1]
        low, high = max(first.low, second.low), min(first.high, second.high)
        if (first.rises, first.is_firm) == (second.rises, second.is_firm) and low <= high:
            return first.between(low, high)
        return replace(first, rises=first.rises or second.rises)

    @property
    def is_bounded(self) -> bool:
        return math.isfinite(self.high - self.low)


def index_inputs(call: Call) -> dict[str, Wanted]:
    """Also the tables of searches, which should rise, and of which only some have a range."""
    if not any(step.op in ("gather", "scatter", "search", "count") for step in call.steps):
        return {}
    known: dict[Step, Range] = {}
    for step in call.steps:
        if found := _known_range(step, known):
            known[step] = found
    wanted: dict[Step, Wanted] = {}
    for step in reversed(call.steps):
        for arg, wish in (*_demands(step, known), *(_passed_on(step, wanted[step], known) if step in wanted else ())):
            wanted[arg] = wanted[arg].also(wish) if arg in wanted else wish
    inputs = (step for step in wanted if step.op == "input" and step.value != groups_input(call.spec))
    found_inputs = {
        step: wanted[step] if step.dtype.is_integer else Wanted(rises=wanted[step].rises) for step in inputs
    }
    return {step.value: wish for step, wish in found_inputs.items() if wish.is_bounded or wish.rises}


def _known_range(step: Step, known: Mapping[Step, Range]) -> Range | None:
    """Of a step whose values lie in it whatever the data is."""
    args = [known.get(arg) for arg in step.args]
    match step.op:
        case "constant":
            return (number, number) if math.isfinite(number := float(step.value[0].real)) else None
        case "count":
            numbers = (*step.value[:1], *step.value[-1:]) if isinstance(step.value, range) else step.value
            return (min(numbers), max(numbers)) if numbers else None
        case _ if step.dtype is DType.BOOL:
            return 0, 1
        case "search":
            return 0, step.args[0].shape[0]
        case "sort" | "reduce" if step.value[0] in ("indices", "argmax", "argmin"):
            return 0, _length(step) - 1
        case "remainder" if args[1]:
            return 0, args[1][1] - 1
        case "floor_divide" if args[0] and args[1] and args[1][0] > 0:
            return args[0][0] // args[1][1], args[0][1] // args[1][0]
        case name if name in _ARITHMETIC and args[0] and args[1]:
            corners = [_ARITHMETIC[name](*ends) for ends in product(args[0], args[1])]
            return min(corners), max(corners)
    ranges = [found for arg in _sources(step) if (found := known.get(arg))]
    if ranges and len(ranges) == len(_sources(step)):
        return reduce(lambda a, b: (min(a[0], b[0]), max(a[1], b[1])), ranges)
    return None


def _sources(step: Step) -> tuple[Step, ...]:
    """The arguments whose values a step has, more or less."""
    if step.op in ("sort", "reduce", "scan"):
        return step.args if step.value[0] in ("values", "max", "min") else ()
    chosen = {"where": slice(1, 3), "gather": slice(1), "scatter": slice(2)}
    return step.args[chosen.get(step.op, slice(None if step.op in _PASSING else 0))]


def _length(step: Step) -> int:
    return math.prod(step.args[0].shape[axis] for axis in step.value[1])


def _demands(step: Step, known: Mapping[Step, Range]) -> Iterator[tuple[Step, Wanted]]:
    """What a step itself asks of its arguments."""
    if step.op in ("gather", "scatter"):
        shape = step.args[0].shape
        for axis in step.value.axes:
            yield step.args[axis - len(shape)], Wanted(0, max(shape[axis] - 1, 0))
    elif step.op == "search":
        low, high = known.get(step.args[1], (-math.inf, math.inf))
        yield step.args[0], Wanted(low, high + 1, rises=True)
        if table := known.get(step.args[0]):
            yield step.args[1], Wanted(table[0] - 1, table[1] + 1, is_firm=False)
    elif step.op in COMPARISONS:  # a length, or a class
        for positions, other in (step.args, step.args[::-1]):
            if (found := known.get(positions)) and found[0] < found[1] and positions.dtype is not DType.BOOL:
                yield other, Wanted(found[0], found[1] + (step.op not in ("equal", "not_equal")), is_firm=False)


def _passed_on(step: Step, wish: Wanted, known: Mapping[Step, Range]) -> Iterator[tuple[Step, Wanted]]:
    if step.op == "arrange" and len(step.shape) == 1 and step.args[0].shape == (step.shape[0] + 1,):
        wish = replace(wish, rises=True)  # the starts or the ends of `cu_seqlens`
    elif step.op in ("sort", "scan", "reduce", "gather", "scatter"):
        is_table, wish = wish.rises, replace(wish, rises=False)
        if step.op in ("scan", "reduce") and step.value[0] == "sum":  # counts, which should about fill the range
            most = (2 if is_table else 1.5) * wish.high / max(_length(step), 1)
            yield step.args[0], wish.between(0, max(most, 1))
    yield from ((arg, wish) for arg in _sources(step))
    if step.op == "negative":
        yield step.args[0], replace(wish, low=-wish.high, high=-wish.low, rises=False)
    elif len(step.args) == 2:
        for place, arg in enumerate(step.args):
            if found := _operand(step.op, place, wish, known.get(step.args[1 - place])):
                yield arg, found


def _operand(op: str, place: int, wish: Wanted, other: Range | None) -> Wanted | None:
    """For one operand of arithmetic, given the range of the other."""
    low, high = wish.low, wish.high
    if other is None:  # the two share the range
        shares = {"add": (low / 2, high / 2), "subtract": (low, high), "multiply": (0, math.sqrt(max(high, 0)))}
        return replace(wish.between(*shares[op]), rises=False) if op in shares else None
    least, most = (2.0 ** min(end, 64) for end in other) if op.endswith("shift") else other
    match op, place:
        case "add", _:
            return wish.between(low - least, high - most)
        case "subtract", 0:
            return wish.between(low + most, high + least)
        case "subtract", 1:
            return replace(wish.between(least - high, least - low), rises=False)
        case ("multiply", _) | ("left_shift", 0) if most > 0:
            return wish.between(low / most, high / most)
        case "floor_divide" | "right_shift" | "divide", 0 if least > 0:
            return wish.between(low * least, (high + 1) * least - 1)
        case ("remainder" | "fmod", 0) | ("bitwise_and", _) if most > 0:
            return Wanted(0, _WRAPS * most, is_firm=False)
    return None
