"""A spec's `tests.golden`: the user's own function. It can show that the formula itself is wrong."""

import runpy
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from opgen.dtypes import DType
from opgen.errors import UsageError
from opgen.spec.model import Spec
from opgen.verify.golden import elements_for, groups_input
from opgen.verify.golden.call import Call
from opgen.verify.golden.casts import convert, describe, is_inexact, precise
from opgen.verify.golden.chunks import CHUNK_ELEMENTS, chunks
from opgen.verify.golden.groups import kept_ends
from opgen.verify.golden.intervals.propagation import propagate, stored
from opgen.verify.golden.names import as_members, by_owner, owner, owners
from opgen.verify.golden.points import expected
from opgen.verify.golden.staging import elementwise_calls
from opgen.verify.golden.steps import Array, Shape
from opgen.verify.standards import (
    CannStandard,
    Outcome,
    Tally,
    Tolerance,
    is_close,
    shrunk,
    spec_tolerance,
    worst_position,
)

Reference = Callable[..., Any]
"""Takes the inputs in order and the attrs as keywords. Returns an array, or one for each output.

A list of tensors is a Python list, both ways. So are the tensors of the ranks, though one result may stand for all.
"""

Tensors = Mapping[str, Array]
_FEW = 16


def load_reference(spec: Spec, spec_path: Path) -> Reference | None:
    if spec.tests.golden is None:
        return None
    file_name, _, function_name = spec.tests.golden.rpartition(":")
    path = spec_path.parent / file_name
    try:
        function = runpy.run_path(str(path)).get(function_name)
    except Exception as error:
        raise UsageError(f"{spec_path}: tests.golden: cannot load {path}: {type(error).__name__}: {error}") from error
    if not callable(function):
        raise UsageError(f"{spec_path}: tests.golden: {path} has no function '{function_name}'")
    reference: Reference = function
    return reference


@dataclass(frozen=True)
class Ranks:
    """The inputs of every rank, and the rank whose outputs are judged."""

    inputs: Sequence[Tensors]
    own: int


class Disagreement(NamedTuple):
    text: str
    place: tuple[str, Shape] | None = None  # an output, and its worst element


def check_reference(
    reference: Reference, call: Call, inputs: Tensors, actual: Tensors, ranks: Ranks | None = None
) -> list[Disagreement]:
    """What fails when the outputs are held to the reference, by the spec's tolerance or else by CANN's standard.

    On extreme data the reference's own arithmetic overflows or cancels, and a SoC may depart from the rules. So an
    element also passes if the reference agrees with the formula there, or does so once it is given wider floats.
    """
    title = f"tests.golden ({call.spec.tests.golden})"
    disputes = {name: _Dispute(call, name, array) for name, array in actual.items() if array.size}
    raised: list[Exception] = []
    answered = False
    for width in _widths(call, inputs) if disputes else ():
        try:
            returned = _run(reference, call, [inputs] if ranks is None else ranks.inputs, width)
        except Exception as error:
            raised.append(error)
            continue
        answered, results = True, _results(title, call, returned, ranks)
        for name, dispute in list(disputes.items()):
            if results[name].shape != actual[name].shape:
                shapes = f"its shape is {list(actual[name].shape)}, and the reference's {list(results[name].shape)}"
                return [Disagreement(str(Outcome(title, name, False, shapes)))]
            if dispute.settled_by(results[name], inputs):
                del disputes[name]
        if not disputes:
            break
    if raised and not answered:
        return [Disagreement(f"{title} raised {type(raised[0]).__name__}: {raised[0]}")]
    return [each for dispute in disputes.values() for each in dispute.unsettled(title)]


def _widths(call: Call, inputs: Tensors) -> Iterator[DType | None]:
    """The least float type to pass: at first none, and then each that changes some input."""
    yield None
    dtypes = {describe(array).dtype for array in inputs.values() if array is not None}
    is_promoted = any(describe(inputs[step.value]).dtype is not step.dtype for step in call.steps if step.op == "input")
    for width in (DType.FLOAT32, DType.FLOAT64):
        if is_promoted or any(dtype.is_float and dtype.size < width.size for dtype in dtypes):
            yield width


def _run(reference: Reference, call: Call, inputs: Sequence[Tensors], width: DType | None) -> Any:
    spec = call.spec

    def passed(name: str, array: Array) -> Array:
        dtype = call.signature.dtype_of(spec.inputs[owner(name)])
        if name == groups_input(spec):
            return np.array(elements_for(spec, kept_ends(spec, call.ends, call.end_limit)), array.dtype)
        if width is not None:
            array = convert(np.asarray(array), width if dtype.is_float and dtype.size < width.size else dtype)
        # A copy, since the reference of an in-place operator may well write to its arguments.
        return np.array(array)

    own = [by_owner({name: passed(name, each) for name, each in rank.items() if each is not None}) for rank in inputs]
    arguments = [
        [rank[name] for rank in own] if spec.ranks and name in own[0] else own[0].get(name) for name in spec.inputs
    ]
    attrs = {key: call.attrs[key] for key, attr in spec.attrs.items() if attr.value is None}
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return reference(*arguments, **attrs)


def _results(title: str, call: Call, returned: Any, ranks: Ranks | None) -> dict[str, Array]:
    outputs = call.spec.outputs
    is_one_list = len(outputs) == 1 and (ranks is not None or next(iter(outputs.values())).list)
    several = returned if isinstance(returned, tuple | list) and not is_one_list else [returned]
    results: dict[str, Array] = {}
    try:
        for (name, tensor), each in zip(outputs.items(), several, strict=True):
            if name not in owners(call.outputs):
                continue
            own = each[ranks.own] if ranks and isinstance(each, tuple | list) else each
            members = as_members(name, own) if tensor.list else {name: own}
            results |= {key: np.asarray(value) for key, value in members.items()}
    except (TypeError, ValueError, IndexError):
        results = {}
    if results.keys() != call.outputs.keys() or any(each.dtype.kind in "OSU" for each in results.values()):
        raise UsageError(f"{title} must return an array of numbers for each of: {', '.join(call.outputs)}")
    return results


def _tally(spec: Spec, name: str, actual: Array) -> Tally:
    """CANN's standard is for outputs of about 1. It would take zeros for a softmax, so it shrinks with the output."""
    position, dtype = list(spec.outputs).index(owner(name)), describe(actual).dtype
    standard = spec_tolerance(spec) or CannStandard(_scale(actual) if is_inexact(dtype) else 1.0)
    # For the dtypes that it leaves out: integers are exact, and the others get its float32 tolerance.
    otherwise = Tolerance(2**-10, shrunk(2**-16, _scale(actual))) if is_inexact(dtype) else Tolerance(0, 0)
    return standard.tally(position, dtype) or otherwise.tally(position, dtype)


def _scale(values: Array) -> float:
    """The largest finite size, up to 1. A few elements may all be small by chance, where terms cancel."""
    with np.errstate(all="ignore"):
        sizes = np.abs(values)
        return 1.0 if values.size < _FEW else min(float(sizes[np.isfinite(sizes)].max(initial=0)), 1.0)


class _Dispute:
    """The elements of one output on which no run of the reference has agreed yet."""

    def __init__(self, call: Call, name: str, actual: Array) -> None:
        self.call, self.name, self.actual, self.dtype = call, name, actual, call.outputs[name].dtype
        self.tally = _tally(call.spec, name, actual)
        self.open = np.ones(actual.shape, bool)
        for gap in call.gaps.get(name, ()):
            self.open[gap] = False
        self.wanted = actual

    def settled_by(self, result: Array, inputs: Tensors) -> bool:
        self.wanted = convert(result, self.dtype)
        found, wanted, still_open = self.actual.reshape(-1), self.wanted.reshape(-1), self.open.reshape(-1)
        for start in range(0, found.size, CHUNK_ELEMENTS):
            piece = slice(start, start + CHUNK_ELEMENTS)
            still_open[piece] &= ~self._is_close(found[piece], wanted[piece])
        if not still_open.any():
            return True
        for part, arrays in elementwise_calls(self.call, inputs, {}):
            for chunk in chunks(part, arrays) if self.name in part.outputs else ():
                if still_open[piece := slice(chunk.start, chunk.start + chunk.size)].any():
                    allowed = stored(propagate(part.steps, chunk.inputs)[part.results[self.name]], self.dtype)
                    agrees = self._is_close(expected(part, chunk.inputs)[self.name], wanted[piece])
                    still_open[piece] &= ~(agrees | allowed.admits(precise(wanted[piece], self.dtype)))
        return not still_open.any()

    def _is_close(self, found: Array, wanted: Array) -> Any:
        with np.errstate(all="ignore"):
            return is_close(precise(found, self.dtype), precise(wanted, self.dtype), self.tally.rtol, self.tally.atol)

    def unsettled(self, title: str) -> list[Disagreement]:
        found, wanted = (precise(values[self.open], self.dtype).reshape(-1) for values in (self.actual, self.wanted))
        with np.errstate(all="ignore"):
            self.tally.add(found, wanted, lambda: wanted)
            at, _ = worst_position(found, wanted)
        passed, detail = self.tally.result(self.actual.size)
        index = tuple(int(each) for each in np.unravel_index(np.flatnonzero(self.open)[at], self.actual.shape))
        detail += f"; the worst, at {list(index)}, is {found[at].item()!r}, expected {wanted[at].item()!r}"
        return [] if passed else [Disagreement(str(Outcome(title, self.name, passed, detail)), (self.name, index))]
