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
from opgen.verify.golden.steps import Array, Shape, Step


def body_results(
    spec: Spec, signature: Signature, inputs: Mapping[str, Step], attrs: Mapping[str, Any], shapes: Mapping[str, Shape]
) -> dict[str, Step]:
    """A step for each output. Like a view's, its elements are exact, so only `tests.tolerance` forgives anything."""

    def output(name: str, dtype: DType, *arrays: Array) -> Array:
        values = _run(spec, dict(zip(inputs, arrays, strict=True)), attrs)[name]
        if values.shape != shapes[name]:
            found = f"gives {list(values.shape)} for '{name}', whose shape is {list(shapes[name])}"
            raise UsageError(f"{_title(spec)} {found}")
        return convert(values, dtype)

    dtypes = {name: signature.dtype_of(tensor) for name, tensor in spec.outputs.items()}
    return {
        name: Step("arrange", tuple(inputs.values()), dtype, shapes[name], functools.partial(output, name, dtype))
        for name, dtype in dtypes.items()
    }


def _title(spec: Spec) -> str:
    assert spec.body
    return f"body.golden ({spec.body.golden})"


def _run(spec: Spec, inputs: Mapping[str, Array], attrs: Mapping[str, Any]) -> dict[str, Array]:
    assert spec.body
    file_name, _, function_name = spec.body.golden.rpartition(":")
    path = spec.body.path(file_name)
    # Copies, since the golden of an in-place operator may well write to its arguments.
    arguments = [np.array(inputs[name]) if name in inputs else None for name in spec.inputs]
    keywords = {
        name: numpy_dtype(attrs[name]) if attr.type == "dtype" else attrs[name]
        for name, attr in spec.attrs.items()
        if attr.value is None
    }
    try:
        returned = _load(path, path.read_bytes(), function_name)(*arguments, **keywords)
        results = [np.asarray(each) for each in (returned if isinstance(returned, tuple) else [returned])]
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        place = f" at {file_name}:{lines[-1]}" if lines else ""
        raise UsageError(f"{_title(spec)} failed{place}: {type(error).__name__}: {error}") from error
    if len(results) != len(spec.outputs) or any(result.dtype.kind in "OSU" for result in results):
        raise UsageError(f"{_title(spec)} must return an array of numbers for each of: {', '.join(spec.outputs)}")
    return dict(zip(spec.outputs, results, strict=True))


@functools.lru_cache(maxsize=16)
def _load(path: Path, content: bytes, name: str) -> Callable[..., Any]:
    """`content` is a part of the cache's key, so that an edited file is run again."""
    function: Callable[..., Any] | None = runpy.run_path(str(path)).get(name)
    if not callable(function):
        raise NameError(f"the file has no function '{name}'")
    return function
