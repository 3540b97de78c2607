"""`opgen render`"""

import argparse
import shlex
from collections import Counter
from pathlib import Path

from opgen.batch import RenderedSpec, name_conflict, render_specs
from opgen.cli.arguments import add_specs
from opgen.emit.checking import Difference, differences, header_of
from opgen.emit.writing import write_operators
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
    specs = render_specs(find_specs(arguments.specs))
    out, is_everything = arguments.out or load_settings().out, not arguments.specs
    if not is_everything:
        for spec in specs:
            _refuse_folder_of_another_spec(out, spec)
    rendered = {spec.folder: spec.files for spec in specs}
    changes = (differences if arguments.check else write_operators)(out, rendered, is_everything)
    if not changes:
        subject = f"{out / specs[0].folder} is" if len(specs) == 1 else f"{len(specs)} operators in {out} are"
        print(f"{subject} up to date")
        return 0
    if arguments.check:
        _print_differences(changes, arguments)
        return 1
    _print_changes(changes, out)
    return 0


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
