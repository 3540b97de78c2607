"""One operator, compiled for one chip and called by the names in its spec."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any

from opgen import sim
from opgen.dtypes import DTYPE_NAMES
from opgen.errors import UsageError
from opgen.formula.operator import Operator
from opgen.hardware.socs import Chip, find_chip
from opgen.spec.arguments import GROUP, aclnn_functions
from opgen.spec.cann_names import attr_names
from opgen.spec.model import Attr
from opgen.spec.signatures import Engine
from opgen.verify.coverage import KernelPaths, all_paths
from opgen.verify.coverage import Path as OperatorPath
from opgen.verify.data.ranges import RangeChooser
from opgen.verify.forms import Form, Shape, engine_of, plausible_outputs, predict
from opgen.verify.golden import (
    Call,
    InvalidCall,
    TensorInfo,
    elements_for,
    groups_input,
    members_of,
    owner,
)
from opgen.verify.second_reference import Reference, load_reference
from opgen.verify.values import Array, convert

_MOST_ROUNDS = 8

Sources = Mapping[str, str] | Path
"""Rendered files by their relative paths, or a folder."""

Arguments = dict[str, Any]
"""The simulator's argument for each name in the spec. A name that is missing is a null pointer.

A list may be given by its members instead, as `x[0]`, `x[1]` and so on. With none, it is empty.
"""


def choose_chip(operator: Operator, soc: str | None) -> Chip:
    """The chip or family of that name, or else the spec's first SoC."""
    spec = operator.spec
    chip = find_chip(soc or spec.socs[0])
    if chip.family.name not in spec.socs:
        raise UsageError(
            f"{operator.path} does not list {chip.family.name}, the family of {chip.name}; "
            f"add it to `socs`, or choose from: {', '.join(spec.socs)}"
        )
    return chip


_LONGEST_SECONDS = 7 * 24 * 3600  # a timer cannot be set to any number


class Harness:
    sees_launches = True  # whether the result of a call says which kernels ran

    def __init__(
        self, operator: Operator, sources: Sources, chip: Chip, kernel_paths: KernelPaths | None = None, **options: Any
    ) -> None:
        """`kernel_paths` is for a kernel that opgen generated. `options` go to the simulator with every call."""
        self.operator, self.spec, self.chip, self.family = operator, operator.spec, chip, chip.family
        self.sources, self.kernel_paths = sources, kernel_paths
        self.support = operator.support[self.family.name]
        self.warnings: dict[tuple[str, str, int], str] = {}  # the first of each kind at each line
        self._options = {"ranks": min(self.spec.ranks), **options} if self.spec.ranks else options
        self._prepare()
        self.has_example = any(
            PurePath(path).match("examples/*.cpp")
            for path in (sources.glob("*/*") if isinstance(sources, Path) else sources)
        )
        self._functions = aclnn_functions(self.spec)
        self._latest: tuple[Form, Call] | None = None
        self.ranges = RangeChooser(self.spec)
        self.latest_inputs: Mapping[str, Array] = {}  # of the last call that a case made with values

    @cached_property
    def reference(self) -> Reference | None:
        return load_reference(self.spec, self.operator.path)

    @property
    def paths(self) -> tuple[OperatorPath, ...]:
        served = list(self.support.items())
        served += [(signature, "aicpu") for signature in self.support if self.spec.fallback]
        return all_paths(self.spec, served, self.kernel_paths)

    @cached_property
    def built(self) -> sim.BuiltOperator:
        return self._build()

    @cached_property
    def simulator(self) -> sim.Simulator:
        return sim.Simulator(self.built, self.chip)

    def _prepare(self) -> None:
        """Compiles now, so that an error is the build's and not the first case's."""
        _ = self.simulator

    def _build(self) -> sim.BuiltOperator:
        return sim.build_operator(self.sources, self.chip, self.operator.kernel_variants(self.family.name))

    def close(self) -> None:
        if "simulator" in vars(self):
            self.simulator.close()

    def predict(self, form: Form) -> Call:
        # Making a case and running it ask about one form several times in a row.
        latest = self._latest
        if latest is None or latest[0] is not form:
            latest = self._latest = form, predict(self.operator, self.family, form)
        return latest[1]

    def accepts(self, form: Form) -> Call | None:
        """The call may lack rounds of a long loop, so it is not for evaluating."""
        if self._latest and self._latest[0] is form:
            return self._latest[1]
        try:
            call = predict(self.operator, self.family, form, _MOST_ROUNDS)
        except InvalidCall:
            return None
        if sum(call.rounds) <= _MOST_ROUNDS:
            self._latest = form, call
        return call

    def with_empty_groups(self, form: Form) -> Call | None:
        """The host cannot see the ends. So it need not refuse a call that is valid with these, whatever its own are."""
        source = form.inputs.get(groups_input(self.spec))
        return self.accepts(replace(form, ends=(0,) * math.prod(source.shape))) if source else None

    def engine(self, call: Call) -> Engine:
        return engine_of(self.operator, self.family, call)

    def attr_arguments(self, attrs: Mapping[str, Any]) -> Arguments:
        return {
            name: _attr_argument(attr, attrs.get(name, attr.default))
            for name, attr in self.spec.attrs.items()
            if attr.value is None
        } | ({GROUP: sim.Group()} if self.spec.ranks else {})

    def input_argument(self, name: str, array: Array) -> Any:
        if self.spec.inputs[owner(name)].scalar:
            return sim.Scalar(array.item(), DTYPE_NAMES[array.dtype.name])
        return sim.Tensor(array, "inout" if owner(name) in self.spec.outputs else "in")

    def placeholders(self, form: Form, shapes: Mapping[str, Shape] | None = None) -> Arguments:
        """Every argument of a call, with no memory behind the tensors, but for group ends.

        `shapes` are those of the outputs, for a call that is not valid.
        """
        call = self.accepts(form)
        outputs = call.outputs if call else plausible_outputs(self.spec, form, shapes)
        tensors: dict[str, TensorInfo] = {**outputs, **form.inputs}
        arguments = self.attr_arguments(form.attrs)
        for name, info in tensors.items():
            scalar = name in self.spec.inputs and self.spec.inputs[name].scalar
            arguments[name] = sim.Scalar(1, info.dtype) if scalar else sim.Placeholder(info.shape, info.dtype)
        if call and call.ends:  # they steer the kernel
            name = groups_input(self.spec)
            arguments[name] = sim.Tensor(convert(elements_for(self.spec, call.ends), tensors[name].dtype), "in")
        return arguments

    def parameters(self, inplace: bool = False) -> list[str]:
        """The spec's names for the arguments of the aclnn function, in its order."""
        return [argument.name for argument in self._functions[inplace].arguments]

    def call(self, arguments: Arguments, *, inplace: bool = False, **options: Any) -> sim.CallResult:
        result = self._enter(arguments, inplace, False, self._options | options)
        for warning in result.warnings:
            self.warnings.setdefault((warning.kind, warning.file, warning.line), str(warning))
        return result

    def call_ranks(self, turns: Sequence[Arguments], ranks: int, **options: Any) -> sim.CallResult:
        """`turns` has the arguments of each rank, and then those of any further calls that follow without a wait."""
        each = {name: sim.Each([self._argument(name, turn) for turn in turns]) for name in self.parameters()}
        return self.call(each, ranks=ranks, **options)

    def plan(self, form: Form, **options: Any) -> sim.CallResult:
        """Runs the tiling and the kernel's data movement, without memory or arithmetic."""
        options |= {"ranks": form.ranks} if form.ranks else {}
        return self._enter(self.placeholders(form), False, True, self._options | options)

    def launch(self, arguments: Arguments, **options: Any) -> sim.CallResult:
        """Enters at the tiling. The spec's tensors meet the OpDef's by position, and its attrs by name."""
        defined = {attr.name for attr in self.simulator.definition.attrs}
        attrs = {
            given: arguments[name]
            for name, given in attr_names(self.spec).items()
            if given in defined and name in arguments
        }
        inputs, outputs = (
            [self._argument(name, arguments) for name in side] for side in (self.spec.inputs, self.spec.outputs)
        )
        return self.simulator.launch(inputs, outputs, attrs, **self._options | options)

    def _argument(self, name: str, arguments: Arguments) -> Any:
        tensor = self.spec.inputs.get(name) or self.spec.outputs.get(name)
        if name in arguments or tensor is None or not tensor.list:
            return arguments.get(name)
        return sim.TensorList(members_of(name, arguments))

    def _enter(self, arguments: Arguments, inplace: bool, plan: bool, options: dict[str, Any]) -> sim.CallResult:
        ordered = [self._argument(name, arguments) for name in self.parameters(inplace)]
        return (self.simulator.plan if plan else self.simulator.call)(self._functions[inplace].name, ordered, **options)


def time_for(call: Call | None) -> dict[str, Any]:
    """The simulator's own limit goes by the tensors alone, but loops, windows and broadcasts do more work than that."""
    if call is None:
        return {}
    work = [math.prod(step.shape) for step in call.steps if step.op != "arrange" and step.args]
    work += [math.prod(step.args[0].shape) for step in call.steps if step.op == "reduce"]
    tensors = [math.prod(step.shape) for step in call.steps if not step.args]
    tensors += [math.prod(info.shape) for info in call.outputs.values()]
    if not call.rounds and max(work, default=0) <= max(tensors, default=0):
        return {}
    return {"timeout": min(10 + 2e-6 * (sum(work) + sum(tensors)) + 1e-3 * len(work), _LONGEST_SECONDS)}


def _attr_argument(attr: Attr, value: Any) -> Any:
    if value is None:
        return None
    match attr.type:
        case "float":
            return float(value)
        case "int":
            return int(value)
        case "bool":
            return bool(value)
        case "str":
            return str(value)
        case "ints":
            return sim.IntArray(tuple(map(int, value)))
        case "floats":
            return sim.FloatArray(tuple(map(float, value)))
        case "dtype":
            return value.code
