"""The tiling function of the rows schedule: it tells the tiler of each reduction and each view."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.emit.host_expression import Local, host_code, host_locals
from opgen.emit.kernel.interface import Argument, Interface
from opgen.emit.kernel.tiling import Tiling
from opgen.formula import host, shapes
from opgen.formula.graph import Host, Node
from opgen.lower.program import Program
from opgen.schedule.rows.chains import FIT, Chain
from opgen.schedule.rows.passes import FIRST_POSITION, POSITION, ROW_LENGTH, Passes
from opgen.schedule.rows.placement import Transfer
from opgen.schedule.rows.stages import Kind
from opgen.schedule.rows.updates import is_stored_after_sync, updates_of
from opgen.spec.signatures import Signature


@dataclass(frozen=True)
class _View:
    locals: list[Local]
    layouts: list[tuple[str, tuple[str, ...]]]
    needs: list[tuple[str, str]]
    reduces: bool


def files(interface: Interface, passes: Mapping[Signature, Passes], numbers: Mapping[object, int]) -> dict[str, str]:
    tiling = Tiling(interface, ("space",))
    tiling.variables[ROW_LENGTH] = "space.RowLength()"
    writer = _Writer(tiling, numbers)
    view = _View(
        writer.name_shapes(passes),
        tiling.by_signature(
            {signature: tuple(dict.fromkeys(writer.layout(each))) for signature, each in passes.items()}
        ),
        tiling.by_signature({key: writer.need(each, interface.programs[key]) for key, each in passes.items()}),
        any(each.rows for each in passes.values()),
    )
    buffers = interface.operator.spec.tiling.buffers
    return tiling.files(
        "rows_tiling.cpp",
        "rows_tiler",
        "opgen::AUTO" if buffers == "auto" else str(buffers),
        view,
        [*(local.code for local in view.locals), *(line for _, lines in view.layouts for line in lines)],
    )


class _Writer:
    def __init__(self, tiling: Tiling, numbers: Mapping[object, int]) -> None:
        self.tiling, self.numbers = tiling, numbers
        self.printed: list[Node] = []

    def name_shapes(self, passes: Mapping[Signature, Passes]) -> list[Local]:
        """Variables for what a layout would print twice, under the formula's names where it has them."""
        formulas = self.tiling.interface.operator.analysis.formulas
        hints: dict[Node, str] = {}
        roots: dict[str, list[Node]] = {}
        for signature, each in passes.items():
            for line in self.layout(each):
                roots[line], self.printed = self.printed, []
            for statement in formulas[signature].statements:
                if isinstance(statement.value.type, DType):
                    hints.setdefault(shapes.checked(shapes.shape_of(statement.value)), f"{statement.name}_shape")
                elif statement.value.type is Host.INTS:
                    hints.setdefault(statement.value, statement.name)
        printed = [value for values in roots.values() for value in values]
        return host_locals(printed, self.tiling.variables, self.tiling.scope, hints)

    def need(self, passes: Passes, programs: tuple[Program, ...]) -> str:
        of_kind = {
            kind: [program for stage, program in zip(passes.stages, programs, strict=True) if stage.kind is kind]
            for kind in Kind
        }

        def count(kind: Kind, *ops: str) -> int:
            return sum(not ops or each.node.op in ops for program in of_kind[kind] for each in program.instructions())

        folds = [row for row in passes.rows if row.fold]
        slow = sum(row.fold == "Prod" or row.value.dtype is not DType.FLOAT32 for row in folds)
        counts = (len(of_kind[Kind.PASS]), len(passes.rows), len(passes.carries), count(Kind.ROWS), len(folds), slow)
        works = [
            f"{{{self.tiling.compute_need(programs, of_kind[kind])}, {count(kind, 'Spread', 'WithRows')}}}"
            for kind in (Kind.PASS, Kind.REFILL)
        ]
        return f"{{{', '.join(map(str, counts))}}}, {', '.join(works[: 2 if passes.carries else 1])}"

    def layout(self, passes: Passes) -> Iterator[str]:
        placed, interface = passes.placed, self.tiling.interface
        for reduction in placed.reductions:
            arguments = f"{self._code(reduction.shape)}, {self._code(reduction.axes)}"
            yield self._when(reduction.when, f"space.Reduce({arguments});", "tiler.KeepRowsWhole();")
        if not any(reduction.when is host.TRUE for reduction in placed.reductions):
            first = placed.stores[0]
            pieces = tuple(step for step in first.chain if step != FIT)
            yield f"space.Default({self._view(shapes.input_shape(first.tensor), pieces)});"
        for each in placed.agreements:
            yield self._when(
                each.when, f"space.Confirm({self._view(each.shape, each.chain)}, {self._code(each.assumed)});"
            )
        for condition in placed.conditions:
            yield f'launch.Require({self._code(condition)}, "the AI Core joins only tensors of one shape");'
        for load in placed.loads:
            readers = sum(not set(load.pieces).isdisjoint(stage.inputs) for stage in passes.stages)
            arguments = f"{self._operand(load, interface.inputs)}, {self._moved(load)}, {readers}"
            skip = f"tiler.Skip({self.tiling.element_bytes(interface.inputs[load.tensor])});"
            yield self._when(load.when, f"tiler.Load({arguments});", skip)
        for store in passes.stores:
            yield f"tiler.Store({self._operand(store, interface.outputs)}, {self._moved(store)});"
        for store in passes.row_stores:
            shape = self._code(shapes.input_shape(store.tensor))
            yield f"tiler.StoreRows({self._operand(store, interface.outputs)}, {shape});"
        if any(POSITION in stage.inputs for stage in passes.stages):
            yield f"tiler.Number(tiling->operands[{self.numbers[POSITION]}], {FIRST_POSITION:#x});"
        if (widest := max((row.value.dtype.size for row in passes.rows), default=0)) > DType.FLOAT32.size:
            yield f"tiler.NeedWideRows({widest});"
        for name, output in updates_of(interface.operator.spec):
            yield from self._update(passes, name, output)

    def _update(self, passes: Passes, name: str, output: str) -> Iterator[str]:
        loads = [load for load in passes.placed.loads if load.tensor == name]
        reads = [(load.when, shapes.input_shape(name), load.chain) for load in loads]
        if self.tiling.interface.inputs[name] in self.tiling.interface.uniforms():
            reads.append((host.TRUE, shapes.SCALAR, ()))
        store = next(each for each in (*passes.stores, *passes.row_stores) if each.tensor == output)
        is_synced = is_stored_after_sync(passes, loads, store)
        for when, shape, chain in reads:
            arguments = (
                f"{self._view(shape, chain)}, {self._moved(store)}, /* isStoredAfterSync */ {str(is_synced).lower()}"
            )
            yield self._when(when, f"tiler.Update({arguments});")

    def _operand(self, transfer: Transfer, side: Mapping[str, Argument]) -> str:
        return f"tiling->operands[{self.numbers[transfer.key]}], {self.tiling.element_bytes(side[transfer.tensor])}"

    def _moved(self, transfer: Transfer) -> str:
        return self._view(shapes.input_shape(transfer.tensor), transfer.chain)

    def _view(self, shape: Node, chain: Chain) -> str:
        code = f"opgen::View({self._code(shape)})"
        for step in chain:
            arguments = [*map(self._code, step.args), *([] if step.index is None else [str(step.index)])]
            method = "Pieces" if step.method == "Piece" and step.index is None else step.method
            if step == FIT:
                code = f"space.Fit({code})"
            elif (step.method, step.args) != ("Broadcast", (shape,)) or step is not chain[0]:
                code += f".{method}({', '.join(arguments)})"
        return code

    def _when(self, condition: Node, statement: str, otherwise: str = "") -> str:
        if condition is host.TRUE:
            return statement
        return f"if ({self._code(condition)}) {{\n{statement}\n}}" + (f" else {{\n{otherwise}\n}}" if otherwise else "")

    def _code(self, value: Node) -> str:
        self.printed.append(shapes.checked(value))
        return host_code(self.printed[-1], self.tiling.variables)
