"""Cases about how tensors are passed: rank, strides, offsets, in place, and outputs that are left out."""

import math
from collections.abc import Iterator
from dataclasses import replace

from opgen.verify.cases.case import Case
from opgen.verify.cases.computation import updated_input
from opgen.verify.cases.subject import Subject
from opgen.verify.forms import Form
from opgen.verify.golden import owner, owners
from opgen.verify.golden.steps import MAX_RANK
from opgen.verify.layouts import Layout
from opgen.verify.sizes import Wish, at_least, exactly, principal_shape

_DIMS = (2, 1, 3, 2, 1, 2, 3, 5)
_MATRIX = Wish((5, 3, 19), last=at_least(2), rows=at_least(2))


def rank_cases(subject: Subject) -> Iterator[Case]:
    for rank in range(MAX_RANK + 1):
        yield from subject.sized(f"rank-{rank}", Wish(_DIMS[MAX_RANK - rank :], exactly(rank), size=at_least(1)))
    yield from subject.sized("empty-axis", Wish((3, 0, 5), size=exactly(0)))


def view_cases(subject: Subject) -> Iterator[Case]:
    spec, form = subject.spec, subject.solve(_MATRIX) or subject.solve(replace(_MATRIX, rows=at_least(1)))
    if form is None:
        for layout in (Layout.STRIDED, Layout.TRANSPOSED, Layout.EXPANDED):
            yield from subject.instead(layout)
    shape = principal_shape(spec, form) if form else ()
    form = form or subject.form
    tensors = [name for name in owners(form.inputs) if not spec.inputs[name].scalar] + list(spec.outputs)
    yield subject.case(Layout.OFFSET, form, layouts=dict.fromkeys(tensors, Layout.OFFSET))
    if shape:
        yield subject.case(Layout.STRIDED, form, layouts=dict.fromkeys(tensors, Layout.STRIDED))
        if math.prod(shape[:-1]) > 1:
            yield subject.case(Layout.TRANSPOSED, form, layouts=dict.fromkeys(tensors, Layout.TRANSPOSED))
        else:
            yield from subject.instead(Layout.TRANSPOSED)
        read_only = [name for name in tensors if name not in spec.outputs and name not in spec.tests.distinct]
        yield subject.case(Layout.EXPANDED, form, layouts=dict.fromkeys(read_only, Layout.EXPANDED), adapts=False)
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
