"""`opgen new-op`"""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from opgen import pipeline
from opgen.emit.names import name_problems
from opgen.errors import SpecError, UsageError
from opgen.importing.drafting import Draft
from opgen.importing.msopgen import read_definition
from opgen.replacing import replace_file
from opgen.spec.finding import specs_named
from opgen.spec.loader import parse_spec
from opgen.spec.naming import snake_case, upper_camel_case
from opgen.spec.schema import json_schema
from opgen.spec.settings import load_settings
from opgen.spec.starter import DEFAULT_FAMILY, families, starter_files
from opgen.spec.values import read_op_type

SCHEMA_FILE = ".opgen.schema.json"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name", nargs="?", metavar="NAME", help="the op type, as MyOp or my_op (with --from-msopgen: the file's)"
    )
    start = parser.add_mutually_exclusive_group()
    start.add_argument(
        "--like",
        metavar="EXAMPLE",
        help=f"a family ({', '.join(families())}) or a catalogue operator to start from (default: {DEFAULT_FAMILY})",
    )
    start.add_argument("--from-msopgen", type=Path, metavar="FILE", help="import the signature in msopgen's JSON file")


def run(arguments: argparse.Namespace) -> int:
    if arguments.from_msopgen:
        _import(arguments.from_msopgen, arguments.name)
    elif arguments.name is None:
        raise UsageError("give the operator's NAME, as in `opgen new-op MyOp`")
    else:
        _start(_op_type(arguments.name, "NAME"), arguments.like or DEFAULT_FAMILY)
    return 0


def _start(name: str, like: str) -> None:
    path = _spec_path(name)
    files = {path.with_name(file): text for file, text in starter_files(name, like).items()}
    files[path] = _with_schema_line(files[path])
    if error := _compile_error(path, files):  # the name may be one that C++ or CANN has taken
        raise UsageError(f"nothing was written:\n{error}")
    _write(files)
    print(f"wrote {', '.join(map(str, files))}; edit it, then run `opgen test {path.stem}`")


def _import(source: Path, wanted: str | None) -> None:
    definition = read_definition(source, wanted)
    draft = Draft(_op_type(wanted or definition.name, "NAME" if wanted else f'{source}: "op"'), definition)
    path = _spec_path(draft.name)
    texts = [_with_schema_line(text) for text in draft.texts()]
    file = parse_spec(texts[0], path)
    problems = name_problems(file.spec) if file.spec else []
    if problems or file.problems:
        raise UsageError(f"nothing was written, since {source} gives this spec:\n{file.error(problems)}")
    text = next((text for text in texts if not _compile_error(path, {path: text})), None)
    _write({path: text or texts[0]})
    for note in draft.notes:
        print(f"opgen: {note}", file=sys.stderr)
    if text is None:
        error = _compile_error(path, {path: texts[0]})
        print(f"opgen: no formula that only copies suits this signature:\n{error}", file=sys.stderr)
    print(f"wrote {path}; put the formula under `compute`, then run `opgen test {path.stem}`")


def _op_type(written: str, origin: str) -> str:
    try:
        return read_op_type(upper_camel_case(written))
    except ValueError as error:
        raise UsageError(f"{origin}: {error}") from None


def _spec_path(name: str) -> Path:
    path = load_settings().specs / f"{snake_case(name)}.yaml"
    _refuse_existing(path, *specs_named(path.stem, path.parent))
    return path


def _refuse_existing(*paths: Path) -> None:
    for path in paths:
        if os.path.lexists(path):
            raise UsageError(f"{path} already exists; choose another name, or delete it first")


def _with_schema_line(text: str) -> str:
    return f"# yaml-language-server: $schema={SCHEMA_FILE}\n{text}"


def _compile_error(spec: Path, files: Mapping[Path, str]) -> str | None:
    with tempfile.TemporaryDirectory(prefix="opgen-new-") as folder:
        for path, text in files.items():
            Path(folder, path.name).write_text(text, encoding="utf-8")
        try:
            pipeline.compile_spec(Path(folder, spec.name))
        except SpecError as error:
            return str(error).replace(folder, str(spec.parent))
    return None


def _write(files: Mapping[Path, str]) -> None:
    """Also brings the schema beside them up to date."""
    _refuse_existing(*files)
    folder = next(iter(files)).parent
    folder.mkdir(parents=True, exist_ok=True)
    _write_schema(folder / SCHEMA_FILE)
    for path, text in files.items():
        with path.open("x", encoding="utf-8") as file:
            file.write(text)


def _write_schema(path: Path) -> None:
    """A link, or anything but an earlier version of the schema, is the user's own."""
    schema = json_schema()
    if os.path.lexists(path):
        try:
            if path.is_symlink() or json.loads(path.read_bytes())["title"] != schema["title"]:
                return
        except (OSError, ValueError, LookupError, TypeError):
            return
    replace_file(path, (json.dumps(schema, indent=2) + "\n").encode())
