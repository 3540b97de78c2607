"""Reads the expressions of a grouped formula, and gives each tensor its layout as it is made."""

import ast
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from opgen.dtypes import DType
from opgen.formula import host, reductions, views
from opgen.formula.analysis import ShapePattern
from opgen.formula.calls import CALLS, Call
from opgen.formula.graph import Host, Level, Node, node, walk
from opgen.formula.grouped import layouts
from opgen.formula.grouped.accesses import Access, Groups, Start, sliced_axis, start_of
from opgen.formula.grouped.indices import GROUP
from opgen.formula.grouped.layouts import ONE, Across, Axis, Layout
from opgen.formula.host import FormulaError, describe
from opgen.formula.numbers import Numbers
from opgen.formula.reader import Reader, Reported
from opgen.formula.scope import Scope
from opgen.formula.syntax import Source
from opgen.spec.problems import Problem

Shapes = Mapping[str, tuple[ShapePattern, ...]]
_WHOLE = views.Slice(host.NONE, host.NONE, host.NONE)


class ValueReader(Reader):
    def __init__(self, source: Source, scope: Scope, numbers: Numbers, problems: list[Problem], shapes: Shapes) -> None:
        super().__init__(source, scope, numbers, problems)
        self.layouts: dict[Node, Layout] = {}
        self.groups: Groups | None = None  # once the loop has begun
        self._shapes = shapes
        builders: dict[str, Callable[[Numbers, list[Node]], Node]] = {
            "len": self._length,
            "reshape": self._reshape,
            "transpose": self._transpose,
            **{kind: partial(self._reduce, kind) for kind in reductions.KINDS},
            **{name: partial(_refuse, name) for name in ("split", "concatenate", "stack", "argmax", "argmin")},
        }
        self.calls = CALLS | {name: replace(CALLS[name], build=build) for name, build in builders.items()}
        self.calls["blocks"] = Call(2, self._blocks)

    def layout_of(self, value: Node) -> Layout:
        for part in walk([value], stop=lambda part: part in self.layouts or part.level < Level.UNIFORM):
            if part not in self.layouts and isinstance(part.type, DType):
                self.layouts[part] = self._layout(part)
        return self.layouts.get(value, Layout())

    def dims_of(self, name: str) -> tuple[Node, ...]:
        tensor = self.scope.tensors[name]
        if tensor.scalar:
            return ()
        if tensor.shape is not None and name not in self._shapes:
            raise Reported
        forms = self._shapes.get(name, ())
        if len(forms) != 1 or any(dim.type is not Host.INT for dim in forms[0].dims):
            raise FormulaError(f"a formula with groups needs a shape for '{name}' that lists each dim, such as [M, N]")
        return forms[0].dims

    def slice_of_group(self, part: views.Slice) -> tuple[Start, layouts.Along]:
        start, stop, step = views.bounds(part)
        if step is not host.ONE:
            raise FormulaError("a slice of a group's rows takes no step")
        if part.stop is host.NONE:
            raise FormulaError("a slice of a group's rows needs its end, as in [lo:hi]")
        axis = sliced_axis(self.numbers.apply("subtract", [stop, start]))
        return start_of(start, axis), axis

    def _read(self, tree: ast.expr) -> Node:
        value = super()._read(tree)
        self.layout_of(value)
        return value

    def _layout(self, value: Node) -> Layout:
        if value.op == "input":
            return Layout(tuple(map(Across, self.dims_of(value.value))))
        if any(arg.level < Level.UNIFORM and _is_of_loop(arg) for arg in value.args):
            raise FormulaError("the loop's variables, and lengths that follow from them, are only for subscripts")
        operands = {arg: self.layouts[arg] for arg in value.args if arg in self.layouts}
        result = layouts.broadcast(list(operands.values()))
        tensors = [layout for arg, layout in operands.items() if arg.level is Level.TENSOR]
        if value.op == "if" and len(set(tensors)) > 1:
            raise FormulaError(f"the branches have the shapes {tensors[0]} and {tensors[1]}, which must be the same")
        for layout in tensors:
            if layout.columns != result.columns:
                raise FormulaError(
                    f"the shape {layout} lacks columns of {result}; in a formula with groups only rows broadcast, "
                    "and values of one element"
                )
        return result

    def _laid(self, op: str, operand: Node, layout: Layout, payload: object = None) -> Node:
        value = node(op, (operand,), operand.type, payload or layout)
        self.layouts[value] = layout
        return value

    def _tensor_layout(self, function: str, value: Node) -> Layout:
        if not isinstance(value.type, DType):
            raise FormulaError(f"{function} needs a tensor, not {describe(value)}")
        return self.layout_of(value)

    def _blocks(self, _: Numbers, args: list[Node]) -> Node:
        value, count = args
        if count.op != "const" or count.type is not Host.INT or count.value < 1:
            raise FormulaError("the size of a block is a constant integer of 1 or more, since UB is laid out for it")
        before = self._tensor_layout("blocks", value)
        after = layouts.blocked(before, count.value)
        return self._laid("padded" if after.span > before.span else "arranged", value, after)

    def _length(self, _: Numbers, args: list[Node]) -> Node:
        (value,) = args
        if not isinstance(value.type, DType):
            return host.length(value)
        layout = self.layout_of(value)
        return layout.axes[layout.position(0)].size

    def _reshape(self, _: Numbers, args: list[Node]) -> Node:
        value, shape = args
        if shape.type is not Host.INT and (shape.op, shape.type) != ("tuple", Host.INTS):
            raise FormulaError("in a formula with groups, a shape is written out, as in (-1, N)")
        sizes = shape.args if shape.op == "tuple" else [shape]
        return self._laid("arranged", value, layouts.reshaped(self._tensor_layout("reshape", value), sizes))

    def _transpose(self, _: Numbers, args: list[Node]) -> Node:
        value, axes = args
        layout = self._tensor_layout("transpose", value)
        order = range(len(layout.axes))[::-1] if axes is host.NONE else _constants(axes)
        return self._laid("arranged", value, layouts.transposed(layout, order))

    def _reduce(self, kind: str, numbers: Numbers, args: list[Node]) -> Node:
        typed = reductions.reduce(kind, numbers, args)
        operand, keepdims = typed.args[0], typed.args[-1]
        if keepdims.op != "const":
            raise FormulaError("in a formula with groups, keepdims is a constant")
        before = self.layout_of(operand)
        axes = range(len(before.axes)) if args[1] is host.NONE else _constants(args[1])
        after = layouts.reduced(before, axes, keepdims.value)
        if after.unit == before.unit:
            return self._laid("arranged", operand, after)
        return self._laid("block_reduce", operand, after, (typed.value, after))

    def _attribute(self, tree: ast.Attribute) -> Node:
        if tree.attr in ("shape", "ndim", "size") and isinstance((value := self.read(tree.value)).type, DType):
            sizes = [axis.size for axis in self.layout_of(value).axes]
            facts = {"shape": host.sequence(sizes), "ndim": host.literal(len(sizes)), "size": layouts.product(sizes)}
            return facts[tree.attr]
        return super()._attribute(tree)

    def _subscript(self, tree: ast.Subscript) -> Node:
        value = self.read(tree.value)
        if not isinstance(value.type, DType):
            return super()._subscript(tree)
        layout = self.layout_of(value)
        indices = spelled_out(self.indices(tree), layout)
        first = next((at for at, index in enumerate(indices) if index is not host.NONE), None)
        if first is not None and not layout.row_axes and indices[first] != _WHOLE:
            value = self._taken(value, indices[first])
            layout = self.layout_of(value)
            indices[first : first + 1] = [_WHOLE] * isinstance(indices[first], views.Slice)
        rest = iter(layout.axes)
        result = Layout(tuple(ONE if index is host.NONE else _kept(next(rest), index) for index in indices))
        return value if result == layout else self._laid("arranged", value, result)

    def _taken(self, value: Node, index: Node | views.Slice) -> Node:
        """A group's part of whole tensors, or of what has been computed from them element by element."""
        if self.groups is None or not (index is GROUP or isinstance(index, views.Slice)):
            raise FormulaError("in a formula with groups, a tensor is sliced in the loop, as x[lo:hi] or as w[g]")
        start, *lead = self.slice_of_group(index) if isinstance(index, views.Slice) else (Start(per_group=1),)
        rank, new = len(self.layouts[value].axes), dict[Node, Node]()

        def has_first_axis(part: Node) -> bool:
            axes = self.layouts.get(part, Layout()).axes
            return len(axes) == rank and (axes[0] != ONE or not lead or part is value)

        for part in walk([value], stop=lambda part: not has_first_axis(part)):
            if not has_first_axis(part):
                new[part] = part
            elif part.op == "input":
                first, *others = self.layouts[part].axes
                self.groups.require_room(part.value, first.size, start)
                layout = Layout((*lead, *others))
                if layout.columns or lead:
                    new[part] = self._laid("taken", part, layout, Access(start, layout))
                else:
                    element = node("input", (), part.type, part.value, Level.UNIFORM)
                    new[part] = self._laid("arranged", element, layout)
            elif part.op in ("arranged", "taken"):
                raise FormulaError("take the group's slice of a tensor before any other view of it")
            else:
                new[part] = node(part.op, tuple(new[arg] for arg in part.args), part.type, part.value)
        return new[value]


def spelled_out(indices: Sequence[views.Index], layout: Layout) -> list[Node | views.Slice]:
    """With an item for every axis, and no ellipsis."""
    if indices.count(None) > 1:
        raise FormulaError("a subscript has at most one '...'")
    missing = len(layout.axes) - sum(index not in (None, host.NONE) for index in indices)
    if missing < 0:
        raise FormulaError(f"too many indices for the shape {layout}")
    items = indices if None in indices else [*indices, None]
    return [item for index in items for item in ([_WHOLE] * missing if index is None else [index])]


def is_whole(index: Node | views.Slice) -> bool:
    return index == _WHOLE


def _kept(axis: Axis, index: Node | views.Slice) -> Axis:
    if is_whole(index):
        return axis
    if isinstance(index, views.Slice) and not isinstance(axis, Across):
        start, stop, step = views.bounds(index)
        if (start, step) == (host.ZERO, host.ONE):
            return layouts.shortened(axis, stop)
    raise FormulaError("in a loop over groups, a subscript can add axes and cut off padding, but not pick elements")


def _constants(axes: Node) -> list[int]:
    items = axes.args if axes.op == "tuple" else (axes,)
    if not all(item.op == "const" and item.type is Host.INT for item in items):
        raise FormulaError("in a formula with groups, axes are constant integers")
    return [item.value for item in items]


def _is_of_loop(value: Node) -> bool:
    return any(part.op == "loop" for part in walk([value]))


def _refuse(name: str, _: Numbers, args: list[Node]) -> Node:
    raise FormulaError(f"a formula with groups cannot use {name}")
