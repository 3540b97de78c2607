"""`opgen package`."""

import argparse
import functools
import keyword
import re
import sys
from pathlib import Path

from opgen.cli.arguments import add_specs
from opgen.emit.builtin_names import builtin_clash
from opgen.emit.checking import header_of
from opgen.emit.ownership import Ownership
from opgen.errors import UsageError
from opgen.formula.operator import Operator
from opgen.package.members import Member, load_members
from opgen.package.ops_math import contribution_files, refuse_the_trees_own_folders
from opgen.package.project import Project, former_folders, moved_paths, project_files
from opgen.package.repackaging import losses, repeat_command, vendor_of
from opgen.package.writing import Changes, write_package
from opgen.spec.finding import find_specs
from opgen.spec.naming import upper_camel_case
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
    naming = parser.add_mutually_exclusive_group().add_argument
    naming(
        "--prefix",
        metavar="NAME",
        help="put this before every op type and aclnn function (default: the vendor's name, where CANN has the name)",
    )
    naming("--replace-builtin", action="store_true", help="keep names that CANN has, so that yours replace its own")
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
    prefix = _as_prefix(_identifier("--prefix", arguments.prefix, vendor))
    # What goes into ops-math is meant to become CANN's own.
    avoids_builtins = is_project and not arguments.replace_builtin

    def prefix_of(operator: Operator) -> str:
        return prefix if arguments.prefix or (avoids_builtins and builtin_clash(operator)) else ""

    out, members, settings = arguments.out, load_members(find_specs(arguments.specs), prefix_of), load_settings()
    if is_project:
        command = repeat_command(arguments.specs, out, _project_options(arguments), settings.root)
        files = project_files(Project(members, vendor, namespace, command, arguments.replace_builtin), settings)
        former = former_folders(out, members)
    else:
        refuse_the_trees_own_folders(out, members)
        files, former = contribution_files(members, settings), {}
    specs = {member.folder: member.operator.path for member in members}
    ownership = Ownership(out, settings)
    former_specs = {folder: member.operator.path for folder, member in former.items()}
    objection = functools.partial(_objection, ownership, specs | former_specs, settings)
    former_vendor = vendor_of(out) if is_project else None
    # An ops-math tree holds other operators, which may have been packaged earlier.
    changes = write_package(out, files, objection, force=arguments.force, prune=is_project, moves=moved_paths(former))
    ownership.claim(specs, former)
    _print_names(members, is_chosen=bool(arguments.prefix))
    if former_vendor not in (None, vendor):
        print(f"the vendor was {former_vendor}, and is now {vendor}; --vendor chooses it")
    for line in (*losses(changes.dropped, former, namespace), *changes.forced):
        print(line)
    _print_changes(out, members, changes)
    return 0


def _project_options(arguments: argparse.Namespace) -> list[str]:
    """Those that were given, and that decide what a project holds."""
    words = ["--torch"] * arguments.torch + ["--replace-builtin"] * arguments.replace_builtin
    for option in ("vendor", "namespace", "prefix"):
        if value := getattr(arguments, option):
            words += [f"--{option}", value]
    return words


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


def _as_prefix(name: str) -> str:
    """`my_ops` and `MY_OPS` give `MyOps`. CANN's build and its run time split a run of capitals differently."""
    return upper_camel_case(name.lower() if name.isupper() else name)


def _print_names(members: list[Member], *, is_chosen: bool) -> None:
    for member in members:
        if member.prefix:
            why = "" if is_chosen else ", since CANN has one of its names"
            functions = " and ".join(member.public_names.functions)
            print(f"{member.spec_name} is packaged as {member.op_type}, with {functions}{why}")
        elif clash := builtin_clash(member.operator):
            print(f"{member.op_type} will replace CANN's own operator wherever it is installed: both have {clash}")


def _print_changes(out: Path, members: list[Member], changes: Changes) -> None:
    for name in changes.kept:
        print(f"kept {out / name}, which has been edited")
    subject = members[0].op_type if len(members) == 1 else f"{len(members)} operators"
    counts = {"wrote": len(changes.written), "removed": len(changes.removed)}
    done = [f"{verb} {count} file{'s' * (count > 1)}" for verb, count in counts.items() if count]
    print(f"{out}: {subject}; {', '.join(done) or 'up to date'}")
