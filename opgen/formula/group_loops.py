"""Reads `for g, lo, hi in groups(ends)`. Its body is any formula, but no value may pass from one group to the next.

So where the body assigns parts of a value from before the loop, a group sees only its own windows of that value.
`plan/windows.py` proves that those are apart.
"""

import ast
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce

from opgen.formula import guards, host, indexing, ops, reductions, shapes, views
from opgen.formula.analysis import ShapePattern, Statement
from opgen.formula.graph import Host, Level, Node, walk
from opgen.formula.groups import GROUP, HI, LO, Groups, Window, is_of_group
from opgen.formula.host import FormulaError, describe
from opgen.formula.host_checks import HostChecks
from opgen.formula.needs import conditions
from opgen.formula.numbers import Numbers, fitted
from opgen.formula.reader import Reader, Reported
from opgen.formula.rounds import is_of_round
from opgen.formula.scope import Scope
from opgen.formula.statements import assigned_names, read_statement, renamed_in
from opgen.formula.syntax import Source
from opgen.formula.updates import read_update, updated_name
from opgen.spec.model import Spec
from opgen.spec.problems import Place, Problem, SpecProblems, suggestion

_LOOP = "for g, lo, hi in groups(...)"
Bounds = tuple[Node, Node, Node]
"""Of a window: its axis, start and stop."""


def groups_of(spec: Spec, patterns: Mapping[str, Sequence[ShapePattern]], scope: Scope) -> Groups | None:
    """Raises `SpecProblems`."""
    given = [(name, key) for name, tensor in spec.inputs.items() if (key := tensor.groups_key)]
    if not given:
        return None
    (name, key), *others = given
    tensor, forms = spec.inputs[name], patterns.get(name, ())

    def refusal(path: tuple[str, ...], message: str) -> SpecProblems:
        return SpecProblems([Problem(Place(("inputs", *path), on_key=True), message)])

    if others:
        raise refusal(others[0], f"an operator has one set of groups, which '{name}' gives")
    if tensor.optional:
        raise refusal((name, "optional"), f"group {key} cannot be optional")
    if name in spec.outputs or (spec.aclnn.inplace and name == next(iter(spec.inputs))):
        raise refusal((name, key), f"group {key} cannot be updated in place, since every core reads them to the end")
    if len(forms) != 1 or [dim.type for dim in forms[0].dims] != [Host.INT]:
        raise refusal((name,), f"group {key} need a shape with one dim, such as [G]")
    source, problems = Source(getattr(tensor, key), ("inputs", name, key)), list[Problem]()
    reader, tree = Reader(source, scope, Numbers(), problems), source.expression()
    try:
        if (limit := reader.read(tree)).type is not Host.INT:
            reader.fail(tree, f"'{key}' is the number of rows in all groups, not {describe(limit)}")
    except Reported:
        raise SpecProblems(problems) from None
    return Groups(name, key == "counts", forms[0].dims[0], limit)


def is_over_range(loop: ast.For) -> bool:
    return isinstance(loop.iter, ast.Call) and ast.unparse(loop.iter.func) == "range"


@dataclass
class Shared:
    """A value from before the loop, parts of which the loop assigns."""

    before: Node
    places: dict[Bounds, Place] = field(default_factory=dict)  # of all windows
    stored: dict[Bounds, Node] = field(default_factory=dict)  # what some of them now hold
    by_rounds: list[Window] = field(default_factory=list)  # the parts of [lo:hi] that rounds take

    def window(self, bounds: Bounds) -> Node:
        return views.view("slice", self.before, *bounds, host.ONE)


class LoopReader(Reader):
    """Reads a formula's lines, among them loops over groups."""

    def __init__(self, source: Source, scope: Scope, numbers: Numbers, problems: list[Problem]) -> None:
        super().__init__(source, scope, numbers, problems)
        self.windows: list[tuple[Window, ...]] = []  # for each loop, and each value that it assigns parts of
        self.inner_windows: list[Window] = []
        self._shared: dict[str, Shared] = {}
        self._hidden: dict[str, tuple[Node, str]] = {}  # a value that a name cannot give, and the reason
        for kind in ("argmax", "argmin"):
            self.calls[kind] = replace(self.calls[kind], build=partial(_position, kind))

    def loop(self, tree: ast.For, blanks: Mapping[str, Node], checks: HostChecks) -> list[Statement]:
        variables, values = self._variables(tree), self.scope.values
        assigned = assigned_names(tree.body)
        renamed = renamed_in(tree.body) | {*variables}
        for name in assigned:
            before = values.get(name, blanks.get(name))
            if before and name in renamed:
                reason = f"the loop assigns '{name}' again, but no value can pass from one group to the next"
                self._hidden[name] = before, reason
            elif before:
                values[name], self._shared[name] = before, Shared(before)
        self._reveal(variables)
        values.update(zip(variables, (GROUP, LO, HI), strict=True))
        statements = [each for line in tree.body for each in self._line(line)]
        header = f"for {self.source.excerpt(tree.target)} in {self.source.excerpt(tree.iter)}: ..."
        for name, shared in self._shared.items():
            self.windows.append(tuple(Window(*bounds, place) for bounds, place in shared.places.items()))
            self.inner_windows += shared.by_rounds
            if whole := values[name] and self._after_loop(shared, checks):
                statements.append(Statement(header, name, whole))
            values[name] = whole
        self._shared = {}
        for name in sorted(renamed):
            if name in self.scope.outputs and name in assigned and values.get(name):
                message = f"in the loop, an output is assigned by slices, as in {name}[lo:hi] = ..."
                self.problems.append(Problem(self.source.place(assigned[name]), message))
                values[name] = None
            elif (last := values.get(name)) and not (self._is_hidden(name) and name not in self.scope.tensors):
                self._hidden[name] = last, f"'{name}' belongs to one group; to keep it, assign it to a slice, as t[g]"
        return statements

    def line(self, tree: ast.stmt, blanks: Mapping[str, Node] | None = None) -> list[Statement]:
        statements = read_statement(self, tree, blanks)
        self._reveal([each.name for each in statements])
        return statements

    def require_visible(self, tree: ast.Name) -> None:
        if self._is_hidden(tree.id):
            self.fail(tree, self._hidden[tree.id][1])

    def _reveal(self, names: Sequence[str]) -> None:
        for name in names:
            self._hidden.pop(name, None)

    def _variables(self, tree: ast.For) -> list[str]:
        inputs = self.scope.inputs
        match tree.iter:
            case ast.Call(func=ast.Name(id="groups"), args=[ast.Name(id=name) as ends], keywords=[]):
                if not self._is_input(name):
                    hint = suggestion(name, inputs)
                    self.fail(ends, f"groups takes an input with 'ends' or 'counts', and '{name}' is not one{hint}")
                if not inputs[name].groups_key:
                    self.fail(ends, f"'{name}' needs 'ends' or 'counts', with the rows of all groups, as in ends: M")
            case _:
                message = f"a loop is for i in range(n), or {_LOOP} over the name of an input with 'ends' or 'counts'"
                self.fail(tree.iter, message)
        parts = tree.target.elts if isinstance(tree.target, ast.Tuple) else []
        names = [part.id for part in parts if isinstance(part, ast.Name)]
        if not len(parts) == len(names) == 3:
            self.fail(tree.target, "groups gives three values: the group's number, first row and end, as in g, lo, hi")
        if tree.orelse:
            self.fail(tree.orelse[0], "the loop over groups has no 'else'")
        return names

    def _line(self, tree: ast.stmt) -> list[Statement]:
        try:
            match tree:
                case ast.For():
                    return self._inner_loop(tree)
                case _ if (owner := updated_name(tree)) and owner.id in self._shared:
                    return [Statement(self.source.excerpt(tree), owner.id, self._store(owner, tree))]
            return self.line(tree)
        except Reported:
            self.scope.values.update(dict.fromkeys(assigned_names([tree])))
            return []

    def _inner_loop(self, tree: ast.For) -> list[Statement]:
        self.fail(tree.target, "only a loop over a range can stand inside another")

    def _store(self, owner: ast.Name, tree: ast.stmt) -> Node:
        """Returns what the window then holds."""
        update, shared = read_update(self, tree), self._shared[owner.id]
        try:
            bounds, held, rest = self._opened(owner, update.target, update.indices)
            if update.value and all(index in (views.WHOLE, None, host.NONE) for index in rest.others):
                is_reshaped = any(isinstance(index, Node) for index in rest.indices)
                held = _filled(held, views.subscript(held, rest.indices), update.value, is_reshaped=is_reshaped)
            else:
                held = update.applied(held, rest.indices)
        except FormulaError as error:
            self.fail(update.target, str(error))
        shared.stored[bounds] = held
        self.scope.storage.store(owner, update.expression, shared.before)
        self.note(update.target, held)
        return held

    def _opened(self, owner: ast.Name, tree: ast.expr, indices: list[views.Index]) -> tuple[Bounds, Node, "_Rest"]:
        """The window that a subscript lies in, what that holds, and the same subscript as one of the window."""
        shared = self._shared[owner.id]
        self.scope.storage.note(owner, views.tensor(shared.before, "a subscript"), self.numbers)
        bounds, rest = _split(owner.id, indices)
        if any(map(is_of_round, bounds)):
            shared.by_rounds.append(Window(*bounds, self.source.place(tree)))
            bounds = bounds[0], LO, HI
        shared.places.setdefault(bounds, self.source.place(tree))
        return bounds, self._held(owner.id, bounds), rest

    def _held(self, name: str, bounds: Bounds) -> Node:
        return self._shared[name].stored.get(bounds) or self._shared[name].window(bounds)

    def _after_loop(self, shared: Shared, checks: HostChecks) -> Node:
        whole = shared.before
        for bounds, held in shared.stored.items():
            place = shared.places[bounds]
            self._check_outer_axes(held, place)
            suits = (host.negation(check.fails) for check in checks.of_group(held, self.scope.written))
            base = guards.sealed(whole)
            region = views.view("slice", base, *bounds, host.ONE)
            whole = ops.make("assign_groups", base, held, region, value=reduce(host.conjunction, suits, host.TRUE))
            message = "a value that the loop reads does not exist: an axis is out of range, or shapes do not suit"
            whole = guards.given(whole, reduce(host.conjunction, _operands_exist(held), host.TRUE), message)
            for made in walk([whole], stop=self.places.__contains__):
                self.places.setdefault(made, place)
        self.scope.has_guards = True
        return whole

    def _check_outer_axes(self, held: Node, place: Place) -> None:
        for value in filter(is_of_group, walk([held], stop=lambda value: not is_of_group(value))):
            if value.op == "all_reduce" or self.scope.lists.counts(value):
                subject = "all_reduce" if value.op == "all_reduce" else "a list"
                message = f"{subject} cannot depend on a group; use it before or after the loop"
                self.problems.append(Problem(self.places.get(value, place), message))
                return

    def _name(self, tree: ast.Name) -> Node:
        name, value = tree.id, super()._name(tree)
        self.require_visible(tree)
        if self._is_shared(name):
            self.fail(tree, f"the loop assigns parts of '{name}', so a group reads only its own, as in {name}[lo:hi]")
        return value

    def _read(self, tree: ast.expr) -> Node:
        match tree:
            case ast.Subscript(value=ast.Name(id=name) as owner) if self._is_shared(name):
                _, held, rest = self._opened(owner, tree, self.indices(tree.slice))
                return indexing.subscript(held, rest.indices)
            case (
                ast.Attribute(value=ast.Name(id=name), attr="shape" | "ndim" | "size")
                | ast.Call(func=ast.Name(id="len"), args=[ast.Name(id=name)])
            ) if self._is_shared(name):
                shared = self._shared.pop(name)  # no assignment changes its shape
                try:
                    return super()._read(tree)
                finally:
                    self._shared[name] = shared
        return super()._read(tree)

    def _is_hidden(self, name: str) -> bool:
        return name in self._hidden and self._hidden[name][0] is self.scope.values.get(name)

    def _is_shared(self, name: str) -> bool:
        return name in self._shared and self.scope.values[name] is self._shared[name].before


@dataclass(frozen=True)
class _Rest:
    indices: list[views.Index]
    others: list[views.Index]  # without any that takes the whole of the window's own axis


def _split(name: str, indices: list[views.Index]) -> tuple[Bounds, _Rest]:
    """At the first item that depends on the group, and if possible on no round. One that does lies in [lo:hi]."""
    for at, index in sorted(enumerate(indices), key=lambda pair: any(map(is_of_round, _ends(pair[1])))):
        if index is None or indexing.is_tensor_index(index) or not any(map(is_of_group, _ends(index))):
            continue
        moves = any(map(is_of_round, _ends(index)))
        front, back = indices[:at], indices[at + 1 :]
        passed = sum(each is not host.NONE for each in (back if None in front else front))
        axis = host.literal(-1 - passed if None in front else passed)
        if isinstance(index, Node):
            bounds = axis, views.integer(index, "an index"), host.offset(index, 1)
            if moves:
                rest = [*front, host.call("subtract", index, LO), *back]
                return bounds, _Rest(rest, rest)
            return bounds, _Rest([*front, host.ZERO, *back], [*front, *back])
        start, stop, step = views.bounds(index)
        if step.op != "const" or step.value < 0:
            raise FormulaError(f"the step of a group's slice of '{name}' is a constant of 1 or more")
        first, end = (host.call("subtract", each, LO) if moves else host.NONE for each in (start, stop))
        rest = [*front, views.Slice(first, end, host.NONE if step is host.ONE else step), *back]
        return (axis, start, stop), _Rest(rest, rest)
    if not indices or any(map(indexing.is_tensor_index, indices)):
        raise FormulaError(
            f"groups share '{name}' and run in any order, so an index must stay within a group's own slice, as in "
            f"{name}[g, index]; or gather before the loop, assign the new values to [g] or [lo:hi] of another tensor, "
            f"and scatter that after the loop: t = {name}[slots], then t[g] = ..., then {name}[slots] = t"
        )
    raise FormulaError(f"the loop assigns parts of '{name}', and this is the same part for every group; use g or lo:hi")


def _ends(index: views.Index) -> list[Node]:
    return [index.start, index.stop] if isinstance(index, views.Slice) else [index] if index else []


def _filled(window: Node, region: Node, value: Node, *, is_reshaped: bool) -> Node:
    """The region has all of the window's elements, so none of those is read."""
    stored, shape = fitted(value, window.dtype), shapes.shape_of(region)
    filled = views.view("broadcast_to", stored, shape)
    filled = views.view("reshape", filled, shapes.shape_of(window)) if is_reshaped else filled
    return guards.given(filled, ops.make("fills", shapes.shape_of(stored), shape), views.DOES_NOT_FILL)


def _operands_exist(held: Node) -> Iterator[Node]:
    """The host checks the shapes of what is the same for all groups."""
    for value, when in conditions([held], lambda value: value.args if is_of_group(value) else ()).items():
        is_checked = value.level is Level.TENSOR and not is_of_group(value) and not is_of_group(when)
        if is_checked and not shapes.always_exists(shape := shapes.shape_of(value)):
            yield host.disjunction(host.negation(when), ops.make("is_shape", shape))


def _position(kind: str, numbers: Numbers, args: list[Node]) -> Node:
    """The host cannot refuse an empty group, so its `argmax` and `argmin` are 0."""
    found = reductions.reduce(kind, numbers, args)
    if not is_of_group(shape := shapes.shape_of(args[0])):
        return found
    return numbers.apply("multiply", [found, host.call("minimum", ops.make("product", shape), 1)])
