"""The C functions of an operator, and the order of their arguments."""

from dataclasses import dataclass
from typing import Literal

from opgen.spec.model import Spec

Role = Literal["input", "group", "attr", "output", "ref"]
GROUP = "group"  # the argument that names the ranks of an operator that has them
HCCL_CONTEXT = "hccl_context"  # the attr in which the l0op passes that group on


@dataclass(frozen=True)
class Argument:
    name: str  # in the spec
    role: Role  # a ref is an input that the call overwrites


@dataclass(frozen=True)
class AclnnFunction:
    """A pair of entry points: `<name>GetWorkspaceSize` takes the arguments, and `<name>` runs the call."""

    name: str
    arguments: tuple[Argument, ...]  # those before workspaceSize and executor


def aclnn_functions(spec: Spec) -> tuple[AclnnFunction, ...]:
    """The ordinary pair, and then the in-place one if the spec asks for it."""
    roles: dict[str, Role] = {name: "ref" if name in spec.outputs else "input" for name in spec.inputs}
    roles |= {GROUP: "group"} if spec.ranks else {}
    roles |= {name: "attr" for name, attr in spec.attrs.items() if attr.value is None}
    roles |= {name: "output" for name in spec.outputs if name not in spec.inputs}
    order = [name for name in spec.aclnn.args or roles if name in roles]
    if spec.ranks and GROUP not in order:
        order.insert(max(map(order.index, spec.inputs)) + 1, GROUP)
    stem = spec.aclnn.name or spec.name
    ordinary = AclnnFunction(f"aclnn{stem}", tuple(Argument(name, roles[name]) for name in order))
    if not spec.aclnn.inplace:
        return (ordinary,)
    roles[next(iter(spec.inputs))] = "ref"
    order.remove(next(iter(spec.outputs)))
    return ordinary, AclnnFunction(f"aclnnInplace{stem}", tuple(Argument(name, roles[name]) for name in order))


def with_prefix(spec: Spec, prefix: str) -> Spec:
    """The same operator, with a prefix on its op type and its functions. Its other names derive from those."""
    aclnn = spec.aclnn.model_copy(update={"name": spec.aclnn.name and prefix + spec.aclnn.name})
    return spec.model_copy(update={"name": prefix + spec.name, "aclnn": aclnn})
