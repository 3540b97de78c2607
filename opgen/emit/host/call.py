"""The header in which an operator's checks and shape inference exist once, for all of its host code to share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from opgen.emit.host import list_rules, rules
from opgen.emit.host.list_rules import Resize
from opgen.emit.host.members import Members
from opgen.emit.host.rules import Assignment, Refusal
from opgen.emit.host_expression import Local, cpp_type, host_code, host_locals, includes, unqualified
from opgen.emit.names import Names, names_of
from opgen.emit.templating import render_template
from opgen.formula import host
from opgen.formula.graph import Host, Node, walk
from opgen.formula.operator import Operator
from opgen.formula.scope import attr_type

_INITIAL = {"float": "0.0", "int": "0", "bool": "false", "str": '""'}
_SYMBOLIC = {
    *(
        "if",
        "where",
        "tuple",
        "not",
        "and",
        "or",
        "equal",
        "not_equal",
        "less",
        "less_equal",
        "greater",
        "greater_equal",
    ),
    *("add", "subtract", "multiply", "negative", "floor_divide", "remainder", "minimum", "maximum"),
    *(
        "len",
        "product",
        "item",
        "contains",
        "trim",
        "chain",
        "broadcast",
        "range",
        "part",
        "each",
        "element",
        "repeated",
    ),
    *("reduced", "divided", "sliced", "strided_shape", "indexed", "expanded", "reshaped", "transposed"),
    *("joined", "joined_members", "spliced", "windowed"),
}


@dataclass(frozen=True)
class Member:
    type: str
    name: str
    initial: str = ""


@dataclass(frozen=True)
class Step:
    """An assignment, which may have a condition; or a condition and the message with which it refuses a call."""

    when: str
    target: str = ""
    value: str = ""
    message: str = ""
    members: str = ""  # the length of the lists for each member of which it is taken


@dataclass(frozen=True)
class Body:
    locals: Sequence[Local]
    steps: Sequence[Step]

    @property
    def loops(self) -> list[tuple[str, list[Step]]]:
        return [(members, list(steps)) for members, steps in groupby(self.steps, key=lambda step: step.members)]


@dataclass(frozen=True)
class CallView:
    names: Names
    guard: str
    includes: Sequence[str]
    given: Sequence[Member]
    found: Sequence[Member]
    lengths: Body  # of the input lists
    bindings: Body
    checks: Body
    inference: Body


def files(operator: Operator, members: Members) -> dict[str, str]:
    names = names_of(operator.spec)
    path = f"op_host/{names.snake}_call.h"
    bodies = (
        _body(list(list_rules.input_checks(members.lists)), members, share=False),
        _body(rules.bindings(operator), members, share=False, index="0"),
        _body(list(rules.checks(operator, members)), members),
        _body([*list_rules.output_lengths(operator), *rules.inference(operator, members)], members),
    )
    code = [text for body in bodies for step in body.steps for text in (step.when, step.value)]
    code += [local.code for body in bodies for local in body.locals]
    inside = map(_unqualified, bodies)
    headers = includes(code)
    if members.lists or any("IsListLength" in text for text in code):
        headers.append('"host_lists.h"')
    view = CallView(names, names.guard(path), headers, _given(members), _found(members), *inside)
    return {path: render_template("op_host/call.h", view)}


def symbolic_view(operator: Operator, members: Members) -> CallView | None:
    """The call without its checks, for sizes of a type `Dim`. None if its shapes need more than `_SYMBOLIC` has."""
    bindings = rules.bindings(operator)
    lengths = list(list_rules.output_lengths(operator))
    steps = [step for step in [*lengths, *rules.inference(operator, members)] if isinstance(step, Assignment | Resize)]
    roots = [
        root
        for step in (*bindings, *steps)
        for root in ([step.length] if isinstance(step, Resize) else [step.when, step.value])
    ]
    for part in walk(roots):
        if part.args and (part.op not in _SYMBOLIC or part.type in (Host.FLOAT, Host.FLOATS)):
            return None

    def typed(member: Member) -> Member:
        return replace(member, type="Dim") if member.type == "int64_t" else member

    nothing, inference = Body([], []), _unqualified(_body(steps, members))
    inference = Body(
        [replace(local, type="auto") for local in inference.locals],
        [replace(step, value=step.value.replace("Shapes(", "BlankShapes(", 1)) for step in inference.steps],
    )
    bound = _unqualified(_body(bindings, members, share=False, index="0"))
    found = list(map(typed, _found(members)))
    return CallView(names_of(operator.spec), "", [], _given(members), found, nothing, bound, nothing, inference)


def _unqualified(body: Body) -> Body:
    return Body(
        [Local(unqualified(local.type), local.name, unqualified(local.code)) for local in body.locals],
        [
            replace(step, when=unqualified(step.when), value=unqualified(step.value), members=unqualified(step.members))
            for step in body.steps
        ],
    )


def _given(members: Members) -> list[Member]:
    spec = members.spec
    given = [_shape(members, name) for name in members.input_shapes]
    given += [Member("Shape", member) for member in members.strides.values()]
    # Only aclnn knows of an absent output. To the kernel every output is there.
    given += [
        Member("bool", member, "false" if name in spec.inputs else "true") for name, member in members.presence.items()
    ]
    given += [Member("int32_t", member, "0") for member in members.dtypes.values()]
    for name, member in members.attrs.items():
        kind = spec.attrs[name].type
        given.append(Member(unqualified(cpp_type(attr_type(kind))), member, _INITIAL.get(kind, "")))
    return given


def _found(members: Members) -> list[Member]:
    return [
        *(Member("int64_t", member, "0") for member in members.dims.values()),
        *(Member("Shape", member) for member in members.runs.values()),
        *(_shape(members, name) for name in members.shapes if name not in members.spec.inputs),
    ]


def _shape(members: Members, name: str) -> Member:
    return Member("Shapes" if name in members.lists else "Shape", members.shapes[name])


def _body(
    steps: Sequence[Assignment | Refusal | Resize], members: Members, share: bool = True, index: str = "member"
) -> Body:
    variables = members.variables(index=index)
    assignments = [step for step in steps if isinstance(step, Assignment)]
    targets = {step.target for step in assignments}
    roots = [step.when for step in steps if not isinstance(step, Resize)] + [step.value for step in assignments]
    # Locals come first, so none may read what the steps assign.
    early = [root for root in roots if share and targets.isdisjoint(walk([root]))]
    shared = host_locals(early, variables, members.scope())

    def code(value: Node) -> str:
        return "" if value is host.TRUE else host_code(value, variables)

    def loop(*values: Node) -> str:
        counts = members.lists.counts(*values) if index == "member" else []
        return code(counts[0]) if counts else ""

    def printed(step: Assignment | Refusal | Resize) -> Step:
        match step:
            case Resize():
                return Step("", members.shapes[step.name], f"Shapes({code(step.length)})")
            case Refusal():
                return Step(code(step.when) or "true", message=step.message, members=loop(step.when))
        members_taken = loop(step.target, step.when, step.value)
        return Step(code(step.when), variables[step.target], code(step.value), members=members_taken)

    return Body(shared, [printed(step) for step in steps])
