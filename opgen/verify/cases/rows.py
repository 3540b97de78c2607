"""Cases for operators with reductions or views: shapes that call for each strategy, over each axis that attrs allow."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from opgen.verify.cases.case import Case
from opgen.verify.cases.elementwise import operand_cases
from opgen.verify.cases.extremes import scales_case
from opgen.verify.cases.lengths import long_form, sizes_of
from opgen.verify.cases.settings import Explorer, of_rank, spanning
from opgen.verify.cases.subject import Subject
from opgen.verify.forms import Form, has_lists, row_length, row_lengths
from opgen.verify.golden import Call
from opgen.verify.golden.steps import ALONG_ROWS
from opgen.verify.sizes import Setting, Wish, at_least, between, exactly, multiples, principal_shape
from opgen.verify.values import Counts

# A wish, and the cores that tiling is told of, which decides how many tiles each gets and whether they share rows.
_Plan = tuple[Wish, int | None]
_USUAL: dict[str, _Plan] = {"tiles": (Wish((131, 389), size=at_least(25000)), 1)}
_EDGES: dict[str, _Plan] = {
    "one": (Wish((1, 1), last=exactly(1), size=at_least(1)), None),
    "one-row": (Wish((1, 134), last=at_least(65), rows=exactly(1)), None),
    "no-rows": (Wish((0, 6), rows=exactly(0)), None),
    "empty-rows": (Wish((6, 0), last=exactly(0)), None),
    "short": (Wish((3001, 7), last=between(2, 15), rows=at_least(1000)), 2),
    "block": (Wish((9, 8), last=exactly(8), rows=at_least(1)), None),
    "repeat": (Wish((19, 64), last=exactly(64), rows=at_least(1)), None),
    "over-a-repeat": (Wish((19, 65), last=between(65, 127), rows=at_least(1)), None),
    "aligned": (Wish((4, 6, 8, 256), last=multiples(64), rows=at_least(2)), 3),
    "middle": (Wish((5, 43, 37), between(3, 8), last=at_least(2), rows=at_least(4)), 2),
    "alternating": (Wish((3, 5, 7, 11), between(4, 8), last=at_least(2), rows=at_least(8)), None),
}
_LARGE: dict[str, _Plan] = {
    "tall": (Wish((30011, 3), last=at_least(1), rows=at_least(1000)), 4),
    "all-cores": (Wish((193, 1031), size=at_least(100000)), None),
}
# These are named for the length of a row. Where the last axis is not the one reduced, its case says so.
_OF_A_LENGTH = ("one", "empty-rows", "short", "block", "repeat", "over-a-repeat", "aligned")
_MOST_VARIATIONS = 4
_BROADCASTS = {"one-element": ((5, 67), (1,)), "last": ((131, 389), (131, 1)), "outer": ((131, 389), (389,))}


@dataclass(frozen=True)
class _Strategy:
    """One that only long rows take. The tiling is asked which of these calls does."""

    words: str
    shapes: tuple[tuple[int, int], ...]  # how many rows, and how long
    cores: int
    otherwise: str  # what the case is called if none does


# These run instructions of their own, which differ from signature to signature.
_LONG = {
    "long-shared": _Strategy(
        "each row split across cores", ((2, 20011), (2, 70001), (1, 70001), (1, 16001)), 5, "long-cores"
    ),
    "streamed": _Strategy("streamed in each pass", ((3, 70001),), 1, "longest"),
}
_RESIDENT = {"resident": _Strategy("resident in UB", ((3, 12301), (3, 6007), (3, 24007)), 1, "long")}


def has_free_rows(subject: Subject, accepted: Sequence[Form]) -> bool:
    """Whether a call chooses the length of rows that are reduced, unlike that of a block or the number of members."""
    for form in spanning(accepted, subject.harness.predict):
        if lengths := _free_lengths(subject.harness.predict(form)):
            larger = of_rank(tuple(2 * size for size in principal_shape(subject.spec, form)))
            other = subject.like(form).solve(larger, move_attrs=False)
            if other and (call := subject.harness.accepts(other)) and _free_lengths(call) != lengths:
                return True
    return False


def _free_lengths(call: Call) -> set[int]:
    """A whole member is no row: the cases of lists vary that."""
    reduced = [(step.args[0].shape, step.value[1]) for step in call.steps if step.op in ALONG_ROWS]
    rows = (each for each in reduced if len(each[1]) < len(each[0]) or not has_lists(call.spec))
    return {math.prod(shape[axis] for axis in axes) for shape, axes in rows}


def shape_cases(subject: Subject, explorer: Explorer, *, every_shape: bool, thorough: bool) -> Iterator[Case]:
    """Each signature has the usual shapes, since it has its own instructions."""
    on_core = subject.engine == "aicore"
    plans = (
        (_USUAL if on_core or every_shape else {})
        | (_EDGES if every_shape else {})
        | (_LARGE if thorough and on_core else {})
    )
    for kind, (wish, cores) in plans.items():
        forms = (subject.solve(wish, setting) for setting in explorer.variations(subject.setting, wish))
        found = _distinct(forms)
        is_exacting = every_shape and kind not in _EDGES
        if kind in _OF_A_LENGTH and row_length(subject.harness.predict(subject.form)):
            others = [form for form in found if not _has_length(subject, form, wish)]
            for number, form in enumerate(others):
                yield subject.case(f"last-axis-{kind}" + (f"-{number + 1}" if number else ""), form, core_count=cores)
            found = [form for form in found if form not in others] or _distinct(_of_length(subject, wish))[:1]
        for number, form in enumerate(found):
            yield from _cases(subject, kind, number, form, cores, is_exacting=is_exacting)
        if not found:
            yield from subject.instead(f"rows-{kind}", subject.literal(wish.shape), subject.why_not(wish))
    for kind, strategy in (_LONG | (_RESIDENT if thorough else {})).items() if on_core else ():
        yield from _strategy_cases(subject, explorer, kind, strategy, is_exacting=every_shape)
    if thorough:
        yield from operand_cases(subject, _BROADCASTS)


def _has_length(subject: Subject, form: Form, wish: Wish) -> bool:
    """Whether the rows of some reduction are as long as the wish's last axis."""
    return any(length in wish.last for length in row_lengths(subject.harness.accepts(form)) or [0])


def _lengths_of(subject: Subject) -> list[str]:
    """What may set the length of a row."""
    integers = [name for name, attr in subject.spec.attrs.items() if attr.type == "int" and attr.value is None]
    return [*sizes_of(subject).values(), *integers]


def _of_length(subject: Subject, wish: Wish) -> Iterator[Form | None]:
    """A call whose rows are as long as the wish's last axis, wherever they lie."""
    shape, length = principal_shape(subject.spec, subject.form), wish.shape[-1]
    for expression in _lengths_of(subject):
        own = Wish(shape, size=at_least(min(length, 1)), conditions=(f"{expression} == {length}",))
        form = subject.solve(own, near=subject.form)
        if form and subject.harness.accepts(form) and _has_length(subject, form, wish):
            yield form
            return


def _distinct(forms: Iterator[Form | None]) -> list[Form]:
    found: list[Form] = []
    for form in forms:
        found += [form] if form and form not in found else []
        if len(found) == _MOST_VARIATIONS:
            break
    return found


def _cases(
    subject: Subject, kind: str, number: int, form: Form, cores: int | None, *, is_exacting: bool
) -> Iterator[Case]:
    name = f"rows-{kind}" + (f"-{number + 1}" if number else "")
    yield subject.case(name, form, core_count=cores)
    # With these two, one element that is lost or counted twice shows however long the row.
    if is_exacting and form.inputs:
        yield subject.case(f"{name}-counts", form, dict.fromkeys(form.inputs, Counts()), core_count=cores)
    if is_exacting and not subject.spec.ranks and row_length(subject.harness.accepts(form)) > 1:
        yield subject.case(f"{name}-peaks", form, core_count=cores, peaks=True)


def _strategy_cases(
    subject: Subject, explorer: Explorer, kind: str, strategy: _Strategy, *, is_exacting: bool
) -> Iterator[Case]:
    """Where no call takes the strategy, the longest rows are still run, under a name that says only that."""
    length, taking, others = strategy.shapes[0][1], [], []
    settings = explorer.variations(subject.setting, Wish((2, length)))
    for setting in itertools.islice(settings, _MOST_VARIATIONS):
        tried: list[Form] = []
        for form in _long_rows(subject, setting, strategy.shapes):
            if _takes(subject, form, strategy):
                taking.append(form)
                break
            tried.append(form)
        else:
            others += tried[:1]
    for number, form in enumerate(_distinct(iter(taking))):
        yield from _cases(subject, kind, number, form, strategy.cores, is_exacting=is_exacting)
        if is_exacting and not number:
            yield scales_case(subject, f"rows-{kind}-scales", form, is_large=True, cores=strategy.cores)
    if not taking and row_length(subject.harness.predict(subject.form)):
        yield from subject.instead(f"rows-{kind}", reason="found no call that takes this strategy with long rows")
    for number, form in enumerate(_distinct(iter(others))):
        yield from _cases(subject, strategy.otherwise, number, form, strategy.cores, is_exacting=is_exacting)


def _long_rows(subject: Subject, setting: Setting, shapes: tuple[tuple[int, int], ...]) -> Iterator[Form]:
    """Calls in which only the reduced axes are long or, without a reduction, only the last."""
    usual = subject.solve(Wish((3, 12), size=at_least(1)), setting)
    own = subject.like(usual) if usual and subject.harness.accepts(usual) else subject
    reduces = row_length(subject.harness.predict(own.form)) > 0
    for count, length in shapes:
        long, few = at_least(length // 8), between(1, count)
        wishes = (
            Wish((count, length), last=long, rows=few),
            Wish((count, length), last=long),
            Wish((length, count), rows=long),
        )
        forms = itertools.chain(
            (subject.solve(replace(wish, size=at_least(1)), setting) for wish in wishes),
            (long_form(own, each, (length,)) for each in _lengths_of(own)),
        )
        fitting = (
            form
            for form in forms
            if form and (call := subject.harness.accepts(form)) and (not reduces or row_length(call) >= length // 8)
        )
        yield from itertools.islice(fitting, 1)


def _takes(subject: Subject, form: Form, strategy: _Strategy) -> bool:
    harness = subject.harness
    if harness.kernel_paths is None or strategy.words not in harness.kernel_paths.strategies:
        return False
    launches = harness.plan(form, core_count=strategy.cores, run_kernels=False).launches
    return any(
        strategy.words in harness.kernel_paths.strategies_of(each.tiling_key, each.tiling_data) for each in launches
    )
