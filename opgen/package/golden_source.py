"""An operator's reference as a numpy program that needs no opgen: the `golden.py` of ops-math's tests.

The formula keeps its lines and names. Each operator and function in it becomes a call that follows the number rules.
"""

import ast
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass

from opgen.dtypes import DTYPE_NAMES, DType
from opgen.emit.templating import render_template
from opgen.formula.analysis import Formula
from opgen.formula.functions import CONSTANTS, OPERATORS
from opgen.formula.graph import Host, Node, Type, walk
from opgen.formula.operator import Operator
from opgen.formula.patterns import written_forms
from opgen.formula.syntax import Source
from opgen.package.golden_functions import BY_POSITION, DEFINITIONS, NEED_SCIPY, TAKE_LISTS
from opgen.spec.model import Spec
from opgen.spec.naming import snake_case
from opgen.verify.golden import group_limit
from opgen.verify.golden.rounds import body_of

_PYTHON_TYPES = {Host.INT: "int", Host.FLOAT: "float"}
_PART = "_part"  # what a line stores in a part of a value


@dataclass(frozen=True)
class _View:
    spec: Spec
    snake: str
    functions: dict[str, str]  # those that the statements call, and what each is
    needs_scipy: bool
    has_lists: bool
    stores: bool
    has_indices: bool  # or anything else of golden_indices.py.j2
    blank_outputs: list[str]  # that start as zeros
    binds_dims: bool
    converts_branches: bool
    type_variables: dict[str, str]  # the Python for each one's dtype
    dtype_codes: dict[int, str]
    statements: list[str]
    body_golden: str  # the text of a hand-written operator's own golden


def golden_source(operator: Operator) -> str:
    spec, program = operator.spec, _Program(operator)
    dims = [] if spec.body else list(program.dims())
    statements = [] if spec.body else [*dims, *program.derived_attrs(), *program.formula()]
    view = _View(
        spec,
        snake_case(spec.name),
        {name: DEFINITIONS[name] for name in sorted(program.called)},
        not program.called.isdisjoint(NEED_SCIPY),
        program.has_lists,
        program.stores,
        program.has_indices or not program.called.isdisjoint(BY_POSITION),
        program.blank_outputs,
        bool(dims),
        program.converts_branches,
        dict(_type_variables(spec)),
        {dtype.code: dtype.value for dtype in DType},
        statements,
        spec.body.path(spec.body.golden.rpartition(":")[0]).read_text("utf-8-sig") if spec.body else "",
    )
    return render_template("package/ops_math/golden.py", view)


def _type_variables(spec: Spec) -> Iterator[tuple[str, str]]:
    """A tensor that is always there tells a variable best, and a scalar worst, since it may have been widened."""
    sides = (("_input_dtypes", spec.inputs), ("_output_dtypes", spec.outputs))
    tensors = [(each, f"{side}[{at}]") for side, own in sides for at, each in enumerate(own.values())]
    tensors.sort(key=lambda pair: (pair[0].scalar, pair[0].optional))
    for variable in spec.dtypes:
        attrs = [name for name, attr in spec.attrs.items() if attr.of == variable and attr.value is None]
        yield variable, [*attrs, *(f"_name({code})" for each, code in tensors if each.dtype == variable)][0]


def _starts_blank(spec: Spec, output: str, names: Sequence[ast.Name]) -> bool:
    """If it states its shape, and the formula reads it or stores in it."""
    is_read = any(each.id == output and isinstance(each.ctx, ast.Load) for each in names)
    tensor = spec.outputs[output]
    return is_read and tensor.shape is not None and not tensor.list and output not in spec.inputs


def _has_indices(formula: Formula) -> bool:
    return any(value.op in ("gather", "scatter") for value in walk(formula.outputs.values()))


def _call(function: str, *args: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(function), list(args), [])


def _deferred(value: ast.expr) -> ast.Lambda:
    return ast.Lambda(ast.arguments([], [], None, [], [], None, []), value)


class _Program(ast.NodeTransformer):
    """Functions and constants move out of the way of the spec's names, which may be the same."""

    def __init__(self, operator: Operator) -> None:
        self._spec, self._analysis = operator.spec, operator.analysis
        self._source = Source(self._spec.compute, ("compute",))
        parts = [part for tree in self._source.statements() for part in ast.walk(tree)]
        tensors = [*self._spec.inputs.values(), *self._spec.outputs.values()]
        splits = any(isinstance(each, ast.Call) and ast.unparse(each.func) in ("split", "unstack") for each in parts)
        self.has_lists = splits or any(tensor.list for tensor in tensors)
        self.called: set[str] = set()
        self.converts_branches = self.stores = False
        self.has_indices = any(map(_has_indices, self._analysis.formulas.values()))
        stored = {each.value for each in parts if isinstance(each, ast.Subscript) and isinstance(each.ctx, ast.Store)}
        names = [each for each in parts if isinstance(each, ast.Name)]
        self.blank_outputs = [name for name in self._spec.outputs if _starts_blank(self._spec, name, names)]
        # Any other has a value that no second name can have, so a store need not copy it.
        self._shared_names = {each.id for each in names if each not in stored}
        dims = (dim.value for forms in self._analysis.input_shapes.values() for form in forms for dim in form.names)
        self._host_names = {*self._spec.attrs, *self._spec.dtypes, *dims}
        self._variables = {*self._spec.inputs, _PART}  # and what the formula has assigned so far

    def dims(self) -> Iterator[str]:
        certain: set[Node] = set()
        derived = {name for name, attr in self._spec.attrs.items() if attr.value is not None}
        for name, patterns in self._analysis.input_shapes.items():
            tensor, lines = self._spec.inputs[name], []
            if all(certain.issuperset(pattern.names) for pattern in patterns):
                continue
            forms = list(written_forms(tensor, ("inputs", name, "shape")))
            trees = [tree for form in forms for _, tree in filter(None, (*form.dims, form.when))]
            if any(isinstance(each, ast.Name) and each.id in derived for tree in trees for each in ast.walk(tree)):
                yield from self.derived_attrs()
            for position, (pattern, form) in enumerate(zip(patterns, forms, strict=True)):
                if form.when:
                    lines.append(f"{'elif' if position else 'if'} {self._first(*form.when)}:")
                elif position:
                    lines.append("else:")
                lines.append("    " * (len(forms) > 1) + self._binding(name, pattern.dims, form.dims, certain))
            yield from [f"if {name} is not None:", *(f"    {line}" for line in lines)] if tensor.optional else lines
            if not tensor.optional:
                certain |= set.intersection(*(set(pattern.names) for pattern in patterns))

    def _binding(
        self, name: str, dims: Sequence[Node], written: Sequence[tuple[Source, ast.expr]], certain: set[Node]
    ) -> str:
        targets, lengths = [], []
        for dim, (source, tree) in zip(dims, written, strict=True):
            is_name = dim.op in ("dim", "run")
            variable = (dim.value or "_common_dims") if is_name else "_"
            targets.append(variable)
            if dim.type is Host.INT:
                lengths.append("None")
            elif is_name:
                lengths.append(f"_length({variable})" if dim in certain else "...")
            else:
                assert isinstance(tree, ast.Starred | ast.UnaryOp)
                spliced = tree.value if isinstance(tree, ast.Starred) else tree.operand
                lengths.append(f"_length({self._first(source, spliced)})")
        shape = f"{name}{'.members[0]' * self._spec.inputs[name].list}.shape"
        return f"[{', '.join(targets)}] = _dims({shape}, [{', '.join(lengths)}])"

    def _first(self, source: Source, tree: ast.expr) -> str:
        self._source = source
        return ast.unparse(_call("_of_first", _deferred(self.visit(tree))) if self.has_lists else self.visit(tree))

    def derived_attrs(self) -> Iterator[str]:
        for name, attr in self._spec.attrs.items():
            if attr.value is not None:
                self._source = Source(attr.value, ("attrs", name, "value"))
                value = self.visit(self._source.expression())
                if attr.type == "float":
                    value = ast.BinOp(value, ast.Mult(), ast.Constant(1.0))
                yield f"{name} = {self._line(value)}"

    def formula(self) -> Iterator[str]:
        self._source = Source(self._spec.compute, ("compute",))
        return self._statements(self._source.statements())

    def _statements(self, trees: Sequence[ast.stmt]) -> Iterator[str]:
        for tree in trees:
            if isinstance(tree, ast.For):
                yield from self._rounds(tree) if isinstance(tree.target, ast.Name) else self._loop(tree)
            else:
                yield f"# {ast.unparse(tree)}"
                yield from self._update(tree.value) if isinstance(tree, ast.Expr) else self._assignment(tree)

    def _rounds(self, tree: ast.For) -> Iterator[str]:
        assert isinstance(tree.iter, ast.Call)
        body, outer = body_of(tree), set(self._variables)
        changed = [name for name in body.changed if name in self._variables or name in self.blank_outputs]
        state = [name for name in changed if name in body.assigned]
        widening = [f"{name} = {self._line(_call('_state', self.visit(ast.Name(name))))}" for name in state]
        rounds = self.visit(tree.iter)
        rounds.func, self.has_indices = ast.Name("_lazy_range"), True
        self._assigned(tree.target)
        header, lines = ast.unparse(rounds), [*self._statements(tree.body), *widening]
        if self.has_lists:
            names, before = f"[{', '.join(changed)}]", f"_before_line_{tree.lineno}"
            header = f"_rounds({self._line(rounds)})"
            lines = [f"{before} = {names}", *lines, f"{names} = map(_unless_finished, {before}, {names})"]
        yield from (*widening, f"for {ast.unparse(tree.target)} in {header}:", *(f"    {line}" for line in lines))
        self._variables = outer

    def _update(self, call: ast.expr) -> Iterator[str]:
        """`add.at` and its like. Their first argument may be a view of a name."""
        assert isinstance(call, ast.Call)
        self.stores = self.has_indices = True
        target, args = call.args[0], list(map(self.visit, deepcopy(call.args)))
        if isinstance(call.func, ast.Attribute):
            changed = _call("_scatter", *args, ast.Name(f"_np.{ast.unparse(call.func.value)}"))
        else:
            changed = ast.Call(ast.Name("_put_along_axis"), args, list(map(self.visit, call.keywords)))
        yield from self._assign(target, self._line(changed))

    def _loop(self, tree: ast.For) -> Iterator[str]:
        assert isinstance(tree.iter, ast.Call)
        name = ast.unparse(tree.iter.args[0])
        compute, tensor = self._source, self._spec.inputs[name]
        source = Source(group_limit(tensor) or "", ("inputs", name, tensor.groups_key or ""))
        limit, self._source = self._first(source, source.expression()), compute
        self._assigned(tree.target)
        self.called.add("groups")
        are_counts = ", are_counts=True" if tensor.counts else ""
        yield f"for {ast.unparse(tree.target)} in _f.groups({name}, {limit}{are_counts}):"
        yield from (f"    {line}" for line in self._statements(tree.body))

    def _assignment(self, tree: ast.stmt) -> Iterator[str]:
        match tree:
            case ast.Assign([ast.Tuple() as target], ast.Tuple(items)):
                code = ", ".join(self._line(self.visit(item)) for item in items) + "," * (len(items) == 1)
            case ast.Assign([ast.Tuple(names) as target], value):
                code = f"_unpacked({self._line(self.visit(value))}, {len(names)})"
            case ast.Assign([target], value):
                code = self._line(self.visit(value))
            case ast.AugAssign(ast.Name() | ast.Subscript() as target, op, value):
                code = self._line(self.visit(ast.BinOp(deepcopy(target), op, value)))
            case _:
                raise NotImplementedError(f"golden.py cannot say '{ast.unparse(tree)}'")
        return self._assign(target, code)

    def _assign(self, target: ast.expr, code: str) -> Iterator[str]:
        if isinstance(target, ast.Subscript):
            yield from (f"{_PART} = {code}", self._store(target))
        else:
            self._assigned(target)
            yield f"{ast.unparse(target)} = {code}"

    def _store(self, target: ast.Subscript) -> str:
        self.stores = True
        name, place = ast.unparse(target.value), ast.Subscript(ast.Name("_np.s_"), self.visit(target.slice))
        call = _call("_store", self.visit(target.value), _deferred(place), self.visit(ast.Name(_PART)))
        if name in self.blank_outputs and name not in self._shared_names:
            call.keywords = [ast.keyword("in_place", ast.Constant(True))]
        return f"{name} = {self._line(call)}"

    def _assigned(self, target: ast.expr) -> None:
        self._variables |= {each.id for each in ast.walk(target) if isinstance(each, ast.Name)}

    def _line(self, value: ast.expr) -> str:
        return ast.unparse(_call("_line", _deferred(value)))

    def _function(self, name: str, *args: ast.expr) -> ast.Call:
        self.called.add(name)
        return _call(f"_f.{name}", *args)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        name, args = ast.unparse(node.func), list(map(self._operand, node.args))
        if name == "slice":
            return ast.Subscript(ast.Name("_np.s_"), ast.Slice(*([None, *args] if len(args) == 1 else args)))
        if name in TAKE_LISTS and self.has_lists:
            args[0] = _call("_whole", _deferred(args[0]))
        if name == "where":  # between host numbers, only the one that is taken need exist
            args[1:] = (_call("_attempt", _deferred(arg)) for arg in args[1:])
        call = self._function(name, *args)
        call.keywords = list(map(self.visit, node.keywords))
        return call

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        return self._function(OPERATORS[type(node.op)], self._operand(node.left), self._operand(node.right))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        operand: ast.expr = self.visit(node.operand)
        if isinstance(node.op, ast.UAdd):
            return operand
        if isinstance(node.op, ast.Not) or (isinstance(node.op, ast.USub) and isinstance(operand, ast.Constant)):
            return ast.UnaryOp(node.op, operand)
        return self._function(OPERATORS[type(node.op)], operand)

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        return _call("_truth", ast.BoolOp(node.op, list(map(self.visit, node.values))))

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        op = node.ops[0]
        if isinstance(op, ast.Is | ast.IsNot):
            test = ast.In() if isinstance(op, ast.Is) else ast.NotIn()
            return ast.Compare(ast.Constant(ast.unparse(node.left)), [test], [ast.Name("_absent")])
        left, *rest = map(self._operand, [node.left, *node.comparators])
        if (
            isinstance(op, ast.In | ast.NotIn)
            and isinstance(rest[0], ast.Call)
            and ast.unparse(rest[0].func) == "_f.range"
        ):
            rest[0].func = ast.Name("_lazy_range")  # it may be too long for a list
        if len(rest) > 1 or isinstance(op, ast.In | ast.NotIn):  # only host values chain
            return ast.Compare(left, node.ops, rest)
        return self._function(OPERATORS[type(op)], left, *rest)

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        """The branch that is taken gets the type that both share."""
        place = self._source.place(node)
        return self._converted(self.generic_visit(node), lambda formula: formula.branch_types.get(place))

    def _operand(self, node: ast.expr) -> ast.expr:
        """One that counts as a stored half, as `abs(x)` does, gets that dtype back where it decides a rounding."""
        place = self._source.place(node)
        return self._converted(self.visit(node), lambda formula: formula.stored_types.get(place))

    def _converted(self, node: ast.AST, type_in: Callable[[Formula], Type | None]) -> ast.expr:
        assert isinstance(node, ast.expr)
        types = {
            tuple(dtype.value for _, dtype in signature.bindings): type_in(formula)
            for signature, formula in self._analysis.formulas.items()
        }
        names = {
            key: _PYTHON_TYPES[type_] if isinstance(type_, Host) else type_ and type_.value
            for key, type_ in types.items()
        }
        if not any(names.values()):
            return node
        self.converts_branches = True
        variables = ", ".join(variable for variable, _ in next(iter(self._analysis.formulas)).bindings)
        code = f"{names}[{variables},]" if len(set(names.values())) > 1 else repr(next(iter(names.values())))
        return _call("_branch", node, ast.parse(code, mode="eval").body)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if node.attr == "T":
            return self._function("transpose", self.visit(node.value))
        if node.attr == "mT":
            return self._function("swapaxes", self.visit(node.value), ast.Constant(-1), ast.Constant(-2))
        return self.generic_visit(node)

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        """What can pick no piece of a split indexes each piece."""
        owner, inner = self.visit(node.value), node.slice
        if self.has_lists and (isinstance(inner, ast.Tuple) or ast.unparse(inner) in ("None", "...")):
            owner = _call("_operand", owner)
        return ast.Subscript(owner, self.visit(inner))

    def visit_ListComp(self, node: ast.ListComp | ast.GeneratorExp) -> ast.expr:
        outer = self._variables, self._host_names
        for loop in node.generators:
            loop.iter, own = self.visit(loop.iter), {ast.unparse(loop.target)}
            self._variables, self._host_names = self._variables - own, self._host_names | own
            loop.ifs = list(map(self.visit, loop.ifs))
        items = ast.ListComp(self.visit(node.elt), node.generators)
        self._variables, self._host_names = outer
        return ast.Tuple([ast.Starred(items)])

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.expr:
        return self.visit_ListComp(node)

    def visit_List(self, node: ast.List) -> ast.expr:
        return ast.Tuple(list(map(self.visit, node.elts)))

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id in self._variables or node.id in self._spec.outputs:
            return _call("_own", node) if self.has_lists else node
        if node.id in self._host_names:
            return node
        if node.id in CONSTANTS:
            return ast.Attribute(ast.Name("_np"), node.id)
        return ast.Constant(DTYPE_NAMES[node.id].value)
