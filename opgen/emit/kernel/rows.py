"""The kernel of the rows schedule: one block of code for each pass, in the formula's order."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from opgen.emit.kernel import rows_tiling
from opgen.emit.kernel.body import Body, body_of, lane_type
from opgen.emit.kernel.device import Device
from opgen.emit.kernel.interface import Argument, Interface, common_parts
from opgen.formula.operator import Operator
from opgen.lower.machine import carrier
from opgen.lower.program import Program, Storage
from opgen.schedule.rows import layout
from opgen.schedule.rows.passes import POSITION, Passes, Row, piece_name
from opgen.schedule.rows.placement import Transfer
from opgen.schedule.rows.stages import Kind, Stage
from opgen.schedule.tiling_data import Member
from opgen.spec.signatures import Signature

_TEMPLATE_WORDS = ("kernel", "operands", "routines", "rows", "scratch")


@dataclass(frozen=True)
class _Operand:
    constant: str
    tensor: Argument | None  # None for the positions


@dataclass(frozen=True)
class RowsKernel(Interface):
    passes: Mapping[Signature, Passes]
    operands: tuple[_Operand, ...]
    numbers: Mapping[object, int]  # of the operands, by their keys

    @staticmethod
    def of(
        operator: Operator, passes: Mapping[Signature, Passes], programs: Mapping[Signature, tuple[Program, ...]]
    ) -> "RowsKernel":
        parts = common_parts(operator, programs, _TEMPLATE_WORDS)
        found: dict[object, _Operand] = {}
        views: Counter[str] = Counter()
        for side, prefix in (("inputs", "IN"), ("outputs", "OUT")):
            for each in passes.values():
                for transfer in (*each.stores, *each.row_stores) if side == "outputs" else each.placed.loads:
                    if transfer.key not in found:
                        views[name := f"{prefix}_{transfer.tensor.upper()}"] += 1
                        constant = name if views[name] == 1 else f"VIEW{views[name]}_{name}"
                        found[transfer.key] = _Operand(constant, parts[side][transfer.tensor])
        if any(POSITION in stage.inputs for each in passes.values() for stage in each.stages):
            found[POSITION] = _Operand("POSITIONS", None)
        return RowsKernel(
            **parts, passes=passes, operands=tuple(found.values()), numbers={key: at for at, key in enumerate(found)}
        )

    @property
    def reduces(self) -> bool:
        return any(each.rows for each in self.passes.values())

    def schedule_members(self) -> list[Member]:
        doc = ", ".join(operand.constant for operand in self.operands)
        return [Member("rows", layout.ROWS), Member("operands", layout.OPERAND, doc, len(self.operands))]

    def strategy(self, tiling_key: int, fields: Mapping[str, Any]) -> str:
        return layout.strategy(fields, reduces=self.reduces)

    @property
    def strategies(self) -> Sequence[str]:
        return list(layout.STRATEGIES) if self.reduces else []

    def strategies_of(self, tiling_key: int, fields: Mapping[str, Any]) -> Sequence[str]:
        return [name for name in self.strategies if layout.STRATEGIES[name](fields)]

    def files(self) -> dict[str, str]:
        device = Device(self, {"Is", "Infinity", "Folds"} if self.reduces else {"Is", "Infinity"})
        found = device.files(
            "rows_kernel.h",
            "opgen_rows_layout",
            moved=[operand.tensor for operand in self.operands if operand.tensor],
            bodies=device.bodies(lambda signature: _Writer(self, device, signature).body()),
            takes_workspace=True,
            syncs_cores=self.reduces,
        )
        return found | rows_tiling.files(self, self.passes, self.numbers)


class _Writer:
    def __init__(self, kernel: RowsKernel, device: Device, signature: Signature) -> None:
        self.kernel, self.device = kernel, device
        self.passes, self.programs = kernel.passes[signature], kernel.programs[signature]
        self.scope = kernel.scope.child()
        self.rows = {
            row: self.scope.new(row.name if row.name not in self.scope else f"{row.name}_of_row")
            for row in self.passes.rows
        }
        self.carries = {
            carry: self.scope.new(f"{carry.value}_tile" if carry.value.rstrip("+") in self.scope else carry.value)
            for carry in self.passes.carries
        }
        self.helpers: set[str] = set()

    def body(self) -> Body:
        lines = []
        for index, (row, name) in enumerate(self.rows.items()):
            lane = lane_type(carrier(row.value.dtype))
            lines.append(f"const LocalTensor<{lane}> {name} = rows_.Row<{lane}>({index});")
        lines.append(f"while (rows_.NextTile({self._inputs(self.passes.stages)})) {{")
        blocks = [self._block(*each) for each in zip(self.passes.stages, self.programs, strict=True)]
        for number, stage in enumerate(self.passes.stages):
            if stage.kind is Kind.ROWS:
                lines += ["", "{ // Once for each row", *blocks[number], "}"]
            elif stage.kind is Kind.PASS:
                lines += [""] * (number > 0) + self._pass(number, blocks)
        return Body((*lines, "}"), frozenset(self.helpers), frozenset())

    def _pass(self, number: int, blocks: list[list[str]]) -> list[str]:
        stages = self.passes.stages
        inputs, inner = self._inputs([stages[number]]), blocks[number]
        if number > 0 and stages[number - 1].kind is Kind.REFILL:
            inputs += f", {self._inputs([stages[number - 1]])}"
            inner = ["if (rows_.MustRefill()) {", *blocks[number - 1], "PipeBarrier<PIPE_V>();", "}", *inner]
        folds = [row for row in self.rows if row.fold and row.value.value in stages[number].outputs]
        is_last = all(stage.kind is Kind.ROWS for stage in stages[number + 1 :])
        return [
            *(self._on_fold("Start", row) for row in folds),
            f"while (rows_.NextChunk({inputs})) {{",
            *inner,
            "}",
            *(self._on_fold("Finish", row, ", /* isLastPass */ true" * is_last) for row in folds),
        ]

    def _block(self, stage: Stage, program: Program) -> list[str]:
        declared, buffers = self._buffers(stage)
        scope = self.scope.child()
        for name in buffers.values():
            scope.claim(name)
        on_rows = stage.kind is Kind.ROWS
        clear_padding = "" if on_rows else "rows_.ClearPadding({});"
        body = body_of(program, self.device.surroundings(program, scope, buffers, clear_padding))
        self.helpers |= body.helpers
        lines = [line for storage, line in declared.items() if storage in body.buffers]
        if any("count)" in line for line in body.lines if not line.startswith("//")):
            lines.append(f"const uint32_t count = rows_.{'RowCount' if on_rows else 'Lanes'}();")
        lines += body.lines
        if stores := self._stores(stage):
            begin, store = ("BeginRowOutputs", "StoreRows") if on_rows else ("BeginChunkOutputs", "StoreChunk")
            return [f"rows_.{begin}();", *lines, f"rows_.{store}({self._listed(each.key for each in stores)});"]
        return lines

    def _on_fold(self, method: str, row: Row, more: str = "") -> str:
        return f"rows_.{method}<Fold::{str(row.fold).upper()}>({self.rows[row]}{more});"

    def _stores(self, stage: Stage) -> list[Transfer]:
        return [each for each in (*self.passes.stores, *self.passes.row_stores) if piece_name(each, 0) in stage.outputs]

    def _buffers(self, stage: Stage) -> tuple[dict[Storage, str], dict[Storage, str]]:
        """The declaration of each tile that the stage may use, and the name of each buffer."""
        scope = self.scope.child()
        names = {Storage(side, row.value.value): name for row, name in self.rows.items() for side in _SIDES}
        tiles: list[tuple[Storage, str, object, int, int]] = []
        for load in self.passes.placed.loads:
            tiles += [
                (Storage("input", piece.value), piece.value, load.key, at, len(load.pieces))
                for at, piece in enumerate(load.pieces)
                if piece in stage.inputs
            ]
        for store in self._stores(stage):
            count = len(store.pieces)
            tiles += [
                (Storage("output", piece_name(store, at)), store.tensor, store.key, at, count) for at in range(count)
            ]
        if POSITION in stage.inputs:
            tiles.append((Storage("input", POSITION.value), POSITION.value, POSITION, 0, 1))
        declared = {}
        for index, (carry, name) in enumerate(self.carries.items()):
            lane = carrier(carry.dtype).device
            for storage in (Storage(side, carry.value) for side in _SIDES):
                names[storage] = name
                declared[storage] = f"const LocalTensor<{lane}> {name} = rows_.Carried<{lane}>({index});"
        taken: set[str] = set()
        for storage, hint, key, piece, pieces in tiles:
            operand = self.kernel.operands[self.kernel.numbers[key]]
            own = operand.tensor.variable if operand.tensor and hint.rstrip("'") == operand.tensor.name else None
            is_free = own is not None and own not in taken and pieces == 1
            names[storage] = (
                own if own and is_free else scope.new(f"{hint}_part{piece + 1}" if own and pieces > 1 else hint)
            )
            taken.add(names[storage])
            lane = self.device.lane_of(operand.tensor) if operand.tensor else POSITION.dtype.device
            arguments = f"{operand.constant}, {piece}" if pieces > 1 else operand.constant
            method = storage.kind.capitalize()
            declared[storage] = f"const LocalTensor<{lane}> {names[storage]} = rows_.{method}<{lane}>({arguments});"
        return declared, names

    def _inputs(self, stages: Iterable[Stage]) -> str:
        read = {value for stage in stages for value in stage.inputs}
        loads = [load.key for load in self.passes.placed.loads if not read.isdisjoint(load.pieces)]
        return self._listed([*loads, *read & {POSITION}])

    def _listed(self, keys: Iterable[object]) -> str:
        return f"OPERANDS<{', '.join(self.kernel.operands[self.kernel.numbers[key]].constant for key in keys)}>"


_SIDES: tuple[Literal["input", "output"], ...] = ("input", "output")
