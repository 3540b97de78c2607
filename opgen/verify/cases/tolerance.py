"""The case that judges a spec's own tolerance."""

from dataclasses import dataclass

from opgen.verify.cases.case import Case
from opgen.verify.cases.subject import Subject
from opgen.verify.data.indices import fitted
from opgen.verify.data.variety import forgives_anything, is_varied, pooled
from opgen.verify.golden import evaluate
from opgen.verify.golden.ranks import on_rank
from opgen.verify.harness import Harness
from opgen.verify.outcomes import Outcome
from opgen.verify.values import Random, drawn


@dataclass(frozen=True)
class BluntTolerance(Case):
    subject: Subject

    @property
    def description(self) -> str:
        return f"{self.subject.form}; wrong results must miss `tests.tolerance`"

    def run(self, harness: Harness, random: Random) -> Outcome:
        spec, form, values = harness.spec, self.subject.form, self.subject.values
        call = harness.predict(form)
        inputs = drawn(form.inputs, fitted(call, values), random)
        results = evaluate(*on_rank(call, [inputs], 0)) if spec.ranks else evaluate(call, inputs)
        varied = {name: each for name, each in pooled([results]).items() if is_varied(each)}
        # One tolerance serves all outputs, so it may have to be too loose for some. The coverage then names those.
        if varied and all(forgives_anything(spec, each) for each in varied.values()):
            stated = ", ".join(f"{key} {value:g}" for key, value in (spec.tests.tolerance or {}).items())
            return Outcome(
                "failed",
                f"`tests.tolerance` ({stated}) would accept anything: zeros or the wrong elements would pass for "
                f"{', '.join(varied)}. Tighten it, or remove it to be judged by the formula's rounding errors.",
            )
        return Outcome("passed")
