"""An AI CPU function for a formula with reductions or views: elementwise loops, with an array between each two."""

from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.emit.aicpu import elementwise
from opgen.emit.aicpu.statements import HostPrinter
from opgen.emit.aicpu.types import Types
from opgen.emit.names import Scope
from opgen.formula import host
from opgen.formula.analysis import Formula, Statement
from opgen.formula.graph import Level, Node, node, walk
from opgen.formula.needs import conditions
from opgen.formula.shapes import STRUCTURAL, input_shape, shape_of
from opgen.spec.model import Spec

TEMPLATE = "op_kernel_aicpu/staged_body.cpp"
HEADERS = {**elementwise.HEADERS, "aicpu_arrays.h": "op_kernel_aicpu/arrays.h"}


@dataclass(frozen=True)
class Stage:
    array: str
    type: str
    comments: tuple[str, ...]
    failure: str  # fills the array, if this call needs it, and holds if that fails
    loop: elementwise.Body | None = None
    filler: str = ""  # the lambda that holds the loop


@dataclass(frozen=True)
class Body:
    stages: tuple[Stage, ...]
    copies: tuple[str, ...]

    @property
    def converted_to(self) -> frozenset[DType]:
        return frozenset(dtype for stage in self.stages if stage.loop for dtype in stage.loop.converted_to)


def body(spec: Spec, formula: Formula, types: Types, print_host: HostPrinter) -> Body:
    return _Stager(spec, formula, types, print_host).body()


class _Stager:
    def __init__(self, spec: Spec, formula: Formula, types: Types, print_host: HostPrinter) -> None:
        self.formula, self.types, self.print_host = formula, types, print_host
        self.sources = elementwise.input_sources(spec)
        self.scope = Scope(elementwise.OWN_NAMES)
        self.needed = conditions(formula.outputs.values())
        self.statements = {statement.value: statement for statement in reversed(formula.statements)}
        self.arrays: dict[Node, str] = {}
        self.cut: dict[Node, Node] = {}  # each value, with an input in place of each reduction and view under it
        self.shapes: dict[Node, str] = {}  # that an array is sure to have by now
        self.stages: list[Stage] = []

    def body(self) -> Body:
        for value in walk(self.formula.outputs.values(), stop=lambda value: value.level < Level.TENSOR):
            if value.op in STRUCTURAL:
                self._structural(value)
            elif value.level is Level.TENSOR and value.args:
                self.cut[value] = node(
                    value.op, tuple(self.cut.get(arg, arg) for arg in value.args), value.type, value.value
                )
        arrays = [self._loop(value, name, input_shape(name)) for name, value in self.formula.outputs.items()]
        return Body(tuple(self.stages), tuple(f"{array}.CopyTo(ctx.Output({at}))" for at, array in enumerate(arrays)))

    def _structural(self, value: Node) -> None:
        arguments = [self._array(arg) if isinstance(arg.type, DType) else self._host(arg) for arg in value.args]
        match value.op:
            case "reduce":
                arguments[2] = f"fold::{value.value.capitalize()}<{self._type(value.args[0])}>"
            case "reshape":
                del arguments[1]
            case "slice":
                arguments.append(self._host(host.literal(value.value)))
            case "split":
                arguments.append(str(value.value[0]))
        statement = self.statements.get(value)
        name = statement.name if statement else value.value if value.op == "reduce" else value.op
        array = self.arrays[value] = self.scope.new(f"{name}_array")
        call = f"{value.op.capitalize()}({array}, {self._host(shape_of(value))}, {', '.join(arguments)})"
        self._add(value, array, f"!{call}", (statement.text,) if statement else ())
        key = name + "'" * len(self.sources)
        self.sources[key] = f"&{array}"
        self.cut[value] = node("input", (), value.type, key, Level.TENSOR)

    def _array(self, value: Node) -> str:
        if value not in self.arrays and value.op == "input" and value.level is Level.TENSOR:
            array = self.arrays[value] = self.scope.new(f"{value.value}_array")
            self._add(
                value, array, f"!{array}.Borrow({self.sources[value.value]}->GetData(), {self._host(shape_of(value))})"
            )
        elif value not in self.arrays:
            name = self.statements[value].name if value in self.statements else "operand"
            self.arrays[value] = self._loop(value, name, shape_of(value))
        return self.arrays[value]

    def _loop(self, value: Node, name: str, shape: Node) -> str:
        array, filler = self.scope.new(f"{name}_array"), self.scope.new(f"fill_{name}")
        result = self.cut.get(value, value)
        reached = set(walk([result]))
        cut = (
            Statement(each.text, each.name, self.cut.get(each.value, each.value)) for each in self.formula.statements
        )
        statements = tuple(each for each in cut if each.value in reached and each.value.op != "input")
        loop = elementwise.body(
            Formula(statements, {name: result}, {}),
            self.types,
            self.print_host,
            f"{array}.GetDimSizes()",
            self.sources,
            [f"&{array}"],
            self.scope.child(),
        )
        failure = f"!{array}.Allocate({self._host(shape)}) || {filler}() != kStatusOk"
        self._add(value, array, failure, loop=loop, filler=filler)
        return array

    def _add(
        self,
        value: Node,
        array: str,
        failure: str,
        comments: tuple[str, ...] = (),
        loop: elementwise.Body | None = None,
        filler: str = "",
    ) -> None:
        if (needed := self.needed[value]) is not host.TRUE:
            failure = f"({self._host(needed)}) && ({failure})"
        elif value.op in STRUCTURAL:
            self.shapes.setdefault(shape_of(value), f"{array}.GetDimSizes()")
        self.stages.append(Stage(array, self._type(value), comments, failure, loop, filler))

    def _type(self, value: Node) -> str:
        return self.types.name(self.types.column(value.dtype))

    def _host(self, value: Node) -> str:
        return self.print_host(value, self.shapes)
