"""The C entry points that a spec asks for can exist."""

from collections.abc import Iterator

from opgen.spec.arguments import GROUP
from opgen.spec.checks.names import repeats
from opgen.spec.checks.tensors import possible_dtypes
from opgen.spec.model import Spec
from opgen.spec.problems import Place, Problem, closest, unknown


def check(spec: Spec) -> Iterator[Problem]:
    if spec.aclnn.args is not None:
        yield from _args(spec, spec.aclnn.args)
    if spec.aclnn.inplace and spec.inputs and spec.outputs:
        yield from _inplace(spec)


def _args(spec: Spec, args: tuple[str, ...]) -> Iterator[Problem]:
    path = ("aclnn", "args")
    attrs = [name for name, attr in spec.attrs.items() if attr.value is None]
    wanted = list(dict.fromkeys([*spec.inputs, *attrs, *spec.outputs]))
    accounted = set(args)
    yield from repeats(path, args)
    for position, name in enumerate(args):
        if name in wanted or (name == GROUP and spec.ranks):
            continue
        if name in spec.attrs:
            message = f"'{name}' is derived by its 'value', so aclnn does not take it"
            yield Problem(Place((*path, position)), message, Place(("attrs", name, "value"), on_key=True))
        else:
            yield Problem(Place((*path, position)), unknown("argument", name, wanted))
            accounted.add(closest(name, wanted) or name)
    if missing := [name for name in wanted if name not in accounted]:
        yield Problem(Place(path, on_key=True), f"'args' must order every argument, but lacks {', '.join(missing)}")


def _inplace(spec: Spec) -> Iterator[Problem]:
    if not spec.inputs:
        yield Problem(
            Place(("aclnn", "inplace"), on_key=True), "'inplace' writes over the first input, but there is none"
        )
        return
    input_name, source = next(iter(spec.inputs.items()))
    output_name, result = next(iter(spec.outputs.items()))
    source_dtypes, result_dtypes = set(possible_dtypes(spec, source)), set(possible_dtypes(spec, result))
    culprit = ("inputs", input_name)
    if output_name in spec.inputs:
        reason, culprit = f"'{output_name}' already updates an input", ("outputs", output_name)
    elif input_name in spec.outputs:
        reason, culprit = f"another output already updates '{input_name}'", ("outputs", input_name)
    elif source.scalar or source.optional:
        reason = f"'{input_name}' is {'a scalar' if source.scalar else 'optional'}"
    elif source.list != result.list:
        reason = "only one of them is a list"
    elif source_dtypes and result_dtypes and source_dtypes.isdisjoint(result_dtypes):
        reason, culprit = "they never have the same dtype", ("outputs", output_name)
    else:
        return
    message = f"'inplace' would write '{output_name}' over '{input_name}', but {reason}"
    yield Problem(Place(("aclnn", "inplace"), on_key=True), message, Place(culprit, on_key=True))
