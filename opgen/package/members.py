"""The operators that go into a package."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from opgen import pipeline
from opgen.batch import render_specs
from opgen.errors import UsageError
from opgen.formula.operator import Operator
from opgen.spec.arguments import aclnn_functions


@dataclass(frozen=True)
class Member:
    operator: Operator
    folder: str  # its name in snake_case
    files: Mapping[str, str]  # as `opgen render` writes them

    @property
    def op_type(self) -> str:
        return self.operator.spec.name

    @property
    def socs(self) -> list[str]:
        return list(self.operator.support)

    @property
    def aicore_socs(self) -> list[str]:
        return [soc for soc, served in self.operator.support.items() if "aicore" in served.values()]


def load_members(paths: Sequence[Path]) -> list[Member]:
    return [Member(pipeline.compile_spec(each.path).operator, each.folder, each.files) for each in render_specs(paths)]


def refuse_shared_functions(members: Sequence[Member]) -> None:
    """One library cannot define a function twice."""
    owners: dict[str, Member] = {}
    for member in members:
        for function in aclnn_functions(member.operator.spec):
            if (first := owners.setdefault(function.name, member)) is not member:
                raise UsageError(
                    f"{first.operator.path} and {member.operator.path} both define {function.name}; "
                    "give one another `name` under `aclnn`, or package them apart"
                )
