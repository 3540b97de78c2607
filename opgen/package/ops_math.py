"""An operator's folder as a contribution to CANN's ops-math tree."""

from collections.abc import Sequence

from opgen.emit import readme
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
