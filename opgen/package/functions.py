"""The record of a package's aclnn functions, and whether a built package has those that some specs describe."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from opgen.emit.host.prototypes import Function, c_functions
from opgen.errors import UsageError
from opgen.package.members import Member
from opgen.sim.npu import Npu, PackagedFunction, packaged_functions
from opgen.spec.loader import load_spec
from opgen.spec.model import Spec


def functions_record(members: Sequence[Member]) -> str:
    """For each aclnn function of a spec, its name and its parameters in the library."""
    record = {
        function.name: {"name": name, "parameters": _parameters(function)}
        for member in members
        for function, name in zip(
            c_functions(load_spec(member.operator.path)), member.public_names.functions, strict=True
        )
    }
    return json.dumps(record, indent=4) + "\n"


def refuse_other_functions(library: Path, specs: Sequence[Path]) -> None:
    """C does not check a call's arguments, so one that follows another spec may do anything on a device."""
    record = packaged_functions(library)
    with closing(Npu(library)) as npu:
        lines = [
            f"  {path}: {difference}\n"
            for path in dict.fromkeys(specs)
            for difference in _differences(load_spec(path), record, npu)
        ]
    if lines:
        raise UsageError(
            f"nothing was run, since the package {library} does not fit:\n{''.join(lines)}"
            "Package and build it again, or test it with the specs that it was built from."
        )


def _differences(spec: Spec, record: dict[str, PackagedFunction], npu: Npu) -> Iterator[str]:
    """At most one, since the in-place function would only repeat it."""
    for function in c_functions(spec):
        wanted, built = _parameters(function), record.get(function.name)
        if not npu.defines(built.name if built else function.name):
            yield f"the package lacks {spec.name}'s function {function.name}"
            return
        if built and not _is_same_call(wanted, built.parameters):
            yield f"{built.name} was built for ({_listed(built.parameters)}), but the spec gives ({_listed(wanted)})"
            return


def _parameters(function: Function) -> dict[str, str]:
    return {parameter.name: parameter.type for parameter in function.parameters}


def _is_same_call(one: dict[str, str], other: dict[str, str]) -> bool:
    """A parameter may have been renamed, but not moved."""
    if list(one.values()) != list(other.values()):
        return False
    return all(mine == theirs or mine not in other for mine, theirs in zip(one, other, strict=True))


def _listed(parameters: dict[str, str]) -> str:
    return ", ".join(f"{c_type} {name}" for name, c_type in parameters.items())
