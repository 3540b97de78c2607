"""The command that writes a project again, and what a different one takes from it."""

import os
import re
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from opgen.package import torch_extension
from opgen.package.members import Member
from opgen.spec.finding import specs_in


def repeat_command(specs: Sequence[str], out: Path, options: Sequence[str], root: Path) -> str:
    """As it is typed in the folder `root`."""
    words = [_seen_from(root, Path(name)) if os.path.isfile(name) or specs_in(Path(name)) else name for name in specs]
    return shlex.join(["opgen", "package", *words, "--out", _seen_from(root, out), *options])


def _seen_from(root: Path, path: Path) -> str:
    """A way through the top of the file system would spell out this machine's folders, so the reader fills that in."""
    root, path = root.resolve(), path.parent.resolve() / path.name
    if not path.is_relative_to(root) and os.path.commonpath([root, path]) == path.anchor:
        return f"PATH/TO/{path.name}"
    relative = os.path.relpath(path, root)
    return f"./{relative}" if relative.startswith("-") else relative


def vendor_of(out: Path) -> str | None:
    """That of the project in a folder, if there is one."""
    path = out / "CMakeLists.txt"
    found = re.search(rb"(?m)^project\((\w+) LANGUAGES", path.read_bytes()) if path.is_file() else None
    return found[1].decode() if found else None


def losses(dropped: Collection[str], former: Mapping[str, Member], namespace: str) -> Iterator[str]:
    """In words, from the files that an earlier package had and this one has not."""
    for name in dropped:
        if found := re.fullmatch(r"specs/(\w+)/\1\.yaml", name):
            yield f"dropped the operator {found[1]}, which is not among the specs"
        elif found := re.fullmatch(rf"{torch_extension.FOLDER}/python/(\w+)/__init__\.py", name):
            yield (
                f"the PyTorch extension was {found[1]}, and is now {namespace}"
                if namespace
                else f"dropped the PyTorch extension {found[1]}, since --torch was not given"
            )
    for folder, member in former.items():
        if any(name.startswith(f"operators/{folder}/") for name in dropped):
            yield f"{member.spec_name} has new names: operators/{folder} is now operators/{member.folder}"
