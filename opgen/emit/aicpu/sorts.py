"""A stage that sorts."""

from collections.abc import Sequence
from dataclasses import dataclass

from opgen.emit.aicpu.stages import Surroundings
from opgen.emit.templating import render_template
from opgen.formula import host, shapes
from opgen.plan.model import Access, Stage


@dataclass(frozen=True)
class _Writer:
    name: str
    type: str
    tensor: str
    field: str  # of the sorter's items


@dataclass(frozen=True)
class _View:
    comments: Sequence[str]
    shape: str
    first_shape: str  # of what is kept
    axes: str
    descends: str
    type: str
    source: str
    writers: Sequence[_Writer]


def sort_code(stage: Stage, around: Surroundings) -> str:
    domain, (load,), scope = stage.domain, stage.loads, around.scope.child()
    assert domain.order and domain.axes

    def type_of(access: Access) -> str:
        return around.types.name(around.types.column(access.buffer.dtype))

    writers = [
        _Writer(
            scope.new(f"{store.name}_writer"),
            type_of(store.access),
            around.viewed(store.access),
            "value" if store.value.value == "values" else "index",
        )
        for store in stage.stores
    ]
    first = shapes.spliced(domain.shape, domain.axes.args[0], host.sequence([domain.order.count]))
    known = (around.print_host(each, {}) for each in (domain.shape, first, domain.axes, domain.order.descending))
    shape, first_shape, axes, descends = known
    lines = list(dict.fromkeys(each.text for each in stage.statements))
    view = _View(lines, shape, first_shape, axes, descends, type_of(load.access), around.viewed(load.access), writers)
    return render_template("op_kernel_aicpu/sort.cpp", view)
