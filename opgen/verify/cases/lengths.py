"""Cases for what goes wrong only past some size: each size long by itself, and each setting in a large call."""

import itertools
import math
from collections.abc import Iterator, Sequence

from opgen.spec.model import Spec
from opgen.verify.cases.attr_values import as_text, branch_conditions
from opgen.verify.cases.case import Case
from opgen.verify.cases.extremes import scales_case
from opgen.verify.cases.settings import spanning
from opgen.verify.cases.subject import Subject
from opgen.verify.forms import Form, row_length
from opgen.verify.sizes import Wish, at_least, exactly, principal_shape, size_expressions

# Longer than UB holds, or else as long as the spec and the work allow.
_LENGTHS = (70001, 8209, 1031, 131)
# A shape, and the least that may stand for it. The last is for one setting alone.
_LARGE = {"wide": ((5, 8209), (1, 1024)), "tall": ((4099, 11), (64, 1)), "wide-and-tall": ((67, 8209), (33, 1024))}
_SHORT_ROWS = ((997, 2), (2, 997))
_SMALL_SHAPE = (5, 3, 7)
_MOST_SETTINGS = 16
_FEW_CORES = 2


def long_form(
    subject: Subject, expression: str, lengths: Sequence[int] = _LENGTHS, kept: Sequence[str] = ()
) -> Form | None:
    """A call in which one size is long, and the others are as small as they can be and still matter."""
    small = small_form(subject)
    shape = principal_shape(subject.spec, small)
    for length in lengths:
        wish = Wish(shape, exactly(len(shape)), size=at_least(1), conditions=(f"{expression} >= {length}", *kept))
        if form := subject.solve(wish, near=small):
            return form
    return None


def with_short_rows(subject: Subject) -> Form | None:
    """A call with many rows to reduce, each as short as can be."""
    rank = exactly(len(principal_shape(subject.spec, subject.form)))
    forms = (subject.solve(Wish(shape, rank, size=at_least(1)), move_attrs=False) for shape in _SHORT_ROWS)
    lengths = [(row_length(subject.harness.accepts(form)), form) for form in forms if form]
    return min((each for each in lengths if each[0] > 1), key=lambda each: each[0], default=(0, None))[1]


def sizes_of(subject: Subject) -> dict[str, str]:
    return size_expressions(subject.spec, small_form(subject))


def small_form(subject: Subject) -> Form:
    return subject.solve(Wish(_SMALL_SHAPE, size=at_least(1)), move_attrs=False) or subject.form


def _has_free_lengths(spec: Spec) -> bool:
    """A list that is made has cases of its own, since a size sets how many members it has."""
    takes, makes = (any(tensor.list for tensor in side.values()) for side in (spec.inputs, spec.outputs))
    return takes or not makes


def _with_peaks(subject: Subject, name: str, form: Form, cores: int | None = None) -> Iterator[Case]:
    yield subject.case(name, form, core_count=cores)
    if row_length(subject.harness.accepts(form)) >= _LENGTHS[-1]:
        yield subject.case(f"{name}-peaks", form, core_count=cores, peaks=True)


def _branches_taken(subject: Subject) -> Iterator[str]:
    """As conditions for the solver."""
    taken = subject.harness.predict(subject.form).branches
    for condition, holds in itertools.product(branch_conditions(subject.spec), (True, False)):
        if (condition.lineno, condition.col_offset, holds) in taken:
            yield as_text(condition, holds)


def _in_own_branch(subject: Subject, name: str, expression: str, found: Form) -> Iterator[Case]:
    """Making the other sizes small may have left a branch that depends on them."""
    call, usual = subject.harness.accepts(found), subject.harness.predict(subject.form)
    if call and call.branches != usual.branches:
        form = long_form(subject, expression, _LENGTHS[1:3], list(_branches_taken(subject)))
        yield from _with_peaks(subject, name, form, _FEW_CORES if subject.engine == "aicore" else None) if form else ()


def long_cases(subject: Subject, accepted: Sequence[Form]) -> Iterator[Case]:
    """Each size long by itself, in each branch and with the defaults."""
    branches = spanning(accepted, subject.harness.predict)
    for number, usual in enumerate(branches + [form for form in accepted[:1] if form not in branches]):
        own, suffix = subject.like(usual), f"-{number + 1}" if number else ""
        for word, expression in sizes_of(own).items() if _has_free_lengths(subject.spec) else ():
            if form := long_form(own, expression):
                yield from _with_peaks(own, f"long-{word}{suffix}", form)
                yield from _in_own_branch(own, f"long-{word}{suffix}-branch", expression, form)
                call = own.harness.accepts(form)
                if call and usual in branches and not call.only_moves and not 0 < row_length(call) < _LENGTHS[-1]:
                    yield scales_case(own, f"long-{word}{suffix}-scales", form, is_large=True)
            else:
                yield from own.instead(f"long-{word}{suffix}")


def _nearest_the_defaults(subject: Subject, form: Form) -> Form:
    """Most real calls leave most attrs alone. This one takes the same branches."""
    for name, attr in subject.spec.attrs.items():
        if attr.default is not None and name in form.attrs:
            form = subject.with_attr(form, name, attr.default) or form
    return form


def large_cases(subject: Subject, accepted: Sequence[Form]) -> Iterator[Case]:
    """Each setting over several tiles, once with long rows and once with many."""
    settings = list(accepted[:_MOST_SETTINGS])
    for branch in spanning(accepted, subject.harness.predict):
        if (nearest := _nearest_the_defaults(subject, branch)) not in settings:
            settings.append(nearest)
    for number, usual in enumerate(settings if _has_free_lengths(subject.spec) else ()):
        own, suffix = subject.like(usual), f"-{number + 1}" if number else ""
        rank = exactly(len(principal_shape(subject.spec, usual)))
        for kind, (shape, least) in list(_LARGE.items())[: None if usual == subject.form else 2]:
            wish = Wish(shape, rank, at_least(least[1]), at_least(least[0]), at_least(math.prod(shape) // 2))
            if form := own.solve(wish):
                cases = _with_peaks(own, f"{kind}{suffix}", form, _FEW_CORES if own.engine == "aicore" else None)
                yield from itertools.islice(cases, 1 if number else None)  # peaks for the defaults alone
            else:
                yield from own.instead(f"{kind}{suffix}")
