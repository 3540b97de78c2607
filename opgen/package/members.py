"""The operators that go into a package, and the names that they have there."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from opgen.batch import compile_specs, render_compiled
from opgen.emit.builtin_names import PublicNames, builtin_clash, public_names
from opgen.errors import UsageError
from opgen.formula.operator import Operator
from opgen.package.bodies import with_renamed_bodies
from opgen.spec.naming import snake_case


@dataclass(frozen=True)
class Member:
    operator: Operator  # with the prefix on its names
    folder: str  # its op type in snake_case
    files: Mapping[str, str]  # self-contained
    prefix: str = ""

    @property
    def op_type(self) -> str:
        return self.operator.spec.name

    @property
    def spec_name(self) -> str:
        return self.op_type.removeprefix(self.prefix)

    @property
    def name(self) -> str:
        """That of its spec and its case file, and its name in run.sh and in torch.ops. No prefix changes it."""
        return snake_case(self.spec_name)

    @property
    def public_names(self) -> PublicNames:
        return public_names(self.operator)

    @property
    def socs(self) -> list[str]:
        return list(self.operator.support)

    @property
    def aicore_socs(self) -> list[str]:
        return [soc for soc, served in self.operator.support.items() if "aicore" in served.values()]


def load_members(paths: Sequence[Path], prefix_of: Callable[[Operator], str]) -> list[Member]:
    plain = compile_specs(paths)
    prefixes = {path: prefix_of(each.operator) for path, each in plain.items()}
    compiled = plain | compile_specs([path for path in paths if prefixes[path]], prefixes)
    operators = {path: each.operator for path, each in compiled.items()}
    _refuse_builtin_names(operators, prefixes)
    _refuse_shared_names(operators, prefixes)
    members = []
    for each in render_compiled(compiled):
        operator, prefix, files = operators[each.path], prefixes[each.path], each.files
        if prefix and operator.spec.body:
            files = with_renamed_bodies(files, operator.spec.name.removeprefix(prefix), operator.spec.name)
        members.append(Member(operator, each.folder, files, prefix))
    return members


def _refuse_builtin_names(operators: Mapping[Path, Operator], prefixes: Mapping[Path, str]) -> None:
    for path, operator in operators.items():
        if (prefix := prefixes[path]) and (clash := builtin_clash(operator)):
            raise UsageError(
                f"{path}: with the prefix {prefix} it has {clash}, and so has CANN; choose another --prefix"
            )


def _refuse_shared_names(operators: Mapping[Path, Operator], prefixes: Mapping[Path, str]) -> None:
    owners: dict[str, Path] = {}
    for path, operator in operators.items():
        own = f"the name {snake_case(operator.spec.name.removeprefix(prefixes[path]))}"
        for name in (own, *public_names(operator).described):
            if (first := owners.setdefault(name, path)) == path:
                continue
            if name != own and prefixes[first] != prefixes[path]:
                remedy = "one of them has it from its prefix, so choose another --prefix"
            elif name.startswith("the function"):
                remedy = "give one another `name` under `aclnn`, or package them apart"
            else:
                remedy = "rename one"
            raise UsageError(f"{first} and {path} both define {name}; {remedy}")
