"""The statements of a grouped formula: some assignments, then one loop that fills every output by slices."""

import ast
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from opgen.formula import views
from opgen.formula.analysis import Formula, Statement
from opgen.formula.graph import Host, Level, Node, node
from opgen.formula.grouped import layouts
from opgen.formula.grouped.accesses import Access, Groups
from opgen.formula.grouped.indices import GROUP, HI, LO, index_of
from opgen.formula.grouped.layouts import ONE, Across, Along, Layout, Within
from opgen.formula.grouped.values import ValueReader, is_whole, spelled_out
from opgen.formula.host import FormulaError, describe
from opgen.formula.numbers import Numbers, fitted
from opgen.formula.reader import Reader, Reported
from opgen.formula.scope import Scope
from opgen.formula.syntax import Source
from opgen.spec.model import Spec
from opgen.spec.problems import Place, Problem, SpecProblems, suggestion
from opgen.spec.signatures import Signature

_LOOP = "for g, lo, hi in groups(...)"
Assign = Callable[[Reader, ast.stmt], list[Statement]]
"""Reads an assignment to names."""


@dataclass(frozen=True)
class GroupedFormula(Formula):
    groups: Groups
    columns: Node  # how many there are, in every value
    layouts: Mapping[Node, Layout]


def is_grouped(spec: Spec, trees: Sequence[ast.stmt]) -> bool:
    """Whether a spec has any part of a loop over groups."""
    calls = {ast.unparse(part.func) for tree in trees for part in ast.walk(tree) if isinstance(part, ast.Call)}
    return (
        any(tensor.groups_key for tensor in spec.inputs.values())
        or any(isinstance(tree, ast.For) for tree in trees)
        or bool(calls & {"blocks", "groups"})
    )


class LoopReader(ValueReader):
    _carried: frozenset[str] = frozenset()  # names that the loop has yet to assign again

    def formula(self, spec: Spec, signature: Signature, trees: list[ast.stmt], assign: Assign) -> Formula:
        """It has no outputs if there are problems."""
        known = len(self.problems)
        self._outputs: dict[str, Node | None] = {}
        self._dtypes = {name: signature.dtype_of(tensor) for name, tensor in spec.outputs.items()}
        self._outside = Scope(spec)
        self._outside.values.update(self.scope.values)
        self._outside.written = self.scope.written
        with suppress(Reported):
            loop = self._only_loop(trees)
            statements = self._statements(trees[:-1], assign)
            groups = self._enter(loop)
            statements += self._statements(loop.body, assign)
            for name in spec.outputs:
                if name not in self._outputs:
                    message = f"the loop never assigns a slice of '{name}', as {name}[lo:hi] = ... would"
                    self.problems.append(Problem(Place(("outputs", name), on_key=True), message))
            outputs = {name: value for name in spec.outputs if (value := self._outputs.get(name))}
            if len(self.problems) == known and len(outputs) == len(spec.outputs):
                columns = layouts.product(self._columns(outputs))
                return GroupedFormula(tuple(statements), outputs, self.places, groups, columns, self.layouts)
        return Formula((), {}, self.places)

    @contextmanager
    def _at(self, tree: ast.expr | ast.stmt) -> Iterator[None]:
        try:
            yield
        except FormulaError as error:
            self.fail(tree, str(error))

    def _refuse(self, place: Place, message: str) -> Reported:
        self.problems.append(Problem(place, message))
        return Reported()

    def _only_loop(self, trees: list[ast.stmt]) -> ast.For:
        loops = [part for tree in trees for part in ast.walk(tree) if isinstance(part, ast.For)]
        if not loops:
            message = f"'ends', groups and blocks belong to a loop, {_LOOP}, which this formula lacks"
            raise self._refuse(Place(("compute",), on_key=True), message)
        loop = loops[0]
        if len(loops) > 1:
            self.fail(loops[1].target, "a formula has only one loop")
        if loop not in trees:
            self.fail(loop.target, "the loop cannot stand inside another statement")
        if after := [*loop.orelse, *trees[trees.index(loop) + 1 :]]:
            self.fail(after[0], "nothing can follow the loop over groups; move this into it, or before it")
        return loop

    def _enter(self, loop: ast.For) -> Groups:
        match loop.iter:
            case ast.Call(func=ast.Name(id="groups"), args=[ast.Name() as ends], keywords=[]):
                self.groups = self._groups(ends)
            case _:
                self.fail(loop.iter, f"the only loop is {_LOOP}, over the name of an input with 'ends'")
        parts = loop.target.elts if isinstance(loop.target, ast.Tuple) else []
        names = [part.id for part in parts if isinstance(part, ast.Name)]
        if not len(parts) == len(names) == 3:
            self.fail(loop.target, "groups gives three values: the group's number, first row and end, as in g, lo, hi")
        self._carried = frozenset(_names_assigned(loop.body) & self.scope.values.keys() - {*names})
        self.scope.values.update(zip(names, (GROUP, LO, HI), strict=True))
        return self.groups

    def _groups(self, tree: ast.Name) -> Groups:
        name, inputs = tree.id, self.scope.inputs
        if name not in inputs or not self._is_input(name):
            self.fail(tree, f"groups takes an input with 'ends', and '{name}' is not one{suggestion(name, inputs)}")
        text = inputs[name].ends
        if text is None:
            self.fail(tree, f"'{name}' needs 'ends', the dim that its values rise to, as in ends: M")
        for other, tensor in inputs.items():
            if tensor.ends and other != name:
                raise self._refuse(Place(("inputs", other, "ends"), on_key=True), f"the loop is over '{name}' only")
        if inputs[name].optional:
            raise self._refuse(Place(("inputs", name, "optional"), on_key=True), "group ends cannot be optional")
        if inputs[name].shape is None:
            raise self._refuse(Place(("inputs", name), on_key=True), "group ends need a shape, such as [G]")
        with self._at(tree):
            dims = self.dims_of(name)
        if len(dims) != 1:
            raise self._refuse(Place(("inputs", name, "shape")), "group ends have one dim, such as [G]")
        return Groups(name, dims[0], self._limit(Source(text, ("inputs", name, "ends"))))

    def _limit(self, source: Source) -> Node:
        try:
            tree = source.expression()
        except SpecProblems as error:
            self.problems.extend(error.problems)
            raise Reported from None
        reader = ValueReader(source, self._outside, Numbers(), self.problems, self._shapes)
        if (limit := reader.read(tree)).type is not Host.INT:
            reader.fail(tree, f"'ends' is the dim that the ends rise to, not {describe(limit)}")
        return limit

    def _name(self, tree: ast.Name) -> Node:
        if tree.id in self._carried:
            self.fail(tree, f"the loop assigns '{tree.id}' again, but no value can pass from one group to the next")
        return super()._name(tree)

    def _statements(self, trees: list[ast.stmt], assign: Assign) -> list[Statement]:
        statements = []
        for tree in trees:
            names = _names_assigned([tree])
            try:
                match tree:
                    case ast.Assign(targets=[ast.Subscript(value=ast.Name(id=name)) as target]):
                        statements.append(Statement(self.source.excerpt(tree), name, self._store(name, target, tree)))
                    case _ if whole := sorted(names & self._dtypes.keys()):
                        self._outputs.update(dict.fromkeys(whole))
                        self.fail(tree, f"with groups, an output is assigned by slices, as in {whole[0]}[lo:hi] = ...")
                    case _:
                        statements += assign(self, tree)
            except Reported:
                self.scope.values.update(dict.fromkeys(names))
            self._carried -= names
        return statements

    def _store(self, name: str, target: ast.Subscript, tree: ast.Assign) -> Node:
        """Returns the value, in the output's dtype."""
        if name not in self._dtypes:
            self.fail(target.value, f"only an output is assigned by slices{suggestion(name, self._dtypes)}")
        if name in self._outputs:
            self.fail(target, f"'{name}' has been assigned already, and a group fills one slice of an output")
        self._outputs[name] = None
        if self.groups is None:
            self.fail(target, "an output is assigned inside the loop")
        if name in self.scope.inputs:
            self.fail(target.value, "a formula with groups cannot update an input in place")
        value = self.read(tree.value)
        with self._at(target):
            whole = Layout(tuple(map(Across, self.dims_of(name))))
            match spelled_out(self.indices(target), whole):
                case [views.Slice() as part, *rest] if not is_whole(part) and all(map(is_whole, rest)):
                    start, lead = self.slice_of_group(part)
                case _:
                    raise FormulaError(f"a group fills a slice of an output's first axis, as in {name}[lo:hi]")
            self.groups.require_room(name, whole.axes[0].size, start)
        with self._at(tree.value):
            stored = fitted(value, self._dtypes[name])
            layout = _fitted(stored, self.layout_of(stored), Layout((lead, *whole.axes[1:])))
        self._outputs[name] = output = node("assigned", (stored,), stored.type, Access(start, layout), Level.TENSOR)
        self.layouts[output] = layout
        for made in (stored, output):
            self.places.setdefault(made, self.source.place(target))
        return stored

    def _columns(self, outputs: Mapping[str, Node]) -> tuple[Node, ...]:
        """Those of all outputs, and so of every tensor that they are made from."""
        (first, columns), *others = ((name, self.layouts[value].columns) for name, value in outputs.items())
        for name, own in others:
            if own != columns:
                message = f"'{name}' has other columns than '{first}', and one tile must serve both"
                raise self._refuse(self.places[outputs[name]], message)
        return columns


def _fitted(value: Node, layout: Layout, target: Layout) -> Layout:
    """The layout of an output's slice that takes this value."""
    if not layout.row_axes:
        if layouts.broadcast([target, layout]) == target and (
            value.level < Level.TENSOR or layout.columns == target.columns
        ):
            return target
    elif [index_of(axis.size) for axis in layout.axes] == [index_of(axis.size) for axis in target.axes]:
        axes, rows = [axis for axis in layout.axes if axis != ONE], layout.row_axes
        leading = rows[:-1] if isinstance(axes[-1], Within) else rows
        if isinstance(axes[0], Along) and tuple(axes[: len(leading)]) == leading:
            return layout
        raise FormulaError(f"cannot store the shape {layout}: only the innermost block's axis can follow the columns")
    raise FormulaError(f"this has the shape {layout}, but the slice has {target}")


def _names_assigned(trees: Sequence[ast.stmt]) -> set[str]:
    names = (part for tree in trees for part in ast.walk(tree) if isinstance(part, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}
