"""`opgen conform`: checks the sources with an installed CANN's own headers and build tools."""

import argparse
import os
import re
import tempfile
import textwrap
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from opgen import pipeline
from opgen.batch import compile_specs, render_compiled
from opgen.cli.arguments import add_specs
from opgen.conform.binaries import intent_of
from opgen.conform.checking import Checker, Report, Subject
from opgen.conform.toolkit import find_toolkit
from opgen.emit.prefixed_sources import source_folder
from opgen.errors import MissingToolError, UsageError
from opgen.hardware.socs import find_chip
from opgen.spec.finding import find_specs

_SHOWN_LINES = 30  # of the compiler's output for one file
_INCLUDE_CHAIN = re.compile(r"(In file included| {16}) from ")  # in the toolkit these run to dozens of lines
_SOURCES = "an operator's folder that opgen wrote, a folder of them, or a packaged project"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_specs(parser)
    parser.add_argument(
        "--cann",
        required=True,
        type=Path,
        metavar="DIR",
        help="a toolkit's version folder, `latest`, or a folder above",
    )
    parser.add_argument(
        "--source",
        type=Path,
        metavar="DIR",
        help=f"check these sources in place of rendered ones: {_SOURCES}",
    )
    parser.add_argument("--soc", help="check the kernel for this SoC only (default: each of the spec's)")
    cores = os.cpu_count() or 1
    parser.add_argument(
        "-j",
        "--jobs",
        type=int,
        default=cores,
        metavar="N",
        help="compilers to run at once (default: one for each core)",
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.jobs < 1:
        raise UsageError(f"-j must be at least 1, not {arguments.jobs}")
    soc = find_chip(arguments.soc).family.name if arguments.soc else None
    toolkit = find_toolkit(arguments.cann)
    checker = Checker(toolkit)
    compiled = compile_specs(find_specs(arguments.specs))
    if soc is not None:
        elsewhere = [each.operator.spec.name for each in compiled.values() if soc not in each.operator.support]
        if elsewhere and (arguments.specs or len(elsewhere) == len(compiled)):
            raise UsageError(f"{soc} is not among the socs of {', '.join(elsewhere)}")
        compiled = {path: each for path, each in compiled.items() if soc in each.operator.support}
        if obstacle := checker.obstacle(soc):
            raise MissingToolError(f"{soc} cannot be checked with {toolkit.path}: {obstacle}")

    folders: dict[Path, Path] = {}
    if arguments.source is not None:
        found = {path: source_folder(arguments.source, each.operator) for path, each in compiled.items()}
        folders = {path: folder.absolute() for path, (folder, _) in found.items()}
        prefixes = {path: prefix for path, (_, prefix) in found.items() if prefix}
        compiled |= compile_specs(list(prefixes), prefixes)
    with tempfile.TemporaryDirectory(prefix="opgen-conform-") as scratch:
        subjects = []
        for each in render_compiled(compiled):
            folder = folders.get(each.path) or _written(Path(scratch, each.folder), each.files)
            subjects.append(_subject(compiled[each.path], folder, each.files))
        print(f"Checking against {toolkit.path}, with {', '.join(checker.judges)}", flush=True)
        return _print_reports(checker.check(subjects, soc, arguments.jobs), checker.absent_judges)


def _subject(compiled: pipeline.Compiled, folder: Path, files: Mapping[str, str]) -> Subject:
    intent = intent_of(compiled.kernel, files) if compiled.kernel else None
    return Subject(compiled.operator, folder, list(files), intent)


def _written(folder: Path, files: Mapping[str, str]) -> Path:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def _print_reports(reports: Iterable[Report], absent_judges: Mapping[str, str]) -> int:
    passed = failed = 0
    not_checked: Counter[tuple[str, str]] = Counter()
    for report in reports:
        _print_report(report)
        failed += bool(report.failures)
        passed += not report.failures
        not_checked.update(report.not_checked.items())
    for (soc, reason), count in not_checked.items():
        print(f"Not checked for {soc}: {_counted(count, 'kernel')}; {reason}")
    for judge, reason in absent_judges.items():
        print(f"Not checked with {judge}: {reason}")
    print(f"{passed} passed, {failed} failed")
    return 1 if failed else 0


def _print_report(report: Report) -> None:
    details = [_counted(report.files, "source")]
    for soc, count in report.signatures.items():
        built = f" in {_counted(report.binaries[soc], 'binary', 'binaries')}" if soc in report.binaries else ""
        details.append(f"{soc} {_counted(count, 'signature')}{built}")
    details += [f"{soc} not checked" for soc in report.not_checked]
    print(f"{'FAIL' if report.failures else 'ok  '} {report.name}: {', '.join(details)}", flush=True)
    shown = set()
    for failure in report.failures:
        label = ", ".join(filter(None, [failure.label, failure.tool]))
        print(f"  {report.name}/{failure.file}" + (f" ({label})" if label else ""))
        # A kernel's other signatures mostly fail in the same way.
        if (failure.file, failure.tool) not in shown:
            shown.add((failure.file, failure.tool))
            lines = [line for line in failure.output.splitlines() if not _INCLUDE_CHAIN.match(line)]
            if len(lines) > _SHOWN_LINES:
                lines[_SHOWN_LINES:] = [f"... and {len(lines) - _SHOWN_LINES} more lines"]
            print(textwrap.indent("\n".join(lines), "    "), flush=True)


def _counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count} {noun if count == 1 else plural or noun + 's'}"
