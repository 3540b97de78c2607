"""Results as text, JSON and JUnit XML."""

import re
import textwrap
from collections.abc import Iterator
from typing import Any, get_args
from xml.etree import ElementTree

from opgen.verify.coverage import Coverage, by_kind
from opgen.verify.outcomes import Result, Status, Suite, succeeded, total

_STATUSES: tuple[Status, ...] = get_args(Status)
# One fault in a kernel fails most cases, and the first few say all that there is to say.
_FAILURES_SHOWN = 3
_NAMES_SHOWN, _DTYPES_SHOWN, _WIDTH = 24, 6, 120
_OUTCOME_KEYS = ("status", "message", "engine", "elements", "undecided", "left_out")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def suite_text(suite: Suite, *, verbose: bool) -> str:
    return "\n".join(_suite_lines(suite, verbose))


def _suite_lines(suite: Suite, verbose: bool) -> Iterator[str]:
    failures = 0
    for result in suite.results:
        if result.outcome.status == "failed":
            failures += 1
            if verbose or failures <= _FAILURES_SHOWN:
                yield f"FAILED {suite.operator} {result.case}\n{textwrap.indent(_failure(result), '  ')}"
        elif verbose:
            yield f"{result.outcome.status} {result.case}: {result.outcome.message or result.description}"
    undecided = (
        f"; {100 * suite.undecided_share:.2g}% of elements undecided (held to an interval)"
        if suite.undecided_share
        else ""
    )
    yield f"{suite.title}: {_counts([suite])} in {suite.seconds:.1f} s{undecided}"
    if failures > _FAILURES_SHOWN and not verbose:
        yield f"  {failures - _FAILURES_SHOWN} more failed; --verbose shows them"
    for note in suite.notes:
        yield f"  {note}"
    for reason, count in suite.skip_reasons.most_common():
        names = _inapplicable(suite, reason)
        yield from _wrapped(f"{count} not run ({names}): {reason}") if names else [f"  {count} skipped: {reason}"]
    for reason, count in suite.left_out.most_common():
        yield f"  {count} elements left out: {reason}"
    if not failures:  # after one, the paths that it took would be named as not reached
        yield from _coverage_lines(suite.coverage)


def _inapplicable(suite: Suite, reason: str) -> str:
    cases = (each.case for each in suite.results if each.outcome.is_inapplicable and each.outcome.message == reason)
    names = list(dict.fromkeys(case.partition("/")[2] for case in cases))
    return ", ".join(names[:_NAMES_SHOWN]) + (", ..." if len(names) > _NAMES_SHOWN else "")


def _coverage_lines(coverage: Coverage) -> Iterator[str]:
    for title, paths in (
        ("covered", coverage.covered),
        (
            "NOT covered, since the results were mostly NaN, infinite, constant or within the tolerance of 0",
            coverage.dull,
        ),
        ("NOT reached", coverage.unreached),
    ):
        kinds = by_kind(paths)
        if title == "covered" and len(kinds.get("dtypes", ())) > _DTYPES_SHOWN:
            kinds["dtypes"] = [f"{len(kinds['dtypes'])} signatures"]
        if kinds:
            yield f"  {title}:"
        for kind, names in kinds.items():
            yield from _wrapped(f"{kind}: {', '.join(names)}", "    ")


def _wrapped(text: str, indent: str = "  ") -> list[str]:
    return textwrap.wrap(text, _WIDTH, initial_indent=indent, subsequent_indent=f"{indent}  ", break_on_hyphens=False)


def _failure(result: Result) -> str:
    parts = (result.description, result.outcome.message, result.repeat and f"repeat with: {result.repeat}")
    return "\n".join(part for part in parts if part)


def _counts(suites: list[Suite]) -> str:
    counts = [f"{total(suites, status)} {status}" for status in _STATUSES if total(suites, status)]
    return ", ".join(counts) or "no cases"


def verdict_text(suites: list[Suite]) -> str:
    if not total(suites, "passed") and not total(suites, "failed"):
        return "FAILED: no case ran"
    failed = ", ".join(dict.fromkeys(suite.operator for suite in suites if suite.count("failed")))
    return f"FAILED ({failed}): {_counts(suites)}" if failed else f"OK: {_counts(suites)}"


def as_json(suites: list[Suite], seed: int) -> dict[str, Any]:
    return {
        "ok": succeeded(suites),
        "seed": seed,
        **{status: total(suites, status) for status in _STATUSES},
        "suites": [
            {
                "operator": suite.operator,
                "soc": suite.chip,
                "case_file": suite.case_file,
                **{status: suite.count(status) for status in _STATUSES},
                "skip_reasons": dict(suite.skip_reasons),
                "notes": suite.notes,
                "undecided_share": suite.undecided_share,
                "coverage": {state: by_kind(paths) for state, paths in vars(suite.coverage).items()},
                "seconds": round(suite.seconds, 3),
                "cases": [_result_json(result) for result in suite.results],
            }
            for suite in suites
        ],
    }


def _result_json(result: Result) -> dict[str, Any]:
    return {
        "name": result.case,
        "description": result.description,
        **{key: getattr(result.outcome, key) for key in _OUTCOME_KEYS},
        "meaningful": bool(result.outcome.telling),
        "seconds": round(result.seconds, 4),
        "repeat": result.repeat,
    }


def as_junit(suites: list[Suite]) -> bytes:
    root = ElementTree.Element("testsuites", _junit_totals("opgen", suites))
    for suite in suites:
        element = ElementTree.SubElement(root, "testsuite", _junit_totals(suite.title, [suite]))
        for result in suite.results:
            attributes = {"classname": f"{suite.operator}.{suite.chip}", "name": _xml_text(result.case)}
            case = ElementTree.SubElement(element, "testcase", attributes, time=f"{result.seconds:.3f}")
            summary = _xml_text(result.outcome.message.partition("\n")[0])
            if result.outcome.status == "failed":
                ElementTree.SubElement(case, "failure", message=summary).text = _xml_text(_failure(result))
            elif result.outcome.status == "skipped":
                ElementTree.SubElement(case, "skipped", message=summary)
    ElementTree.indent(root)
    document: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return document


def _junit_totals(name: str, suites: list[Suite]) -> dict[str, str]:
    return {
        "name": _xml_text(name),
        "tests": str(sum(len(suite.results) for suite in suites)),
        "failures": str(total(suites, "failed")),
        "errors": "0",
        "skipped": str(total(suites, "skipped")),
        "time": f"{sum(suite.seconds for suite in suites):.3f}",
    }


def _xml_text(text: str) -> str:
    """XML cannot hold most control characters, even escaped."""
    return _NOT_XML.sub("\ufffd", text)
