"""Cases about values: ordinary ones, special ones, every magnitude, exact ties, each branch, and promotion."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from opgen.dtypes import DType
from opgen.verify.cases.case import Case
from opgen.verify.cases.settings import Setting
from opgen.verify.cases.subject import Subject, case_word
from opgen.verify.forms import Form
from opgen.verify.golden import TensorInfo, owner
from opgen.verify.second_reference import Reference
from opgen.verify.standards import spec_standard
from opgen.verify.values import AnyBits, EveryMagnitude, Landmarks, Ties, Values

_MOST_THRESHOLDS = 12
_SPECIAL_SCALAR_CASES = 3


def value_cases(subject: Subject, settings: Sequence[Setting], reference: Reference | None) -> Iterator[Case]:
    """For one signature, under each setting."""
    for number, setting in enumerate(settings):
        form = setting.form(subject.spec, subject.signature)
        suffix = f"-{number + 1}" if number else ""
        # Attrs that a search made up may well be badly conditioned, so only the defaults must meet the standard.
        standards = () if number else (spec_standard(subject.spec),)
        yield subject.case(f"typical{suffix}", form, standards=standards, reference=reference)
        call = subject.harness.accepts(form)
        if call and call.only_moves:
            yield subject.case(f"bits{suffix}", form, dict.fromkeys(form.inputs, AnyBits()))
        elif call:
            yield subject.case(f"special{suffix}", form, _landmarks(subject, form, _varying(form)))
            yield subject.case(f"magnitudes{suffix}", form, dict.fromkeys(_varying(form), EveryMagnitude()))
            yield subject.case(f"ties{suffix}", form, dict.fromkeys(form.inputs, Ties()))
    form = subject.form()
    for number in range(_SPECIAL_SCALAR_CASES if len(_varying(form)) < len(form.inputs) else 0):
        yield subject.case(f"special-scalars-{number + 1}", form, _landmarks(subject, form, list(form.inputs)))


def _varying(form: Form) -> list[str]:
    """The inputs of more than one element. One NaN in any other would make every output NaN, and hide the rest."""
    return [name for name, info in form.inputs.items() if math.prod(info.shape) > 1]


def _landmarks(subject: Subject, form: Form, names: list[str]) -> dict[str, Values]:
    thresholds = subject.harness.predict(form).thresholds[:_MOST_THRESHOLDS]
    numbers = (*thresholds, *(-number for number in thresholds))
    return {name: Landmarks(numbers, place) for place, name in enumerate(names)}


def promotion_cases(subject: Subject) -> Iterator[Case]:
    """Passes each input in each other dtype. The golden says which of those calls are valid, and what they give."""
    spec, form = subject.spec, subject.form()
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
            yield subject.case(f"{name}-as-float32", replace(form, output_dtypes={name: DType.FLOAT32}))
