"""Indices as statements for the scalar unit. The host's printer already knows the formula's rules for integers."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from opgen.dtypes import DType
from opgen.emit.escaping import cpp_comment
from opgen.emit.host_expression import cpp_type, host_locals, plain_code
from opgen.emit.names import Scope
from opgen.formula.analysis import Statement
from opgen.formula.functions import FUNCTIONS, MIRRORED
from opgen.formula.graph import Host, Level, Node, const, node, walk
from opgen.lower.conversions import scalar_type
from opgen.lower.selection import Field
from opgen.plan.model import is_tile

Reading = Callable[[Node, Sequence[str]], str]
"""The code that reads a tile's element, given that of its indices, if it has any."""


def scalars_in(indices: Iterable[Node]) -> dict[Node, Node]:
    """For each host value and each uniform input, the node by which a lowered program would have it."""
    found = {}
    for value in walk(indices, stop=_is_given):
        if value.op == "input" and value.level is Level.UNIFORM:
            found[value] = node("uniform", (), scalar_type(value.dtype), value.value, Level.UNIFORM)
        elif _is_given(value) and value.op != "const":
            dtype = DType.BOOL if value.type is Host.BOOL else value.dtype
            found[value] = node("field", (), dtype, Field(value), Level.HOST)
    return found


def index_code(
    indices: Sequence[Node], statements: Sequence[Statement], scalars: Mapping[Node, str], read: Reading, scope: Scope
) -> tuple[list[str], list[str]]:
    """Some statements, and the code for each index after them."""
    new = _printable(indices)
    roots = [new[index] for index in indices]
    variables = {value: _as_own_type(value, each, scalars[each]) for value, each in scalars_in(roots).items()}
    named = {new[each.value]: each for each in reversed(statements) if each.value in new}
    reached, lines = list(walk(roots, stop=_is_given)), list[str]()
    sources = {value.args[0] for value in reached if value.op == "gather"}
    for value in reached:
        is_read = value.op == "gather" or is_tile(value)
        if value in variables or _is_given(value) or not (is_read or value in named) or value in sources:
            continue
        operands = value.args[1:] if value.op == "gather" else value.args
        lines += _shared(operands, variables, scope)
        if is_read:
            source = value.args[0] if value.args else value
            code, hint = read(source, [plain_code(each, variables) for each in operands]), source.value
        else:
            code, hint = plain_code(value, variables), ""
        lines += [cpp_comment(named[value].text)] if value in named else []
        variables[value] = scope.new(named[value].name if value in named else hint)
        lines.append(f"const {cpp_type(value.type)} {variables[value]} = {code};")
    return [*lines, *_shared(roots, variables, scope)], [plain_code(root, variables) for root in roots]


def _shared(values: Sequence[Node], variables: dict[Node, str], scope: Scope) -> list[str]:
    return [f"const {each.type} {each.name} = {each.code};" for each in host_locals(values, variables, scope)]


def _is_given(value: Node) -> bool:
    return value.level < Level.UNIFORM


def _as_own_type(value: Node, scalar: Node, code: str) -> str:
    return code if cpp_type(scalar.type) == cpp_type(value.type) else f"static_cast<{cpp_type(value.type)}>({code})"


def _printable(indices: Sequence[Node]) -> dict[Node, Node]:
    """Without views, which between integers are casts, and without comparisons that a compiler would warn of."""
    new: dict[Node, Node] = {}
    for value in walk(indices, stop=_is_given):
        args = value.args if _is_given(value) else tuple(new[arg] for arg in value.args)
        if _is_given(value):
            new[value] = value
        elif value.op in MIRRORED and (answer := _foregone(value.op, *args)) is not None:
            new[value] = const(answer, DType.BOOL)
        elif value.op == "where" and args[0].op == "const":
            new[value] = args[1] if args[0].value else args[2]
        else:
            new[value] = node("cast" if value.op == "view" else value.op, args, value.type, value.value, value.level)
    return new


def _foregone(op: str, left: Node, right: Node) -> bool | None:
    fold = FUNCTIONS[op].fold
    if left is right:
        return bool(fold(0, 0))
    if op in ("equal", "not_equal") or "const" not in (left.op, right.op):
        return None
    limits = (0, 1) if left.type is DType.BOOL else left.dtype.limits
    answers = {bool(fold(*(each.value if each.op == "const" else end for each in (left, right)))) for end in limits}
    return answers.pop() if len(answers) == 1 else None
