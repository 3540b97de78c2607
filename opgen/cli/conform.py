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
from opgen.batch import render_specs
from opgen.cli.arguments import add_specs
from opgen.conform.binaries import intent_of
from opgen.conform.checking import Checker, Report, Subject
from opgen.conform.toolkit import find_toolkit
from opgen.errors import MissingToolError, UsageError
from opgen.hardware.socs import find_chip
from opgen.spec.finding import find_specs

_SHOWN_LINES = 30  # of the compiler's output for one file
_INCLUDE_CHAIN = re.compile(r"(In file included| {16}) from ")  # in the toolkit these run to dozens of lines
_JOINS_OP_DEF = re.compile(r"\bJOIN_OP_DEF\s+True\b")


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
        help="check these sources in place of rendered ones: an operator's folder, a folder of them, or a package",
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
    rendered = render_specs(find_specs(arguments.specs))
    compiled = {each.folder: pipeline.compile_spec(each.path) for each in rendered}
    operators = {folder: each.operator for folder, each in compiled.items()}
    if soc is not None:
        elsewhere = [operator.spec.name for operator in operators.values() if soc not in operator.support]
        if elsewhere and (arguments.specs or len(elsewhere) == len(operators)):
            raise UsageError(f"{soc} is not among the socs of {', '.join(elsewhere)}")
        rendered = [each for each in rendered if soc in operators[each.folder].support]
        if obstacle := checker.obstacle(soc):
            raise MissingToolError(f"{soc} cannot be checked with {toolkit.path}: {obstacle}")

    with tempfile.TemporaryDirectory(prefix="opgen-conform-") as scratch:
        subjects = []
        for each in rendered:
            if arguments.source is None:
                folder = _written(Path(scratch, each.folder), each.files)
            else:
                folder = _source_folder(arguments.source, each.folder)
            kernel = compiled[each.folder].kernel
            intent = intent_of(kernel, each.files) if kernel else None
            subjects.append(
                Subject(operators[each.folder], folder, list(each.files), intent, _builds_every_type(folder))
            )
        print(f"Checking against {toolkit.path}, with {', '.join(checker.judges)}", flush=True)
        return _print_reports(checker.check(subjects, soc, arguments.jobs), checker.absent_judges)


def _written(folder: Path, files: Mapping[str, str]) -> Path:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def _source_folder(source: Path, name: str) -> Path:
    for folder in (source / name, source / "operators" / name, source):
        if any((folder / "op_api" / file).is_file() for file in (f"{name}.h", f"aclnn_{name}.cpp")):
            return folder.absolute()
    raise UsageError(f"{source}: no sources of '{name}' here; --source takes an operator's folder, or a folder of them")


def _builds_every_type(folder: Path) -> bool:
    """Whether an operator is in a packaged project whose CMake lets CANN build kernels that no OpDef lists."""
    script = folder.parent.parent / "cmake/ascend.cmake"
    if folder.parent.name != "operators" or not script.is_file():
        return False
    return not _JOINS_OP_DEF.search(re.sub("#.*", "", script.read_text("utf-8", "replace")))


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
