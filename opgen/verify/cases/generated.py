"""All the cases that follow from a spec.

Every signature gets the cases about values. Data movement depends only on the engine and the element sizes, so one
signature of each such kind gets the cases about sizes and broadcasting. The rest are run once for each engine.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial

from opgen.errors import AclnnError, KernelFault
from opgen.spec.signatures import Engine, Signature
from opgen.verify.cases import (
    elementwise,
    groups,
    host_paths,
    indexed,
    lengths,
    lists,
    movement,
    numbers,
    pieces,
    probes,
    ranks,
    refusals,
    rows,
    views,
)
from opgen.verify.cases.case import Case, Settled
from opgen.verify.cases.ladder import Ladder
from opgen.verify.cases.settings import Explorer, Settings
from opgen.verify.cases.stated import Example, stated_cases
from opgen.verify.cases.subject import Subject, signature_label
from opgen.verify.cases.tolerance import BluntTolerance
from opgen.verify.forms import Form, has_lists, retyped
from opgen.verify.golden import groups_input
from opgen.verify.harness import Harness
from opgen.verify.outcomes import Outcome, Status
from opgen.verify.roles import has_index_attrs
from opgen.verify.sizes import Solver


def generated_cases(harness: Harness) -> Iterator[Case]:
    spec, solver = harness.spec, Solver(harness.spec)
    searched: dict[Hashable, tuple[Explorer, Settings]] = {}
    seen: set[Hashable] = set()

    def is_first(*kind: Hashable) -> bool:
        new = kind not in seen
        seen.add(kind)
        return new

    for signature in harness.support:
        if (key := solver.kind_of(signature)) not in searched:
            explorer = Explorer(solver, signature, harness.predict)
            searched[key] = explorer, explorer.settings()
        explorer, settings = searched[key]
        accepted = [each for form in settings.accepted if harness.accepts(each := retyped(spec, form, signature))]
        subjects = subjects_of(harness, solver, signature, accepted)
        if not subjects:
            yield Settled(f"{signature_label(signature)}/typical", str(signature), no_valid_call(harness, "skipped"))
            continue
        if spec.tests.tolerance is not None and is_first("tolerance"):
            yield BluntTolerance("tolerance", subjects[0].like(accepted[0]))
        yield from numbers.value_cases(subjects[0], accepted)
        if is_first("conditions", key):
            yield from refusals.condition_cases(subjects[0], settings.refused)
        if is_first("refusals"):
            yield from refusals.refusal_cases(subjects[0], accepted)
            yield from lists.refusal_cases(subjects[0])
            yield from movement.refusal_cases(subjects[0])
        if is_first("probes", key, harness.support[signature], tuple(each.category for _, each in signature.bindings)):
            yield from probes.probe_cases(subjects[0], explorer, accepted)
            yield from lengths.large_cases(subjects[0], accepted)
        if is_first("lengths", key, harness.support[signature]):
            yield from lengths.long_cases(subjects[0], accepted)
        for subject in subjects:
            thorough = is_first("engine", subject.engine)
            every_shape = is_first("movement", subject.engine, subject.element_sizes)
            yield from _shape_cases(subject, explorer, accepted, every_shape=every_shape, thorough=thorough)
            if thorough:
                yield from views.rank_cases(subject)
                yield from views.view_cases(subject)
                yield from host_paths.host_path_cases(subject)
        if is_first("promotion", tuple(dtype.category for _, dtype in signature.bindings)):
            yield from numbers.promotion_cases(subjects[0])
    yield from stated_cases(harness)
    if not any(settings.accepted for _, settings in searched.values()):
        yield Settled("valid-call", "", no_valid_call(harness, "failed"))
    elif not any(settings.has_defaults for _, settings in searched.values()):
        message = "found no valid call with the default attrs; correct them, or give such a call under `tests.cases`"
        yield Settled("defaults", "", Outcome("failed", message))
    if harness.has_example:
        yield Example("example")


def no_valid_call(harness: Harness, status: Status) -> Outcome:
    spec = harness.spec
    rules = "`require`, the shapes and the formula" if spec.require else "the shapes and the formula"
    if spec.tests.cases:
        advice = "no call under `tests.cases` is valid for these dtypes, with tensors that are not empty"
    else:
        advice = "give one valid call under `tests.cases`, and the other cases will grow from it"
    return Outcome(status, f"found no attrs and sizes that meet {rules}; {advice}")


def _shape_cases(
    subject: Subject, explorer: Explorer, accepted: Sequence[Form], *, every_shape: bool, thorough: bool
) -> Iterator[Case]:
    """For each feature that the operator has, the sizes and shapes at which that changes course."""
    spec, predict = subject.spec, subject.harness.predict
    # What only moves elements does the same for every dtype of one width.
    if not every_shape and predict(subject.form).only_moves:
        return
    features = {
        ranks.shape_cases: spec.ranks,
        groups.shape_cases: groups_input(spec),
        lists.shape_cases: has_lists(spec),
        movement.shape_cases: has_index_attrs(spec),
    }
    for cases in filter(features.get, features):
        yield from cases(subject, every_shape=every_shape, thorough=thorough)
    if not any(features.values()) and not any(predict(form).is_structural for form in accepted):
        yield from _probing(subject, "sizes", partial(_elementwise_cases, every_shape=every_shape, thorough=thorough))
    elif not any(features.values()) or rows.has_free_rows(subject, accepted):
        of_rows = partial(rows.shape_cases, explorer=explorer, every_shape=every_shape, thorough=thorough)
        yield from _probing(subject, "rows", of_rows)
    yield from indexed.shape_cases(subject, accepted, every_shape=every_shape, thorough=thorough)
    if every_shape:
        yield from pieces.shape_cases(subject, thorough=thorough)


def subjects_of(harness: Harness, solver: Solver, signature: Signature, accepted: Sequence[Form]) -> list[Subject]:
    """For each engine that serves the signature, the call that gives it the most to do."""
    best: dict[Engine, tuple[int, Form]] = {}
    # The defaults come last, so that they lose a draw.
    for form in (*accepted[1:], *accepted[:1]):
        call = harness.predict(form)
        if call.outputs and len(call.steps) > best.get(harness.engine(call), (0,))[0]:
            best[harness.engine(call)] = len(call.steps), form
    usual, label = harness.support[signature], signature_label(signature)
    return [
        Subject(harness, solver, signature, engine, best[engine][1], label if engine == usual else f"{label}-fallback")
        for engine in sorted(best)
    ]


def _elementwise_cases(subject: Subject, *, every_shape: bool, thorough: bool) -> Iterator[Case]:
    ladder = Ladder(subject)
    yield from elementwise.reuse_cases(ladder)
    if every_shape:
        boundaries = elementwise.find_boundaries(ladder)
        yield from elementwise.size_cases(ladder, boundaries, thorough=thorough)
        yield from elementwise.broadcast_cases(subject, boundaries.tile, thorough=thorough)


def _probing(subject: Subject, name: str, cases: Callable[[Subject], Iterator[Case]]) -> Iterator[Case]:
    """Cases whose sizes come from the compiled operator, which may fail before there is a case to blame."""
    try:
        yield from cases(subject)
    except (AclnnError, KernelFault) as error:
        yield Settled(f"{subject.label}/{name}", "a dry run, to find the size of a tile", Outcome("failed", str(error)))
