"""Data for the inputs that are indices, and for those that are scanned, sorted or searched."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from opgen.dtypes import DType
from opgen.verify.data.index_inputs import Wanted, index_inputs
from opgen.verify.golden import Call, owner
from opgen.verify.golden.working.orders import keys_of
from opgen.verify.values import Array, Given, Random, Typical, Values, convert, finite_limits, uniform

Style = Literal["usual", "valid", "negative", "duplicates", "same", "sorted", "narrow", "edges", "huge", "outside"]
_FEW = 8  # so few usual indices are all valid
_NEGATIVE, _OUTSIDE = 0.06, 0.03  # of the usual ones
_DUPLICATES, _NARROW = 3, 32


@dataclass(frozen=True)
class Indices(Values):
    """Integers for which those from `low` to `high` are valid, and so are as many below 0."""

    low: int
    high: int
    style: Style = "usual"

    @staticmethod
    def of(wanted: Wanted, style: Style = "usual") -> "Indices":
        low = math.ceil(wanted.low)
        return Indices(low, max(math.floor(wanted.high), low), style)

    def draw(self, random: Random, count: int, dtype: DType) -> Array:
        least, greatest = dtype.limits
        low, high = (min(max(end, least // 2), greatest, 1 << 62) for end in (self.low, self.high))
        size = high - low + 1
        valid = random.integers(low, high, count, endpoint=True)

        def mixed(share: float, rare: Array, usual: Array = valid) -> Array:
            return np.where((random.random(count) < share) & (least <= rare) & (rare <= greatest), rare, usual)

        def any_of(*numbers: int) -> Array:
            return random.choice(np.array(numbers), count)

        match self.style:
            case "usual" if count >= _FEW:
                valid = mixed(_OUTSIDE, any_of(high + 1, high + 2, -high - 2), mixed(_NEGATIVE, valid - high - 1))
            case "valid":  # as few duplicates as can be
                valid = np.resize(low + random.choice(size, min(count, size), replace=False), count)
            case "negative":
                valid = mixed(0.8, valid - high - 1)
            case "duplicates":
                valid = random.choice(valid[:_DUPLICATES], count)
            case "same":
                valid[:] = valid[0]
            case "sorted":
                valid.sort()
            case "narrow":
                valid = high - (valid - low) % _NARROW
            case "edges":
                valid = mixed(0.8, any_of(low, high, high + 1, -1, -high - 1, -high - 2))
            case "huge":  # a valid index in the low bits, or once it is scaled to bytes
                bits = [bit for bit in (16, 24, 29, 30, 31, 32, 33, 61, 62) if bit < 8 * dtype.size - 1] or [6]
                far = valid + any_of(*(sign << bit for bit in bits for sign in (1, -1)))
                valid = mixed(0.15, any_of(least, least + 1, min(greatest, 2**63 - 1)), mixed(0.5, far))
            case "outside":
                valid = mixed(1, any_of(high + 1, -high - 2, 2 * high + 7))
        return valid.astype(dtype.value)


@dataclass(frozen=True)
class Rising(Values):
    """Other values, sorted along the last axis. Running totals also start and end where their range does."""

    values: Values

    def draw(self, random: Random, count: int, dtype: DType) -> Array:
        return self.values.draw(random, count, dtype)

    def make(self, random: Random, shape: Sequence[int], dtype: DType) -> Array:
        array = self.values.make(random, shape, dtype)
        if not array.ndim or not array.size:
            return array
        array = np.take_along_axis(array, np.argsort(keys_of(array), -1), -1)
        if isinstance(self.values, Indices) and self.values.style == "valid" and shape[-1] > 1:
            array[..., [0, -1]] = np.clip([self.values.low, self.values.high], *dtype.limits)
        return array


@dataclass(frozen=True)
class Unsorted(Values):
    """For a table that would otherwise be made to rise."""

    values: Values

    def draw(self, random: Random, count: int, dtype: DType) -> Array:
        return self.values.draw(random, count, dtype)


def fitted(call: Call, values: Mapping[str, Values], style: Style = "usual") -> dict[str, Values]:
    """The rules for one call. An index that has no rule of its own gets one that suits the call's sizes."""
    rules = dict(values)
    for name, wanted in index_inputs(call).items():
        rule = values.get(name) or values[owner(name)]
        if rule == Typical() and wanted.is_bounded:
            rule = Indices.of(wanted, "valid" if wanted.rises else style)
        rules[name] = Rising(rule) if wanted.rises and not isinstance(rule, Given | Unsorted) else rule
    return rules


@dataclass(frozen=True)
class Trend(Values):
    """Values that rise or fall along every axis, with noise enough for neighbours to change places."""

    falls: bool
    bounds: tuple[float, float] | None = None

    def draw(self, random: Random, count: int, dtype: DType) -> Array:
        values = Typical(self.bounds or (None if dtype.is_float else (-30000, 30000))).draw(random, count, dtype)
        order = np.argsort(keys_of(values, self.falls))
        return values[order[np.argsort(np.arange(count) + random.normal(0, 1, count))]]


@dataclass(frozen=True)
class OneOf(Values):
    """A few numbers, of which integers take those that they hold. Both NaNs and both zeros keep their signs."""

    numbers: tuple[float, ...]

    def draw(self, random: Random, count: int, dtype: DType) -> Array:
        numbers = [each for each in self.numbers if dtype.is_float or not math.isnan(each)]
        return convert(numbers, dtype)[random.integers(len(numbers), size=count)]


@dataclass(frozen=True)
class Neighbours(Values):
    """Large values that differ only in their lowest bits, or in one high bit. A narrower key would make them equal."""

    def draw(self, random: Random, count: int, dtype: DType) -> Array:
        if dtype is DType.BOOL:
            return uniform(random, count, dtype, 0, 1)
        word, least = np.dtype(f"u{dtype.size}"), finite_limits(dtype)[0]
        centres = convert([-3, 3] if dtype.is_float else [least // 4, finite_limits(dtype)[1] // 4], dtype).view(word)
        bits = random.choice(centres, count) ^ random.integers(4, size=count).astype(word)
        return np.asarray(bits ^ (random.integers(2, size=count).astype(word) << (4 * dtype.size))).view(dtype.value)


@dataclass(frozen=True)
class Factors(Values):
    """Mostly 1 and -1, with a few powers of two, so that a running product neither overflows nor dies out."""

    def draw(self, random: Random, count: int, dtype: DType) -> Array:
        factors = random.choice((1.0, -1.0) if finite_limits(dtype)[0] < 0 else (1.0,), count)
        some = np.unique(random.integers(count, size=min(count // 4, 24)))
        factors[some] *= np.resize((2, 0.5) if dtype.is_float else (3,), some.size)
        return factors.astype(dtype.value)
