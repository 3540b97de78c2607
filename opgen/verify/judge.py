"""Compares an operator's outputs with the golden, element by element."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from opgen.dtypes import DType
from opgen.verify.golden.call import Call
from opgen.verify.golden.casts import float_info, is_inexact, numpy_dtype, precise
from opgen.verify.golden.chunks import Chunk, chunks, pick
from opgen.verify.golden.departures import Family, affected, departures
from opgen.verify.golden.functions import FUNCTIONS
from opgen.verify.golden.intervals.bounds import Bounds
from opgen.verify.golden.intervals.propagation import propagate, stored
from opgen.verify.golden.intervals.span import NEVER, Span
from opgen.verify.golden.names import owner
from opgen.verify.golden.points import expected, same_precision
from opgen.verify.golden.staging import elementwise_calls, evaluate
from opgen.verify.golden.steps import STEPPING, Array, Step, in_order
from opgen.verify.standards import CannStandard, Outcome, Standard, is_close, spec_tolerance, worst_position
from opgen.verify.verdict import Miss, Verdict

MAX_TIGHT_ULPS = 4
_ON_A_STEP = "on a step"


def judge(
    call: Call,
    inputs: Mapping[str, Any],
    actual: Mapping[str, Array],
    family: Family | None = None,
    standards: Sequence[Standard] = (),
) -> Verdict:
    """`family` is the SoC family whose AI Core ran the call, or None for the AI CPU."""
    if (call.only_moves or call.keeps_bits) and not any(_is_converted(step, inputs) for step in call.steps):
        return _judge_bits(evaluate(call, inputs), actual)
    judges: list[_OutputJudge] = []
    marks = departures(family) | ({_ON_A_STEP: _is_on_a_step} if CannStandard() in standards else {})
    for part, arrays in elementwise_calls(call, inputs, marks):
        own = [_OutputJudge(part, name, actual[name], family, standards) for name in part.outputs if name in actual]
        with np.errstate(all="ignore"):
            for chunk in chunks(part, arrays) if own else ():
                golden = expected(part, chunk.inputs)
                for output in own:
                    output.add(chunk, golden[output.name])
            for output in own:
                output.add_baselines(arrays)
        judges += own
    failing = [output for output in judges if not all(outcome.passed for outcome in output.outcomes())]
    return Verdict(
        elements=sum(output.actual.size for output in judges),
        wrong=sum(output.wrong for output in judges),
        undecided=sum(output.undecided for output in judges),
        left_out=dict(sum((output.left_out for output in judges), Counter())),
        worst=max(judges, key=lambda output: output.worst_error).worst if judges else None,
        standards=tuple(outcome for output in judges for outcome in output.outcomes()),
        furthest=max(failing, key=lambda output: output.furthest_error).furthest if failing else None,
    )


def _is_on_a_step(step: Step, result: Span, _: list[Span]) -> Any:
    """Where rounding decides a comparison or a whole number. Either side is right, however far apart they are."""
    return result.is_wide if not is_inexact(step.dtype) or step.op in STEPPING else NEVER


def _is_converted(step: Step, inputs: Mapping[str, Any]) -> bool:
    return step.op == "input" and np.asarray(inputs[step.value]).dtype != numpy_dtype(step.dtype)


def _judge_bits(golden: Mapping[str, Array], actual: Mapping[str, Array]) -> Verdict:
    """Moving an element keeps every bit of it on every SoC, those of a NaN too."""
    elements, wrong, first = 0, 0, None
    for name in (name for name in golden if name in actual):
        found, wanted = actual[name], golden[name]
        _check_form(name, found, wanted.shape, wanted.dtype)
        word = f"u{min(found.itemsize, 8)}"
        differs = np.ravel(found).view(word) != np.ravel(wanted).view(word)
        elements += found.size
        if differs.any():
            differs = differs.reshape(found.size, -1).any(1)
            wrong += int(np.count_nonzero(differs))
            index = tuple(int(at) for at in np.unravel_index(differs.argmax(), found.shape))
            bits = f"only the bytes {wanted[index].tobytes().hex(' ')}, not {found[index].tobytes().hex(' ')}"
            first = first or Miss(name, index, {}, wanted[index].item(), found[index].item(), bits)
    return Verdict(elements, wrong, 0, {}, first, ())


def _check_form(name: str, actual: Array, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    if (actual.shape, actual.dtype) != (shape, dtype):
        raise ValueError(f"'{name}' is {actual.dtype} {actual.shape}, but the call gives {dtype} {shape}")


def tight_ulps(result: Step) -> int:
    """How far an element may be from the golden and need no interval.

    A narrow output gets nothing: its ULP is so coarse that a wrong round mode would hide in one. Nor does a result
    that is rounded only once.
    """
    if result.dtype not in (DType.FLOAT32, DType.FLOAT64):
        return 0
    steps = [step for step in in_order([result]) if step.op in FUNCTIONS and step.dtype.is_float]
    return min(int(sum(FUNCTIONS[step.op].ulps for step in steps)), MAX_TIGHT_ULPS)


def _bits(values: Array) -> Array:
    return values.view(f"u{values.itemsize}")


def _differs(actual: Array, golden: Array) -> Any:
    return actual != golden if actual.dtype.kind == "c" else _bits(actual) != _bits(golden)


def _is_near(actual: Array, golden: Array, ulps: int) -> Any:
    """Floats of one sign are in the order of their bits. Zeros and infinities have no neighbours here."""
    return (_bits(actual) - _bits(golden) + ulps <= 2 * ulps) & np.isfinite(actual - golden) & (golden != 0)


class _OutputJudge:
    def __init__(
        self, call: Call, name: str, actual: Array, family: Family | None, standards: Sequence[Standard]
    ) -> None:
        self.call, self.name, self.actual = call, name, actual
        self.result = call.results[name]
        self.steps = in_order([self.result])
        self.dtype = self.result.dtype
        _check_form(name, actual, call.shape, numpy_dtype(self.dtype))
        self.departures = departures(family)
        self.tolerance = spec_tolerance(call.spec)
        self.tight_ulps = tight_ulps(self.result)
        position = list(call.spec.outputs).index(owner(name))
        self.tallies = [(each.name, tally) for each in standards if (tally := each.tally(position, self.dtype))]
        tight_error = self.tight_ulps and self.tight_ulps * float(float_info(self.dtype).eps)
        self.tallies_see_near = any(tally.negligible < tight_error for _, tally in self.tallies)
        self.wrong = self.undecided = 0
        self.left_out: Counter[str] = Counter()
        self.worst: Miss | None = None
        self.furthest: Miss | None = None
        self.worst_error = self.furthest_error = -1.0
        self.forgives_steps = CannStandard() in standards

    def add(self, chunk: Chunk, golden: Array) -> None:
        actual = self.actual[chunk.index].reshape(-1)
        differs = _differs(actual, golden)
        if not differs.any():
            return
        golden = np.broadcast_to(golden, actual.shape)
        if self.dtype.is_float:
            differs &= ~(np.isnan(actual) & np.isnan(golden))
        missed = differs & ~_is_near(actual, golden, self.tight_ulps) if self.tight_ulps else differs
        counted = differs if self.tallies_see_near else missed
        if missed.any():
            positions = np.flatnonzero(missed)
            counted[self._judge_by_interval(chunk, positions, actual[positions], golden[positions])] = False
        if self.tallies and counted.any():
            self._tally(chunk, np.flatnonzero(counted), actual, golden)

    def _judge_by_interval(self, chunk: Chunk, positions: Array, actual: Array, golden: Array) -> Array:
        """Returns the positions that no standard counts."""
        actual, golden = precise(actual, self.dtype), precise(golden, self.dtype)
        inputs = pick(chunk.inputs, positions)
        bounds = propagate(self.steps, inputs)
        allowed = stored(bounds[self.result], self.dtype)
        wrong = ~allowed.admits(actual)
        self.undecided += int(np.count_nonzero(~wrong))
        if self.tolerance is not None:
            wrong &= ~is_close(actual, golden, self.tolerance.rtol, self.tolerance.atol)
        left_out = np.zeros_like(wrong)
        for reason, departure in self.departures.items():
            if wrong.any() and (explained := wrong & affected(bounds, reason, departure, inputs)[self.result]).any():
                self.left_out[reason] += int(np.count_nonzero(explained))
                left_out |= explained
                wrong &= ~explained
        if wrong.any():
            self.wrong += int(np.count_nonzero(wrong))
            self._note_worst(chunk.start + positions, inputs, actual, golden, wrong, allowed)
        if self.forgives_steps:
            left_out |= ~wrong & affected(bounds, _ON_A_STEP, _is_on_a_step, inputs)[self.result]
        return np.asarray(positions[left_out])

    def _note_worst(
        self, offsets: Array, inputs: Mapping[str, Array], actual: Array, golden: Array, wrong: Array, allowed: Bounds
    ) -> None:
        found, wanted = (part if is_inexact(self.dtype) else part.astype(np.float64) for part in (actual, golden))
        relative = np.where(found == wanted, 0.0, np.abs(found - wanted) / np.maximum(np.abs(found), np.abs(wanted)))
        errors = np.where(wrong, np.nan_to_num(relative, nan=np.inf), -1.0)
        at = int(errors.argmax())
        if errors[at] > self.worst_error:
            self.worst_error = float(errors[at])
            limits = allowed.describe(at)
            if self.tolerance is not None:
                limits += f", or within the spec's rtol {self.tolerance.rtol:g} and atol {self.tolerance.atol:g}"
            self.worst = self._miss(offsets[at], inputs, at, actual[at], golden[at], limits)

    def _miss(
        self, offset: int, inputs: Mapping[str, Array], at: int, actual: Any, golden: Any, allowed: str = ""
    ) -> Miss:
        return Miss(
            output=self.name,
            index=tuple(int(index) for index in np.unravel_index(offset, self.call.shape)),
            inputs={
                key: values[at % values.size].item()
                for name in self.call.spec.inputs
                for key, values in inputs.items()
                if owner(key) == name
            },
            expected=golden.item(),
            actual=actual.item(),
            allowed=allowed,
        )

    def _tally(self, chunk: Chunk, positions: Array, actual: Array, golden: Array) -> None:
        def baseline() -> Array:
            return precise(same_precision(self.call, pick(chunk.inputs, positions))[self.name], self.dtype)

        found, wanted = (precise(values[positions], self.dtype) for values in (actual, golden))
        for _, tally in self.tallies:
            tally.add(found, wanted, baseline)
        at, error = worst_position(found, wanted)
        if error > self.furthest_error:
            self.furthest_error = error
            self.furthest = self._miss(chunk.start + positions[at], chunk.inputs, positions[at], found[at], wanted[at])

    def add_baselines(self, inputs: Mapping[str, Any]) -> None:
        """A second pass, for a standard that forgives as many errors as numpy makes in the same precision."""
        waiting = [tally for _, tally in self.tallies if tally.wants_baseline]
        for chunk in chunks(self.call, inputs) if waiting else ():
            baseline, golden = (way(self.call, chunk.inputs)[self.name] for way in (same_precision, expected))
            actual = self.actual[chunk.index].reshape(-1)
            for tally in waiting:
                tally.add_baseline(*(precise(values, self.dtype) for values in (baseline, golden, actual)))

    def outcomes(self) -> list[Outcome]:
        elements = self.actual.size - self.left_out.total()
        return [Outcome(standard, self.name, *tally.result(elements)) for standard, tally in self.tallies]
