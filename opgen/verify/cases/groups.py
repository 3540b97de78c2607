"""Cases for operators with groups: groups around the sizes of blocks and tiles, empty ones, many, and bad ends."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

from opgen.verify.cases.case import Case
from opgen.verify.cases.rows import has_free_rows
from opgen.verify.cases.subject import Subject
from opgen.verify.forms import with_ends
from opgen.verify.golden import ends_from, group_limit, groups_input
from opgen.verify.sizes import Wish

# The rows of each group, the columns, and the cores that tiling is told of.
_Plan = tuple[tuple[int, ...], int, int | None]
_USUAL: dict[str, _Plan] = {"tiles": ((129, 0, 70, 1), 301, 2)}
_EDGES: dict[str, _Plan] = {
    "one": ((1,), 1, None),
    "around-blocks": ((15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129), 5, 5),
    "empty": ((0, 0, 5, 0, 0, 66, 0), 33, None),
    "no-rows": ((0, 0), 7, None),
    "no-columns": ((3, 4), 0, None),
    "narrow": ((1500, 700), 3, 2),
    "aligned": ((64, 128), 256, None),
}
_LARGE: dict[str, _Plan] = {
    "many": (tuple(1 + group * 7 % 5 for group in range(100)), 9, None),
    "wide": ((70, 3), 2111, 3),
}
_LONG = (20011, 0, 3, 1031)  # for a reduction over whole groups
# The kernel must keep within its tensors whatever the ends or counts are.
_BAD_ENDS = {"too-large": (8,), "negative": (-2, 4), "decreasing": (3, 1, 4), "short": (1, 2)}
_BAD_ROWS = 4


def shape_cases(subject: Subject, *, every_shape: bool, thorough: bool) -> Iterator[Case]:
    plans = _USUAL | (_EDGES if every_shape else {}) | (_LARGE if thorough else {})
    for kind, (sizes, columns, cores) in plans.items():
        yield from _cases(subject, f"groups-{kind}", tuple(accumulate(sizes)), (sum(sizes), columns), cores)
    if thorough and has_free_rows(subject, [subject.form]):
        yield from _cases(subject, "groups-long", tuple(accumulate(_LONG)), (sum(_LONG), 5), 3, peaks=True)
    least, most = subject.signature.dtype_of(subject.spec.inputs[groups_input(subject.spec)]).limits
    for kind, elements in (_BAD_ENDS | {"extreme": (least, 2, most, least)}).items() if every_shape else ():
        if min(elements) >= least:
            yield from _cases(subject, f"ends-{kind}", ends_from(subject.spec, elements), (_BAD_ROWS, 37), None)


def _cases(
    subject: Subject,
    name: str,
    ends: tuple[int, ...],
    shape: tuple[int, int],
    cores: int | None,
    *,
    peaks: bool = False,
) -> Iterator[Case]:
    """The last group takes any rows that the spec's conditions add."""
    spec, setting, rows = subject.spec, replace(subject.setting, members=len(ends)), shape[0]
    limit, like = group_limit(spec.inputs[groups_input(spec)]), Wish.like(shape)
    wish = Wish(shape, last=like.last, conditions=(f"({limit}) {'>=' if rows else '=='} {rows}",))
    if form := subject.solve(wish, setting):
        if ends[-1] == rows:
            ends = (*ends[:-1], subject.harness.predict(form).end_limit)
        yield subject.case(name, with_ends(spec, form, ends), core_count=cores, peaks=peaks)
    else:
        yield from subject.instead(name, with_ends(spec, subject.literal(shape, setting), ends))
