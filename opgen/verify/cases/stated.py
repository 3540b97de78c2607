"""The cases that a spec states under `tests.cases`, and its example program."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from opgen import sim
from opgen.spec import model
from opgen.spec.model import Spec
from opgen.spec.signatures import Signature
from opgen.verify.cases.case import Case, Settled
from opgen.verify.cases.computation import Computation
from opgen.verify.cases.subject import signature_label
from opgen.verify.data.ranges import typical_values
from opgen.verify.forms import Form, with_ends
from opgen.verify.golden import (
    InvalidCall,
    as_members,
    ends_from,
    groups_input,
    members_of,
    plan_call,
)
from opgen.verify.harness import Harness
from opgen.verify.outcomes import Outcome
from opgen.verify.sizes import form_with_shapes
from opgen.verify.standards import spec_standard
from opgen.verify.values import Given, Random, Values


def stated_cases(harness: Harness) -> Iterator[Case]:
    spec = harness.spec
    for number, stated in enumerate(spec.tests.cases):
        title = f"spec-{number + 1}" + (f"-{stated.name}" if stated.name else "")
        bound = {attr.of: stated.attrs[name] for name, attr in spec.attrs.items() if attr.of and name in stated.attrs}
        wanted = (bound | stated.dtypes).items()
        signatures = [each for each in harness.support if wanted <= dict(each.bindings).items()]
        if not signatures:
            yield Settled(title, "", Outcome("skipped", f"{harness.family.name} does not serve the case's dtypes"))
        for signature in signatures:
            name, (form, given) = f"{signature_label(signature)}/{title}", stated_form(spec, signature, stated)
            try:
                harness.predict(form)
            except InvalidCall as reason:
                yield _not_served(harness, name, form, reason)
            else:
                standards, adapts = () if given else (spec_standard(spec),), not given and not spec.body
                yield Computation(name, form, typical_values(spec) | given, standards=standards, adapts=adapts)


def stated_form(spec: Spec, signature: Signature, stated: model.Case) -> tuple[Form, dict[str, Values]]:
    """The call, and the values that the case gives."""
    written: dict[str, Any] = {}
    for name, elements in stated.values.items():
        is_list = spec.inputs[name].list and isinstance(elements, tuple)
        written |= as_members(name, elements) if is_list else {name: elements}
    # As objects, so that a large integer beside a float stays exact.
    given = {name: np.array(elements, object) for name, elements in written.items()}
    shapes: dict[str, Any] = {name: given[name].shape for name in spec.inputs if name in given and given[name].ndim}
    shapes |= {name: [each.shape for each in members] for name in spec.inputs if (members := members_of(name, given))}
    form = form_with_shapes(spec, signature, stated.attrs, shapes | stated.shapes)
    if (ends := groups_input(spec)) in given:
        form = with_ends(spec, form, ends_from(spec, given[ends].flat))
    return form, {name: Given(tuple(array.flat)) for name, array in given.items()}


def _not_served(harness: Harness, name: str, form: Form, reason: InvalidCall) -> Case:
    """A case that only this SoC refuses is skipped. One that the spec itself forbids is a mistake in the case."""
    try:
        plan_call(harness.spec, form.inputs, form.attrs, form.signature)
    except InvalidCall:
        return Settled(name, str(form), Outcome("failed", f"the spec does not allow its own case: {reason}"))
    return Settled(name, str(form), Outcome("skipped", str(reason)))


@dataclass(frozen=True)
class Example(Case):
    @property
    def description(self) -> str:
        return "the example program, compiled and run"

    def run(self, harness: Harness, random: Random) -> Outcome:
        finished = sim.run_example(harness.built)
        if finished.returncode != 0:
            return Outcome(
                "failed", f"it exited with {finished.returncode}\n{finished.stdout}{finished.stderr}".strip()
            )
        return Outcome("passed")
