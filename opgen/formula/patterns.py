"""The `shape` of a tensor: its dims, and the names that they bind."""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from opgen.formula import host
from opgen.formula.analysis import ShapePattern
from opgen.formula.graph import Host, Level, Node, node, walk
from opgen.formula.numbers import Numbers
from opgen.formula.reader import Reader, Reported
from opgen.formula.scope import Scope
from opgen.formula.syntax import Source
from opgen.spec.model import Spec, Tensor
from opgen.spec.problems import KeyPath, Place, Problem, SpecProblems

MAX_RANK = 8

# Python has no syntax for a named run. A sign of the same width keeps every position.
_NAMED_RUN = re.compile(r"\.\.\.(?=[^\W\d])")
_RUN_SIGN = "+  "


@dataclass(frozen=True)
class Form:
    """A list of dims as written, and the condition under which it applies."""

    dims: list[tuple[Source, ast.expr]]
    when: tuple[Source, ast.expr] | None
    path: KeyPath


class Patterns:
    """Every `shape` in a spec. The names come first, since the scope that the dims are read in needs them."""

    def __init__(self, spec: Spec, problems: list[Problem]) -> None:
        self._problems = problems
        self._forms: dict[tuple[str, str], list[Form]] = {}
        self.dims: dict[str, Node] = {}
        self._has_unnamed_run = False
        for section, tensors in (("inputs", spec.inputs), ("outputs", spec.outputs)):
            for name, tensor in tensors.items():
                try:
                    self._forms[section, name] = list(written_forms(tensor, (section, name, "shape")))
                except SpecProblems as error:
                    problems.extend(error.problems)
        taken = {*spec.attrs, *spec.dtypes, *spec.inputs, *spec.outputs}
        for name in spec.inputs:
            for form in self._forms.get(("inputs", name), ()):
                self._bind(form, taken)

    def read(self, section: str, scope: Scope) -> dict[str, tuple[ShapePattern, ...]]:
        patterns = {}
        earlier = len(self._problems)
        for (owner, name), forms in self._forms.items():
            if owner == section and forms:
                try:
                    patterns[name] = tuple(self._pattern(form, scope) for form in forms)
                except Reported:
                    continue
        if section == "inputs" and len(self._problems) == earlier:
            self._check_order(patterns, scope)
        return patterns

    def _check_order(self, patterns: Mapping[str, tuple[ShapePattern, ...]], scope: Scope) -> None:
        """Names are bound input by input, so all that says where a name stands in a shape must be known by then."""
        certain: set[Node] = set()
        possible: set[Node] = set()
        for name, forms in patterns.items():
            place = Place(("inputs", name, "shape"))
            bound = [set(form.names) for form in forms]
            if any(sum(each.op == "run" for each in names - certain) > 1 for names in bound):
                message = "two runs of dims are both unknown here, so nothing says where one ends"
                self._problems.append(Problem(place, message))
            elif set.union(*bound) - certain:
                read = [form.when for form in forms if form.when]
                read += [dim for form in forms for dim in form.dims if dim.type is Host.INTS and dim.op != "run"]
                if late := [each for each in walk(read) if each.op in ("dim", "run") and each not in possible]:
                    message = f"this shape's rank depends on '{late[0].value}', so an earlier input must have that name"
                    self._problems.append(Problem(place, message))
            possible.update(*bound)
            if not scope.inputs[name].optional:
                certain |= set.intersection(*bound)

    def _bind(self, form: Form, taken: set[str]) -> None:
        for _, tree in form.dims:
            run = _run_name(tree)
            if run == "":
                self._has_unnamed_run = True
            elif run is not None and run not in taken and run not in self.dims:
                self.dims[run] = node("run", (), Host.INTS, run, Level.HOST)
            elif isinstance(tree, ast.Name) and tree.id not in taken:
                self.dims.setdefault(tree.id, node("dim", (), Host.INT, tree.id, Level.HOST))

    def _pattern(self, form: Form, scope: Scope) -> ShapePattern:
        dims = tuple(self._dim(Reader(source, scope, Numbers(), self._problems), tree) for source, tree in form.dims)
        if sum(dim.type is Host.INT for dim in dims) > MAX_RANK:
            self._problems.append(Problem(Place(form.path), f"a tensor has at most {MAX_RANK} dims"))
        when = Reader(form.when[0], scope, Numbers(), self._problems).condition(form.when[1]) if form.when else None
        texts = (source.excerpt(tree).replace(_RUN_SIGN, "...") for source, tree in form.dims)
        return ShapePattern(f"[{', '.join(texts)}]", dims, when)

    def _dim(self, reader: Reader, tree: ast.expr) -> Node:
        run = _run_name(tree)
        if run == "":
            if not self._has_unnamed_run:
                reader.fail(tree, "no input's shape has '...', so it stands for nothing")
            return node("run", (), Host.INTS, "", Level.HOST)
        if isinstance(tree, ast.Starred):
            if (spliced := reader.read(tree.value)).type is not Host.INTS:
                reader.fail(tree, f"* takes a list of integers, not {host.describe(spliced)}")
            return spliced
        value = reader.read(tree.operand if isinstance(tree, ast.UnaryOp) and run else tree)
        if run and value.type is not Host.INTS:
            reader.fail(tree, f"a run of dims is a list of integers, but '{run}' is {host.describe(value)}")
        if not run and value.type is not Host.INT:
            reader.fail(tree, f"a dim is an integer, not {host.describe(value)}")
        if host.is_beyond_int64(value):
            reader.fail(tree, "a dim must fit in int64")
        if value.op == "const" and value.value < 0:
            reader.fail(tree, "a dim cannot be negative; give it a name if any size will do")
        return value


def _run_name(tree: ast.expr) -> str | None:
    match tree:
        case ast.Constant(value=value) if value is Ellipsis:
            return ""
        case ast.UnaryOp(op=ast.UAdd(), operand=ast.Name(id=name)):
            return name
    return None


def _parse(text: str, path: KeyPath) -> tuple[Source, ast.expr]:
    source = Source(_NAMED_RUN.sub(_RUN_SIGN, text), path)
    return source, source.expression()


def written_forms(tensor: Tensor, path: KeyPath) -> Iterator[Form]:
    if isinstance(tensor.shape, tuple):
        yield Form([_parse(text, (*path, index)) for index, text in enumerate(tensor.shape)], None, path)
    elif tensor.shape is not None:
        source, rest = _parse(tensor.shape, path)
        while isinstance(rest, ast.IfExp):
            yield Form(_listed(source, rest.body), (source, rest.test), path)
            rest = rest.orelse
        yield Form(_listed(source, rest), None, path)


def _listed(source: Source, tree: ast.expr) -> list[tuple[Source, ast.expr]]:
    if not isinstance(tree, ast.List | ast.Tuple):
        raise SpecProblems([Problem(source.place(tree), "a shape is a list of dims, such as [..., H]")])
    return [(source, dim) for dim in tree.elts]
