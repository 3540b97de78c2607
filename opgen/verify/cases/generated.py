"""All the cases that follow from a spec.

Every signature gets the cases about values. Data movement depends only on the engine and the element sizes, so one
signature of each such kind gets the cases about sizes and broadcasting. The rest are run once for each engine.
"""

from collections.abc import Callable, Hashable, Iterator
from functools import partial

from opgen.errors import AclnnError, KernelFault
from opgen.formula.operator import Operator
from opgen.spec.signatures import Engine, Signature
from opgen.verify.cases import elementwise, groups, host_paths, lists, movement, numbers, ranks, refusals, rows, views
from opgen.verify.cases.case import Case, Settled
from opgen.verify.cases.settings import Setting, Settings, conditions, find_settings, names_in
from opgen.verify.cases.stated import Example, stated_cases
from opgen.verify.cases.subject import Subject, signature_label
from opgen.verify.forms import ends_input, has_lists
from opgen.verify.harness import Harness
from opgen.verify.outcomes import Outcome
from opgen.verify.second_reference import load_reference

_NO_VALID_CALL = "found no attrs and shapes that meet `require`; give one valid call under `tests.cases`"


def generated_cases(harness: Harness) -> Iterator[Case]:
    spec = harness.spec
    reference = load_reference(spec, harness.operator.path)
    deciding = names_in(conditions(spec))
    searched: dict[Hashable, Settings] = {}
    seen: set[Hashable] = set()

    def is_first(*kind: Hashable) -> bool:
        new = kind not in seen
        seen.add(kind)
        return new

    for signature in harness.support:
        dtype_attrs = {attr.of for name, attr in spec.attrs.items() if name in deciding}
        key = tuple(dtype for variable, dtype in signature.bindings if variable in deciding | dtype_attrs)
        if key not in searched:
            searched[key] = find_settings(spec, signature, harness.predict, is_structural(harness.operator))
        subjects = _subjects(harness, signature, searched[key])
        if not subjects:
            yield Settled(f"{signature_label(signature)}/typical", str(signature), Outcome("skipped", _NO_VALID_CALL))
            continue
        yield from numbers.value_cases(subjects[0], searched[key].accepted, reference)
        if is_first("conditions", key):
            yield from refusals.condition_cases(subjects[0], searched[key].refused)
        if is_first("refusals"):
            yield from refusals.refusal_cases(subjects[0])
            yield from lists.refusal_cases(subjects[0])
            yield from movement.refusal_cases(subjects[0])
        for subject in subjects:
            thorough = is_first("engine", subject.engine)
            moves_anew = is_first("movement", subject.engine, subject.element_sizes)
            yield from _family_cases(subject, moves_anew=moves_anew, thorough=thorough)
            if thorough:
                yield from views.rank_cases(subject)
                yield from views.view_cases(subject)
                yield from host_paths.host_path_cases(subject)
        if is_first("promotion", tuple(dtype.category for _, dtype in signature.bindings)):
            yield from numbers.promotion_cases(subjects[0])
    yield from stated_cases(harness, reference)
    if not any(searched[key].accepted for key in searched):
        yield Settled("valid-call", "", Outcome("failed", _NO_VALID_CALL))
    if harness.has_example:
        yield Example("example")


def is_structural(operator: Operator) -> bool:
    return operator.analysis.is_structural or has_lists(operator.spec) or movement.has_index_attrs(operator.spec)


def _family_cases(subject: Subject, *, moves_anew: bool, thorough: bool) -> Iterator[Case]:
    """The sizes and shapes at which this kind of operator changes course."""
    spec = subject.spec
    # What only moves elements does the same for every dtype of one width.
    if not moves_anew and subject.harness.predict(subject.form()).only_moves:
        return
    if spec.ranks:
        yield from ranks.shape_cases(subject, every_shape=moves_anew, thorough=thorough)
    elif ends_input(spec):
        yield from groups.shape_cases(subject, every_shape=moves_anew, thorough=thorough)
    elif has_lists(spec):
        yield from lists.shape_cases(subject, every_shape=moves_anew, thorough=thorough)
    elif movement.has_index_attrs(spec):
        yield from movement.shape_cases(subject, every_shape=moves_anew, thorough=thorough)
    elif is_structural(subject.harness.operator):
        yield from rows.shape_cases(subject, every_shape=moves_anew, thorough=thorough)
    else:
        yield from _probing(subject, "tiles", elementwise.reuse_cases)
        if moves_anew:
            yield from _probing(subject, "sizes", partial(_movement_cases, thorough=thorough))


def _subjects(harness: Harness, signature: Signature, settings: Settings) -> list[Subject]:
    """For each engine that serves the signature, the setting that gives it the most to do."""
    best: dict[Engine, tuple[int, Setting]] = {}
    # The defaults come last, so that they lose a draw.
    for setting in settings.accepted[1:] + settings.accepted[:1]:
        call = harness.accepts(setting.form(harness.spec, signature))
        if call and len(call.steps) > best.get(harness.engine(call), (0,))[0]:
            best[harness.engine(call)] = len(call.steps), setting
    usual, label = harness.support[signature], signature_label(signature)
    return [
        Subject(harness, signature, engine, best[engine][1], label if engine == usual else f"{label}-fallback")
        for engine in sorted(best)
    ]


def _movement_cases(subject: Subject, *, thorough: bool) -> Iterator[Case]:
    boundaries = elementwise.find_boundaries(subject)
    yield from elementwise.size_cases(subject, boundaries, thorough=thorough)
    yield from elementwise.broadcast_cases(subject, boundaries.tile, thorough=thorough)


def _probing(subject: Subject, name: str, cases: Callable[[Subject], Iterator[Case]]) -> Iterator[Case]:
    """Cases whose sizes come from the compiled operator, which may fail before there is a case to blame."""
    try:
        yield from cases(subject)
    except (AclnnError, KernelFault) as error:
        yield Settled(f"{subject.label}/{name}", "a dry run, to find the size of a tile", Outcome("failed", str(error)))
