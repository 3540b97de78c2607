"""The few cases of `opgen test --quick`: values for each signature, and one large call for each engine."""

from collections.abc import Hashable, Iterator
from dataclasses import replace

from opgen.verify.cases import indexed, numbers
from opgen.verify.cases.case import Case, Settled
from opgen.verify.cases.generated import no_valid_call, subjects_of
from opgen.verify.cases.settings import Explorer
from opgen.verify.cases.stated import stated_cases
from opgen.verify.cases.subject import signature_label
from opgen.verify.data.ranges import typical_values
from opgen.verify.forms import Form, retyped
from opgen.verify.harness import Harness
from opgen.verify.sizes import Solver, Wish, at_least
from opgen.verify.standards import spec_standard

_LARGE = Wish((193, 521), size=at_least(50000))
_CORES = 2


def quick_cases(harness: Harness) -> Iterator[Case]:
    spec, solver = harness.spec, Solver(harness.spec)
    searched: dict[Hashable, tuple[Form, ...]] = {}
    engines: set[str] = set()
    for signature in harness.support:
        if (key := solver.kind_of(signature)) not in searched:
            searched[key] = Explorer(solver, signature, harness.predict).quick_settings()
        accepted = [each for form in searched[key] if harness.accepts(each := retyped(spec, form, signature))]
        subjects = [replace(each, chooses_ranges=False) for each in subjects_of(harness, solver, signature, accepted)]
        if not subjects:
            yield Settled(f"{signature_label(signature)}/typical", str(signature), no_valid_call(harness, "skipped"))
        for subject in subjects:
            is_first = subject.engine not in engines
            engines.add(subject.engine)
            for number, form in enumerate(accepted):
                if (is_first or not number) and (own := subject.like(form)).engine == subject.engine:
                    name, standards = (f"typical-{number + 1}", ()) if number else ("typical", (spec_standard(spec),))
                    yield own.case(name, form, typical_values(spec), standards=standards, adapts=is_first)
            yield from numbers.special_cases(subject)
            yield from indexed.data_cases(subject)
            if is_first:
                yield from subject.sized("large", _LARGE, core_count=_CORES if subject.engine == "aicore" else None)
    yield from stated_cases(harness)
    if not any(searched.values()):
        yield Settled("valid-call", "", no_valid_call(harness, "failed"))
