"""`opgen diff`."""

import argparse
import tempfile
from pathlib import Path

from opgen.emit.templating import render_template
from opgen.review.changes import changes
from opgen.review.versions import base_versions, current_versions
from opgen.spec.settings import load_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--base", required=True, metavar="REV", help="the git revision to compare the working tree with")
    add("--no-estimates", action="store_true", help="leave out UB use and estimates, so that nothing is compiled")
    add("--fail-on-breaking", action="store_true", help="exit with 1 if a change breaks callers")


def run(arguments: argparse.Namespace) -> int:
    settings = load_settings()
    with tempfile.TemporaryDirectory(prefix="opgen-diff-") as scratch:
        old = base_versions(arguments.base, settings, Path(scratch))
        found = changes(old, current_versions(settings), with_costs=not arguments.no_estimates)
    view = {
        "base": arguments.base,
        "changes": [change for change in found if not change.is_only_shared],
        "shared": sorted({path for change in found for path in change.shared}),
        "only_shared": [change.folder for change in found if change.is_only_shared],
    }
    print(render_template("diff.md", view), end="")
    return int(arguments.fail_on_breaking and any(change.is_breaking for change in found))
