"""An AI CPU function for a formula with reductions, views or lists: elementwise loops, with arrays between them."""

import copy
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.emit.aicpu import elementwise
from opgen.emit.aicpu.statements import HostPrinter
from opgen.emit.aicpu.types import Types
from opgen.emit.names import Scope
from opgen.formula import host
from opgen.formula.analysis import Formula, Statement
from opgen.formula.graph import Level, Node, node, walk
from opgen.formula.lists import Lists
from opgen.formula.needs import conditions
from opgen.formula.ops import STRUCTURAL
from opgen.formula.shapes import input_shape, shape_of
from opgen.formula.views import is_each_piece
from opgen.spec.model import Spec

TEMPLATE = "op_kernel_aicpu/staged_body.cpp"
HEADERS = (*elementwise.HEADERS, "aicpu_arrays.h")


@dataclass(frozen=True)
class Stage:
    array: str
    type: str
    comments: tuple[str, ...]
    failure: str  # fills the array, if this call needs it, and holds if that fails
    loop: elementwise.Body | None = None
    filler: str = ""  # the lambda that holds the loop


@dataclass(frozen=True)
class MemberLoop:
    """Stages that are taken for each member of a list."""

    condition: str  # under which this call needs them
    members: str
    stages: tuple["Stage | MemberLoop", ...]
    insertion: str = ""  # into a concatenation
    copies: tuple[str, ...] = ()  # to output lists


@dataclass(frozen=True)
class Body:
    stages: tuple[Stage | MemberLoop, ...]
    copies: tuple[str, ...]


def body(spec: Spec, formula: Formula, types: Types, print_host: HostPrinter) -> Body:
    return _Stager(spec, formula, types, print_host).body()


class _Stager:
    def __init__(self, spec: Spec, formula: Formula, types: Types, print_host: HostPrinter) -> None:
        self.formula, self.types, self.print_host = formula, types, print_host
        self.sources = elementwise.input_sources(spec)
        self.outputs, self.lists = spec.outputs, Lists(spec)
        self.scope = Scope([*elementwise.OWN_NAMES, "filled"])
        self.needed = conditions(formula.outputs.values())
        self.statements = {statement.value: statement for statement in reversed(formula.statements)}
        self.lines: defaultdict[Node, list[int]] = defaultdict(list)  # the statements of each value, whole or cut
        for number, statement in enumerate(formula.statements):
            self.lines[statement.value].append(number)
        self.arrays: dict[Node, str] = {}
        self.cut: dict[Node, Node] = {}  # each value, with an input in place of each reduction and view under it
        self.shapes: dict[Node, str] = {}  # that an array is sure to have by now
        self.stages: list[Stage | MemberLoop] = []

    def body(self) -> Body:
        outputs = self.formula.outputs
        listed = [name for name in outputs if name in self.lists]
        self._stage(outputs.values(), with_members=False)
        copies = self._copies([name for name in outputs if name not in listed], "")
        if listed:
            inner = self._for_members([outputs[name] for name in listed])
            own = inner._copies(listed, ", member")
            self.stages.append(MemberLoop("", self._host(self.lists.count(listed[0])), tuple(inner.stages), copies=own))
        return Body(tuple(self.stages), copies)

    def _copies(self, names: Sequence[str], member: str) -> tuple[str, ...]:
        outputs = self.formula.outputs
        arrays = {name: self._result(name) for name in names}
        return tuple(
            f"{array}.CopyTo(ctx.Output({list(outputs).index(name)}{member}))" for name, array in arrays.items()
        )

    def _result(self, name: str) -> str:
        """A view is copied as it is, which keeps the bits of a NaN."""
        value = self.formula.outputs[name]
        is_ready = value.op in STRUCTURAL and self.outputs[name].shape is None
        return self.arrays[value] if is_ready else self._loop(value, name, input_shape(name))

    def _stage(self, roots: Iterable[Node], with_members: bool) -> None:
        """All reductions and views under the roots. Those of a list's members can only be had in a loop over them."""
        for value in walk(roots, stop=lambda value: value.level < Level.TENSOR or value in self.cut):
            if value in self.cut:
                continue
            if self.lists.counts(value) and not with_members:
                if is_each_piece(value):
                    self._array(value.args[0])
            elif value.op in STRUCTURAL:
                self._structural(value)
            elif value.level is Level.TENSOR and value.args:
                self.cut[value] = node(
                    value.op, tuple(self.cut.get(arg, arg) for arg in value.args), value.type, value.value
                )
                self.lines[self.cut[value]] = self.lines[value]

    def _for_members(self, roots: Sequence[Node]) -> "_Stager":
        """A stager for the body of a loop. What it finds is not known after the loop."""
        inner = copy.copy(self)
        inner.arrays, inner.cut, inner.shapes = dict(self.arrays), dict(self.cut), dict(self.shapes)
        inner.sources, inner.scope, inner.stages = dict(self.sources), self.scope.child(), []
        inner._stage(roots, with_members=True)
        return inner

    def _structural(self, value: Node) -> None:
        statement = self.statements.get(value)
        name = statement.name if statement else value.value if value.op == "reduce" else value.op
        if not statement and value.op == "piece":
            name = "share" if is_each_piece(value) else "split"
        comments = (statement.text,) if statement else ()
        if value.op == "join":
            array = self._join(value, name, comments)
        else:
            function, arguments = self._call(value)
            array = self.scope.new(f"{name}_array")
            self._add(value, array, f"!{function}({array}, {self._host(shape_of(value))}, {arguments})", comments)
        self._hold(value, name, array)

    def _hold(self, value: Node, name: str, array: str) -> None:
        """Later loops read the value from its array."""
        key = name + "'" * len(self.sources)
        self.arrays[value], self.sources[key] = array, f"&{array}"
        self.cut[value] = node("input", (), value.type, key, Level.TENSOR)

    def _call(self, value: Node) -> tuple[str, str]:
        """The function of `arrays.h`, and its arguments after the result and its shape."""
        arguments = [self._array(arg) if isinstance(arg.type, DType) else self._host(arg) for arg in value.args]
        match value.op:
            case "reduce":
                arguments[2] = f"fold::{value.value.capitalize()}<{self._type(value.args[0])}>"
            case "reshape":
                del arguments[1]
            case "piece":
                return "Split", ", ".join([*arguments[:2], arguments[3]])
        return value.op.capitalize(), ", ".join(arguments)

    def _join(self, value: Node, name: str, comments: tuple[str, ...]) -> str:
        pieces, axis, members = value.args
        array = self.scope.new(f"{name}_array")
        self._add(value, array, f"!{array}.Allocate({self._host(shape_of(value))})", comments)
        inner = self._for_members([pieces])
        insertion = f"Insert({array}, {inner._array(pieces)}, {self._host(axis)}, filled)"
        needed = "" if self.needed[value] is host.TRUE else self._host(self.needed[value])
        self.stages.append(MemberLoop(needed, self._host(members), tuple(inner.stages), insertion))
        return array

    def _array(self, value: Node) -> str:
        if value not in self.arrays and value.op == "input" and value.level is Level.TENSOR:
            array = self.arrays[value] = self.scope.new(f"{value.value}_array")
            self._add(
                value, array, f"!{array}.Borrow({self.sources[value.value]}->GetData(), {self._host(shape_of(value))})"
            )
        elif value not in self.arrays:
            name = self.statements[value].name if value in self.statements else "operand"
            self.arrays[value] = self._loop(value, name, shape_of(value))
            if self.cut.get(value, value) is not value:  # or each later loop would repeat all the stages before it
                self._hold(value, name, self.arrays[value])
        return self.arrays[value]

    def _loop(self, value: Node, name: str, shape: Node) -> str:
        array, filler = self.scope.new(f"{name}_array"), self.scope.new(f"fill_{name}")
        result = self.cut.get(value, value)
        reached = set(walk([result]))
        whole = (self.formula.statements[at] for at in sorted({at for part in reached for at in self.lines[part]}))
        cut = (Statement(each.text, each.name, self.cut.get(each.value, each.value)) for each in whole)
        statements = tuple(each for each in cut if each.value in reached and each.value.op != "input")
        loop = elementwise.body(
            Formula(statements, {name: result}, {}),
            self.types,
            lambda part, variables: self.print_host(part, {**self.shapes, **variables}),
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
