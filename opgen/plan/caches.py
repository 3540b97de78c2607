"""Updated inputs that a formula scatters into and then reads. It reads them where they are, not from a copy."""

from collections.abc import Iterable, Sequence

from opgen.formula.analysis import Formula
from opgen.formula.graph import Node, walk
from opgen.formula.ops import Kind, kind_of
from opgen.plan.model import Access, Buffer, Role
from opgen.plan.values import Lanes, Write
from opgen.spec.model import Spec


def read_in_place(spec: Spec, formula: Formula) -> dict[Node, str]:
    """The new value of each, and its name. Nothing that reads a new value may also need an old one."""
    caches = {
        value: name
        for name, value in formula.outputs.items()
        if name in spec.inputs and not spec.inputs[name].list and _is_scattered_input(value, name)
    }
    caches = {value: name for value, name in caches.items() if caches.keys().isdisjoint(walk(value.args))}
    others = (list(walk([each], stop=caches.__contains__)) for each in formula.outputs.values() if each not in caches)
    reached = {value for parts in others if not caches.keys().isdisjoint(parts) for value in parts}
    are_old_read = any(value.op == "input" and value.value in caches.values() for value in reached)
    return {} if are_old_read else {value: name for value, name in caches.items() if value in reached}


def after_caches(writes: Sequence[Write], lanes: Lanes, updates: set[Buffer]) -> list[Write]:
    """The same in an order in which such an input is stored before it is read, and any other update after that."""

    def loads(write: Write) -> Iterable[Access]:
        return lanes.loads_of(write.value.lanes).values()

    caches = {each.buffer for write in writes for each in loads(write) if each.buffer.role is Role.OUTPUT}
    late = set[Buffer]()
    for write in writes if caches else ():
        target = write.access.buffer
        if any(each.buffer in caches | late for each in loads(write)) or target in updates - caches:
            late.add(target)
    return sorted(writes, key=lambda write: write.access.buffer in late)


def _is_scattered_input(value: Node, name: str) -> bool:
    kinds = set()
    while kind_of(value) in (Kind.SCATTER, Kind.ASSIGNMENT):
        kinds.add(kind_of(value))
        value = value.args[0]
    return Kind.SCATTER in kinds and (value.op, value.value) == ("input", name)
