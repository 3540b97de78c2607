"""`opgen render`"""

import argparse
import shlex
from collections import Counter
from pathlib import Path

from opgen.batch import RenderedSpec, name_conflict, render_specs
from opgen.cli.arguments import add_specs
from opgen.cli.shared_folder import SharedFolder
from opgen.emit.checking import Difference, Rendered, differences, header_of, operators_in
from opgen.emit.ownership import Ownership
from opgen.emit.writing import write_operators
from opgen.errors import UsageError
from opgen.resources import SHARED_FOLDER
from opgen.spec.finding import find_specs
from opgen.spec.loader import read_spec
from opgen.spec.naming import snake_case
from opgen.spec.settings import load_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_specs(parser)
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="where the operators go (default: `out` in [tool.opgen], or generated)"
    )
    parser.add_argument("--check", action="store_true", help="write nothing; print a diff and exit 1 if DIR differs")


def run(arguments: argparse.Namespace) -> int:
    settings, paths = load_settings(), find_specs(arguments.specs)
    specs = render_specs(paths, "copied" if settings.self_contained else "shared")
    out, is_everything = arguments.out or settings.out, not arguments.specs
    if not is_everything:
        for spec in specs:
            _refuse_folder_of_another_spec(out, spec)
    rendered = {spec.folder: spec.files for spec in specs}
    ownership, present = Ownership(out, settings), operators_in(out)
    unlisted = {folder: name for folder, name in present.items() if is_everything and folder not in rendered}
    obsolete = [folder for folder, name in unlisted.items() if ownership.is_ours(folder, name)]
    # In the project's own folder, an operator that nobody is known to have written is most likely left over.
    is_own = ownership.is_projects_out and ownership.is_in_project
    strays = [folder for folder in unlisted if is_own and folder not in obsolete and not ownership.foreign_spec(folder)]
    staying = present.keys() - {*rendered, *obsolete, *strays}
    shared = SharedFolder(out, settings, {folder: ownership.is_ours(folder, present[folder]) for folder in staying})
    if shared.is_taken:
        print(f"{shared.path} serves another project and differs from this one's, so each operator gets its own copy")
        rendered = {spec.folder: spec.files for spec in render_specs(paths, "copied")}
    elif shared.files:
        rendered[SHARED_FOLDER] = shared.files
    elif not shared.users:
        obsolete.append(SHARED_FOLDER)
    if arguments.check:
        changes = differences(out, rendered, obsolete)
    else:
        rivals = _rivals(specs, ownership, present)
        _refuse_to_change(rivals, out, rendered)
        shared.refuse_to_leave_users_behind()
        changes = write_operators(out, rendered, obsolete)
        ownership.claim({spec.folder: spec.path for spec in specs if spec.folder not in rivals}, removed=obsolete)
        ownership.record(operators_in(out))

    if not changes:
        subject = f"{out / specs[0].folder} is" if len(specs) == 1 else f"{len(specs)} operators in {out} are"
        print(f"{subject} up to date")
    elif arguments.check:
        _print_differences(changes, arguments)
    else:
        _print_changes(changes, out)
    for folder in strays:
        print(
            f"{'left over:' if arguments.check else 'kept'} {out / folder}, from {unlisted[folder]}; "
            "nothing shows that this project wrote it, so delete it by hand if it did"
        )
    return 1 if arguments.check and (changes or strays) else 0


def _rivals(specs: list[RenderedSpec], ownership: Ownership, present: dict[str, str]) -> dict[str, str]:
    """The specs' folders that hold another project's operator, each with its source."""
    return {
        spec.folder: rival
        for spec in specs
        if spec.folder in present and (rival := ownership.rival(spec.folder, present[spec.folder], spec.path))
    }


def _refuse_to_change(rivals: dict[str, str], out: Path, rendered: Rendered) -> None:
    obstacles = [
        f"  {out / folder} was rendered from {rival}; delete it, rename the operator, or choose another --out"
        for folder, rival in rivals.items()
        if differences(out, {folder: rendered[folder]})
    ]
    if obstacles:
        raise UsageError("\n".join(["nothing was written:", *obstacles]))


def _refuse_folder_of_another_spec(out: Path, spec: RenderedSpec) -> None:
    """Catches the copy of a spec whose `name` was never changed, before it replaces the original's operator."""
    header = header_of(out / spec.folder / "CMakeLists.txt")
    if header is None:
        return
    other = spec.path.parent / header.spec
    if other.is_file() and not other.samefile(spec.path):
        model = read_spec(other).spec
        if model is not None and snake_case(model.name) == spec.folder:
            raise name_conflict(spec.path, other, spec.folder)


def _print_differences(changes: list[Difference], arguments: argparse.Namespace) -> None:
    for change in changes:
        print(change.diff(), end="")
    print()
    for change in changes:
        print(f"{change.kind}: {change.path}")
    options = ["--out", str(arguments.out)] if arguments.out else []
    command = shlex.join(["opgen", "render", *arguments.specs, *options])
    print(f"{_files(len(changes))} out of date; run `{command}`")


def _print_changes(changes: list[Difference], out: Path) -> None:
    written = Counter(change.path.relative_to(out).parts[0] for change in changes if change.wanted is not None)
    for folder, count in written.items():
        print(f"{out / folder}: wrote {_files(count)}")
    for change in changes:
        if change.wanted is None:
            print(f"removed {change.path}")


def _files(count: int) -> str:
    return "1 file" if count == 1 else f"{count} files"
