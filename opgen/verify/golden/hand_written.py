"""The golden of an operator with a hand-written body: the Python function that its spec names."""

import functools
import runpy
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from opgen.dtypes import DType
from opgen.errors import UsageError
from opgen.spec.model import Spec
from opgen.spec.signatures import Signature
from opgen.verify.golden.casts import convert, numpy_dtype
from opgen.verify.golden.lists import Members
from opgen.verify.golden.names import as_members, by_owner, members_of, owner
from opgen.verify.golden.steps import Array, Shape, Step


def body_results(
    spec: Spec, signature: Signature, inputs: Mapping[str, Step], attrs: Mapping[str, Any], shapes: Mapping[str, Shape]
) -> dict[str, Step | Members]:
    """A step for each output. Like a view's, its elements are exact, so only `tests.tolerance` forgives anything."""

    def output(name: str, dtype: DType, *arrays: Array) -> Array:
        values, shape = _run(spec, dict(zip(inputs, arrays, strict=True)), attrs)[name], shapes[owner(name)]
        if values.shape != shape:
            raise UsageError(f"{_title(spec)} gives {list(values.shape)} for '{name}', whose shape is {list(shape)}")
        return convert(values, dtype)

    def step(name: str) -> Step:
        dtype, shape = signature.dtype_of(spec.outputs[owner(name)]), shapes[owner(name)]
        return Step("arrange", tuple(inputs.values()), dtype, shape, functools.partial(output, name, dtype))

    steps = by_owner({name: step(name) for name in _output_names(spec, inputs)})
    return {name: Members(tuple(each)) if isinstance(each, list) else each for name, each in steps.items()}


def _output_names(spec: Spec, inputs: Mapping[str, object]) -> list[str]:
    """An output list is as long as the input lists."""
    length = max((len(members_of(name, inputs)) for name in spec.inputs), default=0)
    return [
        key
        for name, tensor in spec.outputs.items()
        for key in (as_members(name, range(length)) if tensor.list else [name])
    ]


def _title(spec: Spec) -> str:
    assert spec.body
    return f"body.golden ({spec.body.golden})"


def _run(spec: Spec, inputs: Mapping[str, Array], attrs: Mapping[str, Any]) -> dict[str, Array]:
    assert spec.body
    file_name, _, function_name = spec.body.golden.rpartition(":")
    path = spec.body.path(file_name)
    # Copies, since the golden of an in-place operator may well write to its arguments.
    copies = by_owner({name: np.array(array) for name, array in inputs.items()})
    arguments = [copies.get(name) for name in spec.inputs]
    keywords = {
        name: numpy_dtype(attrs[name]) if attr.type == "dtype" else attrs[name]
        for name, attr in spec.attrs.items()
        if attr.value is None
    }
    try:
        returned = _load(path, path.read_bytes(), function_name)(*arguments, **keywords)
        values = returned if isinstance(returned, tuple) else (returned,)
        results = [
            np.asarray(member)
            for tensor, value in zip(spec.outputs.values(), values, strict=False)
            for member in (value if tensor.list else [value])
        ]
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        place = f" at {file_name}:{lines[-1]}" if lines else ""
        raise UsageError(f"{_title(spec)} failed{place}: {type(error).__name__}: {error}") from error
    names = _output_names(spec, inputs)
    if (len(values), len(results)) != (len(spec.outputs), len(names)) or any(
        result.dtype.kind in "OSU" for result in results
    ):
        raise UsageError(f"{_title(spec)} must return an array of numbers for each of: {', '.join(names)}")
    return dict(zip(names, results, strict=True))


@functools.lru_cache(maxsize=16)
def _load(path: Path, content: bytes, name: str) -> Callable[..., Any]:
    """`content` is a part of the cache's key, so that an edited file is run again."""
    function: Callable[..., Any] | None = runpy.run_path(str(path)).get(name)
    if not callable(function):
        raise NameError(f"the file has no function '{name}'")
    return function
