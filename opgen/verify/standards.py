"""Other people's precision standards, which stand beside the golden's own verdict."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from opgen.dtypes import DType
from opgen.spec.model import Spec
from opgen.verify.golden.casts import float_info, is_inexact
from opgen.verify.golden.steps import Array

Baseline = Callable[[], Array]
"""Gives, for the same elements, numpy's result in the kernel's own precision."""


@dataclass(frozen=True)
class Outcome:
    standard: str
    output: str
    passed: bool
    detail: str

    def __str__(self) -> str:
        return f"{self.output} {'meets' if self.passed else 'fails'} {self.standard}: {self.detail}"


class Tally(ABC):
    """One standard's running account of one output. It need only see the elements that differ from the golden."""

    rtol = atol = 0.0  # within which an element does not count as a miss
    negligible = 0.0  # a relative error that cannot change the outcome
    wants_baseline = False  # whether `add_baseline` could still turn a failure into a pass

    @abstractmethod
    def add(self, actual: Array, expected: Array, baseline: Baseline) -> None: ...

    def add_baseline(self, baseline: Array, expected: Array, actual: Array) -> None:
        raise NotImplementedError

    @abstractmethod
    def result(self, elements: int) -> tuple[bool, str]: ...


class Standard(Protocol):
    @property
    def name(self) -> str: ...

    def tally(self, position: int, dtype: DType) -> Tally | None:
        """For the output at this position; None if the standard does not cover its dtype."""


def is_close(actual: Array, expected: Array, rtol: float, atol: float) -> Any:
    if actual.dtype.kind in "biu":
        # Only a whole `atol` means anything for integers. Unsigned differences do not overflow.
        greater, lesser = (end(actual, expected).astype(np.uint64) for end in (np.maximum, np.minimum))
        return greater - lesser <= min(atol, 2.0**63)
    return np.isclose(actual, expected, rtol, atol, equal_nan=True)


def worst_position(actual: Array, expected: Array) -> tuple[int, float]:
    """Where the error is largest, taken relative to values above 1, and that error."""
    found, wanted = (each.astype(np.complex128) for each in (actual, expected))
    errors = np.nan_to_num(np.abs(found - wanted) / np.maximum(np.abs(wanted), 1), nan=np.inf)
    errors[is_close(actual, expected, 0, 0)] = -1.0
    return int(errors.argmax()), float(errors.max())


@dataclass
class _CloseTally(Tally):
    """At most a share of the elements may miss `atol + rtol * |expected|`."""

    rtol: float = field()
    atol: float = field()
    share: float
    misses: int = 0

    def __post_init__(self) -> None:
        self.negligible = self.rtol

    def add(self, actual: Array, expected: Array, baseline: Baseline) -> None:
        missed = ~is_close(actual, expected, self.rtol, self.atol)
        if missed.any():
            self.misses += int(np.count_nonzero(missed & ~is_close(actual, baseline(), self.rtol, self.atol)))

    def result(self, elements: int) -> tuple[bool, str]:
        detail = f"{self.misses} of {elements} elements miss rtol {self.rtol:g}, atol {self.atol:g}"
        return self.misses <= self.share * elements, detail


@dataclass(frozen=True)
class Tolerance:
    """A spec's `tests.tolerance`, which every element must meet."""

    rtol: float
    atol: float
    name = "tests.tolerance"

    def tally(self, position: int, dtype: DType) -> Tally:
        return _CloseTally(self.rtol, self.atol, share=0.0)


@dataclass(frozen=True)
class TtkStandard:
    """A ttk row's own tolerances: for each output, rtol and the share of elements that may miss it."""

    tolerances: Sequence[tuple[float, float] | None] = ()
    atol: float = 1e-8
    name = "the ttk row's tolerance"

    def tally(self, position: int, dtype: DType) -> Tally:
        default = 1e-3 if dtype.size <= 2 else 1e-4
        stated = self.tolerances[min(position, len(self.tolerances) - 1)] if self.tolerances else None
        rtol, share = stated or (default, default)
        return _CloseTally(rtol, self.atol, share if is_inexact(dtype) else 0.0)


@dataclass
class _MixedTally(Tally):
    dtype: DType
    rtol: float = field()
    atol: float = field()
    cap: float
    misses: int = 0
    beyond_cap: int = 0

    def __post_init__(self) -> None:
        self.negligible = min(self.rtol, 16 * float(float_info(self.dtype).eps))

    def add(self, actual: Array, expected: Array, baseline: Baseline) -> None:
        self.misses += int(np.count_nonzero(~is_close(actual, expected, self.rtol, self.atol)))
        # The standard gives its cap as "a number, or 32 ULP": either will do.
        ulp = np.ldexp(float(float_info(self.dtype).eps), np.frexp(np.abs(expected))[1] - 1)
        capped = np.abs(actual - expected) <= np.maximum(self.cap, 32 * ulp)
        self.beyond_cap += int(np.count_nonzero(~capped & ~is_close(actual, expected, 0, 0)))

    def result(self, elements: int) -> tuple[bool, str]:
        detail = (
            f"{self.misses} of {elements} elements miss rtol {self.rtol:g}, atol {self.atol:g} (1% may), and "
            f"{self.beyond_cap} are off by more than {self.cap:g} and 32 ULP (none may)"
        )
        return self.misses <= 0.01 * elements and not self.beyond_cap, detail


_MIXED_LIMITS = {
    DType.FLOAT16: (2**-9, 2**-9, 0.1),
    DType.BFLOAT16: (2**-6, 2**-6, 1.0),
    DType.FLOAT32: (2**-10, 2**-16, 0.01),
    DType.FLOAT8_E4M3FN: (2**-2, 2**-4, 1.0),
    DType.FLOAT8_E5M2: (2**-1, 2**-3, 0.1),
}


@dataclass(frozen=True)
class CannStandard:
    """The mixed tolerance that CANN asks of a contributed operator. It covers float32 and narrower floats."""

    scale: float = 1.0  # of its absolute limits, for an output whose values are all small
    name = "CANN's acceptance standard"

    def tally(self, position: int, dtype: DType) -> Tally | None:
        if dtype not in _MIXED_LIMITS:
            return None
        rtol, atol, cap = _MIXED_LIMITS[dtype]
        return _MixedTally(dtype, rtol, shrunk(atol, self.scale), shrunk(cap, self.scale))


def shrunk(limit: float, scale: float) -> float:
    """No less than what float32 arithmetic on numbers near 1 leaves."""
    return max(limit * scale, 2**-20)


@dataclass
class _BenchTally(Tally):
    dtype: DType
    threshold: float
    small: float  # below this, errors are absolute
    small_error: float
    cancellation: float
    error_sum: float = 0.0
    largest_error: float = 0.0
    special_misses: int = 0
    # Elements in error among the small values, where terms cancel, and elsewhere.
    errors: Array = field(default_factory=lambda: np.zeros(3, int))
    baseline_errors: Array = field(default_factory=lambda: np.zeros(3, int))

    def __post_init__(self) -> None:
        self.negligible = self.threshold / 128

    def _measure(self, values: Array, expected: Array, actual: Array) -> tuple[Array, Array]:
        """The relative errors of some values, and how many are in error in each region."""
        largest = float(float_info(self.dtype).max)
        values, expected = np.clip(values, -largest, largest), np.clip(expected, -largest, largest)
        error, magnitude = np.nan_to_num(np.abs(values - expected), posinf=np.inf), np.abs(expected)
        relative = np.nan_to_num(error / (magnitude + 1e-7))
        small = magnitude < self.small
        cancels = ~small & (magnitude < self.cancellation) & (np.abs(actual) < self.cancellation)
        large = relative > 10 * self.threshold
        regions = (small & (error > self.small_error), cancels & large, ~small & ~cancels & large)
        return relative, np.array([np.count_nonzero(region) for region in regions])

    def add(self, actual: Array, expected: Array, baseline: Baseline) -> None:
        opposed = np.isinf(actual) & (actual == -expected)
        self.special_misses += int(np.count_nonzero((np.isnan(actual) != np.isnan(expected)) | opposed))
        relative, errors = self._measure(actual, expected, actual)
        self.error_sum += float(relative.sum())
        self.largest_error = max(self.largest_error, float(relative.max(initial=0.0)))
        self.errors += errors
        self.wants_baseline = not self._regions_pass()

    def add_baseline(self, baseline: Array, expected: Array, actual: Array) -> None:
        self.baseline_errors += self._measure(baseline, expected, actual)[1]

    def _regions_pass(self) -> bool:
        return bool((self.errors <= 2 * np.maximum(self.baseline_errors, (1, 1, 0))).all())

    def result(self, elements: int) -> tuple[bool, str]:
        if self.special_misses:
            return False, f"{self.special_misses} elements differ in NaN or in an infinity's sign"
        mean = self.error_sum / max(elements, 1)
        detail = f"mean relative error {mean:.3g}, largest {self.largest_error:.3g}, threshold {self.threshold:.3g}"
        if mean + self.negligible < self.threshold and self.largest_error < 10 * self.threshold:
            return True, detail
        counts = f"{self.errors.tolist()} errors (small, cancelling, other), numpy {self.baseline_errors.tolist()}"
        return self._regions_pass(), f"{detail}; {counts}"


_BENCH_LIMITS = {
    DType.FLOAT16: (2**-10, 2**-11, 2**-16, 2**-5),
    DType.BFLOAT16: (2**-7, 2**-8, 2**-16, 2**-3),
    DType.FLOAT32: (2**-13, 2**-14, 2**-30, 2**-8),
    DType.FLOAT64: (2**-13, 2**-14, 2**-30, 2**-8),
    DType.FLOAT8_E4M3FN: (2**-3, 2**-4, 2**-6, 2**-1),
    DType.FLOAT8_E5M2: (2**-2, 2**-3, 2**-5, 1.0),
}


@dataclass(frozen=True)
class CannBenchStandard:
    """cann-bench's: mean and largest relative error, or else no more than twice the errors of a same-precision run."""

    thresholds: Mapping[DType, float] = field(default_factory=dict)
    quantises: bool = False  # cann-bench lets each of its quantising operators miss an int8 by one
    name = "cann-bench's standard"

    def tally(self, position: int, dtype: DType) -> Tally | None:
        if dtype not in _BENCH_LIMITS:
            return (
                None
                if is_inexact(dtype)
                else _CloseTally(0.0, float(self.quantises and dtype is DType.INT8), share=0.0)
            )
        threshold, *bounds = _BENCH_LIMITS[dtype]
        small, small_error, cancellation = bounds
        return _BenchTally(dtype, self.thresholds.get(dtype, threshold), small, small_error, cancellation)


def spec_tolerance(spec: Spec) -> Tolerance | None:
    stated = spec.tests.tolerance
    return None if stated is None else Tolerance(stated.get("rtol", 0.0), stated.get("atol", 0.0))


def spec_standard(spec: Spec) -> Standard:
    """The standard that a spec's own cases must meet."""
    return spec_tolerance(spec) or CannStandard()
