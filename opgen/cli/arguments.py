"""Arguments that several commands share."""

import argparse

_SPEC_HELP = "a spec's path, or its name in the spec folder or the catalogue"


def add_specs(parser: argparse.ArgumentParser) -> None:
    """Adds `[SPEC...]` as `specs`, for `find_specs`."""
    parser.add_argument(
        "specs",
        nargs="*",
        metavar="SPEC",
        help=f"{_SPEC_HELP} (default: all of the spec folder, op_specs/ unless [tool.opgen] says otherwise)",
    )


def add_spec(parser: argparse.ArgumentParser) -> None:
    """Adds one `SPEC` as `spec`, for `find_spec`."""
    parser.add_argument("spec", metavar="SPEC", help=_SPEC_HELP)
