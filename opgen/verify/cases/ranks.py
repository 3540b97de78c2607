"""Cases for operators with ranks: each size of group, calls back to back, windows too small for one round."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from opgen.spec.arguments import GROUP
from opgen.verify.cases.case import Case, Refusal
from opgen.verify.cases.subject import Subject
from opgen.verify.forms import Form
from opgen.verify.sizes import Wish, at_least

_LEAST_WINDOW_MB = 5
# About these many elements: less than a tile, a few tiles, and tiles for many cores.
_SMALL, _MIDDLE, _LARGE = (1, 67), (37, 671), (131, 1031)


def shape_cases(subject: Subject, *, every_shape: bool, thorough: bool) -> Iterator[Case]:
    sizes = subject.spec.ranks
    small, middle = (subject.solve(Wish(shape, size=at_least(1))) or subject.form for shape in (_SMALL, _MIDDLE))
    large = subject.solve(Wish(_LARGE, size=at_least(math.prod(_LARGE) // 2)))

    def on(ranks: int, form: Form) -> Form:
        return replace(form, ranks=ranks)

    for ranks in sizes if every_shape else sizes[:1]:
        yield subject.case(f"ranks-{ranks}", on(ranks, middle), core_count=3)
    if every_shape and large:
        yield subject.case("ranks-rounds", on(sizes[0], large), core_count=1, window_mb=_LEAST_WINDOW_MB)
    elif every_shape:
        yield from subject.instead("ranks-rounds")
    if not thorough:
        return
    valid = [form for form in (small, middle, small, small) if subject.harness.accepts(form)]
    for ranks in sizes:
        yield subject.case(f"ranks-{ranks}-back-to-back", on(ranks, middle), then=valid)
    if large:
        yield subject.case("ranks-all-cores", on(sizes[0], large), then=valid)
    else:
        yield from subject.instead("ranks-all-cores")
    arguments = subject.harness.placeholders(subject.form)
    other = next(ranks for ranks in count(2) if ranks not in sizes)
    yield Refusal(f"{subject.label}/ranks-{other}", f"a group of {other} ranks", arguments, options={"ranks": other})
    yield Refusal(f"{subject.label}/unknown-group", "no group has the name", arguments | {GROUP: "no such group"})
