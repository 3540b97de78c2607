"""The names that CANN's own operators have. An installed package takes over each of them that it defines too."""

import csv
import functools
import re
from dataclasses import dataclass
from pathlib import Path

from opgen.emit.host.list_rules import bundling
from opgen.formula.operator import Operator
from opgen.spec.arguments import aclnn_functions
from opgen.spec.naming import snake_case

_TABLE = Path(__file__).with_suffix(".csv")  # docs/packaging.md says where its names come from
_LOOKUP_WORD_STARTS = (re.compile("(?<=.)(?=[A-Z0-9])"), re.compile("(?<=[^0-9])(?=[A-Z])"))


@dataclass(frozen=True)
class PublicNames:
    """The names under which an operator is known to the whole process."""

    op_types: tuple[str, ...]
    functions: tuple[str, ...]

    @property
    def kernel_files(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(file for op_type in self.op_types for file in _kernel_files(op_type)))

    @property
    def described(self) -> list[str]:
        return [
            *(f"the op type {name}" for name in self.op_types),
            *(f"the function {name}" for name in self.functions),
            *(f"the kernel file {name}" for name in self.kernel_files),
        ]


def public_names(operator: Operator) -> PublicNames:
    helpers = bundling(operator)
    op_types = (operator.spec.name, *((helpers.bundler, helpers.of_bundles) if helpers else ()))
    return PublicNames(op_types, tuple(function.name for function in aclnn_functions(operator.spec)))


def builtin_clash(operator: Operator) -> str | None:
    """The first of the operator's names that CANN has too, in words."""
    return next((name for name in public_names(operator).described if name in _builtin_names()), None)


def _kernel_files(op_type: str) -> list[str]:
    """The name that CANN's build gives to a type's kernels, and two more under which its run time looks for them."""
    return [snake_case(op_type), *(start.sub("_", op_type).lower() for start in _LOOKUP_WORD_STARTS)]


@functools.cache
def _builtin_names() -> frozenset[str]:
    names: dict[str, list[str]] = {"op_type": [], "function": [], "kernel_file": []}
    for row in csv.DictReader(_TABLE.read_text("utf-8").splitlines()):
        names[row["kind"]].append(row["name"])
    derived = PublicNames(tuple(names["op_type"]), tuple(names["function"])).described
    return frozenset([*derived, *(f"the kernel file {name}" for name in names["kernel_file"])])
