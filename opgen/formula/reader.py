"""Syntax trees to typed nodes."""

import ast
from collections.abc import Sequence
from functools import reduce
from typing import NoReturn

from opgen.dtypes import DType
from opgen.formula import host, indexing, named_views, pairs, sequences, shapes, views
from opgen.formula.calls import CALLS, Call
from opgen.formula.functions import FUNCTIONS, OPERATORS, Rule
from opgen.formula.graph import Host, Level, Node, node, walk
from opgen.formula.host import FormulaError, describe
from opgen.formula.numbers import Numbers, require_number
from opgen.formula.ops import GUARDS, make
from opgen.formula.scope import Scope
from opgen.formula.syntax import MAX_OPERATIONS, Source
from opgen.formula.unknown_functions import unknown_function
from opgen.spec.problems import Place, Problem, suggestion

_NUMPY_KEYWORDS = {"dim": "axis", "dims": "axis", "keepdim": "keepdims"}  # for those of PyTorch


class Reported(Exception):
    """An expression has no value, for a reason that is already among the problems."""


class Reader:
    """Reads the expressions of one text, and gathers every problem that it can find."""

    def __init__(self, source: Source, scope: Scope, numbers: Numbers, problems: list[Problem]) -> None:
        self.source = source
        self.scope = scope
        self.numbers = numbers
        self.problems = problems
        self.calls = {**CALLS, **scope.lists.calls()}
        self.places: dict[Node, Place] = {}
        self._turns = 0  # of comprehensions that are written out
        self._compared: dict[ast.expr, Node] = {}  # a chain or an `in` uses an operand several times

    def fail(self, tree: ast.expr | ast.stmt | ast.keyword, message: str) -> NoReturn:
        self.problems.append(Problem(self.source.place(tree), message))
        raise Reported

    def read(self, tree: ast.expr) -> Node:
        if tree in self._compared:
            return self._compared[tree]
        try:
            value = self._read(tree)
            self.note(tree, value)
        except FormulaError as error:
            self.fail(tree, str(error))
        self.scope.storage.note(tree, value, self.numbers)
        self.scope.written.setdefault(value, (self.source, tree))
        return value

    def note(self, tree: ast.expr, value: Node) -> None:
        """Checks and places the nodes that an expression has made."""
        if value in self.places:
            return
        place = self.source.place(tree)
        for part in walk([value], stop=self.places.__contains__):
            if part not in self.places:
                host.check_operands(part)
                self.scope.has_guards |= part.op in GUARDS
                self.places[part] = place

    def read_all(self, trees: Sequence[ast.expr]) -> list[Node]:
        values = []
        for tree in trees:
            try:
                values.append(self.read(tree))
            except Reported:
                continue
        if len(values) < len(trees):
            raise Reported
        return values

    def condition(self, tree: ast.expr) -> Node:
        try:
            return self.numbers.truth(self.read(tree))
        except FormulaError as error:
            self.fail(tree, str(error))

    def _read(self, tree: ast.expr) -> Node:
        match tree:
            case ast.Name():
                return self._name(tree)
            case ast.Constant(value=value):
                return host.literal(value)
            case ast.BinOp(left=left, op=op, right=right) if type(op) in OPERATORS:
                return self._apply(OPERATORS[type(op)], [left, right], self.read_all([left, right]))
            case ast.Call(func=ast.Name(id="len"), args=[ast.Name(id=name)], keywords=[]) if self._is_input_list(name):
                return self.scope.lists.count(name)  # which a condition may ask, though it cannot see the elements
            case ast.Call(func=ast.Name() as function):
                return self._call(tree, function)
            case ast.Call(func=ast.Attribute(attr="at") as function):
                self.fail(function, f"{ast.unparse(function)} has no value; write it on a line of its own")
            case ast.Call(func=ast.Attribute(attr=name) as function):
                self.fail(function, f"a function is called by its bare name, as in {name}(x)")
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return host.negation(self.condition(operand))
            case ast.UnaryOp(op=ast.UAdd(), operand=operand):
                require_number(same := self.read(operand))
                return same
            case ast.UnaryOp(op=sign, operand=operand):
                return self.numbers.apply(OPERATORS[type(sign)], [self.read(operand)])
            case ast.Compare():
                return self._comparisons(tree)
            case ast.BoolOp():
                connect = host.conjunction if isinstance(tree.op, ast.And) else host.disjunction
                return reduce(connect, map(self.numbers.truth, self.read_all(tree.values)))
            case ast.IfExp():
                return self._choice(tree)
            case ast.Attribute():
                return self._attribute(tree)
            case ast.Tuple(elts=items) | ast.List(elts=items):
                return self._listed(items)
            case ast.ListComp(elt=item, generators=loops) | ast.GeneratorExp(elt=item, generators=loops):
                made = self._comprehension(item, loops)
                is_pairs = made.type is Host.PAIRS
                return pairs.of_items(sequences.bounded(made.args[0])) if is_pairs else sequences.bounded(made)
            case ast.Subscript():
                return self._subscript(tree)
            case ast.BinOp(op=ast.MatMult()):
                raise FormulaError("the formula language has no '@'; write the product as a sum over a broadcast")
        raise FormulaError("the formula language has no such expression")

    def _apply(self, name: str, trees: list[ast.expr], args: list[Node]) -> Node:
        return self.numbers.apply(name, self._rounded(name, trees, args))

    def _rounded(self, name: str, trees: list[ast.expr], args: list[Node]) -> list[Node]:
        """A host float takes the dtype of a stored half that it is compared with, or divides."""
        compares = name in FUNCTIONS and FUNCTIONS[name].rule is Rule.COMPARE
        if not compares and name not in ("remainder", "fmod"):
            return args
        first, second = halves = [self.scope.storage.half(tree) for tree in trees]
        for tree, arg, half in zip(trees, args, halves, strict=True):
            if half and arg.type is not half:
                self.scope.stored_types[self.source.place(tree)] = half
        if first and not second:
            return [args[0], self.numbers.rounded_to(args[1], first)]
        if second and not first and compares:
            return [self.numbers.rounded_to(args[0], second), args[1]]
        return args

    def _name(self, tree: ast.Name) -> Node:
        name = tree.id
        if name not in self.scope.values:
            if name in self.scope.inputs:
                self.fail(tree, f"the host cannot see the elements of '{name}'; it has .shape, .ndim and .size")
            if name in self.scope.tensors:
                self.fail(tree, f"output '{name}' has no value here")
        if name not in self.scope:
            self.fail(tree, f"unknown name '{name}'{suggestion(name, self.scope)}")
        value = self.scope[name]
        if value is None:
            raise Reported
        return value

    def _call(self, tree: ast.Call, function: ast.Name) -> Node:
        call: Call | None = self.calls.get(function.id)
        if call is None:
            self.problems.append(Problem(self.source.place(function), unknown_function(function.id, self.calls)))
            self.read_all(tree.args)
            raise Reported
        given = self.keywords(tree, function, call)
        args = self.read_all([*tree.args[: call.arity], *given.values()])
        args = self._rounded(function.id, tree.args, args)
        named = self.named(function, call, dict(zip(given, args[call.arity :], strict=True)))
        return call.build(self.numbers, [*args[: call.arity], *named])

    def keywords(self, tree: ast.Call, function: ast.Name, call: Call) -> dict[str, ast.expr]:
        """The arguments that are given, of those that have a name."""
        most = call.arity + len(call.keywords) - call.only_by_name
        if not call.arity <= len(tree.args) <= most:
            wanted = f"{call.arity} to {most} arguments" if most > call.arity else f"{most} argument{'s' * (most > 1)}"
            self.fail(function, f"{function.id} takes {wanted}, not {len(tree.args)}")
        given = dict(zip(call.keywords, tree.args[call.arity :], strict=False))
        for keyword in tree.keywords:
            name = keyword.arg or "**"
            if name not in call.keywords:
                hint = suggestion(_NUMPY_KEYWORDS.get(name, name), call.keywords)
                self.fail(keyword, f"{function.id} has no argument '{name}'{hint}")
            if given.setdefault(name, keyword.value) is not keyword.value:
                self.fail(keyword, f"{function.id} is given '{name}' twice")
        return given

    def named(self, function: ast.Name, call: Call, given: dict[str, Node]) -> list[Node]:
        """All arguments that have a name, in order."""
        named = {**call.keywords, **given}
        for name, value in named.items():
            if value is None:
                self.fail(function, f"{function.id} needs its '{name}'")
        return list(filter(None, named.values()))

    def _listed(self, items: list[ast.expr]) -> Node:
        values = self.read_all([item.value if isinstance(item, ast.Starred) else item for item in items])
        starred = [(isinstance(item, ast.Starred), value) for item, value in zip(items, values, strict=True)]
        if any(value.type is (Host.PAIRS if is_starred else Host.INTS) for is_starred, value in starred):
            return pairs.joined([value if is_starred else pairs.single(value) for is_starred, value in starred])
        if any(is_starred for is_starred, _ in starred):
            return host.chain([value if is_starred else host.sequence([value]) for is_starred, value in starred])
        return host.tensors(values) if any(isinstance(value.type, DType) for value in values) else host.sequence(values)

    def _comprehension(self, item: ast.expr, loops: list[ast.comprehension]) -> Node:
        if not loops:
            value = self.read(item)
            return pairs.single(value) if value.type is Host.INTS else host.sequence([value])
        loop, *inner = loops
        if not isinstance(loop.target, ast.Name) or loop.is_async:
            self.fail(loop.target, "each 'for' of a comprehension has one name, as in [n + 1 for n in x.shape]")
        name, outer, kinds = loop.target.id, self.scope.values, set()

        def body(element: Node) -> Node:
            self._turns += 1
            if self._turns > MAX_OPERATIONS:
                raise FormulaError(f"this passes the limit of {MAX_OPERATIONS} operations in one formula")
            self.scope.values = outer | {name: element}
            try:
                kept = reduce(host.conjunction, map(self.condition, loop.ifs), host.TRUE)
                made = sequences.EMPTY if kept is host.FALSE else self._comprehension(item, inner)
                kinds.add(made.type)
                return sequences.only_if(kept, pairs.items_of(made) if made.type is Host.PAIRS else made)
            finally:
                self.scope.values = outer

        items = sequences.each(sequences.written_out(self.read(loop.iter)), body, name)
        return pairs.of_items(items) if Host.PAIRS in kinds else items

    def indices(self, tree: ast.expr) -> list[views.Index]:
        """What stands in the brackets of a subscript."""
        return [self._index(item) for item in (tree.elts if isinstance(tree, ast.Tuple) else [tree])]

    def _subscript(self, tree: ast.Subscript) -> Node:
        value, indices = self.read(tree.value), self.indices(tree.slice)
        if isinstance(value.type, DType):
            is_one_index = len(indices) == 1 and indices[0] not in (None, host.NONE)
            if is_one_index and not isinstance(tree.slice, ast.Tuple) and named_views.is_made_list(value):
                raise FormulaError(
                    "this could pick members of the list, or index each member; "
                    f"index the tensor before you split it, or write [{ast.unparse(tree.slice)}, ...] for each member"
                )
            return indexing.subscript(value, indices)
        match indices:
            case [Node() as index] if value.type in host.ITEM_TYPES or value.type is Host.TENSORS:
                return host.item(value, index)
            case [views.Slice() as part] if value.type in host.ITEM_TYPES:
                return make("part", value, *views.bounds(part))
        raise FormulaError(f"cannot index {describe(value)} like this")

    def _index(self, tree: ast.expr) -> views.Index:
        if isinstance(tree, ast.Slice):
            return views.Slice(
                *(self.read(part) if part else host.NONE for part in (tree.lower, tree.upper, tree.step))
            )
        match tree:
            case ast.Call(func=ast.Name(id="slice"), args=[stop], keywords=[]):
                return views.Slice(host.NONE, self.read(stop), host.NONE)
            case ast.Call(func=ast.Name(id="slice"), args=[_, _] | [_, _, _] as bounds, keywords=[]):
                return views.Slice(*[*self.read_all(bounds), host.NONE][:3])
        return None if isinstance(tree, ast.Constant) and tree.value is Ellipsis else self.read(tree)

    def _choice(self, tree: ast.IfExp) -> Node:
        try:
            condition = self.condition(tree.test)
        except Reported:
            self.read_all([tree.body, tree.orelse])
            raise
        if condition.op == "const":
            return self.read(tree.body if condition.value else tree.orelse)
        branches = self.read_all([tree.body, tree.orelse])
        chosen = self.numbers.choose(condition, *branches)
        if branches[0].type is not branches[1].type and chosen.type is not Host.NONE:
            self.scope.branch_types[self.source.place(tree)] = chosen.type
        return chosen

    def _attribute(self, tree: ast.Attribute) -> Node:
        if tree.attr in named_views.ATTRIBUTES:
            return named_views.ATTRIBUTES[tree.attr](views.tensor(self.read(tree.value), f".{tree.attr}"))
        if tree.attr not in ("shape", "ndim", "size"):
            raise FormulaError(f"unknown attribute '{tree.attr}'; a tensor has .shape, .ndim, .size, .T and .mT")
        if isinstance(tree.value, ast.Name) and self._is_input(tree.value.id):
            shape = shapes.input_shape(tree.value.id)
        elif isinstance((value := self.read(tree.value)).type, DType):
            shape = shapes.shape_of(value)
        else:
            raise FormulaError(f"{describe(value)} has no .{tree.attr}")
        return shape if tree.attr == "shape" else node("len" if tree.attr == "ndim" else "product", (shape,), Host.INT)

    def _is_input(self, name: str) -> bool:
        value = self.scope.values.get(name)
        return name in self.scope.inputs and (value is None or (value.op, value.value) == ("input", name))

    def _is_input_list(self, name: str) -> bool:
        return name in self.scope.lists and self._is_input(name)

    def _comparisons(self, tree: ast.Compare) -> Node:
        lefts = [tree.left, *tree.comparators]
        try:
            links = [self._comparison(*link) for link in zip(lefts, tree.ops, tree.comparators, strict=False)]
        finally:
            for operand in lefts:
                self._compared.pop(operand, None)
        if len(links) > 1 and any(isinstance(link.type, DType) for link in links):
            raise FormulaError("comparisons of tensors do not chain; write (a < b) & (b < c)")
        return reduce(host.conjunction, links)

    def _comparison(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> Node:
        match op:
            case ast.Is():
                return self._absence(left, right)
            case ast.In():
                return self._membership(left, right)
            case ast.IsNot() | ast.NotIn():
                return host.negation(self._comparison(left, ast.Is() if isinstance(op, ast.IsNot) else ast.In(), right))
        a, b = self.read_all([left, right])
        self._compared |= {left: a, right: b}
        if isinstance(op, ast.Eq | ast.NotEq) and isinstance(a.type, Host) and a.type not in host.NUMBERS:
            self._check_choice(a, b, right)
            self._check_choice(b, a, left)
            return host.equality(a, b) if isinstance(op, ast.Eq) else host.negation(host.equality(a, b))
        return self._apply(OPERATORS[type(op)], [left, right], [a, b])

    def _check_choice(self, attr: Node, text: Node, tree: ast.expr) -> None:
        choices = self.scope.choices.get(attr.value) if attr.op == "attr" else None
        if choices and text.op == "const" and text.type is Host.STR and text.value not in choices:
            self.fail(
                tree, f"'{text.value}' is not one of the choices of {attr.value}{suggestion(text.value, choices)}"
            )

    def _absence(self, left: ast.expr, right: ast.expr) -> Node:
        if not (isinstance(right, ast.Constant) and right.value is None):
            raise FormulaError("'is' only tests for None; use ==")
        if not isinstance(left, ast.Name) or left.id not in self.scope.tensors:
            self.read(left)
            self.fail(left, "only a tensor of the spec can be None")
        if not self.scope.tensors[left.id].optional:
            self.fail(left, f"'{left.id}' is never None; give it 'optional: true'")
        if left.id not in self.scope.inputs and self.source.path[0] != "require":
            self.fail(left, "an optional output is always computed, so only 'require' can ask whether it is None")
        return node("absent", (), Host.BOOL, left.id, Level.HOST)

    def _membership(self, left: ast.expr, right: ast.expr) -> Node:
        if isinstance(right, ast.Tuple | ast.List | ast.Set):
            matches = (self.numbers.truth(self._comparison(left, ast.Eq(), choice)) for choice in right.elts)
            return reduce(host.disjunction, matches, host.FALSE)
        wanted, values = self.read_all([left, right])
        if not isinstance(values.type, Host) or host.ITEM_TYPES.get(values.type) is not wanted.type:
            raise FormulaError(f"cannot look for {describe(wanted)} in {describe(values)}")
        if (
            isinstance(right, ast.Call)
            and values.op == "range"
            and values.args[2].op == "const"
            and values.args[2].value
        ):
            return host.in_range(wanted, values.args[0], values.args[1], values.args[2].value)
        return node("contains", (values, wanted), Host.BOOL)
