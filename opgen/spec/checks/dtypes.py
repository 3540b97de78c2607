"""Type variables are declared, used, and settled by a call's arguments."""

import math
from collections.abc import Iterator

from opgen.dtypes import DTYPE_NAMES, DType
from opgen.spec.checks.names import repeats
from opgen.spec.limits import MAX_SIGNATURES
from opgen.spec.model import Spec
from opgen.spec.problems import KeyPath, Place, Problem, SpecProblems, suggestion, unknown
from opgen.spec.signatures import signatures


def refuse_too_many(spec: Spec) -> None:
    count = sum(
        math.prod(len(allowed.get(name, variable.choices)) for name, variable in spec.dtypes.items())
        for allowed in spec.signatures or ({},)
    )
    if count > MAX_SIGNATURES:
        message = f"the type variables combine in {count} ways; the limit is {MAX_SIGNATURES}"
        section = "signatures" if spec.signatures else "dtypes"
        hint = "" if spec.signatures else ", so list the ones you need under 'signatures'"
        raise SpecProblems([Problem(Place((section,), on_key=True), message + hint)])


def check(spec: Spec) -> Iterator[Problem]:
    for name, variable in spec.dtypes.items():
        if not variable.choices:
            yield Problem(Place(("dtypes", name)), f"type variable '{name}' needs at least one dtype")
        yield from repeats(("dtypes", name, "aicore"), variable.aicore)
        yield from repeats(("dtypes", name, "aicpu"), variable.aicpu)
    yield from _signatures(spec)
    undeclared = list(_undeclared(spec))
    yield from undeclared or [*_unused(spec), *_unsettled(spec)]


def outside_choices(spec: Spec, name: str, dtype: DType, path: KeyPath) -> Iterator[Problem]:
    """A problem if a declared type variable cannot take this dtype."""
    if dtype not in spec.dtypes[name].choices:
        yield Problem(Place(path), f"{dtype} is not among the dtypes of '{name}'", Place(("dtypes", name), on_key=True))


def _signatures(spec: Spec) -> Iterator[Problem]:
    for position, allowed in enumerate(spec.signatures):
        for name, dtypes in allowed.items():
            path = ("signatures", position, name)
            if name not in spec.dtypes:
                yield Problem(Place(path, on_key=True), unknown("type variable", name, spec.dtypes))
            elif not dtypes:
                yield Problem(Place(path), f"list at least one dtype, or omit '{name}' to leave it free")
            else:
                for index, dtype in enumerate(dtypes):
                    yield from outside_choices(spec, name, dtype, (*path, index))


def _undeclared(spec: Spec) -> Iterator[Problem]:
    for section, tensors in (("inputs", spec.inputs), ("outputs", spec.outputs)):
        for name, tensor in tensors.items():
            if not isinstance(tensor.dtype, DType) and tensor.dtype not in spec.dtypes:
                hint = suggestion(tensor.dtype, [*spec.dtypes, *DTYPE_NAMES])
                message = f"'{tensor.dtype}' is neither a dtype nor a type variable under 'dtypes'{hint}"
                yield Problem(Place((section, name, "dtype")), message)


def _unused(spec: Spec) -> Iterator[Problem]:
    used = {tensor.dtype for tensor in (*spec.inputs.values(), *spec.outputs.values())}
    used |= {attr.of for attr in spec.attrs.values() if attr.of}
    for name in spec.dtypes:
        if name not in used:
            yield Problem(Place(("dtypes", name), on_key=True), f"no tensor uses type variable '{name}'")


def _unsettled(spec: Spec) -> Iterator[Problem]:
    """Dtype inference sees only inputs and attrs, so those must leave each output one dtype."""
    given = {tensor.dtype for tensor in spec.inputs.values()} | {attr.of for attr in spec.attrs.values()}
    if any(attr.type == "dtype" and attr.of not in spec.dtypes for attr in spec.attrs.values()):
        return  # reported with the attr, which was probably meant to settle it
    for name, tensor in spec.outputs.items():
        if tensor.dtype in given or tensor.dtype not in spec.dtypes or name in spec.inputs:
            continue
        settled: dict[tuple[DType, ...], DType] = {}
        for signature in signatures(spec):
            arguments = tuple(dtype for variable, dtype in signature.bindings if variable in given)
            if settled.setdefault(arguments, signature[tensor.dtype]) != signature[tensor.dtype]:
                yield Problem(
                    Place(("outputs", name, "dtype")),
                    f"nothing decides the dtype of '{name}': add an attr {{type: dtype, of: {tensor.dtype}}}, "
                    f"or tie '{tensor.dtype}' to the inputs under 'signatures'",
                )
                break
