"""Reads and types every expression in a spec."""

import ast
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import reduce

from opgen.dtypes import DType
from opgen.formula import host, lists
from opgen.formula.analysis import Analysis, Condition, Formula, ShapePattern, Statement
from opgen.formula.empty_axes import empty_axis_checks
from opgen.formula.graph import Host, Level, Node
from opgen.formula.grouped import GroupedFormula, LoopReader, is_grouped
from opgen.formula.host import FormulaError
from opgen.formula.host_checks import HostChecks
from opgen.formula.needs import absent, can_hold, input_conditions
from opgen.formula.numbers import Numbers, fitted
from opgen.formula.patterns import Patterns
from opgen.formula.reader import Reader, Reported
from opgen.formula.scope import Scope, attr_type, spec_scope
from opgen.formula.spelled_means import with_means
from opgen.formula.syntax import Source
from opgen.formula.views import MAX_PARTS, is_each_piece
from opgen.spec.model import Spec
from opgen.spec.problems import Place, Problem, SpecProblems
from opgen.spec.signatures import Signature, signatures


def analyse(spec: Spec) -> Analysis:
    """Raises `SpecProblems` with all that is wrong."""
    return _Analyser(spec).analyse()


class _Analyser:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.problems: list[Problem] = []
        self.patterns = Patterns(spec, self.problems)
        self.compute = Source(spec.compute, ("compute",))
        self.shapes: dict[str, tuple[ShapePattern, ...]] = {}

    def analyse(self) -> Analysis:
        spec = self.spec
        scope = self._scope(None)
        shapes = self.patterns.read("inputs", scope), self.patterns.read("outputs", scope)
        self.shapes = shapes[0] | shapes[1]
        written = (self._condition(Source(text, ("require", index)), scope) for index, text in enumerate(spec.require))
        requires = tuple(filter(None, written))
        fallback = self._condition(Source(spec.fallback.when, ("fallback", "when")), scope) if spec.fallback else None
        required = reduce(host.conjunction, (each.value for each in requires), host.TRUE)
        checks = HostChecks(spec, shapes[0], required)
        formulas = self._formulas(required, checks)
        if self.problems:
            # One mistake can read differently for each dtype: the first wording will do.
            raise SpecProblems({problem.place: problem for problem in reversed(self.problems)}.values())
        derived = {name: value for name, attr in spec.attrs.items() if attr.value and (value := scope[name])}
        evaluated = [*(each.value for each in (*requires, fallback) if each), *derived.values()]
        roots = [*checks.pattern_roots(*shapes), *((value, host.TRUE) for value in evaluated)]
        analysis = Analysis(formulas, requires, fallback, derived, *shapes, checks.under(roots, scope.written))
        if found := {problem.place: problem for problem in lists.problems(spec, analysis)}:
            raise SpecProblems(found.values())
        return analysis

    def _scope(self, signature: Signature | None) -> Scope:
        scope = spec_scope(self.spec, self.patterns.dims, signature)
        for name, attr in self.spec.attrs.items():
            if attr.value is not None:
                scope.values[name] = self._derived(Source(attr.value, ("attrs", name, "value")), scope, attr.type)
        return scope

    def _derived(self, source: Source, scope: Scope, declared: str) -> Node | None:
        reader, wanted = Reader(source, scope, Numbers(), self.problems), attr_type(declared)
        with suppress(Reported):
            value = reader.read(tree := self._expression(source))
            if value.type is Host.INT and wanted is Host.FLOAT:
                return host.widen(value, wanted)
            if host.is_beyond_int64(value):
                reader.fail(tree, "an int attr must fit in int64")
            if value.type is not wanted:
                reader.fail(tree, f"the attr's type is {declared}, but this is {host.describe(value)}")
            return value
        return None

    def _condition(self, source: Source, scope: Scope) -> Condition | None:
        with suppress(Reported):
            tree = self._expression(source)
            return Condition(source.excerpt(tree), Reader(source, scope, Numbers(), self.problems).condition(tree))
        return None

    def _expression(self, source: Source) -> ast.expr:
        try:
            return source.expression()
        except SpecProblems as error:
            self.problems.extend(error.problems)
            raise Reported from None

    def _formulas(self, required: Node, checks: HostChecks) -> dict[Signature, Formula]:
        try:
            trees = self.compute.statements()
        except SpecProblems as error:
            self.problems.extend(error.problems)
            return {}
        formulas = {}
        for signature in signatures(self.spec):
            scope = self._scope(signature)
            formula = self._formula(trees, signature, scope, required)
            limit = [formula.groups.limit] if isinstance(formula, GroupedFormula) else []
            roots = [(value, host.TRUE) for value in (*limit, *formula.outputs.values())]
            own = (*checks.under(roots, scope.written), *empty_axis_checks(formula.outputs.values()))
            formula = replace(formula, checks=own, branch_types=scope.branch_types, stored_types=scope.stored_types)
            formulas[signature] = formula if self.problems else with_means(formula, self.shapes)
        return formulas

    def _formula(self, trees: list[ast.stmt], signature: Signature, scope: Scope, required: Node) -> Formula:
        setting = self.compute, scope, self._numbers(signature), self.problems
        if is_grouped(self.spec, trees):
            loop = LoopReader(*setting, self.shapes)
            formula = loop.formula(self.spec, signature, trees, self._statements)
            self._check_optional_inputs(loop, formula.outputs, required)
            return formula
        reader = Reader(*setting)
        statements = []
        for tree in trees:
            try:
                statements += self._statements(reader, tree)
            except Reported:
                reader.scope.values.update(dict.fromkeys(_assigned([tree])))
        assigned, outputs = _assigned(trees), {}
        for name, tensor in self.spec.outputs.items():
            if name not in assigned:
                self.problems.append(Problem(Place(("outputs", name), on_key=True), f"compute never assigns '{name}'"))
            elif value := reader.scope[name]:
                with suppress(Reported):
                    outputs[name] = self._output(reader, assigned[name], value, signature.dtype_of(tensor))
        self._check_optional_inputs(reader, outputs, required)
        return Formula(tuple(statements), outputs, reader.places)

    def _numbers(self, signature: Signature) -> Numbers:
        inputs = {signature.dtype_of(tensor) for tensor in self.spec.inputs.values()}
        everything = inputs | {signature.dtype_of(tensor) for tensor in self.spec.outputs.values()}
        return Numbers(
            plain_float=DType.FLOAT64 if everything & {DType.FLOAT64, DType.COMPLEX128} else DType.FLOAT32,
            plain_int=DType.INT64 if inputs & {DType.INT64, DType.UINT64} else DType.INT32,
            scalars=frozenset(name for name, tensor in self.spec.inputs.items() if tensor.scalar),
        )

    def _statements(self, reader: Reader, tree: ast.stmt) -> list[Statement]:
        match tree:
            case ast.Assign(targets=[ast.Tuple(elts=targets)]) if all(isinstance(each, ast.Name) for each in targets):
                names = [ast.unparse(target) for target in targets]
                values = dict(zip(names, self._unpacked(reader, tree.value, len(names)), strict=True))
                reader.scope.storage.assign(names, tree.value, unpacks=True)
            case ast.Assign(targets=[ast.Name(id=name)], value=expression):
                values = {name: reader.read(expression)}
                reader.scope.storage.assign([name], expression, unpacks=False)
            case ast.AugAssign(target=ast.Name(id=name) as target):
                expression = ast.copy_location(ast.BinOp(target, tree.op, tree.value), tree)
                values = {name: reader.read(expression)}
                reader.scope.storage.assign([name], expression, unpacks=False)
            case ast.If():
                reader.fail(tree.test, "a formula has no if statement; write y = a if condition else b")
            case _:
                reader.fail(tree, "each line of a formula assigns to a name, as in y = x + 1")
        reader.scope.values.update(values)
        return [Statement(self.compute.excerpt(tree), name, value) for name, value in values.items()]

    def _unpacked(self, reader: Reader, tree: ast.expr, count: int) -> list[Node]:
        if isinstance(tree, ast.Tuple):
            values = reader.read_all(tree.elts)
        elif (whole := reader.read(tree)).type is Host.TENSORS:
            values = list(whole.args)
        elif is_each_piece(whole):
            reader.fail(tree, f"to be unpacked, a split needs a constant number of parts, up to {MAX_PARTS}")
        else:
            reader.fail(tree, f"cannot unpack {host.describe(whole)}")
        if len(values) != count:
            reader.fail(tree, f"this gives {len(values)} values for {count} names")
        return values

    def _output(self, reader: Reader, target: ast.Name, value: Node, dtype: DType) -> Node:
        if value.type is not Host.NONE and value.level < Level.UNIFORM and self.spec.outputs[target.id].shape is None:
            reader.fail(target, f"'{target.id}' depends on no input, so it needs a shape of its own in outputs")
        try:
            stored = fitted(reader.scope.lists.stored(target.id, value), dtype)
        except FormulaError as error:
            reader.fail(target, str(error))
        reader.places.setdefault(stored, self.compute.place(target))
        return stored

    def _check_optional_inputs(self, reader: Reader, outputs: Mapping[str, Node], required: Node) -> None:
        if not any(tensor.optional for tensor in self.spec.inputs.values()):
            return
        places = {value.value: place for value, place in reader.places.items() if value.op == "input"}
        for name, read in input_conditions(outputs.values()).items():
            if self.spec.inputs[name].optional and can_hold(reduce(host.conjunction, (absent(name), read, required))):
                message = f"'{name}' is optional, but is read even when absent; write a if {name} is None else b"
                self.problems.append(Problem(places[name], message))


def _assigned(trees: list[ast.stmt]) -> dict[str, ast.Name]:
    """The last assignment to each name."""
    names = (part for tree in trees for part in ast.walk(tree) if isinstance(part, ast.Name))
    return {name.id: name for name in names if isinstance(name.ctx, ast.Store)}
