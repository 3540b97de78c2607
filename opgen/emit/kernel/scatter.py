"""The class and the tiler of the scatter strategy, tiled by the host or for each iteration of a loop."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from opgen.emit.host_expression import Local
from opgen.emit.kernel.body import Body, joined, lane_type
from opgen.emit.kernel.device_values import DeviceSpelling
from opgen.emit.kernel.looped import Looped
from opgen.emit.kernel.rows_tiling import Call, Spelling
from opgen.emit.kernel.stage import StageEmitter, Tile
from opgen.emit.kernel.tiling import StageTiling
from opgen.emit.templating import render_template
from opgen.formula import host
from opgen.formula.graph import Node
from opgen.lower.machine import carrier
from opgen.lower.program import Program, Storage
from opgen.plan.lines import Namer
from opgen.plan.model import Access, Buffer, Role
from opgen.schedule.scatter import layout
from opgen.schedule.scatter.work import COMBINED, ELEMENTS, HELD, UPDATE, Job, Scattering
from opgen.schedule.tiling_data import Member
from opgen.spec.signatures import Signature

_PARAMETERS = {
    Job.FILL: (ELEMENTS,),
    Job.WIDEN: (HELD, ELEMENTS),
    Job.COMBINE: (COMBINED, HELD, UPDATE),
    Job.NARROW: (ELEMENTS, HELD),
}
"""The tiles that the runtime passes, the result first."""


@dataclass(frozen=True)
class _Operand:
    constant: str
    buffer: Buffer


@dataclass(frozen=True)
class _Method:
    name: str
    parameters: list[str]
    bodies: list[tuple[str, Body]]


@dataclass(frozen=True)
class _ClassView:
    methods: list[_Method]
    bindings: list[tuple[str, Body]]


@dataclass(frozen=True)
class _TilerView:
    owner: str
    count: int
    locals: list[Local]
    shape: str
    groups: list[list[tuple[str, tuple[Call, ...]]]]  # of calls, each by signature


@dataclass(frozen=True)
class _IterationView:
    count: int
    calls: list[Call]
    bindings: Sequence[str]


class ScatterEmitter(StageEmitter[Scattering]):
    strategy = "scatter"
    layout_header = "opgen_scatter_layout.h"
    tiler_header = "opgen_scatter_tiler.h"

    @cached_property
    def operands(self) -> dict[object, _Operand]:
        """By their keys."""
        names = Namer()
        buffers = {each.key: each.load.access.buffer for own in self.schedules.values() for each in own.operands}
        return {key: _Operand(names.new(f"IN_{buffer.name.upper()}"), buffer) for key, buffer in buffers.items()}

    @property
    def count(self) -> int:
        """The length of the array of operands."""
        return max(len(self.operands), 1)

    @property
    def headers(self) -> Sequence[str]:
        return ["opgen_scatter.h"]

    def strategy_members(self) -> list[Member]:
        doc = ", ".join(operand.constant for operand in self.operands.values())
        return [Member("scatter", layout.SCATTER), Member("operands", layout.OPERAND, doc, self.count)]

    @property
    def variants(self) -> Sequence[str]:
        return list(layout.WORDS.values())

    def variants_of(self, path: int, fields: Mapping[str, Any]) -> Sequence[str]:
        return [layout.WORDS[fields["scatter.method"]]] if fields["scatter.split.tiles"] else []

    def describe(self, path: int, fields: Mapping[str, Any]) -> str:
        return layout.describe(fields)

    def class_code(self) -> str:
        bindings = self.bodies(lambda signature: Body(tuple(self.bindings(signature, "scatterer_"))))
        return self.rendered_class("scatter_class.h", (), _ClassView(self.methods(), bindings))

    def tiler_code(self, tiling: StageTiling) -> str:
        function = tiling.function
        shared = tiling.share(dict.fromkeys(value for key in self.schedules for value in self.own_values(key)))
        shape = function.choice_of({key: tiling.code(stage.domain.shape) for key, stage in self.stages.items()})
        groups = zip(*(self.calls(key, tiling) for key in self.schedules), strict=True)
        cases = [function.by_signature(dict(zip(self.schedules, own, strict=True))) for own in groups if any(own)]
        return render_template("op_host/scatter_tiler.cpp", _TilerView(tiling.owner, self.count, shared, shape, cases))

    def own_values(self, signature: Signature) -> list[Node]:
        """The host values that the tiler's calls spell."""
        schedule = self.schedules[signature]
        loads = [operand.load for operand in schedule.operands]
        accesses = [schedule.store.access, *(load.access for load in loads)]
        return [
            schedule.stage.domain.shape,
            *(load.when for load in loads),
            *(access.buffer.shape for access in accesses),
            *(arg for access in accesses for step in access.steps for arg in step.args),
        ]

    def methods(self) -> list[_Method]:
        scope = self.scope.child()
        passed = {name: scope.new(f"{name}_tile") for name in (COMBINED, HELD, UPDATE, ELEMENTS)}
        found = []
        for job in Job:
            bodies = self.bodies(partial(self._body, job, passed))
            parameters = [("const LocalTensor<uint8_t>&", passed[name]) for name in _PARAMETERS.get(job, ())]
            declared = []
            for kind, name in (*(parameters or [("ScatterTiles&", "context")]), ("uint32_t", "count")):
                uses = [any(name in line for line in body.lines) for _, body in bodies]
                declared.append(
                    f"{kind} {name}" if all(uses) else f"[[maybe_unused]] {kind} {name}" if any(uses) else kind
                )
            found.append(_Method(job.value, declared, bodies))
        return found

    def bindings(self, signature: Signature, runtime: str) -> Iterator[str]:
        schedule = self.schedules[signature]
        for operand in (self.operands[each.key] for each in schedule.operands):
            if operand.buffer.role is not Role.COUNTER:
                yield f"{runtime}.Bind({operand.constant}, {self.address_of(operand.buffer)});"
        first = f", /* starts as */ {self.address_of(schedule.copied.access.buffer)}" if schedule.copied else ""
        yield f"{runtime}.BindTarget({self.address_of(schedule.store.access.buffer)}{first});"

    def calls(self, signature: Signature, spelling: Spelling) -> list[tuple[Call, ...]]:
        """What both the host's tiler and the kernel's are told, in groups that differ with different dtypes."""
        schedule, programs = self.schedules[signature], self._programs(signature)
        indices = enumerate(schedule.results[Job.INDICES].values())
        timed = [programs[job] for job in (Job.VALUE, Job.COMBINE) if job in programs]
        return [
            tuple(self._views(schedule, spelling)),
            tuple(Call(f"Index({number}, /* bytes */ {index.dtype.size})") for number, index in indices),
            tuple(_combining(schedule, programs[Job.COMBINE])) if schedule.combine else (),
            (Call(f"Need({spelling.compute_need(list(programs.values()), timed)})"),),
        ]

    def _views(self, schedule: Scattering, spelling: Spelling) -> Iterator[Call]:
        target, numbers = schedule.store.access, list(self.operands)

        def width(buffer: Buffer) -> str:
            return spelling.element_bytes(buffer, self.parameter_of(buffer))

        yield Call(f"Target({width(target.buffer)}, {spelling.view(target)})")
        if schedule.stage.stores[1:]:
            end = 1 + [step.op for step in target.steps].index("indirect")
            start, view = "COPY" if schedule.copied else "FILL", Access(target.buffer, target.steps[:end])
            yield Call(f"StartWith(opgen::ScatterStart::{start}, {spelling.view(view)})")
        for operand in schedule.operands:
            access, when = operand.load.access, operand.load.when
            start = f"{numbers.index(operand.key)}, /* isOfValue */ {str(operand.is_of_value).lower()}"
            skip = f"Skip({start}, {width(access.buffer)})"
            method = f"Count({start}" if access.buffer.role is Role.COUNTER else f"Load({start}, {width(access.buffer)}"
            yield Call(f"{method}, {spelling.view(access)})", "" if when is host.TRUE else spelling.code(when), skip)

    def _programs(self, signature: Signature) -> dict[Job, Program]:
        return dict(zip(self.schedules[signature].jobs, self.programs[signature], strict=True))

    def _body(self, job: Job, passed: Mapping[str, str], signature: Signature) -> Body:
        schedule, program = self.schedules[signature], self._programs(signature).get(job)
        target, scope = schedule.store.access.buffer, self.scope.child()
        own = self.lane_of(target)
        held = own if schedule.held is target.dtype else lane_type(carrier(schedule.held))
        if job not in _PARAMETERS:
            return joined(self._from_operands(schedule, job, program, held))
        tiles = {
            Storage("input" if at else "output", name): Tile(
                scope.new(name), own if name == ELEMENTS else held, f"As<{{}}>({passed[name]})"
            )
            for at, name in enumerate(_PARAMETERS[job])
        }
        return self.block(program, tiles) if program else Body(())

    def _from_operands(
        self, schedule: Scattering, job: Job, program: Program | None, held: str
    ) -> Iterator[Body | str]:
        scope, tiles, constants = self.scope.child(), dict[Storage, Tile](), dict[Node, str]()
        for operand in (each for each in schedule.operands if each.is_of_value == (job is Job.VALUE)):
            load, buffer = operand.load, operand.load.access.buffer
            constants[load.tile] = constant = self.operands[operand.key].constant
            name = self.variable_of(buffer, scope) if load.name == buffer.name else scope.new(load.name)
            tiles[Storage("input", load.name)] = Tile(name, self.lane_of(buffer), f"context.Input<{{}}>({constant})")
        for at, (name, value) in enumerate(schedule.results[job].items()):
            lane, number = held if job is Job.VALUE else lane_type(value.dtype), str(at or "")
            if value in constants:
                yield f"context.Forward({', '.join(filter(None, (constants[value], number)))});"
            else:
                tiles[Storage("output", name)] = Tile(scope.new(name), lane, f"context.Output<{{}}>({number})")
        if program:
            yield self.block(program, tiles, clear_padding="context.ClearPadding({});")


class LoopedScatterEmitter(Looped[Scattering], ScatterEmitter):
    strategy = "loop, scatter"
    own_values = ScatterEmitter.own_values

    @property
    def headers(self) -> Sequence[str]:
        return [*super().headers, "opgen_scatter_loop.h"]

    @property
    def variants(self) -> Sequence[str]:
        return ()

    def variants_of(self, path: int, fields: Mapping[str, Any]) -> Sequence[str]:
        return ()

    def class_code(self) -> str:
        return self.looped_class("scatter_loop_class.h", (), _ClassView(self.methods(), []))

    def iteration(self, signature: Signature, spelling: DeviceSpelling) -> Sequence[str]:
        calls = [call for group in self.calls(signature, spelling) for call in group]
        view = _IterationView(self.count, calls, list(self.bindings(signature, "scatterer")))
        return render_template("op_kernel/scatter_iteration", view).replace("opgen::", "").splitlines()


def _combining(schedule: Scattering, program: Program) -> Iterator[Call]:
    held = f"/* heldBytes */ {schedule.held.size}, /* identityBits */ {schedule.identity_bits:#x}U"
    yield Call(f"Combine({held}, /* rounds */ {str(schedule.rounds).lower()})")
    if not _works_in_place(program):
        yield Call("NeedSpare()")


def _works_in_place(program: Program) -> bool:
    """One plain instruction may overwrite its source."""
    counts = [list(each.instructions()) for each in program.variants or [program]]
    return all(len(own) == 1 and own[0].callee is None for own in counts)
