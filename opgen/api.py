"""`opgen.load`: an operator as a Python function over numpy arrays."""

import itertools
import os
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Integral, Real
from pathlib import Path
from types import TracebackType
from typing import Any, Literal, Self

import numpy as np

from opgen import pipeline, sim
from opgen.dtypes import DTYPE_NAMES, DType, float32_holds
from opgen.emit.checking import header_of
from opgen.emit.prefixed_sources import source_folder
from opgen.hardware.socs import Chip
from opgen.spec.arguments import with_prefix
from opgen.spec.finding import find_spec
from opgen.spec.model import Attr, Spec
from opgen.spec.problems import suggestion
from opgen.spec.signatures import Engine
from opgen.verify.forms import Form, plausible_outputs
from opgen.verify.golden import (
    InvalidCall,
    as_members,
    by_owner,
    check_scalars,
    describe,
    ends_from,
    evaluate,
    groups_input,
    numpy_dtype,
    owner,
    plan_call,
)
from opgen.verify.golden.ranks import on_rank
from opgen.verify.handwritten import FolderHarness, KernelHarness, has_aclnn
from opgen.verify.harness import Arguments, Harness, choose_chip, time_for
from opgen.verify.values import Array


@dataclass(frozen=True)
class Run:
    outputs: tuple[Any, ...]  # an array for each, or a list of them
    engine: Engine  # that ran the call; for empty tensors, which launch nothing, the one that would have
    launches: tuple[sim.Launch, ...]


@dataclass(frozen=True)
class _Bound:
    """The call of one device."""

    arguments: Arguments
    arrays: dict[str, Array]  # the caller's
    outputs: dict[str, Array]
    engine: Engine
    time: dict[str, Any]  # the option that limits it, if any


class LoadedOperator:
    """Takes inputs by position and attrs by keyword, and runs them through the compiled aclnn functions."""

    def __init__(self, harness: Harness) -> None:
        self._harness = harness
        self.spec = harness.spec
        self.path = harness.operator.path
        self.soc = harness.chip.name
        self._seeds = itertools.count()  # each call interleaves its ranks in another way

    def __repr__(self) -> str:
        return f"<opgen operator {self.spec.name} on {self.soc}>"

    def __call__(self, /, *inputs: Any, **attrs: Any) -> Any:
        """The output, or a tuple of several."""
        return _one_or_all(self.run(*inputs, **attrs).outputs)

    def run(self, /, *inputs: Any, **attrs: Any) -> Run:
        harness = self._harness
        bound = [self._bound(own, attrs) for own in _of_each_rank(self.spec, inputs)]
        if self.spec.ranks:
            result = harness.call_ranks([each.arguments for each in bound], len(bound), seed=next(self._seeds)).check()
        else:
            result = harness.call(bound[0].arguments, **bound[0].time).check()
        for each in bound:
            for name in each.outputs.keys() & each.arrays.keys():
                if each.outputs[name] is not each.arrays[name]:
                    each.arrays[name][...] = each.outputs[name]
                    each.outputs[name] = each.arrays[name]
        engine = result.launches[0].engine if result.launches else bound[0].engine
        return Run(self._gathered([each.outputs for each in bound]), engine, result.launches)

    def golden(self, /, *inputs: Any, **attrs: Any) -> Any:
        """The numpy reference. It changes no input, and raises ValueError for a call that the spec forbids."""
        bound = [_bind(self.spec, own, attrs) for own in _of_each_rank(self.spec, inputs)]
        form = bound[0][1]
        try:
            call = plan_call(self.spec, form.inputs, form.attrs, output_dtypes=form.output_dtypes, ends=form.ends)
            for arrays, _ in bound:
                check_scalars(self.spec, call.signature, arrays)
        except InvalidCall as reason:
            raise ValueError(f"{self.spec.name}: {reason}") from None
        passed = [{name: _passable(array) for name, array in arrays.items()} for arrays, _ in bound]
        calls = [on_rank(call, passed, rank) for rank in range(len(bound))] if self.spec.ranks else [(call, passed[0])]
        return _one_or_all(self._gathered([evaluate(*each) for each in calls]))

    def _gathered(self, outputs: Sequence[Mapping[str, Array]]) -> tuple[Any, ...]:
        each = list(map(by_owner, outputs))
        if self.spec.ranks:
            return tuple([own[name] for own in each] for name in each[0])
        return tuple(map(each[0].get, self.spec.outputs))

    def _bound(self, inputs: tuple[Any, ...], attrs: Mapping[str, Any]) -> _Bound:
        harness = self._harness
        arrays, form = _bind(self.spec, inputs, attrs)
        # A call that the spec forbids is still made, so that the error is aclnn's own.
        call = harness.accepts(form) or harness.with_empty_groups(form)
        infos = call.outputs if call else plausible_outputs(self.spec, form)
        for name in infos.keys() & arrays.keys():
            if not arrays[name].flags.writeable:
                raise TypeError(f"{self.spec.name} updates '{name}' in place, but that array is read-only")
        passed = {name: _passable(array) for name, array in arrays.items()}
        outputs = {
            name: passed[name] if name in passed else np.empty(info.shape, numpy_dtype(info.dtype))
            for name, info in infos.items()
        }
        arguments: Arguments = {name: sim.Tensor(array, "out") for name, array in outputs.items()}
        arguments |= {name: harness.input_argument(name, array) for name, array in passed.items()}
        for name, value in zip(self.spec.inputs, inputs, strict=False):
            if self.spec.inputs[name].list and not value:
                arguments[name] = None if value is None else sim.TensorList([])
        arguments |= harness.attr_arguments(form.attrs)
        return _Bound(arguments, arrays, outputs, harness.engine(call) if call else "aicore", time_for(call))

    def close(self) -> None:
        """Ends the simulator's process now, rather than when the operator is collected."""
        self._harness.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.close()


def load(
    spec: str | os.PathLike[str], soc: str | None = None, *, source: str | os.PathLike[str] | None = None
) -> LoadedOperator:
    """Renders and compiles a spec, given by path or by name, for a chip or family: by default its first SoC.

    With `source`, the C++ in that folder is compiled in place of the rendered files.
    """
    compiled = pipeline.compile_spec(find_spec(spec))
    chip = choose_chip(compiled.operator, soc)
    harness = open_harness(compiled, chip, None if source is None else Source(Path(source)))
    if isinstance(harness, FolderHarness):
        for mistake in filter(None, (harness.misnamed_function(), harness.misnamed_file())):
            warnings.warn(mistake, stacklevel=2)
    return LoadedOperator(harness)


@dataclass(frozen=True)
class Source:
    """C++ on disk, to use in place of rendered files."""

    folder: Path
    entry: Literal["aclnn", "kernel"] | None = None  # None is aclnn, if the folder has the spec's function
    auto_sync: bool = False
    padded_allocations: bool = False
    includes: tuple[Path, ...] = ()  # the folders of the headers that it shares with other operators
    defines: tuple[str, ...] = ()  # macros, as NAME or NAME=VALUE


def open_harness(compiled: pipeline.Compiled, chip: Chip, source: Source | None = None) -> Harness:
    operator = compiled.operator
    paths = compiled.kernel
    if source is None:
        (files,) = pipeline.render([compiled]).values()
        return Harness(operator, files, chip, paths)
    folder, prefix = source_folder(source.folder, operator)
    operator = replace(operator, spec=with_prefix(operator.spec, prefix))
    at_aclnn = source.entry == "aclnn" or (source.entry is None and has_aclnn(folder, operator.spec, source.includes))
    options = {"auto_sync": source.auto_sync, "padded_allocations": source.padded_allocations}
    is_generated = any(map(header_of, folder.glob("op_kernel/*_tiling_data.h")))
    kind = FolderHarness if at_aclnn else KernelHarness
    tree = sim.Tree(operator.spec.name, source.includes, source.defines)
    return kind(operator, folder, chip, paths if is_generated else None, tree, **options)


def _one_or_all(outputs: tuple[Any, ...]) -> Any:
    return outputs[0] if len(outputs) == 1 else outputs


def _passable(array: Array) -> Array:
    """The array itself, or a copy if an aclTensor cannot describe it."""
    if array.dtype.isnative and array.flags.aligned and all(s >= 0 and s % array.itemsize == 0 for s in array.strides):
        return array
    return array.astype(array.dtype.newbyteorder("="), order="C")


def _of_each_rank(spec: Spec, inputs: tuple[Any, ...]) -> list[tuple[Any, ...]]:
    """An absent input, or a scalar, may be given once for all ranks."""
    if not spec.ranks:
        return [inputs]
    lists = {
        name: _sequence(name, value, "a list, with one for each rank,")
        for (name, tensor), value in zip(spec.inputs.items(), inputs, strict=False)
        if isinstance(value, list | tuple) or not (value is None or tensor.scalar)
    }
    ranks = max(map(len, lists.values()), default=0)
    if ranks not in spec.ranks:
        raise ValueError(f"{spec.name} runs on {' or '.join(map(str, spec.ranks))} ranks, but got arrays for {ranks}")
    for name, values in lists.items():
        if len(values) != ranks or len(set(map(_layout, values))) > 1:
            raise ValueError(f"'{name}' must have {ranks} arrays of one shape and dtype, one for each rank")
    return [tuple(each[rank] if isinstance(each, list | tuple) else each for each in inputs) for rank in range(ranks)]


def _layout(value: Any) -> object:
    """Its shape and dtype, or those of each member."""
    if isinstance(value, list | tuple):
        return tuple(map(_layout, value))
    return np.shape(value), getattr(value, "dtype", None)


def _bind(spec: Spec, inputs: tuple[Any, ...], keywords: Mapping[str, Any]) -> tuple[dict[str, Array], Form]:
    """Checks what Python can: the number of arguments, their names and their types."""
    if len(inputs) > len(spec.inputs) or any(not each.optional for each in list(spec.inputs.values())[len(inputs) :]):
        raise TypeError(f"{spec.name} takes the inputs ({', '.join(spec.inputs)}), but got {len(inputs)}")
    given: dict[str, Any] = {}
    for (name, tensor), value in zip(spec.inputs.items(), inputs, strict=False):
        if value is not None:
            given |= as_members(name, _sequence(name, value, "a list")) if tensor.list else {name: value}
    arrays = {name: _array(spec, name, value) for name, value in given.items()}
    attrs = {name: attr for name, attr in spec.attrs.items() if attr.value is None}
    values: dict[str, Any] = {}
    output_dtypes: dict[str, DType] = {}
    for name, value in keywords.items():
        if name in attrs:
            values[name] = _attr_value(name, attrs[name], value)
        elif outputs := [output for output, tensor in spec.outputs.items() if tensor.dtype == name]:
            output_dtypes |= dict.fromkeys(outputs, _attr_value(name, Attr(type="dtype"), value))
        elif name in spec.inputs:
            raise TypeError(f"'{name}' is an input of {spec.name}, and inputs are passed by position")
        else:
            raise TypeError(f"{spec.name} has no attr '{name}'{suggestion(name, attrs)}")
    for name, attr in attrs.items():
        if attr.default is None and name not in values:
            raise TypeError(f"{spec.name} needs the attr '{name}'")
    defaults = {name: attr.default for name, attr in attrs.items()}
    ends = arrays.get(groups_input(spec))
    return arrays, Form(
        {name: describe(array) for name, array in arrays.items()},
        defaults | values,
        output_dtypes,
        ends=ends_from(spec, ends.ravel().tolist()) if ends is not None and ends.dtype.kind in "iu" else None,
    )


def _sequence(name: str, value: Any, wanted: str) -> Sequence[Any]:
    if not isinstance(value, list | tuple):
        raise TypeError(f"the input '{name}' must be {wanted} of numpy arrays, not {type(value).__name__}")
    return value


def _array(spec: Spec, name: str, value: Any) -> Array:
    scalar = spec.inputs[owner(name)].scalar
    if isinstance(value, np.ndarray | np.generic) or (scalar and isinstance(value, int | float | complex)):
        if isinstance(value, int) and not -(2**63) <= value < 2**64:
            raise TypeError(f"the input '{name}' is an integer that does not fit in 64 bits; pass it as a float")
        array = np.asarray(value)
        if array.dtype.name not in DTYPE_NAMES:
            raise TypeError(f"the input '{name}' has the dtype {array.dtype}, which CANN's operators do not take")
        if scalar and array.size != 1:
            raise TypeError(f"the input '{name}' is a scalar, but got an array of shape {array.shape}")
        return array
    raise TypeError(
        f"the input '{name}' must be {'a number' if scalar else 'a numpy array'}, not {type(value).__name__}"
    )


def _attr_value(name: str, attr: Attr, value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    match attr.type:
        case "float" if isinstance(value, Real):
            with suppress(OverflowError):
                return float(value)
        case "int" if isinstance(value, Integral) and -(2**63) <= int(value) < 2**63:
            return int(value)
        case "bool" if isinstance(value, int) and value in (0, 1):
            return bool(value)
        case "str" if isinstance(value, str):
            return value
        case "ints" | "floats" if isinstance(value, list | tuple | range):
            member = Attr(type="int" if attr.type == "ints" else "float")
            items = tuple(_attr_value(name, member, item) for item in value)
            if lost := [item for item in items if not float32_holds(item)]:
                raise TypeError(f"the attr '{name}' is passed as float32, which cannot hold {lost[0]}")
            return items
        case "dtype":
            spelling = np.dtype(value).name if isinstance(value, type | np.dtype) else value
            for known, dtype in DTYPE_NAMES.items():
                if spelling in (known, dtype.code):
                    return dtype
    raise TypeError(f"the attr '{name}' must be of type {attr.type}, not {value!r}")
