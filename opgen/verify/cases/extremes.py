"""Data far from the usual: what the guards of a formula are there for, such as an epsilon or a subtracted maximum."""

import math
from collections.abc import Sequence

from opgen.verify.cases.case import Case
from opgen.verify.cases.subject import Subject
from opgen.verify.forms import Form, row_length
from opgen.verify.golden import owner
from opgen.verify.values import Landmarks, Scaled, Sprinkled, Values

_MOST_THRESHOLDS = 12
# A factor and a shift: zeros, tiny values, large ones close together, and then the rest.
_SCALES = ((0, 0), (1e-7, 0), (1, 1000), (0, 3.3), (1e-13, 0), (1e-25, 0), (1, -1000), (1e4, 0))
_FOR_A_LARGE_CALL = 3


def varying_inputs(form: Form) -> list[str]:
    """Those of more than one element. One NaN in any other would make every output NaN, and hide the rest."""
    return [name for name, info in form.inputs.items() if math.prod(info.shape) > 1]


def landmarks(subject: Subject, form: Form, names: Sequence[str]) -> dict[str, Values]:
    thresholds = subject.harness.predict(form).thresholds[:_MOST_THRESHOLDS]
    numbers = (*thresholds, *(-number for number in thresholds))
    return {name: Landmarks(numbers, place) for place, name in enumerate(names)}


def sprinkled(subject: Subject, form: Form, share: float | None = None) -> dict[str, Values]:
    """Special values among usual ones: by default, one in every second row, since one in each would make all NaN."""
    special = landmarks(subject, form, varying_inputs(form))
    share = share or 1 / (2 * row_length(subject.harness.predict(form)) * len(special) + 2)
    return {name: Sprinkled(subject.values[owner(name)], each, share) for name, each in special.items()}


def scales_case(subject: Subject, name: str, form: Form, *, is_large: bool = False, cores: int | None = None) -> Case:
    """The largest inputs at each scale in turn, and at last with special values. Weights stay as they are."""
    sizes = {key: math.prod(info.shape) for key, info in form.inputs.items()}
    largest = [key for key, size in sizes.items() if size == max(sizes.values())]
    scales = _SCALES[:_FOR_A_LARGE_CALL] if is_large else _SCALES
    draws: list[dict[str, Values]] = [
        {key: Scaled(subject.values[owner(key)], *scale) for key in largest} for scale in scales
    ]
    if subject.harness.accepts(form):
        draws.append(sprinkled(subject, form))
    return subject.case(name, form, draws[0], more=draws[1:], core_count=cores)
