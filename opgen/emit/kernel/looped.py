"""The loop in which a kernel tiles a stage itself, once for each iteration. Any strategy can run inside it."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from opgen.emit.kernel.arguments import Argument, Arguments
from opgen.emit.kernel.body import Body
from opgen.emit.kernel.device_values import DeviceSpelling, PassedValues
from opgen.emit.kernel.iterations import iterations_of
from opgen.emit.kernel.literals import element_type
from opgen.emit.kernel.stage import Programs, Schedule, StageEmitter
from opgen.emit.kernel.tiling import StageTiling
from opgen.emit.templating import render_template
from opgen.formula import host, shapes
from opgen.formula.graph import Node, walk
from opgen.formula.rounds import is_of_round
from opgen.plan.model import Buffer, Role, varying
from opgen.plan.sizes import Sizes
from opgen.schedule.loop import Once, outer_of
from opgen.schedule.rows import layout
from opgen.schedule.rows.passes import ROW_LENGTH
from opgen.schedule.tiling_data import Member
from opgen.spec.signatures import Signature


@dataclass(frozen=True)
class _ClassView:
    rounds: list[str]
    addresses: list[str]
    fields: list[tuple[str, str]]
    loops: list[tuple[str, Body]]
    own: object  # what only the strategy's template knows of


@dataclass(frozen=True)
class _LoopView:
    index: str  # empty without an outer axis
    count: str
    before: list[str]
    begin: list[str]
    shape: str  # empty unless the cores take turns by it
    axes: str
    condition: str
    own: list[str]  # for an iteration that this core takes
    end: list[str]


class Looped(StageEmitter[Schedule]):
    """It goes before a strategy's own emitter among a class's bases."""

    layout_header = "opgen_loop_layout.h"
    tiler_header = "opgen_loop_tiler.h"
    rotates: ClassVar[bool] = True  # otherwise each core goes into each iteration, with no `space` or `rotation`

    def __init__(
        self, arguments: Arguments, label: str, schedules: Mapping[Signature, Schedule], programs: Programs
    ) -> None:
        super().__init__(arguments, label, schedules, programs)
        first = next(iter(schedules.values())).stage
        self.outer = outer_of(first)
        self._rounds = [self._members.new(f"{each.rounds.name}_round") for each in first.repeats]
        self.iterations = iterations_of(self.outer, arguments)
        values = [field.value for field in self.fields.values()]
        differing = {*varying(values, {ROW_LENGTH}), *filter(self.varies, values)}
        self._own_fields = {node: field for node, field in self.fields.items() if field.value in differing}
        self.fields = {node: field for node, field in self.fields.items() if node not in self._own_fields}
        self.sizes = Sizes(self.operator.spec, self.operator.analysis)
        self._plainest = self.sizes.plainest
        roots = [self.outer.count, *self.iterations.passed]
        for signature in schedules:
            roots += [*self._of_every_core(signature), *self._of_own_iteration(signature)]
        self._passed = PassedValues(list(map(self._plainest, roots)), self.outer, self._members)
        tensors = [argument for argument in map(arguments.of, self.buffers) if argument]
        code = DeviceSpelling(arguments, self._plainest, self._passed.variables, self._members).code
        self._walk = self.iterations.walk(tensors, self._passed.evaluated, self._members, code)

    @abstractmethod
    def own_values(self, signature: Signature) -> list[Node]:
        """The host values that `iteration` spells."""

    @abstractmethod
    def iteration(self, signature: Signature, spelling: DeviceSpelling) -> Sequence[str]:
        """Statements that tile this core's part of one iteration, run it, and free UB. No core may wait for another.

        They have `space`, which is the domain, `rotation`, `pipe_`, and each buffer at `address_of`.
        """

    def own_lines(self, signature: Signature, spelling: DeviceSpelling) -> list[str]:
        """`iteration`, after the host values that it needs."""
        lines = spelling.declare(self._of_own_iteration(signature))
        lines += [
            f"{name}_ = {spelling.code(value)};" for name, value in self.fields_among(self.scalars(signature)).items()
        ]
        return [*lines, *self.iteration(signature, spelling)]

    @property
    def has_outer(self) -> bool:
        return not isinstance(self.outer, Once)

    @property
    def takes_rounds(self) -> bool:
        return True

    @property
    def syncs_cores(self) -> bool:
        return False

    @property
    def takes_workspace(self) -> bool:
        return bool(self.offsets)

    @property
    def headers(self) -> Sequence[str]:
        return ["opgen_loop.h", *self._walk.headers]

    @property
    def moved(self) -> list[Argument]:
        return [*super().moved, *self._walk.arguments]

    @property
    def conditions(self) -> dict[Signature, Node]:
        """The kernel tests one that differs by iteration."""
        return {key: host.TRUE if self.varies(when) else when for key, when in super().conditions.items()}

    @property
    def evaluated(self) -> Collection[Node]:
        """The host values that the kernel computes."""
        return self._passed.evaluated

    def describe(self, path: int, fields: Mapping[str, Any]) -> str:
        return f"a loop on the device, which tiles each {self.outer.noun} for some of {fields['loop.cores']} cores"

    def strategy_members(self) -> list[Member]:
        loop = [Member("loop", layout.LOOP)] if self.rotates else []
        return [*loop, *self._passed.members.values(), *self._walk.members]

    def address_of(self, buffer: Buffer) -> str:
        """In the loop."""
        if argument := self.arguments.of(buffer):
            return self._walk.addresses.get(argument, f"{argument.variable}_")
        return f"GetUserWorkspace(workspace_) + {'' if buffer.outer else 'tiling_->'}{self.offsets[buffer.name]}"

    @cached_property
    def scalar_variables(self) -> dict[Node, str]:
        return super().scalar_variables | {node: f"{field.name}_" for node, field in self._own_fields.items()}

    def looped_class(self, template: str, bodies: Sequence[tuple[str, Body]] = (), own: object = None) -> str:
        """The template extends `looped_class.h.j2`."""
        uniforms = {each.variable for each in self.uniforms if each not in self.moved}
        view = _ClassView(
            self._rounds,
            [name for name in self.passed if name not in uniforms],
            [(element_type(node.dtype), f"{field.name}_") for node, field in self._own_fields.items()],
            self.bodies(self._loop),
            own,
        )
        return self.rendered_class(template, bodies, view)

    def tiler_code(self, tiling: StageTiling) -> str:
        lines = [*self._turns(tiling), *self.requirements(tiling), *self._passed.fill(tiling), *self._walk.fill(tiling)]
        return "".join(f"{line}\n" for line in lines)

    def _turns(self, tiling: StageTiling) -> list[str]:
        if not self.rotates:
            return []
        function, stages, total = tiling.function, self.stages, self.iterations.total
        elements = function.choice_of(
            {key: total(tiling, shapes.size_of(stage.domain.shape)) for key, stage in stages.items()}
        )
        moved = function.choice_of(
            {key: str(sum(each.buffer.dtype.size for each in stage.accesses)) for key, stage in stages.items()}
        )
        name, count = tiling.scope.new("elements"), tiling.code(self.outer.count)
        return [
            f"const uint64_t {name} = {elements};",
            f"const uint64_t {(width := tiling.scope.new('bytes_per_element'))} = {moved};",
            f"opgen::TileLoop(launch, {tiling.owner}loop, {count}, {name}, {name} * {width});",
        ]

    def requirements(self, tiling: StageTiling) -> Sequence[str]:
        """Tiling's statements for the limits that the kernel could not report."""
        return ()

    def varies(self, value: Node) -> bool:
        return is_of_round(value) or bool(varying([value], self.outer.variables))

    def _temporaries(self, signature: Signature) -> list[Buffer]:
        """Those that lie end to end, one for each iteration."""
        buffers = dict.fromkeys(access.buffer for access in self.stages[signature].accesses)
        return [buffer for buffer in buffers if buffer.outer and buffer.role is Role.TEMPORARY]

    def _totals(self, signature: Signature) -> list[Node]:
        found = walk(self._of_own_iteration(signature))
        return [self._plainest(value) for value in found if value.op == "total_before"]

    def _of_every_core(self, signature: Signature) -> list[Node]:
        stage = self.stages[signature]
        return [
            *filter(None, (stage.domain.shape, stage.domain.axes) if self.rotates else ()),
            *filter(self.varies, [stage.when]),
            *(total.args[0] for total in self._totals(signature)),
            *(self.iterations.array_size(buffer.shape) for buffer in self._temporaries(signature)),
            *filter(None, (self.iterations.room(buffer.shape) for buffer in self._temporaries(signature))),
        ]

    def _of_own_iteration(self, signature: Signature) -> list[Node]:
        return [*self.fields_among(self.scalars(signature)).values(), *self.own_values(signature)]

    def fields_among(self, scalars: Iterable[Node]) -> dict[str, Node]:
        """Those that the kernel computes, by their names."""
        read = set(scalars)
        return {field.name: field.value for node, field in self._own_fields.items() if node in read}

    def spelling(self) -> DeviceSpelling:
        variables = {**self._passed.variables, **self._walk.variables, ROW_LENGTH: "space.RowLength()"}
        for stage in self.stages.values():
            variables |= {each.rounds.index: name for each, name in zip(stage.repeats, self._rounds, strict=True)}
        return DeviceSpelling(self.arguments, self._plainest, variables, self._members.child())

    def _loop(self, signature: Signature) -> Body:
        spelling, stage, before, end = self.spelling(), self.stages[signature], list(self._walk.before), list[str]()
        totals = {total: spelling.scope.new("start") for total in self._totals(signature)}
        spelling.variables |= totals
        begin = [*self._walk.begin, *spelling.declare(self._of_every_core(signature))]
        for total, name in totals.items():
            before.append(f"int64_t {name} = 0;")
            end.append(f"{name} = opcall::Add({name}, {spelling.code(total.args[0])});")
        tests = [spelling.code(stage.when)] if self.varies(stage.when) else []
        for buffer in self._temporaries(signature):
            name, width = self.offsets[buffer.name], spelling.element_bytes(buffer, self.parameter_of(buffer))
            before.append(f"uint64_t {name} = tiling_->{name};")
            size = spelling.scope.new(f"{buffer.name}_bytes")
            elements = spelling.code(self.iterations.array_size(buffer.shape))
            begin.append(f"const uint64_t {size} = {width} * static_cast<uint64_t>({elements});")
            end.append(f"{name} += {size};")
            if room := self.iterations.room(buffer.shape):
                last = spelling.scope.new(f"{buffer.name}_end_bytes")
                before.append(f"const uint64_t {last} = {name} + {width} * {spelling.code(room)};")
                tests.append(f"{name} <= {last} && {size} <= {last} - {name}")
        index, count = self.outer.noun if self.has_outer else "", spelling.code(self.outer.count)
        shape = spelling.code(stage.domain.shape) if self.rotates else ""
        axes = spelling.code(stage.domain.axes) if stage.domain.axes else ""
        condition = ") && (".join(tests)
        condition = f"({condition})" if tests[1:] and not self.rotates else condition
        own = self.own_lines(signature, spelling)
        view = _LoopView(index, count, before, begin, shape, axes, condition, own, end)
        return Body(tuple(render_template("op_kernel/loop_process", view).splitlines()))
