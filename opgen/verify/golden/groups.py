"""The loop over groups, which is traced for one call's ends."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

import numpy as np

from opgen.dtypes import DType
from opgen.verify.golden.casts import numpy_dtype
from opgen.verify.golden.numbers import meet
from opgen.verify.golden.steps import Array, Shape, Step, Value

Ends = tuple[int, ...]


def even_ends(groups: int, limit: int) -> Ends:
    return tuple((group + 1) * limit // groups for group in range(groups))


def uneven_ends(groups: int, limit: int, seed: int) -> Ends:
    inner = np.random.default_rng(seed).integers(limit, size=max(groups - 1, 0), endpoint=True)
    return (*sorted(inner.tolist()), limit)[:groups]


def kept_ends(ends: Ends, limit: int) -> Ends:
    """Each end is taken between the one before and the limit."""
    return tuple(accumulate((0, *ends), lambda lo, end: max(lo, min(end, limit))))[1:]


def bounds(ends: Ends, limit: int) -> Iterator[tuple[int, int, int]]:
    """The number, first row and end of each group that has rows."""
    return ((group, lo, hi) for group, (lo, hi) in enumerate(pairwise((0, *kept_ends(ends, limit)))) if hi > lo)


@dataclass
class Slices:
    """What the groups assign to one output, along its first axis."""

    pieces: list[tuple[slice, Value]] = field(default_factory=list)

    def assembled(self, shape: Shape, dtype: DType) -> Step:
        """With zero bits where nothing is assigned."""
        blank = Step("constant", (), dtype, (), np.zeros(1, numpy_dtype(dtype)))
        places = [place for place, _ in self.pieces]

        def assemble(zero: Array, *pieces: Array) -> Array:
            whole = np.full(shape, zero.reshape(()))
            for place, piece in zip(places, pieces, strict=True):
                whole[place] = piece
            return whole

        return Step("arrange", (blank, *(meet(value, dtype) for _, value in self.pieces)), dtype, shape, assemble)

    def gaps(self, size: int) -> Sequence[slice]:
        edges = [0, *(edge for place, _ in self.pieces for edge in (place.start, place.stop)), size]
        return [slice(*pair) for pair in zip(edges[::2], edges[1::2], strict=True) if pair[0] < pair[1]]
