"""An operator's folder as a contribution to CANN's ops-math tree."""

from collections.abc import Sequence
from pathlib import Path

from opgen.emit import readme
from opgen.emit.checking import header_of
from opgen.emit.names import names_of
from opgen.errors import UsageError
from opgen.package.case_file import case_file
from opgen.package.golden_source import golden_source
from opgen.package.licensing import licensed
from opgen.package.members import Member
from opgen.spec.settings import Settings


def contribution_files(members: Sequence[Member], settings: Settings) -> dict[str, str]:
    files: dict[str, str] = {}
    for member in members:
        operator = member.operator
        if operator.spec.ranks:
            raise UsageError(f"{operator.path}: ops-math does not link HCCL, which an operator with ranks needs")
        added = {
            f"docs/{names_of(operator.spec).aclnn}.md": readme.api_doc(operator, settings.readme_language),
            "tests/assets/golden.py": golden_source(operator),
        }
        if cases := case_file(member, ["aicore"]):  # ttk's kernel tests run AI Core kernels
            added[f"tests/st/ttk_kernel_{member.folder}_st.csv"] = cases
        own = {**member.files, **licensed(added, settings.licence)}
        files |= {f"{member.folder}/{path}": text for path, text in own.items()}
    return files


def refuse_the_trees_own_folders(out: Path, members: Sequence[Member]) -> None:
    """Even --force must not mix our files with those of an operator that the tree already has."""
    folders = [out / member.folder for member in members]
    theirs = [
        str(folder)
        for folder in folders
        if (folder / "CMakeLists.txt").exists() and not any(map(header_of, folder.rglob("*")))
    ]
    if theirs:
        raise UsageError(
            f"nothing was written: opgen did not write the operator in {', '.join(theirs)}, and never replaces it; "
            "give yours another name, in its spec or with --prefix"
        )
