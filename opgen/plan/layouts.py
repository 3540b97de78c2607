"""The inputs that reach a kernel with their own strides. An index touches few of their elements, and a copy all."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from opgen.formula import shapes
from opgen.plan.model import Access, IndexStep, Plan, Role
from opgen.plan.proofs import Proofs
from opgen.spec.model import Spec

_ARGUMENTS = (Role.INPUT, Role.OUTPUT)


def only_indexed(spec: Spec, plans: Iterable[Plan], proofs: Proofs) -> tuple[str, ...]:
    """Those that the plans only gather from or scatter into, through views that any strides can describe."""
    indexed, others = set[str](), set[str]()
    for stage in (stage for plan in plans for stage in plan.stages):
        others.update(stage.uniforms)
        for access in (each for each in stage.accesses if each.buffer.role in _ARGUMENTS):
            suits = access.is_indirect and proofs.is_affine(_with_strides(access))
            (indexed if suits else others).add(access.buffer.name)
    single = (name for name, tensor in spec.inputs.items() if not (tensor.list or tensor.groups_key))
    return tuple(name for name in single if name in indexed - others)


def with_strides(plan: Plan, names: Collection[str]) -> Plan:
    """Each view of these inputs begins with the strides that the call gives."""

    def changed(access: Access) -> Access:
        return _with_strides(access) if access.buffer.role in _ARGUMENTS and access.buffer.name in names else access

    return replace(plan, stages=tuple(stage.with_accesses(changed) for stage in plan.stages)) if names else plan


def _with_strides(access: Access) -> Access:
    first = IndexStep("laid_out", (shapes.input_strides(access.buffer.name),), access.buffer.shape)
    return Access(access.buffer, (first, *access.steps))
