"""Prints a value that the host knows as a C++11 expression.

Every expression has a value for all operands: the helpers wrap, and give 0 for a division by zero or an index out of
range. So a shared subexpression may be computed ahead of the condition that guards it, or of the check that refuses it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.emit import host_functions as cpp
from opgen.emit.host_functions import Binding, Code, cpp_type
from opgen.emit.names import Scope
from opgen.formula.functions import FUNCTIONS
from opgen.formula.graph import Host, Node, walk
from opgen.formula.host import is_beyond_int64
from opgen.formula.ranges import can_overflow
from opgen.formula.sequences import depends_on, free_elements

__all__ = [
    "SEQUENCE_HELPERS",
    "VIEW_HELPERS",
    "Local",
    "cpp_type",
    "host_code",
    "host_locals",
    "host_statements",
    "includes",
    "plain_code",
    "unqualified",
]

_MOST_REPEATED_NODES = 24  # in one expression, before its shared parts get names
VIEW_HELPERS = {
    op: op.title().replace("_", "")
    for op in (
        "range",
        "part",
        "reduced",
        "divided",
        "sliced",
        "strided_shape",
        "indexed",
        "expanded",
        "spliced",
        "windowed",
        "reshaped",
        "transposed",
        "joined",
        "joined_members",
        "each",
        "most_in_rounds",
        "stretches",
        "fills",
        "are_axes",
        "repeated",
        "nonzero",
        "shifts_by_axis",
        "has_bad_axis",
        "has_bad_size",
    )
}
SEQUENCE_HELPERS = {
    **VIEW_HELPERS,
    "len": "Length",
    "product": "ElementCount",
    "item": "Item",
    "contains": "Contains",
    "trim": "Trim",
    "chain": "Concatenate",
    "broadcast": "Broadcast",
    "is_shape": "IsShape",
    "is_list_length": "IsListLength",
    "any_negative": "AnyNegative",
}
_NUMBER_HELPERS = (
    *(cpp.INTEGER_HELPERS | cpp.WRAPPING_HELPERS).values(),
    *cpp.OVERFLOW_HELPERS.values(),
    *cpp.FLOAT_HELPERS.values(),
    *("Saturate", "BitCast", r"RoundTo\w+"),
)
_HEADERS = {
    "<cmath>": re.compile(r"\bHUGE_VAL|\bstd::(?!strcmp|vector)\w+\("),
    "<cstring>": re.compile(r"\bstd::strcmp\("),
    '"{}host_views.h"': re.compile(rf"\bopcall::({'|'.join(VIEW_HELPERS.values())})\b"),
    '"{}host_lists.h"': re.compile(r"\bopcall::(SumOverMembers|HoldsForMembers)\b"),
    '"{}host_numbers.h"': re.compile(rf"\bopcall::({'|'.join(_NUMBER_HELPERS)})\b"),
}
_BOUND = ("element", "round_index")  # these have a value only inside a loop
_LOOPS = ("joined_members", "each", "most_in_rounds")
_MEMBER = re.compile(r"\bmember\b")
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')


@dataclass(frozen=True)
class Local:
    type: str
    name: str
    code: str


def host_code(value: Node, variables: Mapping[Node, str]) -> str:
    """`variables` has the C++ for the leaves, and for any other node that is already in a variable."""
    order = list(walk([value], stop=variables.__contains__))
    sizes: dict[Node, int] = {}
    for part in order:
        sizes[part] = 0 if part in variables or not part.args else 1 + sum(sizes[arg] for arg in part.args)
    if sizes[value] <= len(order) + _MOST_REPEATED_NODES:
        return _print(value, variables).text
    named = dict(variables)
    scope = Scope(re.findall(r"\w+", " ".join(variables.values())))
    # A join has a `member` of its own, so it is named before anything that is for the member in hand.
    joins = {part: "joined" for part in order if part.op == "joined_members" and part not in variables}
    shared = host_locals([value], named, scope, joins)
    shared += host_locals([value], named, scope, in_member_loop=True)
    body = "".join(f"const {local.type} {local.name} = {local.code}; " for local in shared)
    return f"[&]() -> {cpp_type(value.type)} {{ {body}return {_print(value, named).text}; }}()"


def host_locals(
    roots: Iterable[Node],
    variables: dict[Node, str],
    scope: Scope,
    hints: Mapping[Node, str] | None = None,
    *,
    in_member_loop: bool = False,
) -> list[Local]:
    """Gives a variable to each node under the roots that has a hint or is worth sharing, and adds it to `variables`."""
    roots, hints = list(roots), hints or {}
    order = [part for part in walk(roots, stop=variables.__contains__) if part not in variables and part.args]
    uses = Counter([*roots, *(arg for part in order for arg in part.args)])
    found = []
    per_member = {leaf for leaf, code in variables.items() if not in_member_loop and _varies(leaf, code)}
    bound = {id(leaf) for leaf in variables if leaf.op in _BOUND}
    for part in order:
        if part.op != "joined_members" and not per_member.isdisjoint(part.args):
            per_member.add(part)  # it has a value only inside a loop over the members
            continue
        if not free_elements(part) <= bound:
            continue  # likewise, inside a comprehension
        is_small = part.op not in FUNCTIONS and all(not arg.args or arg in variables for arg in part.args)
        if part in hints or (uses[part] > 1 and not (is_small and part.op != "broadcast")):
            name = scope.new(hints.get(part) or _noun(part))
            found.append(Local(cpp_type(part.type).removeprefix("const "), name, _print(part, variables).text))
            variables[part] = name
    return found


def host_statements(roots: Sequence[Node], variables: dict[Node, str], scope: Scope) -> tuple[list[str], list[str]]:
    """For a kernel, which has no lambdas: some statements, and the code for each root after them.

    A comprehension is a loop. What has been given a name is added to `variables`.
    """
    lines: list[str] = []

    def declare(values: Sequence[Node]) -> None:
        shared = host_locals(values, variables, scope, in_member_loop=True)
        lines.extend(f"const {local.type} {local.name} = {local.code};" for local in shared)

    bound = {id(leaf) for leaf in variables if leaf.op in _BOUND}
    for part in walk(roots, stop=variables.__contains__):
        if part.op == "each" and part not in variables and free_elements(part) <= bound:
            element, body = part.args
            declare([sequence := element.args[0]])
            made, item = scope.new("items"), scope.new(element.value)
            inner, (more,) = host_statements([body], _within(element, item, variables), scope.child())
            declaration = f"{'' if depends_on(body, element) else '[[maybe_unused]] '}const {cpp_type(element.type)}"
            lines += [
                f"{cpp_type(part.type)} {made};",
                f"for ({declaration} {item} : {_print(sequence, variables).text}) {{",
                *inner,
                f"{made} = opcall::Concatenate({made}, {more});",
                "}",
            ]
            variables[part] = made
        elif part.op == "most_in_rounds" and part not in variables and free_elements(part) <= bound:
            index, count, body = part.args
            declare([count])
            most, turn = scope.new("most"), scope.new(index.value.name)
            inner, (own,) = host_statements([body], _within(index, turn, variables), scope.child())
            lines += [
                f"int64_t {most} = 0;",
                f"for (int64_t {turn} = 0; {turn} < {_print(count, variables).within(Binding.ATOM)}; ++{turn}) {{",
                *inner,
                f"{most} = Max<int64_t>({most}, {own});",
                "}",
            ]
            variables[part] = most
    declare(roots)
    return lines, [_print(root, variables).text for root in roots]


def plain_code(value: Node, variables: Mapping[Node, str]) -> str:
    """Of a value for which `host_statements` has been called."""
    return _print(value, variables).text


def includes(code: Iterable[str], folder: str = "") -> list[str]:
    """What printed code needs beyond the call's header. `folder` leads from the including file to op_host."""
    text = _STRING.sub('""', "\n".join(code))
    return [header.format(folder) for header, pattern in _HEADERS.items() if pattern.search(text)]


def unqualified(code: str) -> str:
    """Printed code as it reads inside the helpers' own namespace."""
    return re.sub(rf"({_STRING.pattern})|\bopcall::", r"\1", code)


def _varies(leaf: Node, code: str) -> bool:
    """Whether it has a value only inside a loop over the members or the groups."""
    return leaf.op == "loop" or bool(_MEMBER.search(code))


def _noun(value: Node) -> str:
    if value.op in FUNCTIONS and FUNCTIONS[value.op].noun:
        return FUNCTIONS[value.op].noun
    if value.type is Host.INTS:
        return "reduced_shape" if value.op == "reduced" else "shape"
    return "holds" if value.type is Host.BOOL else "term"


def _print(root: Node, variables: Mapping[Node, str]) -> Code:
    printed: dict[Node, Code] = {}
    for part in walk([root], stop=lambda part: part in variables or part.op in _LOOPS):
        if part in variables:
            text = variables[part]
            printed[part] = Code(text, Binding.PREFIX if text.startswith("!") else Binding.ATOM)
        elif part.op == "joined_members":
            axis, count, shape = (host_code(arg, variables) for arg in part.args)
            index = "int64_t member" if _MEMBER.search(shape) else "int64_t"
            printed[part] = Code(f"opcall::JoinedMembers({axis}, {count}, [&]({index}) {{ return {shape}; }})")
        elif part.op == "each":
            printed[part] = _each(part, variables)
        elif part.op == "most_in_rounds":
            printed[part] = _most_in_rounds(part, variables)
        else:
            printed[part] = _one(part, [printed[arg] for arg in part.args], printed, variables)
    return printed[root]


def _each(value: Node, variables: Mapping[Node, str]) -> Code:
    element, body = value.args
    name = Scope(re.findall(r"\w+", " ".join(variables.values()))).new(element.value)
    inner = _within(element, name, variables)
    parameter = "opcall::Dim" if element.type is Host.INT else cpp_type(element.type)
    parameter += f" {name}" if depends_on(body, element) else ""
    items = host_code(element.args[0], variables)
    return Code(f"opcall::Each({items}, [&]({parameter}) {{ return {host_code(body, inner)}; }})")


def _most_in_rounds(value: Node, variables: Mapping[Node, str]) -> Code:
    index, count, body = value.args
    name = Scope(re.findall(r"\w+", " ".join(variables.values()))).new(index.value.name)
    parameter = f"int64_t {name}" if depends_on(body, index) else "int64_t"
    each = host_code(body, _within(index, name, variables))
    return Code(
        f"opcall::MostInRounds({host_code(count, variables)}, [&]({parameter}) -> int64_t {{ return {each}; }})"
    )


def _within(element: Node, name: str, variables: Mapping[Node, str]) -> dict[Node, str]:
    """What has a name for an item of another comprehension over the same list is not for this one."""
    return {known: code for known, code in variables.items() if not depends_on(known, element)} | {element: name}


def _one(value: Node, args: list[Code], printed: Mapping[Node, Code], variables: Mapping[Node, str]) -> Code:
    match value.op:
        case "const":
            return cpp.literal(value.value, value.type)
        case "cast":
            return cpp.conversion(args[0], value.args[0].type, value.type)
        case "view":
            return cpp.call(f"opcall::BitCast<{cpp_type(value.type)}>", _typed(value.args[0], args[0]))
        case "if" | "where":
            chosen = _typed(value.args[1], args[1]) if value.args[2].op == "const" else args[1]
            test, chosen_text = (part.within(Binding.LOGIC) for part in (args[0], chosen))
            return Code(f"{test} ? {chosen_text} : {args[2].text}", Binding.CHOICE)
        case "tuple":
            return Code(f"{cpp_type(value.type)}{{{', '.join(arg.text for arg in args)}}}")
        case "not" if args[0].binding is Binding.PREFIX and args[0].text.startswith("!"):
            return Code(args[0].text[1:])
        case "not" if value.args[0].op in ("equal", "not_equal") and value.args[0] not in variables:
            test_node = value.args[0]
            opposite = "not_equal" if test_node.op == "equal" else "equal"
            return _comparison(opposite, test_node.args, [printed[arg] for arg in test_node.args])
        case "overflows":
            return cpp.call(f"opcall::{cpp.OVERFLOW_HELPERS[value.value]}", *args)
        case op if op in SEQUENCE_HELPERS:
            return cpp.call(f"opcall::{SEQUENCE_HELPERS[op]}", *args)
        case op if op in cpp.INFIX and cpp.INFIX[op][1] is Binding.COMPARISON:
            return _comparison(op, value.args, args)
    return _arithmetic(value, args)


def _typed(value: Node, code: Code) -> Code:
    """An integer literal would be an int, whatever type it stands for."""
    is_integer = value.type is Host.INT or (isinstance(value.type, DType) and value.type.is_integer)
    return Code(f"{cpp_type(value.type)}{{{code.text}}}") if value.op == "const" and is_integer else code


def _comparison(op: str, operands: tuple[Node, ...], args: list[Code]) -> Code:
    if operands[0].type is Host.STR:
        return cpp.infix(op, cpp.call("std::strcmp", *args), Code("0"))
    beyond = list(map(is_beyond_int64, operands))
    if any(beyond):  # such a constant exceeds every int64
        return cpp.literal(FUNCTIONS[op].fold(*beyond), Host.BOOL)
    return cpp.infix(op, *args)


def _arithmetic(value: Node, args: list[Code]) -> Code:
    type_ = value.args[0].type
    if value.op in cpp.WRAPPING_HELPERS and (can_overflow(value) or type_ in (DType.INT64, DType.UINT32)):
        wrapped = cpp.call(f"opcall::{cpp.WRAPPING_HELPERS[value.op]}", *args)
        return cpp.static_cast("uint32_t", wrapped) if type_ is DType.UINT32 else wrapped
    if not isinstance(type_, DType) or type_.size == 8 or value.type is DType.BOOL:
        return cpp.function(value.op, type_, args)
    # Computed widely, and then rounded or wrapped.
    wide = cpp.static_cast("double" if type_.is_float else "int64_t", args[0])
    return cpp.static_cast(cpp_type(value.type), cpp.function(value.op, type_, [wide, *args[1:]]))
