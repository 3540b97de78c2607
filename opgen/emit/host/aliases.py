"""When a caller may give an output the very memory of an input, although the spec declares no such update.

The plan makes a declared update safe. Any other is safe only if each element is read where it is written, and before.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations, pairwise

from opgen.emit.host.members import Members
from opgen.emit.host.prototypes import CParameter, Function
from opgen.emit.host.shapes import representative
from opgen.emit.host_expression import Local, host_code, host_locals
from opgen.emit.names import Scope
from opgen.formula import host, shapes
from opgen.formula.graph import Node
from opgen.formula.needs import can_hold, conditions
from opgen.formula.operator import Operator
from opgen.formula.scope import is_uniform
from opgen.plan import plans_of
from opgen.plan.model import Plan

Pair = tuple[Sequence[CParameter], Sequence[CParameter]]
"""Inputs, and the outputs that they are checked against."""


@dataclass(frozen=True)
class Aliases:
    pairs: Sequence[Pair] = ()
    locals: Sequence[Local] = ()
    spaces: Sequence[str] = ()  # a tensor that is as large as all of these shapes may be both all the same
    in_stages: str = ""  # the condition under which it may not, since one stage could overwrite what another reads


@dataclass(frozen=True)
class ListOverlap:
    pair: Pair
    may_update: str  # the condition under which a member may be the one at its index in an input list


def aliases_of(operator: Operator, members: Members, function: Function, scope: Scope) -> Aliases:
    """Views take elements from other places. Beside a reduction, a tensor is safe only if it is never broadcast."""
    analysis, pairs = operator.analysis, _undeclared(operator, function)
    if members.lists or not pairs or not (analysis.has_views or operator.signatures_on("aicore")):
        return Aliases()
    if analysis.has_views or (in_stages := _in_stages(operator)) is host.TRUE:
        return Aliases(pairs)
    spaces, variables = _spaces(operator) if analysis.reduces else [], members.variables("call.")
    shared = host_locals([*spaces, in_stages], variables, scope)
    condition = "" if in_stages is host.FALSE else host_code(in_stages, variables)
    return Aliases(
        pairs if spaces or condition else (), shared, [host_code(each, variables) for each in spaces], condition
    )


def list_overlaps(operator: Operator, members: Members, function: Function) -> list[ListOverlap]:
    if not members.lists:
        return []
    may_update, (inputs, outputs) = _may_update_members(operator, members), _all(function)
    if may_update == "true" or not operator.spec.aclnn.inplace:
        return [ListOverlap((inputs, outputs), may_update)]
    undeclared = [ListOverlap(pair, may_update) for pair in _undeclared(operator, function)]
    return [ListOverlap((inputs, outputs), "true"), *undeclared]


def _all(function: Function) -> Pair:
    tensors = [each for each in function.parameters if each.is_tensor]
    return [each for each in tensors if each.direction == "in"], [each for each in tensors if each.direction != "in"]


def _undeclared(operator: Operator, function: Function) -> list[Pair]:
    spec, pairs = operator.spec, [_all(function)]
    if spec.aclnn.inplace:
        (inputs, outputs), first, result = pairs[0], next(iter(spec.inputs)), next(iter(spec.outputs))
        pairs = [
            ([each for each in inputs if each.spec_name != first], outputs),
            (
                [each for each in inputs if each.spec_name == first],
                [each for each in outputs if each.spec_name != result],
            ),
        ]
    return [pair for pair in pairs if all(pair)]


def _may_update_members(operator: Operator, members: Members) -> str:
    """Beside reductions or further outputs, that takes one stage in which nothing is broadcast."""
    spec, analysis = operator.spec, operator.analysis
    if analysis.has_views:
        return "false"
    if not operator.signatures_on("aicore") or (len(spec.outputs) == 1 and not analysis.reduces):
        return "true"
    has_tensors = any(not (tensor.list or is_uniform(spec, name)) for name, tensor in spec.inputs.items())
    plans = _fused_plans(operator)
    may_fall_back = analysis.reduces and any(plan.assumptions for plan in plans)
    if has_tensors or may_fall_back or any(_runs_several(plan) is not host.FALSE for plan in plans):
        return "false"
    lists = dict.fromkeys(members.shapes[representative(operator, name)] for name in members.lists.inputs)
    return " && ".join(f"call.{a} == call.{b}" for a, b in pairwise(lists)) or "true"


def _in_stages(operator: Operator) -> Node:
    """Whether a call may run another stage beside or after one that stores an output. A lone output is stored last."""
    reasons = [host.FALSE]
    for plan in _fused_plans(operator) if len(operator.spec.outputs) > 1 else ():
        # An assumption with no condition shows only in tiling.
        holds = [host.FALSE if each.condition is host.TRUE else each.condition for each in plan.assumptions]
        reasons += [_runs_several(plan), *map(host.negation, holds)]
    return reduce(host.disjunction, dict.fromkeys(reasons))


def _fused_plans(operator: Operator) -> list[Plan]:
    spec, analysis = operator.spec, operator.analysis
    formulas = (analysis.formulas[signature] for signature in operator.signatures_on("aicore"))
    return [plans_of(spec, analysis, formula)[0] for formula in formulas]


def _runs_several(plan: Plan) -> Node:
    both = (host.conjunction(first.when, second.when) for first, second in combinations(plan.stages, 2))
    return reduce(host.disjunction, filter(can_hold, both), host.FALSE)


def _spaces(operator: Operator) -> list[Node]:
    """The shapes that the kernel may go through: that of the reductions' operand, or else of the first output."""
    spaces = []
    for formula in operator.analysis.formulas.values():
        needed = {value: when for value, when in conditions(formula.outputs.values()).items() if value.op == "reduce"}
        spaces += [shapes.checked(shapes.shape_of(value.args[0])) for value in needed]
        if host.TRUE not in needed.values():
            spaces.append(shapes.input_shape(next(iter(formula.outputs))))
    return list(dict.fromkeys(spaces))
