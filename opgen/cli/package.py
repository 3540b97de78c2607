"""`opgen package`."""

import argparse
import re
from pathlib import Path

from opgen.cli.arguments import add_specs
from opgen.errors import UsageError
from opgen.package.members import Member, load_members
from opgen.package.project import project_files
from opgen.package.writing import Changes, write_package
from opgen.spec.finding import find_specs

_DEFAULT_VENDOR = "customize"  # as in CANN's own projects


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_specs(parser)
    add = parser.add_argument
    add("--out", required=True, type=Path, metavar="DIR", help="where the package goes")
    add("--vendor", metavar="NAME", help=f"the package's name under CANN's vendors/ (default: {_DEFAULT_VENDOR})")
    add("--force", action="store_true", help="replace files that opgen did not write, or that have been edited")


def run(arguments: argparse.Namespace) -> int:
    vendor = _DEFAULT_VENDOR if arguments.vendor is None else arguments.vendor
    if not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", vendor):
        raise UsageError(f"--vendor {vendor!r}: expected a letter, then letters, digits and underscores")
    members = load_members(find_specs(arguments.specs))
    files = project_files(members, vendor, _subdirectories(arguments, members))
    _print_changes(arguments.out, members, write_package(arguments.out, files, force=arguments.force))
    return 0


def _subdirectories(arguments: argparse.Namespace, members: list[Member]) -> dict[str, dict[str, str]]:
    """The files of each further folder that the options add to the CMake project."""
    return {}


def _print_changes(out: Path, members: list[Member], changes: Changes) -> None:
    for name in changes.kept:
        print(f"kept {out / name}, which has been edited")
    subject = members[0].op_type if len(members) == 1 else f"{len(members)} operators"
    counts = {"wrote": len(changes.written), "removed": len(changes.removed)}
    done = [f"{verb} {count} file{'s' * (count > 1)}" for verb, count in counts.items() if count]
    print(f"{out}: {subject}; {', '.join(done) or 'up to date'}")
