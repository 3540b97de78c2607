"""Which outputs a caller may not give the very memory of an input. Lists have their own check."""

from collections.abc import Sequence
from dataclasses import dataclass

from opgen.emit.host.members import Members
from opgen.emit.host.prototypes import Function
from opgen.emit.host_expression import Local, host_code, host_locals
from opgen.emit.names import Scope
from opgen.formula import host, shapes
from opgen.formula.graph import Node
from opgen.formula.needs import conditions
from opgen.formula.operator import Operator


@dataclass(frozen=True)
class Aliases:
    pairs: Sequence[tuple[Sequence[str], Sequence[str]]] = ()  # inputs, and the outputs that they are checked against
    locals: Sequence[Local] = ()
    spaces: Sequence[str] = ()  # a tensor that is as large as all of these shapes may be both all the same


def aliases_of(operator: Operator, members: Members, function: Function, scope: Scope) -> Aliases:
    """Views take elements from other places. Beside a reduction, a tensor is safe only if it is never broadcast."""
    spec, analysis = operator.spec, operator.analysis
    if members.lists or not (analysis.has_views or (analysis.reduces and operator.signatures_on("aicore"))):
        return Aliases()
    tensors = [each for each in function.parameters if each.is_tensor]
    inputs = {each.spec_name: each.name for each in tensors if each.direction == "in"}
    outputs = {each.spec_name: each.name for each in tensors if each.direction != "in"}
    pairs = [(list(inputs.values()), list(outputs.values()))]
    if spec.aclnn.inplace:  # tiling sees to that pair
        first, result = inputs.pop(next(iter(spec.inputs))), outputs.pop(next(iter(spec.outputs)))
        pairs = [(list(inputs.values()), [result, *outputs.values()]), ([first], list(outputs.values()))]
    pairs = [pair for pair in pairs if all(pair)]
    if analysis.has_views or not pairs:
        return Aliases(pairs)
    spaces, variables = _spaces(operator), members.variables("call.")
    shared = host_locals(spaces, variables, scope)
    return Aliases(pairs, shared, [host_code(shape, variables) for shape in spaces])


def _spaces(operator: Operator) -> list[Node]:
    """The shapes that the kernel may go through: that of the reductions' operand, or else of the first output."""
    spaces = []
    for formula in operator.analysis.formulas.values():
        needed = {value: when for value, when in conditions(formula.outputs.values()).items() if value.op == "reduce"}
        spaces += [shapes.checked(shapes.shape_of(value.args[0])) for value in needed]
        if host.TRUE not in needed.values():
            spaces.append(shapes.input_shape(next(iter(formula.outputs))))
    return list(dict.fromkeys(spaces))
