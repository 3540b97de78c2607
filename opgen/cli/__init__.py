"""The command line: arguments in, text out.

Each command is a module of this package with `add_arguments(parser)` and `run(arguments) -> exit status`. Only the
module of the command that was asked for is imported.
"""

import argparse
import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence
from types import ModuleType

from opgen.errors import MissingToolError, OpgenError, SpecError, UsageError
from opgen.resources import VERSION

COMMANDS = {
    "new-op": "Write a commented spec to start from.",
    "render": "Write the operators' sources, or check that they are up to date.",
    "test": "Compile operators, run them on the simulator and compare them with numpy.",
    "explain": "Show the engine, core split, tiles and UB map of one call, or the plan.",
    "profile": "Estimate the time of one call, and show what bounds it.",
    "tune": "Search a spec's tiling for the lowest estimate.",
    "conform": "Check the sources with an installed CANN's own headers and build tools.",
    "package": "Write a CMake project for the operators, or their folders for ops-math.",
    "diff": "Summarise, in Markdown, how the operators differ from a git revision.",
    "init-ci": "Write a pre-commit hook and a GitHub workflow that check the operators, and a .gitattributes.",
    "schema": "Print the JSON Schema of a spec.",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command and returns its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a spec's text may not fit the terminal's encoding
    try:
        status = _run(sys.argv[1:] if argv is None else argv, owns_process=argv is None)
        sys.stdout.flush()
    except SpecError as error:
        print(error, file=sys.stderr)  # each line starts with its place, which editors can follow
        return error.exit_status
    except OpgenError as error:
        return _fail(str(error), error.exit_status)
    except KeyboardInterrupt:
        return _fail("interrupted", 128 + signal.SIGINT)
    except BrokenPipeError:
        # Python flushes standard output once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except OSError as error:
        return _fail_on_system_error(error)
    except MemoryError:
        return _fail("out of memory", MissingToolError.exit_status)
    return status


def _run(argv: Sequence[str], *, owns_process: bool) -> int:
    parser = argparse.ArgumentParser(
        prog="opgen",
        description="Turns a short YAML spec into a complete Ascend operator and tests it against numpy.",
        epilog="Exit status: 0 fine; 1 a test or check failed; 2 bad spec, case file or usage; 3 something missing.",
    )
    parser.add_argument("--version", action="store_true", help="show opgen's version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if argv and argv[0] == name:
            load = _import_for_good if owns_process else importlib.import_module
            module = load(f"{__name__}.{name.replace('-', '_')}")
            module.add_arguments(command)
            status: int = module.run(command.parse_intermixed_args(argv[1:]))
            return status
    if parser.parse_args(argv).version:
        print("opgen", VERSION)
        return 0
    parser.print_help(sys.stderr)
    return UsageError.exit_status


def _import_for_good(name: str) -> ModuleType:
    """What imports make is never garbage, so the collector need not search it: now, during the run, or at the exit."""
    gc.disable()
    try:
        return importlib.import_module(name)
    finally:
        gc.freeze()
        gc.enable()


def _fail_on_system_error(error: OSError) -> int:
    """A path that cannot be used is the user's to correct. Anything else, such as a full disk, is the machine's."""
    bad_path = FileNotFoundError | FileExistsError | IsADirectoryError | NotADirectoryError | PermissionError
    status = UsageError.exit_status if isinstance(error, bad_path) else MissingToolError.exit_status
    path = error.filename2 or error.filename
    return _fail(f"{path}: {error.strerror}" if path else error.strerror or str(error), status)


def _fail(message: str, status: int) -> int:
    print(f"opgen: {message}", file=sys.stderr)
    return status
