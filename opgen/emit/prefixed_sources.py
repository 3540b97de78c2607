"""Finds an operator's folder, to which a package may have given a prefix."""

import re
from pathlib import Path

from opgen.emit.checking import header_of
from opgen.errors import UsageError
from opgen.formula.operator import Operator
from opgen.spec.naming import snake_case


def source_folder(source: Path, operator: Operator) -> tuple[Path, str]:
    """An operator's own folder, given that or one that holds it; and the prefix that it has there."""
    if generated := generated_folders(source, operator.path, operator.spec.name):
        return next(iter(generated.items()))
    name = snake_case(operator.spec.name)
    for folder in (source, source / name, source / "operators" / name):
        if (folder / "op_host").is_dir():
            return folder, ""
    raise UsageError(f"no sources of {operator.spec.name}: neither {source} nor {source / name} has a folder op_host")


def generated_folders(source: Path, spec_file: Path, name: str) -> dict[Path, str]:
    """Those generated from a spec with this `name`, each with its prefix, the shortest first.

    `source` is an operator's folder, a folder of them, or a packaged project.
    """
    spec_files = (spec_file.name, f"{snake_case(name)}.yaml")  # the second is the copy in a package
    found = {}
    for pattern in ("",) if (source / "op_host").is_dir() else ("*/", "operators/*/"):
        for definition in source.glob(f"{pattern}op_host/*{snake_case(name)}_def.cpp"):
            header = header_of(definition)
            if header is None or header.spec not in spec_files:
                continue
            if registered := re.search(rf"(?m)^OP_ADD\((\w*){name}\)", definition.read_text("utf-8", "replace")):
                found[definition.parents[1]] = registered[1]
    return dict(sorted(found.items(), key=lambda item: (len(item[1]), item[0])))
