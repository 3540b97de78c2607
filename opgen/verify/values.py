"""Seeded test data."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opgen.dtypes import DType
from opgen.errors import UsageError
from opgen.verify.golden import TensorInfo, owner
from opgen.verify.golden.casts import float_info, numpy_dtype

Array = NDArray[Any]
Random = np.random.Generator

# A larger tensor repeats a block of fresh values. The block's length is odd and differs from tensor to tensor,
# so that no tile, core or row boundary keeps step with it.
_FRESH_ELEMENTS = 1 << 21


class Values(ABC):
    """A rule for filling a tensor."""

    @abstractmethod
    def draw(self, random: Random, count: int, dtype: DType) -> Array:
        """A new flat array of a dtype that is not complex."""

    def finish(self, flat: Array, dtype: DType) -> None:  # noqa: B027
        """Places the values whose position in the whole tensor matters."""

    def make(self, random: Random, shape: Sequence[int], dtype: DType) -> Array:
        size = math.prod(shape)
        if size == 0:
            return np.empty(shape, dtype.value)
        count = min(size, _FRESH_ELEMENTS + 2 * int(random.integers(1 << 16)) + 1)
        with np.errstate(all="ignore"):
            if dtype.category == "complex":
                part = DType.FLOAT32 if dtype is DType.COMPLEX64 else DType.FLOAT64
                flat = np.empty(count, dtype.value)
                flat.real = self.draw(random, count, part)
                flat.imag = np.nan_to_num(self.draw(random, count, part), posinf=0, neginf=0)
            else:
                flat = self.draw(random, count, dtype)
        if count < size:
            flat = np.resize(flat, size)
        self.finish(flat, dtype)
        return flat.reshape(shape)


def drawn(tensors: Mapping[str, TensorInfo], rules: Mapping[str, Values], random: Random) -> dict[str, Array]:
    """A list's rule serves each member that has none of its own."""
    return {
        name: (rules.get(name) or rules[owner(name)]).make(random, info.shape, info.dtype)
        for name, info in tensors.items()
    }


def repeated(block: Array, count: int) -> Array:
    """`np.resize` alone is slow for a short block."""
    return np.resize(np.tile(block, math.ceil(count / max(block.size, 1))), count)


def finite_limits(dtype: DType) -> tuple[float, float]:
    if not dtype.is_float:
        return dtype.limits
    limits = float_info(dtype)
    return float(limits.min), float(limits.max)


def convert(numbers: Sequence[float], dtype: DType) -> Array:
    """Floats round, and may overflow. Integers truncate and wrap; their infinities are their limits."""
    if dtype.is_float:
        with np.errstate(all="ignore"):
            return np.array(numbers, np.float64).astype(dtype.value)
    return np.array([_integer(number, dtype) % (1 << 64) for number in numbers], np.uint64).astype(dtype.value)


def _integer(number: float, dtype: DType) -> int:
    if math.isinf(number):
        return dtype.limits[number > 0]
    return 0 if math.isnan(number) else int(number)


def uniform(random: Random, count: int, dtype: DType, low: float, high: float, *, clip: bool = False) -> Array:
    """Over a closed range. With `clip`, over the part of it that the dtype holds."""
    least, greatest = finite_limits(dtype)
    if clip or dtype is DType.BOOL:
        low, high = (min(max(bound, least), greatest) for bound in (low, high))
    if dtype.is_float:
        low, high = (float(bound) for bound in np.nan_to_num([float(low), float(high)], posinf=greatest, neginf=least))
        share = random.random(count)
        return (low * (1 - share) + high * share).astype(dtype.value)  # high - low could overflow
    first, last = sorted((_integer(low, dtype), _integer(high, dtype)))
    steps = random.integers(min(last - first, (1 << 64) - 1), size=count, dtype=np.uint64, endpoint=True)
    return (steps + np.uint64(first % (1 << 64))).astype(dtype.value)


def every_magnitude(random: Random, count: int, dtype: DType) -> Array:
    """Finite values of either sign, as many with one exponent as with any other."""
    if dtype is DType.BOOL:
        return uniform(random, count, dtype, 0, 1)
    bits = np.frombuffer(random.bytes(count * dtype.size), dtype.value)
    if dtype.is_integer:
        return np.asarray(bits >> random.integers(8 * dtype.size, size=count).astype(dtype.value))
    return np.where(np.isfinite(bits), bits, np.ones((), dtype.value))


@dataclass(frozen=True)
class Typical(Values):
    """Uniform over the spec's range for the input, or else over [-5, 5], or [-100, 100] for integers."""

    bounds: tuple[float, float] | None = None

    def draw(self, random: Random, count: int, dtype: DType) -> Array:
        low, high = self.bounds or ((-5, 5) if dtype.is_float else (-100, 100))
        return uniform(random, count, dtype, low, high, clip=True)


@dataclass(frozen=True)
class Distinct(Values):
    """Integers that all differ: from the spec's range for the input, or else from 0 up, and half as many again."""

    bounds: tuple[float, float] | None = None

    def _span(self, dtype: DType) -> tuple[int, int]:
        low, high = self.bounds or (0, math.inf)
        return math.ceil(max(low, dtype.limits[0])), math.floor(min(high, dtype.limits[1]))

    def capacity(self, dtype: DType) -> int:
        low, high = self._span(dtype)
        return high - low + 1

    def draw(self, random: Random, count: int, dtype: DType) -> Array:
        if count > self.capacity(dtype):
            raise UsageError(f"tests.distinct: {count} elements cannot all differ in {list(self._span(dtype))}")
        choices = min(self.capacity(dtype), 1 << 62 if self.bounds else count + count // 2)
        steps = random.choice(choices, count, replace=False).astype(np.uint64)
        return np.asarray(steps + np.uint64(self._span(dtype)[0] % (1 << 64))).astype(dtype.value)

    def make(self, random: Random, shape: Sequence[int], dtype: DType) -> Array:
        return self.draw(random, math.prod(shape), dtype).reshape(shape)


@dataclass(frozen=True)
class Sprinkled(Values):
    """Usual values, with a share of rare ones among them."""

    usual: Values
    rare: Values
    share: float

    def draw(self, random: Random, count: int, dtype: DType) -> Array:
        rare = random.permutation(self.rare.draw(random, count, dtype))
        return np.where(random.random(count) < self.share, rare, self.usual.draw(random, count, dtype))


@dataclass(frozen=True)
class Scaled(Values):
    """Usual values, times a factor and then shifted."""

    usual: Values
    factor: float
    shift: float

    def draw(self, random: Random, count: int, dtype: DType) -> Array:
        values = self.usual.draw(random, count, dtype).astype(np.float64) * self.factor + self.shift
        least, greatest = finite_limits(dtype)
        # Half the limits, since those of 64-bit integers are not floats.
        low, high = (least, greatest) if dtype is DType.BOOL else (least / 2, greatest / 2)
        return np.asarray(np.clip(values, low, high)).astype(dtype.value)


class EveryMagnitude(Values):
    def draw(self, random: Random, count: int, dtype: DType) -> Array:
        return every_magnitude(random, count, dtype)


class AnyBits(Values):
    """Every bit pattern, and so NaNs with any payload."""

    def draw(self, random: Random, count: int, dtype: DType) -> Array:
        if dtype is DType.BOOL:
            return uniform(random, count, dtype, 0, 1)
        return np.frombuffer(random.bytes(count * dtype.size), dtype.value).copy()


@dataclass(frozen=True)
class Counts(Values):
    """Small whole numbers other than 0, whose sums are exact in any order."""

    def draw(self, random: Random, count: int, dtype: DType) -> Array:
        signs = (1,) if dtype.category in ("unsigned", "bool") else (-1, 1)
        return np.asarray(random.integers(1, 4, count) * random.choice(signs, count), numpy_dtype(dtype))


class Ties(Values):
    """Numbers with few significant bits.

    Their sums, products and casts are exact in float32, and often fall halfway between two values of a narrower
    type or between two integers.
    """

    # One more than the precision of each float type, and factors whose products have as many.
    _BITS = (1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 12, 25)

    def draw(self, random: Random, count: int, dtype: DType) -> Array:
        bits = random.choice(self._BITS, count)
        odd: Array = random.integers(1 << (bits - 1), 1 << bits) | 1
        signed: Array = odd * random.choice((-1, 1), count)
        if dtype is DType.BOOL:
            return signed > 0
        if dtype.is_integer:
            return (odd if dtype.category == "unsigned" else signed).astype(dtype.value)
        halves = (random.random(count) < 0.25) & (bits <= 12)
        exponents = np.where(halves, -1, random.integers(-1, 4, count) - bits)
        return np.asarray(np.ldexp(signed.astype(np.float64), exponents), dtype.value)


@dataclass(frozen=True)
class Landmarks(Values):
    """The values at which something changes: zeros, ones, a dtype's limits, NaN, and the formula's own numbers.

    Inputs of different `place` step through them at different rates, so that two inputs meet in every pair.
    """

    numbers: tuple[float, ...]
    place: int

    def choices(self, dtype: DType) -> Array:
        least, greatest = finite_limits(dtype)
        numbers = [0, 1, -1, 2, -2, least, greatest, *self.numbers]
        if dtype.is_float:
            limits = float_info(dtype)
            tiny = [float(limits.tiny), float(limits.smallest_subnormal)]
            numbers += [-0.0, 0.5, -0.5, *tiny, *(-number for number in tiny), math.inf, -math.inf, math.nan]
        else:
            # Around the widths of shifts, and where float16 and float32 stop holding every integer.
            width = 8 * dtype.size
            numbers += [least + 1, greatest - 1, width - 1, width, 2049, (1 << 24) + 1, -(1 << 24) - 1]
            numbers = [number for number in numbers if least <= number <= greatest]
        choices = convert(numbers, dtype)
        return np.unique(choices.view(f"u{dtype.size}")).view(dtype.value)

    def draw(self, random: Random, count: int, dtype: DType) -> Array:
        choices = self.choices(dtype)
        if self.place >= 2 or count < len(choices):
            return choices[random.integers(len(choices), size=count)]
        step = 1 if self.place == 0 else math.isqrt(count)
        return choices[np.arange(count) // step % len(choices)]


@dataclass(frozen=True)
class Given(Values):
    """These values, repeated to fill the tensor."""

    numbers: tuple[float, ...]

    def draw(self, random: Random, count: int, dtype: DType) -> Array:
        return repeated(convert(self.numbers, dtype), count)

    def make(self, random: Random, shape: Sequence[int], dtype: DType) -> Array:
        if dtype.category == "complex":
            return repeated(np.array(self.numbers, dtype.value), math.prod(shape)).reshape(shape)
        return self.draw(random, math.prod(shape), dtype).reshape(shape)
