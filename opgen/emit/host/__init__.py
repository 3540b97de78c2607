"""An operator's host code, but for its tiling function: aclnn, l0op, OpDef, graph mode, and the call they share."""

from opgen.emit.host import aclnn, call, graph_engine, graph_node, graph_prototype, inference, l0op, opdef
from opgen.emit.host.members import members_of
from opgen.formula.operator import Operator


def files(operator: Operator) -> dict[str, str]:
    members = members_of(operator)
    return {
        **call.files(operator, members),
        **inference.files(operator, members),
        **graph_node.files(operator, members),
        **graph_engine.files(operator, members),
        **graph_prototype.files(operator),
        **opdef.files(operator),
        **l0op.files(operator, members),
        **aclnn.files(operator, members),
    }
