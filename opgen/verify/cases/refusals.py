"""Cases for each error path of the aclnn functions."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from opgen import sim
from opgen.dtypes import DType
from opgen.spec.signatures import Signature
from opgen.verify.cases.case import NULL_POINTER, Case, Refusal
from opgen.verify.cases.subject import Subject, case_word, signature_label
from opgen.verify.cases.views import runs_in_place
from opgen.verify.forms import Form, has_lists, reshaped, retyped
from opgen.verify.golden import TensorInfo, numpy_dtype, owner
from opgen.verify.golden.steps import MAX_RANK
from opgen.verify.sizes import principal_shape

_MOST_COMBINATIONS = 12
_PAST_FLOAT32 = 1e39
_POINTER_ATTRS = ("str", "ints", "floats")

Item = TypeVar("Item")


def _last_members(tensors: Mapping[str, Item]) -> dict[str, Item]:
    """Of a list, the last member stands for all: a check that stops early misses that one."""
    return {name: tensors[name] for name in {owner(name): name for name in tensors}.values()}


def condition_cases(subject: Subject, refused: Sequence[Form]) -> Iterator[Case]:
    for number, form in enumerate(refused):
        yield subject.refusal(f"require-{number + 1}", retyped(subject.spec, form, subject.signature))


def refusal_cases(subject: Subject, accepted: Sequence[Form]) -> Iterator[Case]:
    form = subject.form
    yield from _null_pointers(subject, form, inplace=False)
    if runs_in_place(subject, form):
        yield from _null_pointers(subject, form, inplace=True)
    forms = itertools.chain(
        _wrong_dtypes(subject, form), _wrong_input_shapes(subject, form), _wrong_attrs(subject, form)
    )
    for name, wrong in forms:
        if not subject.harness.accepts(wrong):
            yield subject.refusal(case_word(name), wrong)
    yield from _wrong_outputs(subject, form)
    yield from _private_formats(subject, form)
    yield from _overlaps(subject, form)
    if "aicore" in subject.harness.support.values() and not has_lists(subject.spec):
        yield from _aliases(subject, accepted)


def _null_pointers(subject: Subject, form: Form, inplace: bool) -> Iterator[Case]:
    spec, arguments = subject.spec, subject.harness.placeholders(form)
    prefix = f"{subject.label}/in-place-null" if inplace else f"{subject.label}/null"
    tensors = spec.outputs | spec.inputs
    for name in subject.harness.parameters(inplace):
        if (
            not tensors[name].optional
            if name in tensors
            else name not in spec.attrs or spec.attrs[name].type in _POINTER_ATTRS
        ):
            about = f"{form}; {name} is a null pointer"
            yield Refusal(
                f"{prefix}-{name}", about, arguments | {name: None}, NULL_POINTER, options={"inplace": inplace}
            )
    for result in ("workspace_size", "executor"):
        options = {"inplace": inplace, f"null_{result}": True}
        yield Refusal(
            f"{prefix}-{result}", f"{form}; {result} is a null pointer", arguments, NULL_POINTER, options=options
        )


def _wrong_dtypes(subject: Subject, form: Form) -> Iterator[tuple[str, Form]]:
    spec, harness = subject.spec, subject.harness
    bound = dict(subject.signature.bindings)
    # Every tensor of one variable changes together, so that only the list of dtypes can catch it.
    changed = [bound | {variable: dtype} for variable in bound for dtype in DType]
    combinations = itertools.product(*(variable.choices for variable in spec.dtypes.values()))
    unlisted = (dict(zip(bound, dtypes, strict=True)) for dtypes in combinations)
    unserved = (each for each in unlisted if Signature(tuple(each.items())) not in harness.support)
    candidates = changed + list(itertools.islice(unserved, _MOST_COMBINATIONS))
    for signature in dict.fromkeys(Signature(tuple(each.items())) for each in candidates):
        if signature not in harness.support:
            exact = retyped(spec, form, signature) if signature in harness.operator.analysis.formulas else None
            yield f"dtype-{signature_label(signature)}", exact or _unlisted(subject, form, signature)
    for name, info in _last_members(form.inputs).items():
        if not spec.inputs[owner(name)].scalar:
            others = [dtype for dtype in (*_served_dtypes(subject), DType.UINT16) if dtype is not info.dtype]
            changes = (
                replace(form, inputs={**form.inputs, name: TensorInfo(info.shape, dtype)}, signature=None)
                for dtype in others
            )
            refused = (replace(each, signature=form.signature) for each in changes if not harness.accepts(each))
            yield from ((f"dtype-of-{name}", each) for each in itertools.islice(refused, 1))


def _unlisted(subject: Subject, form: Form, signature: Signature) -> Form:
    """For a signature that the spec lacks, so that nothing says what the outputs are."""
    outputs = {name: signature.dtype_of(tensor) for name, tensor in subject.spec.outputs.items()}
    return replace(retyped(subject.spec, form, signature), output_dtypes=outputs, signature=None)


def _served_dtypes(subject: Subject) -> list[DType]:
    return list(dict.fromkeys(dtype for signature in subject.harness.support for _, dtype in signature.bindings))


def _wrong_input_shapes(subject: Subject, form: Form) -> Iterator[tuple[str, Form]]:
    tensors = {
        name: info.shape
        for name, info in _last_members(form.inputs).items()
        if not subject.spec.inputs[owner(name)].scalar
    }
    principal = principal_shape(subject.spec, form)
    too_deep = (*(1,) * (MAX_RANK + 1), *principal)[-MAX_RANK - 1 :]
    yield f"rank-{MAX_RANK + 1}", subject.literal(too_deep)
    for name, shape in tensors.items():
        yield f"longer-{name}", reshaped(form, {name: _longer(shape)})
        # These would broadcast, so only a shape pattern or an update in place refuses them.
        yield f"shorter-{name}", reshaped(form, {name: (*shape[:-1], 1)})
        yield f"deeper-{name}", reshaped(form, {name: (2, *shape)})
        yield f"shallower-{name}", reshaped(form, {name: shape[1:]})
        yield f"single-{name}", reshaped(form, {name: (1, *shape[1:])})
        yield f"full-{name}", reshaped(form, {name: principal})
        # These have the right number of elements.
        for how, same in {"row": (1, *shape), "column": (*shape, 1), "reversed": shape[::-1]}.items():
            yield f"{how}-{name}", reshaped(form, {name: same})


def _longer(shape: tuple[int, ...]) -> tuple[int, ...]:
    return (*shape[:-1], shape[-1] + 2) if shape else (2,)


def _wrong_attrs(subject: Subject, form: Form) -> Iterator[tuple[str, Form]]:
    for name, attr in subject.spec.attrs.items():
        if attr.choices and attr.value is None:
            yield f"unknown-{name}", replace(form, attrs={**form.attrs, name: f"{attr.choices[0]}?"})
        if attr.type == "float" and attr.value is None:
            for how, value in {"huge": _PAST_FLOAT32, "nan": math.nan, "infinite": math.inf}.items():
                yield f"{how}-{name}", replace(form, attrs={**form.attrs, name: value})


def _wrong_outputs(subject: Subject, form: Form) -> Iterator[Case]:
    spec, harness = subject.spec, subject.harness
    arguments = harness.placeholders(form)
    for name, info in _last_members(harness.predict(form).outputs).items():
        if owner(name) in spec.inputs:
            continue
        wrong = {
            "longer": TensorInfo(_longer(info.shape), info.dtype),
            "flat": TensorInfo((math.prod(info.shape), 1, 1), info.dtype),
        }
        # With `promote` an output may have any dtype that the result can be cast to, and nothing can be cast to bool.
        for dtype in (DType.BOOL,) if spec.aclnn.promote else (*_served_dtypes(subject), DType.UINT16):
            other = replace(form, output_dtypes={owner(name): dtype}, signature=None)
            if dtype is not info.dtype and (spec.aclnn.promote or not harness.accepts(other)):
                wrong.setdefault("dtype-of", TensorInfo(info.shape, dtype))
        for how, passed in wrong.items():
            if passed != info:
                about = f"{form}; {name} is {passed.dtype}{list(passed.shape)}, not {info.dtype}{list(info.shape)}"
                placeholder = sim.Placeholder(passed.shape, passed.dtype)
                yield Refusal(f"{subject.label}/{how}-{case_word(name)}", about, arguments | {name: placeholder})


def _private_formats(subject: Subject, form: Form) -> Iterator[Case]:
    arguments = subject.harness.placeholders(form)
    for name, argument in _last_members(arguments).items():
        if isinstance(argument, sim.Placeholder):
            blocked = replace(argument, format=sim.FORMAT_FRACTAL_NZ)
            yield Refusal(
                f"{subject.label}/format-of-{case_word(name)}",
                f"{form}; {name} is FRACTAL_NZ",
                arguments | {name: blocked},
            )


def _overlaps(subject: Subject, form: Form) -> Iterator[Case]:
    """The first output starts a little way into another tensor, so one core could overwrite what another reads."""
    outputs = subject.harness.predict(form).outputs
    infos, output = {**form.inputs, **outputs}, next(iter(outputs))
    shift = max(info.dtype.size for info in infos.values())
    for other in (name for name in _last_members(infos) if name != output and _bytes(infos[name]) > shift):
        arguments = _sharing(subject, form, other, output, shift)
        yield Refusal(
            f"{subject.label}/overlap-{case_word(other)}", f"{form}; {output} overlaps {other} in part", arguments
        )


def _aliases(subject: Subject, accepted: Sequence[Form]) -> Iterator[Case]:
    """An output is exactly an input that is broadcast beside a reduction, so that other results still need it."""
    found: dict[str, tuple[Form, str]] = {}
    for form in accepted:
        call = subject.harness.predict(form)
        reduced = max((math.prod(step.args[0].shape) for step in call.steps if step.op == "reduce"), default=0)
        for (name, read), (output, written) in itertools.product(form.inputs.items(), call.outputs.items()):
            is_apart = name not in call.outputs and output not in form.inputs
            is_tensor = not subject.spec.inputs[owner(name)].scalar
            if is_apart and is_tensor and 0 < math.prod(read.shape) < reduced and _bytes(read) == _bytes(written):
                found.setdefault(name, (form, output))
    for name, (form, output) in _last_members(found).items():
        arguments = _sharing(subject, form, name, output, 0)
        yield Refusal(f"{subject.label}/alias-{case_word(name)}", f"{form}; {output} is also {name}", arguments)


def _bytes(info: TensorInfo) -> int:
    return math.prod(info.shape) * info.dtype.size


def _sharing(subject: Subject, form: Form, other: str, output: str, shift: int) -> dict[str, Any]:
    """Arguments in which the output starts so many bytes into the other tensor."""
    harness = subject.harness
    infos = {**form.inputs, **harness.predict(form).outputs}
    memory = np.zeros(shift + max(map(_bytes, infos.values())), np.uint8)
    arguments = harness.attr_arguments(form.attrs)
    for name, info in infos.items():
        buffer = {other: memory, output: memory[shift:]}.get(name, np.zeros(_bytes(info), np.uint8))
        array = buffer[: _bytes(info)].view(numpy_dtype(info.dtype)).reshape(info.shape)
        arguments[name] = harness.input_argument(name, array) if name in form.inputs else sim.Tensor(array, "out")
    return arguments
