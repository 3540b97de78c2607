"""The code for the operands whose runs indices choose, in a rows stage and in its tiler."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from opgen.emit.kernel.body import Body
from opgen.emit.kernel.index_expressions import index_code, scalars_in
from opgen.emit.kernel.literals import element_type
from opgen.emit.names import Scope
from opgen.formula.graph import Node
from opgen.plan.lines import Namer
from opgen.plan.model import Buffer, Load, Role
from opgen.schedule.rows import runs_layout
from opgen.schedule.rows.passes import Rows
from opgen.schedule.rows.runs import number_of
from opgen.schedule.rows.transfers import Transfer
from opgen.schedule.tiling_data import Member
from opgen.spec.signatures import Signature


@dataclass(frozen=True)
class _Lookup:
    number: int
    constant: str


class Lookups:
    """The views that the scalar unit finds its way in, for all signatures: indirect operands, then indices."""

    def __init__(self, schedules: Mapping[Signature, Rows]) -> None:
        self._schedules, names = schedules, Namer()
        self.indirect: dict[object, Transfer] = {
            each.key: each for rows in schedules.values() for each in _indirect(rows)
        }
        reads: dict[object, Load] = {
            _key(load): load for rows in schedules.values() for load in rows.runs.reads.values()
        }
        views: dict[object, Transfer | Load] = {**self.indirect, **reads}
        self._lookups = {
            key: _Lookup(number, names.new(f"AT_{each.access.buffer.name.upper()}"))
            for number, (key, each) in enumerate(views.items())
        }

    def __len__(self) -> int:
        return len(self._lookups)

    @property
    def constants(self) -> list[str]:
        return [lookup.constant for lookup in self._lookups.values()]

    @property
    def has_stores(self) -> bool:
        return any(each.is_store for each in self.indirect.values())

    @property
    def members(self) -> list[Member]:
        if not self:
            return []
        return [
            Member("indexing", runs_layout.INDEXING),
            Member("indirect", runs_layout.INDIRECT, length=len(self.indirect)),
            Member("lookups", runs_layout.LOOKUP, ", ".join(self.constants), len(self)),
        ]

    def are_in_all(self, signatures: Iterable[Signature]) -> bool:
        return all(each in self._schedules and self._schedules[each].runs.indices for each in signatures)

    def number(self, read: Load) -> int:
        return self._lookups[_key(read)].number

    def described(self, rows: Rows, operand: Transfer) -> str:
        """As the tiler's `Indirect`."""
        reads = sum({1 << self.number(read) for read in rows.runs.reads_of(operand.access)})
        lookup, indices = self._lookups[operand.key].number, number_of(operand.access)
        return f"{{/* lookup */ {lookup}, /* indices */ {indices}, /* reads */ {reads:#x}}}"

    def binding(self, runs: str, signatures: Iterable[Signature], address_of: Callable[[Buffer], str]) -> list[str]:
        """Statements for the variable of that name."""
        reads = (load for signature in signatures for load in self._schedules[signature].runs.reads.values())
        buffers = {_key(each): each.access.buffer for each in reads if each.access.buffer.role is not Role.COUNTER}
        stored = [buffer for buffer in buffers.values() if buffer.role is not Role.INPUT]
        return [
            *(f"{runs}.Bind({self._lookups[key].constant}, {address_of(each)});" for key, each in buffers.items()),
            *(f"ForgetScalarReads({address_of(buffer)});" for buffer in stored[:1]),
        ]

    def locating(self, signature: Signature, scalars: Mapping[Node, str]) -> Body:
        """The body of `Locate`. Operands with the same indices share their statements."""
        rows, lines = self._schedules[signature], list[str]()
        sharing: dict[tuple[Node, ...], list[str]] = {}
        for each in _indirect(rows):
            sharing.setdefault(rows.runs.indices_of(each.access), []).append(self._lookups[each.key].constant)

        def read(tile: Node, indices: Sequence[str]) -> str:
            load = rows.runs.reads[tile]
            arguments = ", ".join([self._lookups[_key(load)].constant, *indices])
            if load.access.buffer.role is Role.COUNTER:
                return f"static_cast<int32_t>(position.Target({arguments}))"
            return f"position.Read<{element_type(tile.dtype)}>({arguments})"

        for number, (indices, constants) in enumerate(sharing.items(), 1):
            own, codes = index_code(indices, rows.stage.statements, scalars, read, Scope(["lookup", "position"]))
            own.append(f"return position.Target(lookup, {', '.join(codes)});")
            test = " || ".join(f"lookup == {constant}" for constant in constants)
            lines += own if number == len(sharing) else [f"if ({test}) {{", *own, "}"]
        return Body(tuple(lines))


def index_scalars(rows: Rows) -> list[Node]:
    return list(scalars_in(index for indices in rows.runs.indices for index in indices).values())


def _indirect(rows: Rows) -> Iterator[Transfer]:
    return (each for each in (*rows.loads, *rows.stores) if rows.runs.indices_of(each.access))


def _key(read: Load) -> tuple[object, ...]:
    return read.access.buffer.key, read.access.steps
