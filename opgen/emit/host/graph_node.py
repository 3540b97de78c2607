"""The header that tells a graph's node its output shapes, and whether it falls back, while some dims are unknown.

It prints the call's own expressions over the types of `graph_dims.h`. What reads no shape is printed as for the call.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from opgen.emit.host import rules
from opgen.emit.host.members import Members
from opgen.emit.host.rules import Assignment
from opgen.emit.host.shapes import shape_of
from opgen.emit.host_expression import SEQUENCE_HELPERS, VIEW_HELPERS, host_code, includes
from opgen.emit.names import Names, names_of
from opgen.emit.templating import render_template
from opgen.formula import host
from opgen.formula.graph import Host, Level, Node, node, walk
from opgen.formula.lists import MEMBER
from opgen.formula.operator import Operator
from opgen.formula.ops import SHAPE_OPS
from opgen.formula.sequences import depends_on, free_elements

_TYPES = {Host.BOOL: "Dim", Host.INT: "Dim", Host.INTS: "Dims"}
_HELPERS = {
    **{op: name for op, name in VIEW_HELPERS.items() if op in (*SHAPE_OPS, "range", "part", "each", "repeated")},
    **{op: SEQUENCE_HELPERS[op] for op in ("len", "product", "item", "trim", "chain", "broadcast")},
    "tuple": "Listed",
    "if": "Choice",
    "where": "Choice",
    "and": "And",
    "or": "Or",
    "add": "Add",
    "multiply": "Multiply",
    "floor_divide": "FloorDivide",
}
"""These can say something of a result whose operands are not all known. Any other op needs all of its own."""
_FIRST_LISTED = {"tuple": 0, "chain": 0, "broadcast": 0, "joined": 1}  # of the arguments that stand in braces
_FALLS_BACK = node("falls_back", (), Host.BOOL, level=Level.HOST)
_OWN_WORDS = ("fallsBack", "largest", "outputs", "symbols")
_VIEW_CALL = re.compile(rf"(?<!::)\b({'|'.join(VIEW_HELPERS.values())})\(")


@dataclass(frozen=True)
class _Shape:
    name: str
    is_list: bool


@dataclass(frozen=True)
class _View:
    names: Names
    guard: str
    includes: Sequence[str]
    inputs: Sequence[_Shape]
    outputs: Sequence[_Shape]
    bindings: Sequence[str]
    inference: Sequence[str]
    reads_call: bool
    makes_lists: bool
    has_fallback: bool


def files(operator: Operator, members: Members) -> dict[str, str]:
    spec, names, fallback = operator.spec, names_of(operator.spec), operator.analysis.fallback
    printer = _Printer(members)
    bindings = [f"Dim {name};" for name in members.dims.values()] + [f"Dims {name};" for name in members.runs.values()]
    for step in rules.agreements(operator):
        bindings += printer.statements([step], merges=True)
    inference = [
        f"std::vector<Dims> {name}(members);" if output in members.lists else f"Dims {name};"
        for output, name in members.shapes.items()
        if output not in spec.inputs
    ]
    steps = [step for step in rules.inference(operator, members) if isinstance(step, Assignment)]
    inference += printer.statements(steps + ([Assignment(_FALLS_BACK, fallback.value)] if fallback else []))
    code = "\n".join([*bindings, *inference])
    shapes = {name: _Shape(member, name in members.lists) for name, member in members.shapes.items()}
    path = f"op_host/{names.snake}_node.h"
    view = _View(
        names,
        names.guard(path),
        [*includes([code]), '"graph_views.h"' if _VIEW_CALL.search(code) else '"graph_dims.h"'],
        [shapes[name] for name in members.input_shapes],
        [shapes[name] for name in spec.outputs],
        bindings,
        inference,
        reads_call=bool(members.input_shapes) or "call." in code,
        makes_lists=members.makes_lists,
        has_fallback=fallback is not None,
    )
    return {path: render_template("op_host/node.h", view)}


class _Printer:
    def __init__(self, members: Members) -> None:
        self._lists = members.lists
        self._scope = members.scope()
        for word in _OWN_WORDS:
            self._scope.claim(word)
        self._exact = members.variables("call.")
        self._targets = {leaf: code for leaf, code in members.variables().items() if leaf.op in ("dim", "run")}
        self._targets |= {shape_of(name): member for name, member in members.shapes.items()}
        self._targets[_FALLS_BACK] = "fallsBack"
        self._leaves = dict(self._targets)
        for name in (*self._lists.inputs, *self._lists.outputs):
            self._leaves[shape_of(name)] = f"Member({members.shapes[name]}, member)"
            self._exact[node("count", (), Host.INT, name, Level.HOST)] = f"opcall::Length({members.shapes[name]})"
        self._reads_shape: dict[Node, bool] = {}
        self._is_partial: dict[Node, bool] = {}  # it reads a shape, or the item of a comprehension
        self._varies: dict[Node, bool] = {}  # from member to member

    def statements(self, steps: Sequence[Assignment], *, merges: bool = False) -> list[str]:
        """With `merges`, a target keeps what was known of it."""
        roots = [root for step in steps for root in (step.when, step.value)]
        self._survey([*roots, *(step.target for step in steps)])
        shared, named = self._worth_naming(roots), dict(self._leaves)
        lines: list[str] = []
        for step in steps:
            own = [step.when, step.value]
            lines += self._locals(own, shared, named, of_member=False)
            inner = dict(named)
            body = list(self._locals(own, shared, inner, of_member=True))
            target = self._targets[step.target] + "[member]" * self._varies[step.target]
            value = self._code(step.value, shared, inner)
            assignment = f"{target} = Merged({value}, {target});" if merges else f"{target} = {value};"
            if step.when is not host.TRUE:
                holds = self._code(step.when, shared, inner) + ".Is(1)" * self._is_partial[step.when]
                assignment = f"if ({holds}) {{\n{assignment}\n}}"
            if any(self._varies[part] for part in (step.target, *own)):
                count = self._targets[step.target] if self._varies[step.target] else self._first_list()
                lines += [f"for (int64_t member = 0; member < opcall::Length({count}); ++member) {{", *body]
                lines += [assignment, "}"]
            else:
                lines.append(assignment)
        return lines

    def _first_list(self) -> str:
        return self._targets[shape_of(self._lists.inputs[0])]

    def _survey(self, roots: Sequence[Node]) -> None:
        for part in walk(roots, stop=self._is_partial.__contains__):
            if part not in self._is_partial:
                is_member = part is MEMBER or (part.op == "shape" and part.value in self._lists)
                self._reads_shape[part] = part in self._leaves or any(self._reads_shape[arg] for arg in part.args)
                self._is_partial[part] = self._reads_shape[part] or bool(free_elements(part))
                self._varies[part] = is_member or (
                    part.op != "joined_members" and any(self._varies[arg] for arg in part.args)
                )

    def _has_helper(self, value: Node) -> bool:
        return value.op in _HELPERS and all(part.type in _TYPES for part in (value, *value.args))

    def _operands(self, value: Node) -> list[Node]:
        """What must be known for an op without a helper: the nearest integers and shapes that may not be."""

        def is_operand(part: Node) -> bool:
            return not self._is_partial[part] or (part.type in _TYPES and free_elements(part) <= free_elements(value))

        return [part for part in walk(value.args, stop=is_operand) if is_operand(part) and self._is_partial[part]]

    def _worth_naming(self, roots: Sequence[Node]) -> set[Node]:
        uses = Counter(roots)
        for part in walk(roots):
            if self._is_partial[part] and part.type in _TYPES:
                uses.update(part.args if self._has_helper(part) else 2 * self._operands(part))
        return {part for part, count in uses.items() if count > 1 and self._is_partial[part]}

    def _locals(
        self, roots: Sequence[Node], shared: set[Node], named: dict[Node, str], *, of_member: bool
    ) -> Iterator[str]:
        def is_passed(part: Node) -> bool:
            return part in named or (of_member and not self._varies[part])

        bound = {id(part) for part in named if part.op == "element"}
        for part in walk(roots, stop=is_passed):
            is_due = self._varies[part] == of_member and free_elements(part) <= bound
            if part in shared and part not in named and is_due:
                code = self._code(part, shared, named)
                named[part] = self._scope.new("shape" if part.type is Host.INTS else "term")
                yield f"const {_TYPES[Host(part.type)]} {named[part]} = {code};"

    def _code(self, root: Node, shared: set[Node], named: dict[Node, str]) -> str:
        def is_whole(part: Node) -> bool:
            return part in named or not self._is_partial[part] or part.op in ("joined_members", "each")

        printed: dict[Node, str] = {}
        for part in walk([root], stop=lambda part: is_whole(part) or not self._has_helper(part)):
            if part in named:
                printed[part] = named[part]
            elif not self._is_partial[part]:
                printed[part] = host_code(part, self._exact)
            elif part.op == "joined_members":
                printed[part] = self._join(part, shared, named)
            elif part.op == "each" and self._has_helper(part):
                printed[part] = self._each(part, shared, named)
            elif self._has_helper(part):
                args = [printed[arg] for arg in part.args]
                if (first := _FIRST_LISTED.get(part.op)) is not None:
                    args[first:] = [f"{{{', '.join(args[first:])}}}"]
                printed[part] = f"{_HELPERS[part.op]}({', '.join(args)})"
            else:
                printed[part] = self._if_all_known(part, named)
        return printed[root]

    def _join(self, value: Node, shared: set[Node], named: dict[Node, str]) -> str:
        axis, count, shape = value.args
        inner = dict(named)
        body = "".join(self._locals([shape], shared, inner, of_member=True))
        index = "int64_t member" if self._varies[shape] else "int64_t"
        each = f"[&]({index}) -> Dims {{ {body}return {self._code(shape, shared, inner)}; }}"
        return f"JoinedMembers({self._code(axis, shared, named)}, {self._code(count, shared, named)}, {each})"

    def _each(self, value: Node, shared: set[Node], named: dict[Node, str]) -> str:
        element, body = value.args
        inner = {known: code for known, code in named.items() if not depends_on(known, element)}
        name = inner[element] = self._scope.new(element.value)
        lines = [line for varies in (False, True) for line in self._locals([body], shared, inner, of_member=varies)]
        parameter = f"const Dim& {name}" if depends_on(body, element) else "const Dim&"
        each = f"[&]({parameter}) -> Dims {{ {''.join(lines)}return {self._code(body, shared, inner)}; }}"
        return f"Each({self._code(element.args[0], shared, named)}, {each})"

    def _if_all_known(self, value: Node, named: dict[Node, str]) -> str:
        operands, kind = self._operands(value), _TYPES[Host(value.type)]
        known = " && ".join(f"{named[each]}.IsKnown()" for each in operands)
        code = host_code(value, self._exact | {each: f"{named[each]}.Value()" for each in operands})
        return f"({known} ? {kind}({code}) : {kind}())"
