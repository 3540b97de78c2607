"""The keys of each input and output agree with one another."""

from collections.abc import Iterator

from opgen.dtypes import DType
from opgen.spec.model import Spec, Tensor
from opgen.spec.problems import Place, Problem


def check(spec: Spec) -> Iterator[Problem]:
    if not spec.outputs:
        yield Problem(Place(("outputs",), on_key=True), "'outputs' needs at least one tensor")
    for name, tensor in spec.inputs.items():
        yield from _input(spec, name, tensor)
    for name, tensor in spec.outputs.items():
        for key in ("scalar", "ends", "counts"):
            if getattr(tensor, key):
                yield Problem(Place(("outputs", name, key), on_key=True), f"only an input can have '{key}'")
        if name in spec.inputs:
            yield from _updated_input(name, spec.inputs[name], tensor)


def possible_dtypes(spec: Spec, tensor: Tensor) -> tuple[DType, ...]:
    if isinstance(tensor.dtype, DType):
        return (tensor.dtype,)
    return spec.dtypes[tensor.dtype].choices if tensor.dtype in spec.dtypes else ()


def _input(spec: Spec, name: str, tensor: Tensor) -> Iterator[Problem]:
    def key(word: str) -> Place:
        return Place(("inputs", name, word), on_key=True)

    groups = tensor.groups_key
    if tensor.scalar:
        for other in ("list", "shape", "ends", "counts"):
            if getattr(tensor, other) not in (None, False):
                yield Problem(key(other), f"a scalar cannot have '{other}'", key("scalar"))
    elif tensor.ends and tensor.counts:
        yield Problem(key("counts"), "an input holds the groups' ends or their counts, not both", key("ends"))
    elif groups and tensor.list:
        yield Problem(key(groups), f"group {groups} are one tensor, not a list", key("list"))
    elif groups and not all(dtype.is_integer for dtype in possible_dtypes(spec, tensor)):
        yield Problem(key(groups), f"group {groups} need an integer dtype", Place(("inputs", name, "dtype")))


def _updated_input(name: str, before: Tensor, after: Tensor) -> Iterator[Problem]:
    start = f"output '{name}' updates the input of that name, so"
    if before.scalar:
        place = Place(("inputs", name, "scalar"), on_key=True)
        yield Problem(place, f"{start} that cannot be a scalar", Place(("outputs", name), on_key=True))
    if before.dtype != after.dtype:
        message = f"{start} its dtype must be {before.dtype}"
        yield Problem(Place(("outputs", name, "dtype")), message, Place(("inputs", name, "dtype")))
    if before.list != after.list:
        message = f"{start} both or neither must be a list"
        yield Problem(Place(("outputs", name), on_key=True), message, Place(("inputs", name), on_key=True))
