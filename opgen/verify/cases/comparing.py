"""From the values that a call gave to the outcome of its case."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from opgen import sim
from opgen.verify.coverage import paths_of
from opgen.verify.data.variety import telling_outputs
from opgen.verify.golden import Call
from opgen.verify.harness import Harness
from opgen.verify.judge import judge
from opgen.verify.lines import explain_lines
from opgen.verify.outcomes import Outcome
from opgen.verify.second_reference import Ranks, check_reference
from opgen.verify.standards import Standard
from opgen.verify.values import Array


def compare(
    harness: Harness,
    call: Call,
    result: sim.CallResult,
    inputs: Mapping[str, Array],
    outputs: Mapping[str, Array],
    standards: Sequence[Standard] = (),
    ranks: Ranks | None = None,
    *,
    with_reference: bool = True,
) -> Outcome:
    """Judges the values that a call gave, and the engine that gave them."""
    engine = harness.engine(call)
    ran_on = {launch.engine for launch in result.launches}
    for name, gaps in call.gaps.items():  # unspecified, and so not compared
        for gap in gaps if name in outputs else ():
            outputs[name][gap] = np.zeros(1, outputs[name].dtype)
    verdict = judge(call, inputs, outputs, harness.family if engine == "aicore" else None, standards)
    failures = [] if verdict.passed else [verdict.explain()]
    places = [(verdict.miss.output, verdict.miss.index)] if verdict.miss else []
    if harness.sees_launches and verdict.elements and ran_on != {engine}:
        failures.append(f"expected it to run on {engine}, but it ran on {' and '.join(sorted(ran_on)) or 'nothing'}")
    if harness.reference and with_reference:
        disagreements = check_reference(harness.reference, call, inputs, outputs, ranks)
        failures += [each.text for each in disagreements]
        places += [each.place for each in disagreements if each.place]
    for name, index in places[:1]:
        if lines := explain_lines(call, inputs, name, index):
            failures += [f"the formula gives, for {name}{list(index)}:", *(f"  {line}" for line in lines)]
    return Outcome(
        "failed" if failures else "passed",
        "\n".join(failures),
        engine,
        verdict.elements,
        verdict.undecided,
        dict(verdict.left_out),
        paths_of(call, engine, result.launches, harness.kernel_paths) if verdict.elements else (),
        telling_outputs(harness.spec, [outputs]) if 2 * sum(verdict.left_out.values()) < verdict.elements else (),
    )


def combined(outcomes: Sequence[Outcome]) -> Outcome:
    """Of the calls of one case, of which only the last may have failed."""
    return replace(
        outcomes[-1],
        elements=sum(each.elements for each in outcomes),
        undecided=sum(each.undecided for each in outcomes),
        left_out=dict(sum((Counter(each.left_out) for each in outcomes), Counter[str]())),
        paths=tuple(dict.fromkeys(path for each in outcomes for path in each.paths)),
        telling=tuple(dict.fromkeys(name for each in outcomes for name in each.telling)),
    )
