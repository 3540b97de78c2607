"""Guesses at a size that would remove an obstacle, from the numbers in it and from how they move with that size."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

from opgen.verify.sizes.obstacles import Obstacle

_MOST_DIVISORS = 4
_LARGEST_FACTORED = 1 << 40


def likely_repairs(
    size: int, grain: int, obstacle: Obstacle, slopes: Sequence[Fraction] | None
) -> Iterator[tuple[int, int]]:
    """Those that follow from the pairs that a condition compares or divides."""
    lines = list(zip(obstacle.sizes, slopes or (), strict=False))[: 2 * obstacle.pairs]
    for first, second in zip(lines[::2], lines[1::2], strict=True):
        if first[1] == 1 and not second[1] and second[0] > 1:
            yield from _multiples_beside(size, math.lcm(grain, second[0])) if first[0] == size else ()
        for guess in _from_lines(size, [first, second]):
            yield from _multiples_beside(guess, grain) if grain > 1 else [(guess, 1)]


def repairs(size: int, grain: int, obstacle: Obstacle, slopes: Sequence[Fraction] | None) -> Iterator[tuple[int, int]]:
    """New sizes, each with the number of which it must stay a multiple. So far that number is `grain`."""
    for guess in _guesses(size, obstacle, slopes):
        yield guess, 1
        if grain > 1:
            yield from _multiples_beside(guess, grain)
    for number in set(obstacle.sizes) - {size} if obstacle.kind not in ("work", "empty") else ():
        if number > 1:
            yield from _multiples_beside(size, math.lcm(grain, number))
            yield from _multiples_beside(number, size) if number > size > 1 else ()


def _multiples_beside(size: int, grain: int) -> Iterator[tuple[int, int]]:
    for count in (size // grain, size // grain + 1, size // grain + 2):
        if count > 0:
            yield count * grain, grain


def _guesses(size: int, obstacle: Obstacle, slopes: Sequence[Fraction] | None) -> Iterator[int]:
    if obstacle.kind == "work":
        work, fair = obstacle.sizes
        smaller = (size * fair // work, int(size * math.sqrt(fair / work)), size // 2, 5, 3, 2)
        yield from (each for each in smaller if 0 < each < size)
        return
    if obstacle.kind == "empty":
        yield from (2 * number + 1 for number in (size, *obstacle.sizes) if number >= size)
        yield size // 2  # an attr may be what takes the elements away
        return
    if obstacle.kind == "axis":
        yield from (0, -1)
        return
    yield from (size + 1, size - 1, size + 2, 2 * size, 1 << max(size, 1).bit_length())
    for number in set(obstacle.sizes):
        yield from (number, number + 1, number - 1)
        if size in obstacle.sizes and 1 < number < _LARGEST_FACTORED:
            yield from sorted(_divisors(number), key=lambda divisor: abs(divisor - size))[:_MOST_DIVISORS]
    yield from _from_lines(size, set(zip(obstacle.sizes, slopes or (), strict=False)))


def _from_lines(size: int, lines: Iterable[tuple[int, Fraction]]) -> Iterator[int]:
    """Taking some numbers for linear in the size: where two of them meet, or one becomes a multiple of another."""
    for (a, slope_a), (b, slope_b) in itertools.permutations(lines, 2):
        if slope_a > slope_b:
            meeting = size + (b - a) / (slope_a - slope_b)
            yield from (math.floor(meeting), math.floor(meeting) + 1, math.ceil(meeting) - 1)
        if slope_a and not slope_b and b > 1:
            yield size + math.ceil(-a % b / slope_a)


def _divisors(number: int) -> set[int]:
    small = [divisor for divisor in range(2, min(math.isqrt(number), 256) + 1) if number % divisor == 0]
    return {*small, *(number // divisor for divisor in small)}
