"""`opgen new-op`"""

import argparse
import os
import tempfile
from pathlib import Path

from opgen import pipeline
from opgen.errors import SpecError, UsageError
from opgen.spec.naming import snake_case, upper_camel_case
from opgen.spec.settings import load_settings
from opgen.spec.starter import DEFAULT_FAMILY, families, starter_text
from opgen.spec.values import read_op_type


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the op type, as MyOp or my_op")
    parser.add_argument(
        "--like",
        default=DEFAULT_FAMILY,
        metavar="EXAMPLE",
        help=f"a family ({', '.join(families())}) or a catalogue operator to start from (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> int:
    try:
        name = read_op_type(upper_camel_case(arguments.name))
    except ValueError as error:
        raise UsageError(f"NAME: {error}") from None
    path = load_settings().specs / f"{snake_case(name)}.yaml"
    for existing in (path, path.with_suffix(".yml")):
        if os.path.lexists(existing):
            raise UsageError(f"{existing} already exists; choose another name, or delete it first")
    text = starter_text(name, arguments.like)
    _refuse_unless_it_compiles(path, text)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(text)
    print(f"wrote {path}; edit it, then run `opgen test {path.stem}`")
    return 0


def _refuse_unless_it_compiles(path: Path, text: str) -> None:
    """The name may be one that C++ or CANN has taken."""
    with tempfile.TemporaryDirectory(prefix="opgen-new-") as folder:
        trial = Path(folder, path.name)
        trial.write_text(text, encoding="utf-8")
        try:
            pipeline.compile_spec(trial)
        except SpecError as error:
            raise UsageError(f"nothing was written:\n{str(error).replace(str(trial), str(path))}") from None
