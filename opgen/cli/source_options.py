"""The options that put C++ on disk in the place of rendered sources."""

import argparse
from pathlib import Path

from opgen.api import Source
from opgen.errors import UsageError


def add_source_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--source", type=Path, metavar="DIR", help="use the C++ in this folder in place of rendered sources")
    add(
        "--entry", choices=("aclnn", "kernel"), help="where to enter it (default: aclnn, if it has the spec's function)"
    )
    add(
        "-I",
        type=Path,
        action="append",
        default=[],
        dest="includes",
        metavar="DIR",
        help="also look here for its headers; may be repeated",
    )
    add("-D", action="append", default=[], dest="defines", metavar="NAME[=VALUE]", help="define a macro for it")
    add("--auto-sync", action="store_true", help="take the compiler to insert the barriers that it can")
    add(
        "--padded-allocations",
        action="store_true",
        help="an access to the padding of a tensor or a tile is only a warning",
    )


def read_source(arguments: argparse.Namespace) -> Source | None:
    includes, defines = tuple(arguments.includes), tuple(arguments.defines)
    options = (arguments.entry, arguments.auto_sync, arguments.padded_allocations, includes, defines)
    if arguments.source is None:
        if any(options):
            raise UsageError(
                "--entry, -I, -D, --auto-sync and --padded-allocations apply to a folder; name one with --source"
            )
        return None
    for folder in includes:
        if not folder.is_dir():
            raise UsageError(f"-I {folder}: there is no such folder")
    for define in defines:
        if not define.partition("=")[0].isidentifier():
            raise UsageError(f"-D {define}: write NAME or NAME=VALUE")
    return Source(arguments.source, *options)


def source_words(source: Source) -> list[str]:
    """The command line that gives it."""
    switches = {"--auto-sync": source.auto_sync, "--padded-allocations": source.padded_allocations}
    entry = ["--entry", source.entry] if source.entry else []
    tree = [*(f"-I{folder}" for folder in source.includes), *(f"-D{define}" for define in source.defines)]
    return ["--source", str(source.folder), *tree, *entry, *(switch for switch, is_on in switches.items() if is_on)]
