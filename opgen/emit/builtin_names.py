"""The names that CANN's own operators have. An installed package takes over each of them that it defines too."""

import csv
import functools
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from opgen.emit.host.list_rules import bundling
from opgen.formula.operator import Operator
from opgen.spec.arguments import aclnn_functions
from opgen.spec.naming import snake_case

_TABLE = Path(__file__).with_suffix(".csv")  # docs/packaging.md says where its names come from
_KINDS = ("op_type", "function", "kernel_file")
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
    own = public_names(operator)
    alike = [row for name in (*own.op_types, *own.functions) for row in _rows().get(_letters(name), ())]
    op_types, functions, files = (tuple(name for kind, name in alike if kind == each) for each in _KINDS)
    taken = {*PublicNames(op_types, functions).described, *(f"the kernel file {name}" for name in files)}
    return next((name for name in own.described if name in taken), None)


def _kernel_files(op_type: str) -> list[str]:
    """The name that CANN's build gives to a type's kernels, and two more under which its run time looks for them."""
    return [snake_case(op_type), *(start.sub("_", op_type).lower() for start in _LOOKUP_WORD_STARTS)]


def _letters(name: str) -> str:
    return name.replace("_", "").lower()


@functools.cache
def _rows() -> dict[str, list[list[str]]]:
    """The table by the letters of each name. Only names with the same letters can clash."""
    rows = defaultdict(list)
    for row in csv.reader(_TABLE.read_text("utf-8").splitlines()[1:]):
        rows[_letters(row[1])].append(row)
    return dict(rows)
