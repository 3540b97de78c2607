"""Reads and types every expression in a spec."""

import ast
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import reduce

from opgen.dtypes import DType
from opgen.formula import host, lists
from opgen.formula.analysis import Analysis, Condition, Formula, ShapePattern, stated_shape
from opgen.formula.empty_axes import empty_axis_checks
from opgen.formula.graph import Host, Level, Node
from opgen.formula.group_loops import groups_of, is_over_range
from opgen.formula.groups import Groups
from opgen.formula.guards import unguarded
from opgen.formula.host import FormulaError
from opgen.formula.host_checks import HostChecks
from opgen.formula.needs import absent, can_hold, input_conditions
from opgen.formula.numbers import Numbers, fitted
from opgen.formula.patterns import Patterns
from opgen.formula.range_loops import RangeReader
from opgen.formula.reader import Reader, Reported
from opgen.formula.scope import Scope, attr_type, spec_scope
from opgen.formula.spelled_means import with_means
from opgen.formula.statements import assigned_names, lost_updates
from opgen.formula.syntax import Source
from opgen.formula.updates import updated_name
from opgen.formula.views import zero_bits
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
        groups = self._groups(scope)
        formulas = self._formulas(required, checks)
        if self.problems:
            # One mistake can read differently for each dtype: the first wording will do.
            raise SpecProblems({problem.place: problem for problem in reversed(self.problems)}.values())
        derived = {name: value for name, attr in spec.attrs.items() if attr.value and (value := scope[name])}
        evaluated = [*(each.value for each in (*requires, fallback) if each), *derived.values()]
        evaluated += [groups.limit] if groups else []
        roots = [*checks.pattern_roots(*shapes), *((value, host.TRUE) for value in evaluated)]
        analysis = Analysis(formulas, requires, fallback, derived, *shapes, checks.under(roots, scope.written), groups)
        analysis = unguarded(analysis) if scope.has_guards else analysis
        if found := {problem.place: problem for problem in lists.problems(spec, analysis)}:
            raise SpecProblems(found.values())
        return analysis

    def _groups(self, scope: Scope) -> Groups | None:
        try:
            return groups_of(self.spec, self.shapes, scope)
        except SpecProblems as error:
            self.problems.extend(error.problems)
            return None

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
        formulas, parts = {}, [part for tree in trees for part in ast.walk(tree)]
        for name, tensor in self.spec.inputs.items():
            if tensor.groups_key and not any(isinstance(each, ast.For) and not is_over_range(each) for each in parts):
                message = f"this is for a loop, for g, lo, hi in groups({name}), which the formula lacks"
                self.problems.append(Problem(Place(("inputs", name, tensor.groups_key), on_key=True), message))
        for signature in signatures(self.spec):
            scope = self._scope(signature)
            formula = self._formula(trees, signature, scope, required, checks)
            roots = [(value, host.TRUE) for value in formula.outputs.values()]
            own = (*checks.under(roots, scope.written), *empty_axis_checks(formula.outputs.values()))
            formula = replace(formula, checks=own, branch_types=scope.branch_types, stored_types=scope.stored_types)
            formula = unguarded(formula) if scope.has_guards else formula
            formulas[signature] = formula if self.problems else with_means(formula, self.shapes)
        for lost in () if self.problems else lost_updates(trees, self.spec.outputs):
            message = f"nothing reads '{lost.id}' after this, and no other name changes with it"
            self.problems.append(Problem(self.compute.place(lost), f"{message}; use it, or make it an output"))
        return formulas

    def _formula(
        self, trees: list[ast.stmt], signature: Signature, scope: Scope, required: Node, checks: HostChecks
    ) -> Formula:
        reader = RangeReader(self.compute, scope, self._numbers(signature), self.problems)
        statements, blanks = [], self._blanks(trees, signature)
        for tree in trees:
            try:
                if isinstance(tree, ast.For):
                    statements += reader.loop(tree, blanks, checks)
                else:
                    statements += reader.line(tree, blanks)
            except Reported:
                reader.scope.values.update(dict.fromkeys(assigned_names([tree])))
        assigned, outputs = assigned_names(trees), {}
        for name, tensor in self.spec.outputs.items():
            if name not in assigned:
                self.problems.append(Problem(Place(("outputs", name), on_key=True), f"compute never assigns '{name}'"))
            elif value := reader.scope[name]:
                with suppress(Reported):
                    reader.require_visible(assigned[name])
                    outputs[name] = self._output(reader, assigned[name], value, signature.dtype_of(tensor))
        self._check_optional_inputs(reader, outputs, required)
        windows, inner = tuple(reader.windows), tuple(reader.inner_windows)
        return Formula(tuple(statements), outputs, reader.places, windows=windows, inner_windows=inner)

    def _numbers(self, signature: Signature) -> Numbers:
        inputs = {signature.dtype_of(tensor) for tensor in self.spec.inputs.values()}
        everything = inputs | {signature.dtype_of(tensor) for tensor in self.spec.outputs.values()}
        return Numbers(
            plain_float=DType.FLOAT64 if everything & {DType.FLOAT64, DType.COMPLEX128} else DType.FLOAT32,
            plain_int=DType.INT64 if inputs & {DType.INT64, DType.UINT64} else DType.INT32,
            scalars=frozenset(name for name, tensor in self.spec.inputs.items() if tensor.scalar),
        )

    def _blanks(self, trees: list[ast.stmt], signature: Signature) -> dict[str, Node]:
        """An output that states its shape is zeros until a part of it is assigned."""
        stored = {name.id for tree in trees for part in ast.walk(tree) if (name := updated_name(part))}
        return {
            name: zero_bits(stated_shape(self.shapes[name]), signature.dtype_of(tensor))
            for name, tensor in self.spec.outputs.items()
            if name in stored and name in self.shapes and not tensor.list and name not in self.spec.inputs
        }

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
