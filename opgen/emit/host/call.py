"""The header in which an operator's checks and shape inference exist once, for all of its host code to share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from opgen.emit.host import rules
from opgen.emit.host.members import Members
from opgen.emit.host.rules import Assignment, Refusal
from opgen.emit.host_expression import Local, cpp_type, host_code, host_locals, includes, unqualified
from opgen.emit.names import Names, names_of
from opgen.emit.templating import render_template
from opgen.formula import host
from opgen.formula.graph import Node, walk
from opgen.formula.operator import Operator
from opgen.formula.scope import attr_type

_INITIAL = {"float": "0.0", "int": "0", "bool": "false", "str": '""'}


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


@dataclass(frozen=True)
class Body:
    locals: Sequence[Local]
    steps: Sequence[Step]


@dataclass(frozen=True)
class CallView:
    names: Names
    guard: str
    includes: Sequence[str]
    given: Sequence[Member]
    found: Sequence[Member]
    bindings: Body
    checks: Body
    inference: Body


def files(operator: Operator, members: Members) -> dict[str, str]:
    names = names_of(operator.spec)
    path = f"op_host/{names.snake}_call.h"
    bodies = (
        _body(rules.bindings(operator), members, share=False),
        _body(list(rules.checks(operator, members)), members),
        _body(rules.inference(operator, members), members),
    )
    code = [text for body in bodies for step in body.steps for text in (step.when, step.value)]
    code += [local.code for body in bodies for local in body.locals]
    inside = map(_unqualified, bodies)
    view = CallView(names, names.guard(path), includes(code), _given(members), _found(members), *inside)
    return {path: render_template("op_host/call.h", view)}


def _unqualified(body: Body) -> Body:
    return Body(
        [Local(unqualified(local.type), local.name, unqualified(local.code)) for local in body.locals],
        [replace(step, when=unqualified(step.when), value=unqualified(step.value)) for step in body.steps],
    )


def _given(members: Members) -> list[Member]:
    spec = members.spec
    given = [Member("Shape", member) for member in members.input_shapes.values()]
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
        *(Member("Shape", member) for name, member in members.shapes.items() if name not in members.spec.inputs),
    ]


def _body(steps: Sequence[Assignment | Refusal], members: Members, share: bool = True) -> Body:
    variables = members.variables()
    assignments = [step for step in steps if isinstance(step, Assignment)]
    targets = {step.target for step in assignments}
    roots = [step.when for step in steps] + [step.value for step in assignments]
    # Locals come first, so none may read what the steps assign.
    early = [root for root in roots if share and targets.isdisjoint(walk([root]))]
    shared = host_locals(early, variables, members.scope())

    def code(value: Node) -> str:
        return "" if value is host.TRUE else host_code(value, variables)

    printed = [
        Step(code(step.when) or "true", message=step.message)
        if isinstance(step, Refusal)
        else Step(code(step.when), variables[step.target], code(step.value))
        for step in steps
    ]
    return Body(shared, printed)
