"""How a packaged project has CANN build and read its OpDefs."""

import re
from dataclasses import dataclass
from pathlib import Path

from opgen.resources import TEMPLATES

_SCRIPT = "cmake/ascend.cmake"


@dataclass(frozen=True)
class CodeGen:
    """What matters of the arguments of CMake's `npu_op_code_gen`."""

    joins_op_def: bool  # without it, op types that do not list a SoC are given a kernel there too
    link_options: tuple[str, ...]


def code_gen_of(folder: Path) -> CodeGen:
    """That of the project which holds an operator's folder, or else of the one that `opgen package` would write."""
    script = folder.parent.parent / _SCRIPT
    if folder.parent.name != "operators" or not script.is_file():
        script = TEMPLATES / f"package/{_SCRIPT}.j2"
    code = re.sub("#.*", "", script.read_text("utf-8", "replace"))
    arguments = " ".join(re.findall(r"\bnpu_op_code_gen\s*\(([^)]*)", code))
    return CodeGen(bool(re.search(r"\bJOIN_OP_DEF\s+True\b", arguments)), tuple(re.findall(r'-Wl,[^\s"]+', arguments)))
