"""One stage of a plan as a loop nest: over its rows if it has any, over chunks, and over the elements of a chunk."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from opgen.emit.accesses import view_code
from opgen.emit.aicpu.passes import Pass, after_reductions, is_reduction, operands_of, passes_of
from opgen.emit.aicpu.statements import Definition, HostPrinter, StatementPrinter, needed_by
from opgen.emit.aicpu.types import Types
from opgen.emit.names import Scope
from opgen.emit.templating import render_template
from opgen.formula import host
from opgen.formula.graph import Level, Node, walk
from opgen.formula.needs import conditions
from opgen.plan.lines import Lines
from opgen.plan.model import Access, Buffer, Load, Role, Span, Stage, Store
from opgen.plan.values import row_valued

OWN_NAMES = ("ctx", "call", "total", "done", "count", "i", "rows", "row", "first", "domain", "sorter", "items")
_OPERATIONS = {
    **dict.fromkeys(("sum", "add"), "Addition"),
    **dict.fromkeys(("prod", "multiply"), "Multiplication"),
    **dict.fromkeys(("max", "maximum"), "Greater"),
    **dict.fromkeys(("min", "minimum"), "Lesser"),
}
"""Of scans, and of scatters that combine."""


@dataclass(frozen=True)
class Surroundings:
    """What a stage is told of the function around it."""

    types: Types
    print_host: HostPrinter
    tensor: Callable[[Buffer], str]  # a pointer to it
    inputs: dict[str, str]  # the same for each input, in the spec's order
    scope: Scope
    is_alone: bool  # the function has nothing else to do

    def viewed(self, access: Access) -> str:
        if access.buffer.role is not Role.COUNTER and not access.steps:
            return self.tensor(access.buffer)
        view = view_code(access, lambda value: self.print_host(value, {}))
        return (
            f"Counted({view})"
            if access.buffer.role is Role.COUNTER
            else f"Viewed({self.tensor(access.buffer)}, {view})"
        )


@dataclass(frozen=True)
class Port:
    """What reads or writes the elements of a view."""

    kind: str  # its class
    name: str
    type: str
    tensor: str
    domain: str  # what it goes through
    condition: str = ""  # under which it is read; empty for always


@dataclass(frozen=True)
class Chunk:
    name: str
    type: str
    port: str  # empty for an output that is written through one pointer, whose name this then is
    tensor: str = ""  # of such an output


@dataclass(frozen=True)
class Result:
    """Where a value goes: into a chunk, or to a writer that takes one element at a time."""

    target: str
    code: str
    comments: tuple[str, ...]
    is_direct: bool = False
    is_put: bool = False


@dataclass(frozen=True)
class Reduction:
    name: str
    kind: str
    type: str


@dataclass(frozen=True)
class Loop:
    """A pass."""

    before: Sequence[Definition]  # for the whole row
    condition: str
    loads: Sequence[Chunk]
    stores: Sequence[Chunk]
    each: Sequence[Definition]
    results: Sequence[Result]
    reductions: Sequence[Reduction]
    scans: Mapping[str, str]  # the class of each

    @property
    def is_parallel(self) -> bool:
        """Whether it stores chunks, and no element needs an earlier one."""
        return bool(self.stores) and not self.scans and not any(result.is_put for result in self.results)


@dataclass(frozen=True)
class StageView:
    shape: str
    axes: str  # empty without rows
    is_alone: bool
    conditions: Sequence[Definition]  # needed to open the readers
    readers: Sequence[Port]
    writers: Sequence[Port]
    once: Sequence[Definition]
    loops: Sequence[Loop]
    after: Sequence[Definition]  # for the whole row
    row_results: Sequence[Result]

    @property
    def domain(self) -> str:
        """The name of the shape."""
        return _domain_name(self.shape)

    @property
    def pointers(self) -> list[Chunk]:
        return [chunk for loop in self.loops for chunk in loop.stores if not chunk.port]

    @property
    def scatters(self) -> list[Port]:
        return [port for port in self.writers if port.kind == "IndirectWriter"]

    @property
    def failures(self) -> list[str]:
        invalid = (f"!{port.name}.IsValid()" for port in (*self.readers, *self.writers))
        return [*invalid, *(f"{chunk.name} == nullptr" for chunk in self.pointers)]


def stage_code(stage: Stage, around: Surroundings) -> str:
    return render_template("op_kernel_aicpu/stage.cpp", _StagePrinter(stage, around).view())


def layout_values(stage: Stage) -> Iterator[Node]:
    """The host values that say where a stage's elements are."""
    yield from filter(None, (_shape(stage), stage.domain.axes))
    for access in (*(_loaded(load.access) for load in stage.loads), *(_stored(each.access) for each in stage.stores)):
        if access.steps or access.buffer.role is Role.COUNTER:
            yield from (access.buffer.shape, *(arg for step in access.steps for arg in step.args))


class _StagePrinter:
    def __init__(self, stage: Stage, around: Surroundings) -> None:
        self._stage, self._around, self._scope = stage, around, around.scope.child()
        # The stage that stores a temporary has shown its line.
        kept = {
            each.tile for each in stage.loads if each.access.buffer.role is Role.TEMPORARY and not each.access.steps
        }
        statements = [each for each in stage.statements if each.value not in kept]
        self._lines, self._of_rows = Lines(stage.statements), row_valued(stage.outputs.values())
        self._printer = StatementPrinter(statements, stage.outputs.values(), around.types, around.print_host, self._new)
        self._needed = conditions(stage.outputs.values())
        self._shape = self._host(_shape(stage))
        plain = _domain_name(self._shape)
        self._elements, self._results = ("rows.elements", "rows.results") if stage.domain.axes else (plain, plain)
        self._readers: list[Port] = []
        self._writers: list[Port] = []
        self._chunks: dict[Node, Chunk] = {}
        self._indirect = {load.tile for load in stage.loads if load.access.is_indirect}

    def view(self) -> StageView:
        stage, printer = self._stage, self._printer
        passes, row_stores = passes_of(stage), [each for each in stage.stores if each.span is not Span.DOMAIN]
        row_values = [value for store in row_stores for value in operands_of(store)]
        self._open_inputs(passes)
        row_loads, uniforms = dict(self._open_row_loads(row_values)), dict(self._open_uniforms())
        opening = len(printer.once)
        for value, reader in uniforms.items():
            printer.define_input(value, f"*{reader}.Next(1)")

        loops = [self._loop(each) for each in passes]
        self._print_row_values(row_values)
        for value, reader in row_loads.items():
            self._define(value, f"*{reader}.Next(1)")
        printer.print_lines(row_values)
        row_results = [self._put(each, self._results) for each in row_stores]

        used = [*(port.condition for port in self._readers), *(each.code for each in row_results)]
        after = needed_by(used, printer.take())
        for at, loop in reversed(list(enumerate(loops))):
            own = [loop.condition, *(result.code for result in loop.results)]
            each = needed_by(own, loop.each)
            used += own
            loops[at] = replace(loop, each=each, before=needed_by(used, loop.before))
        once = needed_by(used, printer.once[opening:])
        axes = self._host(stage.domain.axes) if stage.domain.axes else ""
        opened = printer.once[:opening], self._readers, self._writers
        return StageView(self._shape, axes, self._around.is_alone, *opened, once, loops, after, row_results)

    def _open_inputs(self, passes: Sequence[Pass]) -> None:
        """In the spec's order, and temporaries last."""
        read = set(after_reductions(value for each in passes for value in each.values))
        order = {name: at for at, name in enumerate(self._around.inputs)}
        domain = "rows" if self._stage.domain.axes else self._elements
        for load in sorted(self._stage.loads, key=lambda load: order.get(load.access.buffer.name, len(order))):
            if load.tile in read:
                port = self._loader(load, "reader", domain, load.when)
                item = f"Choices<{port.type}>" if load.access.is_indirect else port.type
                self._chunks[load.tile] = Chunk(self._new(f"{load.name}_in"), item, port.name)

    def _open_row_loads(self, roots: Sequence[Node]) -> Iterator[tuple[Node, str]]:
        """A row's result needs these even if the row has no elements."""
        needed = conditions(roots, lambda value: () if is_reduction(value) else value.args)
        for load in (load for load in self._stage.loads if load.tile in needed):
            yield load.tile, self._loader(load, "of_rows", self._results, needed[load.tile]).name

    def _open_uniforms(self) -> Iterator[tuple[Node, str]]:
        leaves = {value.value: value for value in self._needed if value.op == "input" and value.level is Level.UNIFORM}
        for name, tensor in self._around.inputs.items():
            if value := leaves.get(name):
                yield value, self._reader("Reader", value, "reader", tensor, self._results, self._needed[value]).name

    def _loader(self, load: Load, suffix: str, domain: str, when: Node) -> Port:
        kind = "IndirectReader" if load.access.is_indirect else "RowReader" if domain == "rows" else "Reader"
        kind = "Counter" if load.access.buffer.role is Role.COUNTER else kind
        return self._reader(kind, load.tile, suffix, self._around.viewed(_loaded(load.access)), domain, when)

    def _reader(self, kind: str, value: Node, suffix: str, tensor: str, domain: str, when: Node) -> Port:
        port = Port(
            kind, self._new(f"{value.value}_{suffix}"), self._type(value), tensor, domain, self._condition(when)
        )
        self._readers.append(port)
        return port

    def _define(self, tile: Node, element: str) -> None:
        if tile in self._indirect:
            self._printer.define(tile, tile.value, element)
        else:
            self._printer.define_input(tile, element)

    def _writer(self, store: Store, domain: str) -> str:
        name, types = self._new(f"{store.name}_writer"), self._type(store.value)
        if store.scatter and store.scatter.combine:
            types += f", {_operation(store.value, store.scatter.combine)}"
        kind = "IndirectWriter" if store.scatter else "Writer"
        self._writers.append(Port(kind, name, types, self._around.viewed(_stored(store.access)), domain))
        return name

    def _put(self, store: Store, domain: str) -> Result:
        writer, (value, *indices) = self._writer(store, domain), operands_of(store)
        lines = (each for each in self._stage.statements if store.scatter and each.value is store.value)
        code, comments = self._printer.stored(value, next(lines, None))
        return Result(writer, ", ".join([code, *map(self._printer.index, indices)]), comments, is_put=True)

    def _loop(self, own: Pass) -> Loop:
        printer, when = self._printer, host.TRUE if own.stores else host.FALSE
        self._print_row_values(own.values)
        before, read = printer.take(), set(after_reductions(own.values))
        loads = {value: chunk for value, chunk in self._chunks.items() if value in read}
        for value, chunk in loads.items():
            self._define(value, f"{chunk.name}[i]")
        scans = [value for value in after_reductions(own.values) if value.op == "scan"]
        printer.scans = {scan: self._new(f"{self._lines.name_of([scan]) or scan.value}_scan") for scan in scans}
        classes = {
            name: f"Scan<{self._type(scan)}, {_operation(scan, scan.value)}>" for scan, name in printer.scans.items()
        }
        printer.print_lines(own.values)

        results, reductions = [], {value: self._reduction(value) for value in own.reductions}
        for value, reduction in reductions.items():
            results.append(Result(reduction.name, *printer.stored(value.args[0], self._lines.first_needing(value))))
            when = host.disjunction(when, self._needed[value])
        stores = {store: self._output(store) for store in own.stores if not store.scatter}
        for store, chunk in stores.items():
            results.append(Result(chunk.name, *printer.stored(store.value), is_direct=not chunk.port))
        results += [self._put(store, self._elements) for store in own.stores if store.scatter]
        each = printer.take(forget=True)
        for value, reduction in reductions.items():
            printer.define(value, self._lines.name_of([value]) or value.value, f"{reduction.name}.Take()")
        chunks = [*loads.values()], [*stores.values()]
        return Loop(before, self._condition(when), *chunks, each, results, [*reductions.values()], classes)

    def _print_row_values(self, roots: Sequence[Node]) -> None:
        """What depends on nothing but reductions' results is computed once for each row."""
        reached = walk(roots, stop=lambda value: value in self._of_rows or value.level < Level.TENSOR)
        values = [value for value in reached if value in self._of_rows]
        self._printer.print_lines(values)
        for value in (value for value in values if value not in roots):
            self._printer.hold(value)

    def _reduction(self, value: Node) -> Reduction:
        is_special = value.dtype.category == "complex" and value.value != "sum"
        kind = f"Complex{value.value.capitalize()}" if is_special else value.value.capitalize()
        name = self._new(f"{self._lines.name_of([value]) or value.value}_terms")
        return Reduction(name, kind, self._type(value.args[0]))

    def _output(self, store: Store) -> Chunk:
        name, type_name = self._new(f"{store.name}_out"), self._type(store.value)
        if self._around.is_alone and not self._stage.domain.axes and store.access.is_contiguous:
            return Chunk(name, type_name, "", self._around.tensor(store.access.buffer))
        return Chunk(name, type_name, self._writer(store, self._elements))

    def _condition(self, when: Node) -> str:
        return "" if when is host.TRUE else self._printer.host_condition(when)

    def _type(self, value: Node) -> str:
        return self._around.types.name(self._around.types.column(value.dtype))

    def _host(self, value: Node) -> str:
        return self._around.print_host(value, {})

    def _new(self, hint: str) -> str:
        return self._scope.new(hint)


def _operation(value: Node, name: str) -> str:
    is_special = value.dtype.category == "complex" and _OPERATIONS[name] == "Multiplication"
    return f"reduction::{'Complex' if is_special else ''}{_OPERATIONS[name]}"


def _shape(stage: Stage) -> Node:
    """Without rows, any spelling of the domain will do, and that of a whole buffer is the shortest."""
    whole = (store.access.buffer.shape for store in stage.stores if not store.access.steps)
    return stage.domain.shape if stage.domain.axes else next(whole, stage.domain.shape)


def _domain_name(shape: str) -> str:
    return "domain" if shape.endswith((")", "}")) or " " in shape else shape


def _loaded(access: Access) -> Access:
    """A `Reader` broadcasts by itself."""
    return _without_last("broadcast_to", access)


def _stored(access: Access) -> Access:
    """A `Writer` reshapes by itself."""
    return _without_last("reshape", access)


def _without_last(op: str, access: Access) -> Access:
    return Access(access.buffer, access.steps[:-1]) if access.steps and access.steps[-1].op == op else access
