"""Cases for indices, scans, sorts, searches and loops: the data and the sizes at which each changes course."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, get_args

from opgen.verify.cases.case import Case
from opgen.verify.cases.far_indices import far_index_cases
from opgen.verify.cases.lengths import small_form
from opgen.verify.cases.measures import Sizer, measures
from opgen.verify.cases.subject import Subject
from opgen.verify.data.index_inputs import index_inputs
from opgen.verify.data.indices import Factors, Indices, Neighbours, OneOf, Style, Trend, Unsorted
from opgen.verify.forms import Form
from opgen.verify.golden import Call, owner, owners
from opgen.verify.golden.steps import in_order
from opgen.verify.layouts import Layout
from opgen.verify.values import Counts, Sprinkled, Typical, Values

Draw = Mapping[str, Values]


class _Plan(NamedTuple):
    sizes: tuple[int | None, ...]  # of the feature's measures; the first that is given counts most
    cores: int | None = None  # that tiling is told of
    is_usual: bool = False  # whether each set of element sizes gets it, and not only the first


# The elements of the indexed axes, the number of indices, and the elements that each one moves.
_INDEXED = {
    "tiles": _Plan((301, 700, 40), 1, is_usual=True),
    "elements": _Plan((1000, 9001, 1), 2, is_usual=True),
    "one": _Plan((1, 5, 3)),
    "empty-table": _Plan((0, 5, 3)),
    "no-indices": _Plan((None, 0, 3)),
    "one-index": _Plan((None, 1, 131)),
    **{f"{count}-indices": _Plan((None, count, 40)) for count in (16, 17)},
    "small-table": _Plan((32, 20011, 1), 2),
    "over-a-small-table": _Plan((33, 5003, 7), 3),
    "block-runs": _Plan((97, 4501, 8), 2),
    "aligned-runs": _Plan((61, 90, 1024), 3),
    "long-runs": _Plan((7, 5, 70001), 2),
    "large-table": _Plan((140009, 5003, 1), 2),
    "sparse": _Plan((140009, 9, 1)),
    "large-table-runs": _Plan((20011, 300, 33)),
    "all-cores": _Plan((503, 4099, 67)),
}
# The length of a row, the number of rows, and for a sort how many it keeps.
_SCANNED = {
    "tiles": _Plan((20011, 2), 1, is_usual=True),
    "two": _Plan((2, 3001), 2),
    "side-by-side": _Plan((67, 2111), 3),
    "one-long-row": _Plan((140009, 1)),
}
_SORTED = {
    "tiles": _Plan((300, 70, 40), 1, is_usual=True),
    "merged": _Plan((9001, 2, 5000), 1, is_usual=True),
    **{f"of-{length}": _Plan((length, 41, length), 2) for length in (1, 2, 31, 32, 33, 128, 129)},
    **{f"of-{length}": _Plan((length, 3, length // 2 + 1), 2) for length in (512, 513, 2048, 2049)},
    "first": _Plan((5003, 3, 1)),
    "none": _Plan((None, None, 0)),
    "under-a-group": _Plan((700, 5, 28)),
    "long-columns": _Plan((3001, 5, 29), 2),
    "few-of-many": _Plan((70001, 3, 33), 2),
    "one-long-row": _Plan((262144, 1, 20011)),
}
_SEARCHED = {
    "tiles": _Plan((100, 20011), 1, is_usual=True),
    **{f"of-{length}": _Plan((length, 70)) for length in (0, 1, 2, 64, 65)},
    "large-table": _Plan((70001, 3001), 2),
}
# The rounds, and the elements of the state.
_LOOPED = {
    "tiles": _Plan((3, 20011), 1, is_usual=True),
    **{str(rounds): _Plan((rounds,)) for rounds in (0, 1, 2, 3)},
    "many": _Plan((130,)),
    "large-state": _Plan((3, 140009), 2),
}
_FEATURES = {
    "gather": (("gather table", "gather indices", "gather run"), _INDEXED),
    "scatter": (("scatter table", "scatter indices", "scatter run"), _INDEXED),
    "scan": (("scan length", "scan rows"), _SCANNED),
    "sort": (("sort length", "sort rows", "sort kept"), _SORTED),
    "search": (("search table", "search indices"), _SEARCHED),
    "rounds": (("loop rounds", "carry size"), _LOOPED),
}
_FAR_ROWS, _FAR_CACHE = {"gather run": 301}, {"scatter run": 301}
_MOST_SETTINGS = 5
_ENOUGH_INDICES = 60
_TIES = OneOf((-1, 0, 2))
_FOR_EVERY_SIZE = ("indices-duplicates", "indices-huge", "order-ties", "scan-counts", "scan-factors", "scan-falling")


def shape_cases(subject: Subject, accepted: Sequence[Form], *, every_shape: bool, thorough: bool) -> Iterator[Case]:
    """Every signature gets each kind of data in each setting. Each size gets the kinds that depend on it most."""
    for number, usual in enumerate(_settings(subject, accepted)):
        own, suffix = subject.like(usual), f"-{number + 1}" if number else ""
        yield from data_cases(own, suffix)
        if not every_shape:
            continue
        sizer, done = Sizer(own, small_form(own)), list[Form]()
        for feature, (names, plans) in _FEATURES.items():
            for kind, plan in plans.items():
                wished = {name: size for name, size in zip(names, plan.sizes, strict=False) if size is not None}
                if (plan.is_usual or thorough) and (form := sizer.sized(wished)) and form not in done:
                    done.append(form)
                    found = _draws(own, form).items()
                    more = [each[0] for name, each in found if kind == "tiles" or name in _FOR_EVERY_SIZE]
                    yield own.case(f"{feature}-{kind}{suffix}", form, more=more, core_count=plan.cores)
        yield from _cache_cases(own, suffix, [usual, *done[:1]])
        if thorough and not number:
            yield from far_index_cases(own, sizer.sized(_FAR_ROWS) or sizer.sized(_FAR_CACHE) or usual)


def data_cases(subject: Subject, suffix: str = "") -> Iterator[Case]:
    form = _with_enough_indices(subject)
    for name, (first, *more) in _draws(subject, form).items():
        yield subject.case(f"{name}{suffix}", form, first, more=more)


def _with_enough_indices(subject: Subject) -> Form:
    """The usual call may have only a handful, which could not be of every kind."""
    call = subject.harness.predict(subject.form)
    few = [name for name, size in measures(call).items() if name.endswith(" indices") and size < _ENOUGH_INDICES // 2]
    larger = few and index_inputs(call) and Sizer(subject, subject.form).sized(dict.fromkeys(few, _ENOUGH_INDICES))
    return larger or subject.form


def _settings(subject: Subject, accepted: Sequence[Form]) -> list[Form]:
    """A call for each way in which the operator indexes, scans or sorts. There are none if it never does."""
    found: list[Form] = []
    seen: set[object] = set()
    for form in (subject.form, *accepted):
        call = subject.harness.accepts(form)
        if call and subject.harness.engine(call) == subject.engine and not (ways := set(_ways(call))) <= seen:
            found.append(form)
            seen |= ways
    return found[:_MOST_SETTINGS]


def _ways(call: Call) -> Iterator[object]:
    for step in call.steps:
        if step.op in ("gather", "scatter", "scan", "sort"):
            is_last = len(step.args[0].shape) - 1 in step.value[1]
            yield from ((step.op, is_last), (step.op, step.value[2:]))
        elif step.op == "search":
            yield step.op, step.value
    yield from ["rounds"] * ("loop rounds" in measures(call))


def _draws(subject: Subject, form: Form) -> dict[str, list[Draw]]:
    """By the name of a case, the data for each of its calls."""
    call = subject.harness.accepts(form)
    assert call
    found = dict(_index_draws(call))
    ranges = subject.spec.tests.ranges

    def add(name: str, inputs: Sequence[str], rule: Values) -> None:
        if inputs:
            found[name] = [dict.fromkeys(inputs, rule)]

    keys = _inputs_of(call, "sort", "values", "indices") + _inputs_of(call, "search")
    add("order-ties", keys, _TIES)
    add("order-equal", keys, OneOf((1,)))
    add("order-zeros", keys, OneOf((0.0, -0.0, 0.0, -0.0, 1, -1)))
    add("order-nan", keys, Sprinkled(_TIES, OneOf((math.nan, -math.nan, math.inf, -math.inf)), 0.3))
    add("order-lowest", keys, Sprinkled(OneOf((-math.inf,)), Typical(), 0.05))
    add("order-highest", keys, Sprinkled(OneOf((math.inf, math.nan)), Typical(), 0.05))
    add("order-neighbours", keys, Neighbours())
    add("scan-counts", _inputs_of(call, "scan", "sum"), Counts())
    add("scan-factors", _inputs_of(call, "scan", "prod"), Factors())
    for prefix, inputs in (("order", keys), ("scan", _inputs_of(call, "scan", "max", "min"))):
        for word in ("rising", "falling") if inputs else ():
            found[f"{prefix}-{word}"] = [{name: Trend(word == "falling", ranges.get(name)) for name in inputs}]
    # Whole numbers add exactly, so that one term too many shows among any number of duplicates.
    for kind, rule in (("sum", Counts()), ("prod", Factors())):
        terms = dict.fromkeys(_inputs_of(call, "scatter", kind), rule)
        for name in found.keys() & {"indices-duplicates", "indices-same", "indices-narrow"}:
            found[name] = [{**terms, **each} for each in found[name]]
    return found


def _index_draws(call: Call) -> Iterator[tuple[str, list[Draw]]]:
    """All indices at once, and then each alone, since one that is out of range hides the others."""
    wanted = index_inputs(call)
    for style in get_args(Style)[1:]:
        rules: dict[str, Values] = {}
        for name, each in wanted.items():
            if each.is_bounded:
                rule = Indices.of(each, style)
                rules[name] = Unsorted(rule) if each.rises and style in ("huge", "edges") else rule
        alone = [{key: rule for key, rule in rules.items() if owner(key) == name} for name in owners(rules)]
        if rules:
            yield f"indices-{style}", [rules, *alone] if alone[1:] else [rules]
    if tables := [name for name, each in wanted.items() if each.rises and not each.is_bounded]:
        yield "unsorted-table", [dict.fromkeys(tables, Unsorted(Typical()))]


def _inputs_of(call: Call, op: str, *kinds: str) -> list[str]:
    """Those that reach such a step."""
    steps = (step for step in call.steps if step.op == op and (not kinds or any(kind in step.value for kind in kinds)))
    return owners(step.value for step in in_order(steps) if step.op == "input" and math.prod(step.shape) > 1)


def _cache_cases(subject: Subject, suffix: str, forms: Sequence[Form]) -> Iterator[Case]:
    """An input that is assigned by indices is a view with gaps, while the other tensors are plain."""
    call = subject.harness.predict(subject.form)
    updated = owners(name for name in call.results if name in subject.form.inputs)
    if updated and any(step.op == "scatter" for step in call.steps):
        for layout, form in zip((Layout.STRIDED, Layout.SPACED), (forms[0], forms[-1]), strict=True):
            more = [each[0] for name, each in _draws(subject, form).items() if name in _FOR_EVERY_SIZE]
            yield subject.case(f"cache-{layout}{suffix}", form, more=more, layouts=dict.fromkeys(updated, layout))
