"""Ordinary data for a call that is run to be timed."""

import numpy as np

from opgen.verify.data.indices import fitted
from opgen.verify.data.ranges import typical_values
from opgen.verify.forms import Form
from opgen.verify.golden import elements_for, groups_input
from opgen.verify.harness import Harness
from opgen.verify.values import Array, convert, drawn


def usual_inputs(harness: Harness, form: Form) -> dict[str, Array]:
    """Indices are valid and not negative, with as few duplicates as their axis allows. Running totals rise."""
    spec, call, random = harness.spec, harness.predict(form), np.random.default_rng(0)
    inputs = drawn(form.inputs, fitted(call, typical_values(spec), "valid"), random)
    if name := groups_input(spec):
        inputs[name] = convert(elements_for(spec, call.ends), form.inputs[name].dtype)
    return inputs
