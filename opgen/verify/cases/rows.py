"""Cases for operators with reductions or views: shapes that call for each strategy, over each axis that attrs allow."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

from opgen.verify.cases.case import Case
from opgen.verify.cases.settings import Setting, variations
from opgen.verify.cases.subject import Subject
from opgen.verify.forms import Shape
from opgen.verify.values import Counts

# A shape, and the cores that tiling is told of, which decides how many tiles each gets and whether they share rows.
_USUAL: dict[str, tuple[Shape, int | None]] = {
    "tiles": ((131, 389), 1),
    "long-shared": ((2, 20011), 5),
}
_EDGES: dict[str, tuple[Shape, int | None]] = {
    "one": ((1, 1), None),
    "no-rows": ((0, 6), None),
    "empty-rows": ((6, 0), None),
    "short": ((3001, 7), 2),
    "block": ((9, 8), None),
    "repeat": ((19, 64), None),
    "over-a-repeat": ((19, 65), None),
    "aligned": ((4, 6, 8, 256), 3),
    "middle": ((5, 43, 37), 2),
    "alternating": ((3, 5, 7, 11), None),
}
_LARGE: dict[str, tuple[Shape, int | None]] = {
    "resident": ((3, 12301), 1),
    "streamed": ((2, 70001), 1),
    "tall": ((30011, 3), 4),
    "all-cores": ((193, 1031), None),
}
_MOST_VARIATIONS = 4
_MULTIPLES = (1, 2, 6)


def shape_cases(subject: Subject, *, every_shape: bool, thorough: bool) -> Iterator[Case]:
    """Each signature has the usual shapes, since it has its own instructions."""
    on_core = subject.engine == "aicore"
    shapes = (_USUAL if on_core else {}) | (_EDGES if every_shape else {}) | (_LARGE if thorough and on_core else {})
    for kind, (shape, cores) in shapes.items():
        settings = _settings(subject, shape)
        for number, setting in enumerate(settings or [replace(subject.setting, shape=shape)]):
            name, form = (
                f"rows-{kind}" + (f"-{number + 1}" if number else ""),
                setting.form(subject.spec, subject.signature),
            )
            yield subject.case(name, form, core_count=cores)
            # With these, one element that is lost or counted twice shows however long the row.
            if settings and kind in _USUAL | _LARGE and every_shape:
                yield subject.case(f"{name}-counts", form, dict.fromkeys(form.inputs, Counts()), core_count=cores)


def _settings(subject: Subject, shape: Shape) -> list[Setting]:
    """For this shape or, if the spec refuses it, one whose sizes divide better."""
    for multiple, padding in itertools.product(_MULTIPLES, ((), (1,), (1, 1))):
        rounded = (*padding, *(-(-size // multiple) * multiple for size in shape))
        found = variations(
            subject.spec, subject.signature, subject.harness.predict, replace(subject.setting, shape=rounded)
        )
        if settings := list(itertools.islice(found, _MOST_VARIATIONS)):
            return settings
    return []
