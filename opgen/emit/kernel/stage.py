"""What the emitters of all strategies share. A stage is a class in the kernel, a struct, and some code in tiling."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from opgen.dtypes import DType
from opgen.emit.kernel.arguments import Argument, Arguments, TypeParameter
from opgen.emit.kernel.body import Body, Surroundings, body_of, lane_type
from opgen.emit.kernel.dispatch import Key, conditions
from opgen.emit.kernel.fields import fields_of, scalars_of
from opgen.emit.kernel.literals import element_type
from opgen.emit.kernel.tiling import StageTiling
from opgen.emit.names import Scope, lower_camel
from opgen.emit.templating import render_template
from opgen.formula import host
from opgen.formula.graph import Node
from opgen.formula.needs import absent
from opgen.lower.conversions import scalar_type
from opgen.lower.machine import CARRIERS, MOVED_ONLY, carrier
from opgen.lower.program import Program, Storage
from opgen.plan.model import Buffer, Role, Stage
from opgen.schedule.tiling_data import Member
from opgen.spec.signatures import Signature


class Scheduled(Protocol):
    @property
    def stage(self) -> Stage: ...


Schedule = TypeVar("Schedule", bound=Scheduled)
Programs = Mapping[Signature, tuple[Program, ...]]
"""One for each of a schedule's works."""


@dataclass(frozen=True)
class Tile:
    """A buffer that a strategy provides: its variable, the type of its lanes, and the call that gives it."""

    name: str
    lane: str
    getter: str  # with {} for the type


@dataclass(frozen=True)
class _Uniform:
    name: str
    address: str
    type: str
    read: str
    is_optional: bool


@dataclass(frozen=True)
class _ClassView:
    stage: "StageEmitter[Any]"
    comment: str
    uniforms: list[_Uniform]
    bodies: Sequence[tuple[str, Body]]
    own: object  # what only the strategy's template knows of


class StageEmitter(ABC, Generic[Schedule]):
    """The stage at one place in a plan, for all signatures whose plans are that long."""

    strategy: ClassVar[str]
    runtime: ClassVar[str] = "rows_"  # the variable through which its work reaches rows

    def __init__(
        self, arguments: Arguments, label: str, schedules: Mapping[Signature, Schedule], programs: Programs
    ) -> None:
        """The label, such as `Stage2`, is empty for an operator's only stage."""
        self.arguments, self.label, self.schedules, self.programs = arguments, label, schedules, programs
        self.operator, self.scope = arguments.operator, arguments.scope
        self.class_name = arguments.names.op_type + (label or "Kernel")
        self.struct_name = f"{arguments.names.op_type}{label}TilingData"
        self._members = self.scope.child()
        formulas = self.operator.analysis.formulas
        lowered = [(formulas[signature], self.scalars(signature)) for signature in programs]
        self.fields = fields_of(lowered, self.operator.spec.compute, self._members)

    @abstractmethod
    def strategy_members(self) -> list[Member]: ...

    @property
    @abstractmethod
    def headers(self) -> Sequence[str]:
        """That its class needs."""

    @property
    @abstractmethod
    def layout_header(self) -> str:
        """With the types of those members."""

    @property
    @abstractmethod
    def tiler_header(self) -> str: ...

    @property
    def tiler_headers(self) -> Sequence[str]:
        return [self.tiler_header]

    @abstractmethod
    def class_code(self) -> str: ...

    @abstractmethod
    def tiler_code(self, tiling: StageTiling) -> str:
        """Fills the strategy's members."""

    @abstractmethod
    def describe(self, path: int, fields: Mapping[str, Any]) -> str:
        """How it runs in one launch, in words."""

    @property
    def paths(self) -> Sequence[str]:
        """The arguments of `Process`, if it is a template. Each is a tiling key, which the tiler leaves in `path`."""
        return ()

    @property
    def variants(self) -> Sequence[str]:
        """The ways in which it can run, for tests to cover. One launch may combine several."""
        return ()

    def variants_of(self, path: int, fields: Mapping[str, Any]) -> Sequence[str]:
        return ()

    @property
    def syncs_cores(self) -> bool:
        return False

    @property
    def opens(self) -> str:
        """If it only counts the rounds of a loop, the name of that loop's variable."""
        return ""

    @property
    def depth(self) -> int:
        """The number of loops around it."""
        return len(next(iter(self.stages.values())).repeats)

    @property
    def takes_rounds(self) -> bool:
        """Whether `Process` is told the round of each of those."""
        return False

    @property
    def takes_workspace(self) -> bool:
        return self.syncs_cores or bool(self.offsets)

    @property
    def template_parameters(self) -> tuple[TypeParameter, ...]:
        return self.arguments.types

    @property
    def stages(self) -> dict[Signature, Stage]:
        return {signature: schedule.stage for signature, schedule in self.schedules.items()}

    @property
    def waits(self) -> bool:
        return any(stage.waits for stage in self.stages.values())

    @property
    def conditions(self) -> dict[Signature, Node]:
        """Under which it runs."""
        stages = self.stages
        return {each: stages[each].when if each in stages else host.FALSE for each in self.arguments.signatures}

    @property
    def is_optional(self) -> bool:
        return any(when is not host.TRUE for when in self.conditions.values())

    @property
    def maybe_unused(self) -> str:
        """For a parameter of a method, which is empty for a signature that lacks the stage."""
        return "" if len(self.schedules) == len(self.arguments.signatures) else "[[maybe_unused]] "

    @cached_property
    def buffers(self) -> list[Buffer]:
        return list(dict.fromkeys(access.buffer for stage in self.stages.values() for access in stage.accesses))

    @cached_property
    def offsets(self) -> dict[str, str]:
        """For each temporary, the member that says where it lies."""
        names = dict.fromkeys(buffer.name for buffer in self.buffers if buffer.role is Role.TEMPORARY)
        return {name: self._members.new(f"{name}_offset_bytes") for name in names}

    @cached_property
    def uniforms(self) -> list[Argument]:
        """The inputs of one element, which each core reads once."""
        read = {each.value for signature in self.programs for each in self.scalars(signature) if each.op == "uniform"}
        return [argument for name, argument in self.arguments.inputs.items() if name in read]

    @property
    def moved(self) -> list[Argument]:
        return [argument for argument in map(self.arguments.of, self.buffers) if argument]

    @property
    def passed(self) -> list[str]:
        """The addresses that its class takes."""
        used = (*self.moved, *self.uniforms)
        return [each.variable for each in self.arguments.all if each in used] + (
            ["workspace"] if self.takes_workspace else []
        )

    @property
    def all_programs(self) -> list[Program]:
        return [program for own in self.programs.values() for program in own]

    def scalars(self, signature: Signature) -> list[Node]:
        """The numbers that its work reads, among them fields and uniform inputs."""
        return [scalar for program in self.programs[signature] for scalar in scalars_of(program)]

    @cached_property
    def scalar_variables(self) -> dict[Node, str]:
        """The code for each field and each uniform input."""
        inputs, read = self.arguments.inputs, (each for signature in self.programs for each in self.scalars(signature))
        fields = {node: f"tiling_->{field.name}" for node, field in self.fields.items()}
        return fields | {each: f"{inputs[each.value].variable}_" for each in read if each.op == "uniform"}

    def members(self) -> list[Member]:
        """Of its struct."""
        members = self.strategy_members()
        members += [Member(name, DType.UINT64, "in the user workspace") for name in self.offsets.values()]
        members += [Member(each.variable, DType.BOOL, "whether it is there") for each in self._guarded_uniforms()]
        members += [Member(field.name, node.dtype, field.doc) for node, field in self.fields.items()]
        return (
            [*members, Member("runs", DType.BOOL, "whether this call needs the stage")] if self.is_optional else members
        )

    def host_values(self) -> dict[str, Node]:
        """What tiling computes for the lanes, by member."""
        values = {field.name: field.value for field in self.fields.values()}
        return values | {each.variable: host.negation(absent(each.name)) for each in self._guarded_uniforms()}

    def address_of(self, buffer: Buffer) -> str:
        """In the class's `Init`."""
        argument = self.arguments.of(buffer)
        return argument.variable if argument else f"GetUserWorkspace(workspace) + tiling.{self.offsets[buffer.name]}"

    def bytes_of(self, tiling: StageTiling, buffer: Buffer) -> str:
        return tiling.element_bytes(buffer, self.parameter_of(buffer))

    def variable_of(self, buffer: Buffer, scope: Scope) -> str:
        """For the one tile of a buffer."""
        argument = self.arguments.of(buffer)
        return argument.variable if argument else scope.new(buffer.name)

    def type_of(self, argument: Argument) -> str:
        if parameter := self.arguments.parameter_of(argument):
            return parameter.name
        dtype = DType(argument.tensor.dtype)
        return element_type(dtype.widened if argument.tensor.scalar else dtype)

    def lane_of(self, buffer: Argument | Buffer) -> str:
        """By a type parameter where it follows one, so that signatures can share their code."""
        argument = buffer if isinstance(buffer, Argument) else self.arguments.of(buffer)
        if isinstance(buffer, Buffer) and argument is None:
            parameter, dtype = self.parameter_of(buffer), buffer.dtype
        else:
            assert argument
            parameter = self.arguments.parameter_of(argument)
            dtype = self.arguments.signatures[0].dtype_of(argument.tensor)
        if parameter is None:
            return lane_type(carrier(dtype))
        is_plain = {*CARRIERS, *MOVED_ONLY}.isdisjoint(map(parameter.dtype_in, self.arguments.signatures))
        return parameter.name if is_plain else f"Lane<{parameter.name}>"

    def parameter_of(self, temporary: Buffer) -> TypeParameter | None:
        """The one that gives its dtype in every signature, unless that never changes."""
        dtypes = {
            signature: access.buffer.dtype
            for signature, stage in self.stages.items()
            for access in stage.accesses
            if access.buffer.key == temporary.key
        }
        fitting = (
            each for each in self.arguments.types if all(each.dtype_in(key) is own for key, own in dtypes.items())
        )
        return next(fitting, None) if len(set(dtypes.values())) > 1 else None

    def surroundings(self, scope: Scope, buffers: Mapping[Storage, str], clear_padding: str = "") -> Surroundings:
        nearest = self.arguments.nearest
        return Surroundings(scope, buffers, self.scalar_variables, "scratch_", nearest, clear_padding, self.runtime)

    def block(self, program: Program, tiles: Mapping[Storage, Tile], count: str = "", clear_padding: str = "") -> Body:
        """A program with the declarations of its tiles and, unless it is a parameter, of `count`."""
        scope = self.scope.child()
        for tile in tiles.values():
            scope.claim(tile.name)
        names = {key: tile.name for key, tile in tiles.items()}
        body = body_of(program, self.surroundings(scope, names, clear_padding))
        used = dict.fromkeys(tile for storage, tile in tiles.items() if storage in body.buffers and tile.getter)
        lines = [f"const LocalTensor<{each.lane}> {each.name} = {each.getter.format(each.lane)};" for each in used]
        if count and any(re.search(r"\bcount\b", line) for line in body.lines if not line.startswith("//")):
            lines.append(f"const uint32_t count = {count};")
        return Body((*lines, *body.lines), clears_padding=body.clears_padding)

    def bodies(self, body_for: Callable[[Signature], Body]) -> list[tuple[str, Body]]:
        """One for each distinct lowering, with the condition that selects it."""
        by_key: dict[Key, Body] = {}
        for signature in self.arguments.signatures:
            if (key := self.arguments.key(signature)) not in by_key:
                by_key[key] = body_for(signature) if signature in self.programs else Body(())
        groups: dict[Body, list[Key]] = {}
        for key, body in by_key.items():
            groups.setdefault(body, []).append(key)
        # The largest group needs no condition.
        ordered = sorted(groups, key=lambda body: len(groups[body]) == max(map(len, groups.values())))

        def test(index: int, dtypes: Sequence[DType]) -> list[str]:
            return [f"IS<{self.arguments.types[index].name}, {', '.join(map(element_type, dtypes))}>"]

        return list(zip(conditions([groups[body] for body in ordered], test), ordered, strict=True))

    def rendered_class(self, template: str, bodies: Sequence[tuple[str, Body]] = (), own: object = None) -> str:
        members = self.scope.child()
        uniforms = [self._uniform(argument, members) for argument in self.uniforms]
        comment = self.purpose if self.label else self.operator.spec.summary or ""
        return render_template(f"op_kernel/{template}", _ClassView(self, comment, uniforms, bodies, own))

    @property
    def member_name(self) -> str:
        """Of its struct, in the operator's."""
        return lower_camel(self.label) if self.label else ""

    @property
    def purpose(self) -> str:
        stored = dict.fromkeys(store.access.buffer.name for stage in self.stages.values() for store in stage.stores)
        return f"Stores into {', '.join(stored)}."

    def _guarded_uniforms(self) -> list[Argument]:
        return [argument for argument in self.uniforms if argument.tensor.optional]

    def _uniform(self, argument: Argument, members: Scope) -> _Uniform:
        dtypes = {signature.dtype_of(argument.tensor) for signature in self.arguments.signatures}
        scalars, stored = {element_type(scalar_type(dtype)) for dtype in dtypes}, self.type_of(argument)
        if argument.tensor.scalar and not isinstance(argument.tensor.dtype, DType):
            stored = element_type(dtypes.pop()) if len(dtypes) == 1 else f"Widened<{stored}>"
        scalar = scalars.pop() if len(scalars) == 1 else f"ScalarOf<{stored}>"
        address = members.new(f"{argument.name}_address")
        return _Uniform(argument.variable, address, scalar, f"ReadScalar<{stored}>", argument.tensor.optional)
