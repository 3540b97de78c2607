"""An operator's host code, but for its tiling function: aclnn, l0op, OpDef, inference, and the call that they share."""

from opgen.emit.host import aclnn, call, inference, l0op, opdef
from opgen.emit.host.members import members_of
from opgen.formula.operator import Operator


def files(operator: Operator) -> dict[str, str]:
    members = members_of(operator)
    return {
        **call.files(operator, members),
        **inference.files(operator, members),
        **opdef.files(operator),
        **l0op.files(operator, members),
        **aclnn.files(operator, members),
    }
