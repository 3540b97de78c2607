"""`opgen package`."""

import argparse
import functools
import keyword
import re
import sys
from pathlib import Path

from opgen.cli.arguments import add_specs
from opgen.emit.checking import header_of
from opgen.emit.ownership import Ownership
from opgen.errors import UsageError
from opgen.package.members import Member, load_members
from opgen.package.ops_math import contribution_files
from opgen.package.project import project_files
from opgen.package.writing import Changes, write_package
from opgen.spec.finding import find_specs
from opgen.spec.naming import snake_case
from opgen.spec.settings import Settings, load_settings

_DEFAULT_VENDOR = "customize"  # as in CANN's own projects
_PYTORCH_NAMES = ("aten", "npu", "prim", "prims", "torch", "torch_npu")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_specs(parser)
    add = parser.add_argument
    add("--out", required=True, type=Path, metavar="DIR", help="where the package goes")
    add(
        "--layout", choices=("project", "ops-math"), default="project", help="a CMake project, or folders for that tree"
    )
    add("--torch", action="store_true", help="add a PyTorch extension to the project")
    add(
        "--namespace",
        metavar="NAME",
        help="its Python package, and its place in torch.ops (default: the vendor's name)",
    )
    add("--vendor", metavar="NAME", help=f"the package's name under CANN's vendors/ (default: {_DEFAULT_VENDOR})")
    add("--force", action="store_true", help="replace files that this project did not write, or that were edited")


def run(arguments: argparse.Namespace) -> int:
    is_project = arguments.layout == "project"
    if not is_project and (arguments.torch or arguments.vendor is not None):
        raise UsageError("--torch and --vendor are for a project, not for --layout ops-math")
    if arguments.namespace is not None and not arguments.torch:
        raise UsageError("--namespace is for --torch")
    vendor = _identifier("--vendor", arguments.vendor, _DEFAULT_VENDOR)
    namespace = _identifier("--namespace", arguments.namespace, vendor) if arguments.torch else ""
    if keyword.iskeyword(namespace) or namespace in (*_PYTORCH_NAMES, *sys.stdlib_module_names):
        raise UsageError(f"Python or PyTorch already uses the name '{namespace}'; choose another with --namespace")
    members, settings = load_members(find_specs(arguments.specs)), load_settings()
    files = project_files(members, vendor, namespace, settings) if is_project else contribution_files(members, settings)
    specs = {snake_case(member.op_type): member.operator.path for member in members}
    ownership = Ownership(arguments.out, settings)
    objection = functools.partial(_objection, ownership, specs, settings)
    # An ops-math tree holds other operators, which may have been packaged earlier.
    changes = write_package(arguments.out, files, objection, force=arguments.force, prune=is_project)
    ownership.claim(specs)
    _print_changes(arguments.out, members, changes)
    return 0


def _objection(ownership: Ownership, specs: dict[str, Path], settings: Settings, path: Path) -> str | None:
    """Why a file of an earlier package belongs to another project."""
    header = header_of(path)
    if header is None or header.path is None:
        return None
    folder = header.path.partition("/")[0]
    if folder in specs:
        source = ownership.rival(folder, header.spec, specs[folder])
    elif foreign := ownership.foreign_spec(folder):
        source = f"{foreign}, of another project"
    else:
        is_known = (settings.specs / header.spec).is_file()
        is_ours = is_known or ownership.is_in_project or ownership.is_ours(folder, header.spec)
        source = None if is_ours else f"{header.spec}, which this project is not known to have had"
    return source and f"the files of {folder} were packaged from {source}"


def _identifier(option: str, given: str | None, default: str) -> str:
    if given is not None and not re.fullmatch("[A-Za-z]([A-Za-z0-9_]*[A-Za-z0-9])?", given):
        raise UsageError(f"{option} {given!r}: expected letters, digits and inner underscores, starting with a letter")
    return given or default


def _print_changes(out: Path, members: list[Member], changes: Changes) -> None:
    for name in changes.kept:
        print(f"kept {out / name}, which has been edited")
    subject = members[0].op_type if len(members) == 1 else f"{len(members)} operators"
    counts = {"wrote": len(changes.written), "removed": len(changes.removed)}
    done = [f"{verb} {count} file{'s' * (count > 1)}" for verb, count in counts.items() if count]
    print(f"{out}: {subject}; {', '.join(done) or 'up to date'}")
