"""Looks for a call on which a surviving mutant is wrong, by brute force and without the generated cases."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from random import Random

import numpy as np

from benchmarks.mutation.specs import RandomSpec
from opgen.dtypes import DType
from opgen.spec.model import Spec
from opgen.verify.cases.case import Case, refusal_of
from opgen.verify.cases.computation import Computation
from opgen.verify.forms import Form
from opgen.verify.golden import InvalidCall, TensorInfo, plan_call
from opgen.verify.golden.tracing import Branch
from opgen.verify.harness import Harness
from opgen.verify.layouts import Layout
from opgen.verify.running import run_case
from opgen.verify.values import Array, Counts, Given, Sprinkled, Ties, Typical, Values

_DRAWS, _CALLS = 2000, 120
_RANGES = ((-5, 5), (-5, 5), (0.1, 5), (0.05, 1), (-1, 1), (1, 5), (-50, 50), (0.999, 1.001), (-5, -0.1))


def any_calls(harness: Harness, spec: RandomSpec) -> Iterator[Form]:
    random = Random(0)
    for _ in range(_DRAWS):
        shapes, attrs = spec.draw_call(random)
        signature = random.choice(list(harness.support))
        yield Form({name: TensorInfo(shape, signature["T"]) for name, shape in shapes.items()}, attrs, {}, signature)


def calls_that_take(harness: Harness, spec: RandomSpec, mutated: Spec, branch: Branch) -> Iterator[Form]:
    """Valid ones, that meet the wrong code of a mutated formula."""
    for form in any_calls(harness, spec):
        with suppress(InvalidCall):
            if branch in plan_call(mutated, form.inputs, form.attrs, form.signature).branches:
                yield form


@dataclass(frozen=True)
class _LastApart(Values):
    """The last element along each axis has a value of its own."""

    usual: Values
    last: float

    def draw(self, random: np.random.Generator, count: int, dtype: DType) -> Array:
        return self.usual.draw(random, count, dtype)

    def make(self, random: np.random.Generator, shape: Sequence[int], dtype: DType) -> Array:
        array = self.usual.make(random, shape, dtype)
        np.moveaxis(array, random.choice([0, -1]), 0)[-1] = self.last
        return array


def _values(random: Random, form: Form) -> Values:
    usual = Typical(random.choice(_RANGES))
    rare = Sprinkled(usual, Typical(random.choice(_RANGES)), 1 / max(random.choice(form.inputs["x"].shape), 2))
    apart = _LastApart(usual, random.choice([-20, 0.5, 20]))
    return random.choice([usual, usual, rare, apart, apart, Counts(), Ties(), Given((random.choice([0, 1, 3, 20]),))])


def _case(harness: Harness, form: Form, valid: Form, random: Random) -> Case:
    try:
        harness.predict(form)
    except InvalidCall as reason:
        return refusal_of(harness, "witness", form, reason, valid)
    shared = _values(random, form)
    values = {name: shared if random.random() < 0.5 else _values(random, form) for name in form.inputs}
    is_small = math.prod(form.inputs["x"].shape) < 10_000
    layouts = dict.fromkeys(form.inputs, Layout.STRIDED) if is_small and random.random() < 0.3 else {}
    return Computation("witness", form, values, layouts, core_count=random.choice([None, None, 1, 2, 5]))


def find_witness(original: Harness, mutant: Harness, forms: Iterable[Form]) -> str:
    """A call that the original passes and the mutant fails, or nothing."""
    random, forms = Random(0), list(itertools.islice(forms, _CALLS))
    if (valid := next(filter(original.accepts, forms), None)) is None:
        return ""
    for seed, form in enumerate(forms):
        case = _case(original, form, valid, random)
        with np.errstate(all="ignore"):
            outcome = run_case(case, mutant, seed).outcome
            if outcome.status == "failed" and run_case(case, original, seed).outcome.status == "passed":
                return f"{case.description}; {getattr(case, 'values', '')}: {outcome.message}"
    return ""
