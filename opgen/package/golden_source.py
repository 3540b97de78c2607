"""An operator's reference as a numpy program that needs no opgen: the `golden.py` of ops-math's tests."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from opgen.dtypes import DTYPE_NAMES, DType
from opgen.emit.host import rules
from opgen.emit.templating import render_template
from opgen.formula import host
from opgen.formula.graph import Node
from opgen.formula.operator import Operator
from opgen.spec.model import Spec
from opgen.spec.naming import snake_case

_CONSTANTS = ("pi", "e", "inf", "nan")
_OWN = ("blocks", "cast", "view", "groups", "len", "range", "split", "stack", "concatenate", "strided_slice", "unstack")
_BEYOND_NUMPY = {
    "rsqrt": "lambda x: 1 / _np.sqrt(x)",
    "sigmoid": "_special.expit",
    "erf": "_special.erf",
    "erfc": "_special.erfc",
}
_HOST_CODE = {
    "item": "{0}[{1}]",
    "trim": "{0}[{1} : len({0}) - {2}]",
    "len": "len({0})",
    "negative": "(-{0})",
    "add": "({0} + {1})",
    "equal": "({0} == {1})",
    "not": "(not {0})",
    "and": "({0} and {1})",
    "or": "({0} or {1})",
    "if": "({1} if {0} else {2})",
    "contains": "({1} in {0})",
    "product": "_np.prod({0}, dtype=int)",
}


@dataclass(frozen=True)
class _View:
    spec: Spec
    snake: str
    functions: dict[str, str]  # those that the formula calls, and what each is
    own: list[str]  # of those, the ones that the file defines
    read: set[str]  # the names that the statements use
    dtype_codes: dict[int, str]
    statements: list[str]
    body_golden: str  # the text of a hand-written operator's own golden


def golden_source(operator: Operator) -> str:
    spec, translator = operator.spec, _Translator(operator.spec)
    formula = ast.unparse(translator.visit(ast.parse(spec.compute.strip()))).splitlines()
    dims = list(_dims(operator))
    derived = [
        f"{name} = {ast.unparse(translator.visit(ast.parse(attr.value.strip(), mode='eval')))}"
        for name, attr in spec.attrs.items()
        if attr.value is not None and name in translator.read
    ]
    called = sorted(translator.called)
    view = _View(
        spec,
        snake_case(spec.name),
        {name: f"_{name}" if name in _OWN else f"_mapped({_BEYOND_NUMPY.get(name, f'_np.{name}')})" for name in called},
        [name for name in called if name in _OWN],
        translator.read | set(re.findall(r"\w+", " ".join(dims))),
        {dtype.code: dtype.value for dtype in DType},
        [*dims, *derived, *formula],
        spec.body.path(spec.body.golden.rpartition(":")[0]).read_text("utf-8-sig") if spec.body else "",
    )
    return render_template("package/ops_math/golden.py", view)


class _Translator(ast.NodeTransformer):
    """Functions and constants move out of the way of the spec's names, which may be the same."""

    def __init__(self, spec: Spec) -> None:
        tree = ast.parse(spec.compute.strip())
        stored = {each.id for each in ast.walk(tree) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)}
        self._names = {*spec.inputs, *spec.attrs, *spec.dtypes, *stored}
        self._limits = {name: tensor.ends for name, tensor in spec.inputs.items() if tensor.ends}
        self.called: set[str] = set()
        self.read: set[str] = set()

    def visit_Call(self, node: ast.Call) -> ast.expr:
        name = ast.unparse(node.func)
        self.called.add(name)
        limit = [ast.parse(self._limits[ast.unparse(node.args[0])], mode="eval").body] if name == "groups" else []
        function = ast.Attribute(ast.Name("_f"), name)
        return ast.Call(function, list(map(self.visit, node.args + limit)), list(map(self.visit, node.keywords)))

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        self.generic_visit(node)
        if isinstance(target := node.targets[0], ast.Subscript):  # a group's slice of an output
            node.value = ast.Call(ast.Name("_stored"), [node.value, ast.Attribute(target.value, "dtype")], [])
        return node

    def visit_Name(self, node: ast.Name) -> ast.expr:
        self.read.add(node.id)
        if node.id in self._names:
            return node
        if node.id in DTYPE_NAMES:
            return ast.Constant(DTYPE_NAMES[node.id].value)
        return ast.Attribute(ast.Name("_np"), node.id) if node.id in _CONSTANTS else node


def _dims(operator: Operator) -> Iterator[str]:
    for step in rules.bindings(operator):
        line = f"{_python(operator.spec, step.target)} = {_python(operator.spec, step.value)}"
        yield from [line] if step.when is host.TRUE else [f"if {_python(operator.spec, step.when)}:", f"    {line}"]


def _python(spec: Spec, value: Node) -> str:
    args = [_python(spec, arg) for arg in value.args]
    match value.op:
        case "const":
            return repr(value.value.value if isinstance(value.value, DType) else value.value)
        case "shape":
            return f"{value.value}{'.members[0]' * spec.inputs[value.value].list}.shape"
        case "absent":
            return f"({value.value} is None)"
        case "count":
            return f"len({value.value}.members)"
        case "tuple":
            return f"({''.join(f'{arg}, ' for arg in args)})"
        case "dim" | "run" | "attr" | "typevar":
            return str(value.value or "_common_dims")
    return _HOST_CODE[value.op].format(*args) if value.op in _HOST_CODE else f"_np.{value.op}({', '.join(args)})"
