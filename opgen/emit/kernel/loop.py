"""The class and the tiler of the loop strategy. The rows strategy prints the work of one iteration."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from opgen.emit.kernel.arguments import Argument, Arguments
from opgen.emit.kernel.body import Body, Surroundings
from opgen.emit.kernel.device_values import DeviceSpelling, PassedValues
from opgen.emit.kernel.fields import scalars_of
from opgen.emit.kernel.iterations import iterations_of
from opgen.emit.kernel.literals import element_type
from opgen.emit.kernel.rows import RowsEmitter
from opgen.emit.kernel.rows_tiling import Call, RowsCalls
from opgen.emit.kernel.stage import Programs
from opgen.emit.kernel.tiling import StageTiling
from opgen.emit.names import Scope
from opgen.emit.templating import render_template
from opgen.formula import host, shapes
from opgen.formula.graph import Node, walk
from opgen.lower.program import Program, Storage
from opgen.plan.model import Buffer, varying
from opgen.plan.sizes import Sizes
from opgen.schedule.loop import Loop
from opgen.schedule.rows import layout
from opgen.schedule.rows.passes import LONGEST_NUMBERED_ROW, ROW_LENGTH, Rows
from opgen.schedule.tiling_data import Member
from opgen.spec.signatures import Signature

_RUNTIME = re.compile(r"(?<!\w)rows_\.")


@dataclass(frozen=True)
class _ClassView:
    addresses: list[str]
    fields: list[tuple[str, str]]
    loops: list[tuple[str, Body]]
    needs: list[tuple[str, Body]]


@dataclass(frozen=True)
class _LoopView:
    index: str
    count: str
    operands: int
    before: list[str]
    begin: list[str]
    shape: str
    axes: str
    condition: str
    own: list[str]  # for an iteration that this core takes
    transfers: list[Call]
    addresses: dict[str, str]
    end: list[str]


class LoopEmitter(RowsEmitter):
    strategy = "loop"
    layout_header = "opgen_loop_layout.h"
    tiler_header = "opgen_loop_tiler.h"

    def __init__(
        self, arguments: Arguments, label: str, schedules: Mapping[Signature, Loop], programs: Programs
    ) -> None:
        super().__init__(arguments, label, schedules, programs)
        self.outer = next(iter(schedules.values())).outer
        self._iterations = iterations_of(self.outer, arguments)
        differing = varying((field.value for field in self.fields.values()), self.outer.variables | {ROW_LENGTH})
        self._own_fields = {node: field for node, field in self.fields.items() if field.value in differing}
        self.fields = {node: field for node, field in self.fields.items() if node not in self._own_fields}
        self._plainest = Sizes(self.operator.spec, self.operator.analysis).plainest
        roots = [self.outer.count, *self._iterations.passed]
        for signature in schedules:
            roots += [*self._of_every_core(signature), *self._of_own_iteration(signature)]
        self._passed = PassedValues(list(map(self._plainest, roots)), self.outer, self._members)
        tensors = [argument for argument in map(arguments.of, self.buffers) if argument]
        code = DeviceSpelling(arguments, self._plainest, self._passed.variables, self._members).code
        self._walk = self._iterations.walk(tensors, self._passed.evaluated, self._members, code)

    @property
    def syncs_cores(self) -> bool:
        return False

    @property
    def takes_workspace(self) -> bool:
        return bool(self.offsets)

    @property
    def headers(self) -> Sequence[str]:
        return ["opgen_loop.h", *self.feature_headers, *self._walk.headers]

    @property
    def moved(self) -> list[Argument]:
        return [*super().moved, *self._walk.arguments]

    @property
    def conditions(self) -> dict[Signature, Node]:
        """The kernel tests one that differs by iteration."""
        return {key: host.TRUE if self._varies(when) else when for key, when in super().conditions.items()}

    @property
    def evaluated(self) -> Collection[Node]:
        """The host values that the kernel computes."""
        return self._passed.evaluated

    def describe(self, path: int, fields: Mapping[str, Any]) -> str:
        return f"a loop on the device, which tiles each {self.outer.noun} for some of {fields['loop.cores']} cores"

    def strategy_members(self) -> list[Member]:
        return [Member("loop", layout.LOOP), *self._passed.members.values(), *self._walk.members]

    def address_of(self, buffer: Buffer) -> str:
        """In the loop."""
        if argument := self.arguments.of(buffer):
            return self._walk.addresses.get(argument, f"{argument.variable}_")
        return f"GetUserWorkspace(workspace_) + {'' if buffer.outer else 'tiling_->'}{self.offsets[buffer.name]}"

    def surroundings(
        self, program: Program, scope: Scope, buffers: Mapping[Storage, str], clear_padding: str = ""
    ) -> Surroundings:
        around = super().surroundings(program, scope, buffers, clear_padding)
        own = {node: f"{field.name}_" for node, field in self._own_fields.items()}
        return replace(around, scalars={**around.scalars, **own})

    def class_code(self) -> str:
        uniforms = {each.variable for each in self.uniforms if each not in self.moved}
        own = _ClassView(
            [name for name in self.passed if name not in uniforms],
            [(element_type(node.dtype), f"{field.name}_") for node, field in self._own_fields.items()],
            self.bodies(self._loop),
            self.bodies(self._needs),
        )
        return self.rendered_class("loop_class.h", self.bodies(self._compute), own)

    def tiler_code(self, tiling: StageTiling) -> str:
        function, schedules, total = tiling.function, self.schedules, self._iterations.total
        elements = function.choice_of(
            {key: total(tiling, shapes.size_of(rows.stage.domain.shape)) for key, rows in schedules.items()}
        )
        moved = function.choice_of(
            {key: str(sum(each.buffer.dtype.size for each in rows.stage.accesses)) for key, rows in schedules.items()}
        )
        name, count = tiling.scope.new("elements"), tiling.code(self.outer.count)
        lines = [
            f"const uint64_t {name} = {elements};",
            f"const uint64_t {(width := tiling.scope.new('bytes_per_element'))} = {moved};",
            f"opgen::TileLoop(launch, {tiling.owner}loop, {count}, {name}, {name} * {width});",
            *self._row_limit(tiling),
            *self._passed.fill(tiling),
            *self._walk.fill(tiling),
        ]
        return "".join(f"{line}\n" for line in lines)

    def _row_limit(self, tiling: StageTiling) -> Iterator[str]:
        """The quick tiler could not say so."""
        fits = {key: self._iterations.holds(tiling, _can_be_numbered(rows)) for key, rows in self.schedules.items()}
        if (code := tiling.function.choice_of(fits)) != "true":
            yield f'launch.Require({code}, "a row is too long for argmax or argmin");'

    def _varies(self, value: Node) -> bool:
        return bool(varying([value], self.outer.variables))

    def _temporaries(self, signature: Signature) -> list[Buffer]:
        """Those that lie end to end, one for each iteration."""
        buffers = dict.fromkeys(access.buffer for access in self.stages[signature].accesses)
        return [buffer for buffer in buffers if buffer.outer and not self.arguments.of(buffer)]

    def _totals(self, signature: Signature) -> list[Node]:
        found = walk(self._of_own_iteration(signature))
        return [self._plainest(value) for value in found if value.op == "total_before"]

    def _of_every_core(self, signature: Signature) -> list[Node]:
        stage = self.stages[signature]
        return [
            *filter(None, (stage.domain.shape, stage.domain.axes)),
            *filter(self._varies, [stage.when]),
            *(total.args[0] for total in self._totals(signature)),
            *(self._iterations.array_size(buffer.shape) for buffer in self._temporaries(signature)),
            *filter(None, (self._iterations.room(buffer.shape) for buffer in self._temporaries(signature))),
        ]

    def _of_own_iteration(self, signature: Signature) -> list[Node]:
        rows, values = self.schedules[signature], list(self._fields_of(signature).values())
        for each in (*rows.loads, *rows.stores):
            values += [each.access.buffer.shape, each.when, *(arg for step in each.access.steps for arg in step.args)]
        return values + [each.access.buffer.shape for each in rows.row_stores]

    def _fields_of(self, signature: Signature) -> dict[str, Node]:
        read = {scalar for program in self.programs[signature] for scalar in scalars_of(program)}
        return {field.name: field.value for node, field in self._own_fields.items() if node in read}

    def _spelling(self) -> DeviceSpelling:
        variables = {**self._passed.variables, **self._walk.variables, ROW_LENGTH: "space.RowLength()"}
        return DeviceSpelling(self.arguments, self._plainest, variables, self._members.child())

    def _loop(self, signature: Signature) -> Body:
        rows, operands = self.schedules[signature], self.operands
        spelling, stage, before, end = self._spelling(), rows.stage, list(self._walk.before), list[str]()
        totals = {total: spelling.scope.new("start") for total in self._totals(signature)}
        spelling.variables |= totals
        begin = [*self._walk.begin, *spelling.declare(self._of_every_core(signature))]
        for total, name in totals.items():
            before.append(f"int64_t {name} = 0;")
            end.append(f"{name} = opcall::Add({name}, {spelling.code(total.args[0])});")
        tests = [spelling.code(stage.when)] if self._varies(stage.when) else []
        for buffer in self._temporaries(signature):
            name, width = self.offsets[buffer.name], spelling.element_bytes(buffer, self.parameter_of(buffer))
            before.append(f"uint64_t {name} = tiling_->{name};")
            size = spelling.scope.new(f"{buffer.name}_bytes")
            elements = spelling.code(self._iterations.array_size(buffer.shape))
            begin.append(f"const uint64_t {size} = {width} * static_cast<uint64_t>({elements});")
            end.append(f"{name} += {size};")
            if room := self._iterations.room(buffer.shape):
                last = spelling.scope.new(f"{buffer.name}_end_bytes")
                before.append(f"const uint64_t {last} = {name} + {width} * {spelling.code(room)};")
                tests.append(f"{name} <= {last} && {size} <= {last} - {name}")
        count, shape = map(spelling.code, (self.outer.count, stage.domain.shape))
        axes = spelling.code(stage.domain.axes) if stage.domain.axes else ""
        condition = ") && (".join(tests)
        own = spelling.declare(self._of_own_iteration(signature))
        own += [f"{name}_ = {spelling.code(value)};" for name, value in self._fields_of(signature).items()]
        transfers = list(RowsCalls(self, spelling, list(operands)).transfers(rows))
        addresses = {
            operands[each.key].constant: self.address_of(each.access.buffer)
            for each in (*rows.loads, *rows.stores, *rows.row_stores)
        }
        view = _LoopView(
            self.outer.noun, count, len(operands), before, begin, shape, axes, condition, own, transfers, addresses, end
        )
        return Body(tuple(render_template("op_kernel/loop_process", view).splitlines()))

    def _needs(self, signature: Signature) -> Body:
        calls = RowsCalls(self, self._spelling(), list(self.operands))
        needs = calls.needs(self.schedules[signature], self.programs[signature])
        return Body(tuple(f"tiler.{call.code.replace('opgen::', '')};" for call in needs))

    def _compute(self, signature: Signature) -> Body:
        """Each iteration has a runtime of its own, since a queue is not made to be set up twice."""
        lines = self.process(signature).lines
        return Body(tuple(line if line.lstrip().startswith("//") else _RUNTIME.sub("rows.", line) for line in lines))


def _can_be_numbered(rows: Rows) -> Node:
    domain = rows.stage.domain
    if not (rows.positions and domain.axes):
        return host.TRUE
    count = shapes.size_of(shapes.operation("reduced", domain.shape, domain.axes, host.TRUE))
    length = host.call("floor_divide", shapes.size_of(domain.shape), count)
    return host.call("less_equal", length, LONGEST_NUMBERED_ROW)
