"""Where the groups of a call end.

A call holds running totals, also where its input has counts. They are as given, and so may fall or pass the limit.
"""

from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise

import numpy as np

from opgen.spec.model import Spec, Tensor

Ends = tuple[int, ...]


def group_limit(tensor: Tensor) -> str | None:
    """For an input that gives the groups: the expression for their rows in all."""
    return tensor.ends or tensor.counts


def groups_input(spec: Spec) -> str:
    """The name of that input, or nothing."""
    return next((name for name, tensor in spec.inputs.items() if group_limit(tensor)), "")


def _has_counts(spec: Spec) -> bool:
    return not spec.inputs[groups_input(spec)].ends


def ends_from(spec: Spec, elements: Iterable[int]) -> Ends:
    """From the elements of the input that gives the groups."""
    return tuple(accumulate(map(int, elements)) if _has_counts(spec) else map(int, elements))


def elements_for(spec: Spec, ends: Ends) -> tuple[int, ...]:
    """The reverse."""
    return tuple(hi - lo for lo, hi in pairwise((0, *ends))) if _has_counts(spec) else ends


def even_ends(groups: int, limit: int) -> Ends:
    return tuple((group + 1) * limit // groups for group in range(groups))


def uneven_ends(groups: int, limit: int, seed: int) -> Ends:
    inner = np.random.default_rng(seed).integers(limit, size=max(groups - 1, 0), endpoint=True)
    return (*sorted(inner.tolist()), limit)[:groups]


def kept_ends(spec: Spec, ends: Ends, limit: int) -> Ends:
    """A negative count is 0, and each end is taken between the one before and the limit."""
    if _has_counts(spec):
        ends = tuple(accumulate(max(count, 0) for count in elements_for(spec, ends)))
    return tuple(accumulate((0, *ends), lambda lo, end: max(lo, min(end, limit))))[1:]


def bounds(kept: Ends) -> Iterator[tuple[int, int, int]]:
    """The number, first row and end of each group."""
    return ((group, lo, hi) for group, (lo, hi) in enumerate(pairwise((0, *kept))))
