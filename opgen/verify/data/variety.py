"""Whether expected values could tell a right kernel from a wrong one."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from opgen.spec.model import Spec
from opgen.verify.golden import describe, owner
from opgen.verify.golden.casts import precise
from opgen.verify.standards import is_close, spec_tolerance
from opgen.verify.values import Array

_SAMPLE = 2048
_LEAST_FINITE = 0.5
_LEAST_VARIETY = 0.1
_MOST_FORGIVEN = 0.9


def sample(values: Array) -> Array:
    """Some elements from all over a tensor, as the golden holds them."""
    if values.size > _SAMPLE:
        values = values.flat[np.arange(_SAMPLE) * 2654435761 % values.size]
    with np.errstate(invalid="ignore"):  # a signalling NaN
        return precise(np.ravel(values), describe(values).dtype)


def finite_share(values: Array) -> float:
    return float(np.isfinite(values).mean()) if values.size else 0.0


def variety(values: Array) -> float:
    """The share of elements that are finite and differ from the commonest. One number alone varies, unless it is 0."""
    finite = values[np.isfinite(values)]
    if values.size == 1 and values.dtype != bool:
        return float(finite.any())
    return float(finite.size - np.unique(finite, return_counts=True)[1].max(initial=0)) / max(values.size, 1)


def is_varied(values: Array) -> bool:
    return finite_share(values) > _LEAST_FINITE and variety(values) >= _LEAST_VARIETY


def forgives_anything(spec: Spec, values: Array) -> bool:
    """Whether `tests.tolerance` would take zeros, or other elements' values, for nearly all that differ from those."""
    tolerance = spec_tolerance(spec)
    if tolerance is None:
        return False
    values = values[np.isfinite(values)]
    pairs = ((wrong[wrong != values], values[wrong != values]) for wrong in (np.zeros_like(values), np.roll(values, 1)))
    shares = (is_close(wrong, right, tolerance.rtol, tolerance.atol).mean() for wrong, right in pairs if wrong.size)
    return any(share > _MOST_FORGIVEN for share in shares)


def pooled(draws: Iterable[Mapping[str, Array]]) -> dict[str, Array]:
    """A sample of each output, over its members and over several calls."""
    pieces: defaultdict[str, list[Array]] = defaultdict(list)
    for outputs in draws:
        for name, values in outputs.items():
            pieces[owner(name)].append(sample(values))
    return {name: np.concatenate(each) for name, each in pieces.items()}


def telling_outputs(spec: Spec, draws: Iterable[Mapping[str, Array]]) -> tuple[str, ...]:
    """Those that are not mostly NaN, infinite, constant or lost in the tolerance."""
    return tuple(name for name, each in pooled(draws).items() if is_varied(each) and not forgives_anything(spec, each))
