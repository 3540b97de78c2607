"""Cases about values: ordinary ones, special ones, every magnitude, exact ties, each branch, and promotion."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from opgen.dtypes import DType
from opgen.verify.cases.case import Case
from opgen.verify.cases.extremes import landmarks, scales_case, sprinkled, varying_inputs
from opgen.verify.cases.lengths import with_short_rows
from opgen.verify.cases.settings import spanning
from opgen.verify.cases.subject import Subject, case_word
from opgen.verify.data.ranges import typical_values
from opgen.verify.forms import Form, row_length
from opgen.verify.golden import TensorInfo, owner
from opgen.verify.standards import spec_standard
from opgen.verify.values import AnyBits, EveryMagnitude, Given, Sprinkled, Ties, convert

_SPECIAL_SCALAR_CASES = 3
_SHARE_IN_SHORT_ROWS = 0.25
_NARROW = {DType.FLOAT16, DType.BFLOAT16}


def value_cases(subject: Subject, accepted: Sequence[Form]) -> Iterator[Case]:
    """For one signature, under each setting."""
    usual = typical_values(subject.spec)
    for number, form in enumerate(accepted):
        own, call, suffix = subject.like(form), subject.harness.predict(form), f"-{number + 1}" if number else ""
        # Attrs that a search made up may well be badly conditioned, so only the defaults must meet the standard.
        standards = () if number else (spec_standard(subject.spec),)
        yield own.case(f"typical{suffix}", form, usual, standards=standards)
        yield from special_cases(own, suffix)
        if not form.inputs or call.only_moves:
            continue
        if own.values != usual or call.is_structural:
            yield own.case(f"chosen{suffix}", form, peaks=not subject.spec.ranks)
        if row_length(call):
            yield scales_case(own, f"scales{suffix}", form)
            # In a short row each element has a say, even in an index or a truth value.
            if (short := with_short_rows(own)) is not None:
                yield own.case(f"special-short{suffix}", short, sprinkled(own, short, _SHARE_IN_SHORT_ROWS))
        yield own.case(f"magnitudes{suffix}", form, dict.fromkeys(varying_inputs(form), EveryMagnitude()))
    for number, (form, ends) in enumerate(_attr_ties(subject, accepted)):
        own = subject.like(form)
        values = {name: Sprinkled(own.values[owner(name)], Given(ends), 0.5) for name in varying_inputs(form)}
        yield own.case(f"attr-ties-{number + 1}", form, values)
    form = subject.form
    for number in range(_SPECIAL_SCALAR_CASES if len(varying_inputs(form)) < len(form.inputs) else 0):
        yield subject.case(f"special-scalars-{number + 1}", form, landmarks(subject, form, list(form.inputs)))


def special_cases(subject: Subject, suffix: str = "") -> Iterator[Case]:
    form = subject.form
    if subject.harness.predict(form).only_moves:
        yield subject.case(f"bits{suffix}", form, dict.fromkeys(form.inputs, AnyBits()))
    elif form.inputs:
        yield subject.case(f"special{suffix}", form, landmarks(subject, form, varying_inputs(form)))
        yield subject.case(f"ties{suffix}", form, dict.fromkeys(form.inputs, Ties()))


def _attr_ties(subject: Subject, accepted: Sequence[Form]) -> Iterator[tuple[Form, tuple[float, ...]]]:
    """Calls in each branch whose float attrs lie halfway between two values of a 16-bit input, and those values."""
    narrow = {info.dtype for info in subject.form.inputs.values()} & _NARROW
    names = [name for name, attr in subject.spec.attrs.items() if attr.type == "float" and attr.value is None]
    forms = spanning(accepted, subject.harness.predict) if names else ()
    for dtype, form, side in product(sorted(narrow), forms, (-math.inf, math.inf)):
        ends: list[float] = []
        for name in names:
            near, far = convert([form.attrs[name], side], dtype)
            with np.errstate(all="ignore"):
                pair = float(near), float(np.nextafter(near, far))
            if all(map(math.isfinite, pair)) and (tied := subject.with_attr(form, name, sum(pair) / 2)):
                form, ends = tied, [*ends, *pair]
        if ends:
            yield form, tuple(ends)


def promotion_cases(subject: Subject) -> Iterator[Case]:
    """Passes each input in each other dtype. The golden says which of those calls are valid, and what they give."""
    spec, form = subject.spec, subject.form
    tensors = {name: spec.inputs[owner(name)] for name in form.inputs if owner(name) not in spec.outputs}
    promoted = [
        name
        for name, tensor in tensors.items()
        if not isinstance(tensor.dtype, DType) and (spec.aclnn.promote or tensor.scalar)
    ]
    dtypes = [dtype for dtype in DType if dtype in subject.harness.family.dtypes]
    # As in aclnn, a type variable that only scalars have follows them, unless an output settles it.
    results = {owner(name): info.dtype for name, info in subject.harness.predict(form).outputs.items()}
    outputs = {} if spec.aclnn.promote else results
    for number, dtype in enumerate(dtypes if promoted else ()):
        name = promoted[number % len(promoted)]
        inputs = {**form.inputs, name: TensorInfo(form.inputs[name].shape, dtype)}
        mixed = replace(form, inputs=inputs, output_dtypes=outputs, signature=None)
        if inputs != form.inputs and subject.harness.accepts(mixed):
            yield subject.case(f"{case_word(name)}-as-{dtype}", mixed)
    for name, dtype in results.items() if spec.aclnn.promote else ():
        if name not in spec.inputs and dtype not in (DType.FLOAT32, DType.COMPLEX64, DType.COMPLEX128):
            wider = replace(form, output_dtypes={name: DType.FLOAT32})
            yield from subject.checked(f"{name}-as-float32", wider)
