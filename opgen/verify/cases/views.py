"""Cases about how tensors are passed: rank, strides, offsets, in place, and outputs that are left out."""

from collections.abc import Iterator

from opgen.verify.cases.case import Case, updated_input
from opgen.verify.cases.subject import Subject
from opgen.verify.forms import Form
from opgen.verify.golden import owner, owners
from opgen.verify.golden.call import MAX_RANK
from opgen.verify.layouts import Layout

_DIMS = (2, 1, 3, 2, 1, 2, 3, 5)
_VIEW_SHAPE = (5, 3, 19)


def rank_cases(subject: Subject) -> Iterator[Case]:
    for rank in range(MAX_RANK + 1):
        yield subject.case(f"rank-{rank}", subject.form(_DIMS[MAX_RANK - rank :]))
    yield subject.case("empty-axis", subject.form((3, 0, 5)))


def view_cases(subject: Subject) -> Iterator[Case]:
    spec, form = subject.spec, subject.form(_VIEW_SHAPE)
    tensors = [name for name in owners(form.inputs) if not spec.inputs[name].scalar] + list(spec.outputs)
    for layout in (Layout.OFFSET, Layout.STRIDED, Layout.TRANSPOSED):
        yield subject.case(layout, form, layouts=dict.fromkeys(tensors, layout))
    read_only = [name for name in tensors if name not in spec.outputs]
    yield subject.case(Layout.EXPANDED, form, layouts=dict.fromkeys(read_only, Layout.EXPANDED))
    if runs_in_place(subject, form):
        yield subject.case("in-place-strided", form, layouts=dict.fromkeys(tensors, Layout.STRIDED), inplace=True)
    for name, output in spec.outputs.items():
        if output.optional and name not in spec.inputs:
            yield subject.case(f"without-{name}", form, absent_outputs=(name,))


def runs_in_place(subject: Subject, form: Form) -> bool:
    """Whether the aclnnInplace pair exists and this call's first output fits its first input."""
    call = subject.harness.accepts(form) if subject.spec.aclnn.inplace else None
    first = next(iter(subject.spec.outputs))
    return call is not None and all(
        info == form.inputs.get(updated_input(subject.spec, name))
        for name, info in call.outputs.items()
        if owner(name) == first
    )
