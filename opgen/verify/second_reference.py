"""A spec's `tests.golden`: the user's own function. It can show that the formula itself is wrong."""

import runpy
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from opgen.dtypes import DType
from opgen.errors import UsageError
from opgen.spec.model import Spec
from opgen.verify.golden.call import Call
from opgen.verify.golden.casts import convert, is_inexact, precise
from opgen.verify.golden.names import as_members, by_owner, owner
from opgen.verify.golden.steps import Array
from opgen.verify.standards import Outcome, Tolerance, is_close, spec_standard

Reference = Callable[..., Any]
"""Takes the inputs in order and the attrs as keywords. Returns an array, or one for each output.

A list of tensors is a Python list, both ways.
"""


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


def check_reference(
    reference: Reference, call: Call, inputs: Mapping[str, Any], actual: Mapping[str, Array]
) -> tuple[Outcome, ...]:
    """Holds the outputs to the reference by the spec's tolerance, or else by CANN's acceptance standard."""
    spec = call.spec
    name = f"tests.golden ({spec.tests.golden})"
    # Copies, since the reference of an in-place operator may well write to its arguments.
    copies = by_owner({key: np.array(array) for key, array in inputs.items() if array is not None})
    arguments = [copies.get(key) for key in spec.inputs]
    attrs = {key: call.attrs[key] for key, attr in spec.attrs.items() if attr.value is None}
    with np.errstate(all="ignore"):
        try:
            returned = reference(*arguments, **attrs)
            results = _by_name(spec, returned)
        except Exception as error:
            raise UsageError(f"{name} raised {type(error).__name__}: {error}") from error
        if results.keys() != call.outputs.keys() or any(each.dtype.kind in "OSU" for each in results.values()):
            raise UsageError(f"{name} must return an array of numbers for each of: {', '.join(call.outputs)}")
        positions = {output: position for position, output in enumerate(spec.outputs)}
        return tuple(
            Outcome(name, key, *_compare(spec, positions[owner(key)], info.dtype, actual[key], results[key]))
            for key, info in call.outputs.items()
            if key in actual
        )


def _by_name(spec: Spec, returned: Any) -> dict[str, Array]:
    """Nothing, unless there is a result for each output."""
    is_one_list = [tensor.list for tensor in spec.outputs.values()] == [True]
    several = returned if isinstance(returned, tuple | list) and not is_one_list else [returned]
    results: dict[str, Any] = {}
    if len(several) == len(spec.outputs):
        for (name, tensor), each in zip(spec.outputs.items(), several, strict=True):
            results |= as_members(name, each) if tensor.list else {name: each}
    return {name: np.asarray(each) for name, each in results.items()}


def _compare(spec: Spec, position: int, dtype: DType, actual: Array, wanted: Array) -> tuple[bool, str]:
    if wanted.shape != actual.shape:
        return False, f"its shape is {list(actual.shape)}, and the reference's {list(wanted.shape)}"
    found, expected = (precise(convert(values, dtype), dtype).reshape(-1) for values in (actual, wanted))
    # For the dtypes that CANN's standard leaves out: integers are exact, the others get its float32 tolerance.
    otherwise = Tolerance(2**-10, 2**-16) if is_inexact(dtype) else Tolerance(0, 0)
    tally = spec_standard(spec).tally(position, dtype) or otherwise.tally(position, dtype)
    tally.add(found, expected, lambda: expected)
    passed, detail = tally.result(found.size)
    if passed:
        return True, detail
    distance = np.nan_to_num(np.abs(found.astype(np.complex128) - expected), nan=np.inf)
    at = int(np.where(is_close(found, expected, 0, 0), -1.0, distance).argmax())
    index = [int(each) for each in np.unravel_index(at, actual.shape)]
    return False, f"{detail}; the worst, at {index}, is {found[at].item()!r}, expected {expected[at].item()!r}"
