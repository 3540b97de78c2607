"""Reads a spec from its file, and reports problems at their places in that file."""

import io
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from opgen.errors import SpecError
from opgen.spec.folding import swallowed_lines
from opgen.spec.limits import MAX_FILE_BYTES
from opgen.spec.model import Spec
from opgen.spec.parsing import parse
from opgen.spec.problems import Place, Problem, SpecProblems
from opgen.spec.report import located_message
from opgen.spec.tree import Node
from opgen.spec.validation import Validation

_MOST_SHOWN = 100


@dataclass(frozen=True)
class SpecFile:
    """A spec and what is wrong with it.

    When there are problems, `spec` is what remains once the bad parts are set aside. It serves only to find more
    problems, in the formula.
    """

    path: Path
    text: str
    root: Node
    spec: Spec | None
    problems: tuple[Problem, ...]

    def error(self, problems: Iterable[Problem] = ()) -> SpecError:
        """One report of the file's own problems and these, in the order of the file."""
        found: dict[tuple[int, str], Place | None] = {}
        for problem in (*self.problems, *problems):
            found.setdefault((self.root.locate(problem.place, self.text), problem.message), problem.other)
        parts = []
        for offset, message in sorted(found, key=lambda entry: entry[0])[:_MOST_SHOWN]:
            parts.append(located_message(str(self.path), self.text, offset, message))
            if other := found[offset, message]:
                parts.append(self.message(other, "note: see also here"))
        if len(found) > _MOST_SHOWN:
            parts.append(f"{self.path}: and {len(found) - _MOST_SHOWN} more errors")
        return SpecError("\n".join(parts))

    def message(self, place: Place, text: str) -> str:
        """`file:line:column: text`, then the line with a caret under it."""
        return located_message(str(self.path), self.text, self.root.locate(place, self.text), text)


def read_spec(path: Path | str) -> SpecFile:
    """Raises `SpecError` only for a file that cannot be read as text at all."""
    path = Path(path)
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise SpecError(f"{path}: {error.strerror}") from None
    if len(content) > MAX_FILE_BYTES:
        raise SpecError(f"{path}:1:1: the file is over the limit of {MAX_FILE_BYTES // 1024} KiB for a spec")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        lines = error.object[: error.start].decode().split("\n")
        place = f"{path}:{len(lines)}:{len(lines[-1]) + 1}"
        raise SpecError(f"{place}: the file is not UTF-8; save it in that encoding") from None
    return parse_spec(text, path)


def parse_spec(text: str, path: Path | str = "<spec>") -> SpecFile:
    """Reads a spec from its text. `path` names it in messages."""
    text = io.StringIO(text, newline=None).read()  # every kind of line ending becomes \n
    try:
        root, problems = parse(text)
    except SpecProblems as refusal:
        return SpecFile(Path(path), text, Node(None, 0, 0), None, refusal.problems)
    problems += swallowed_lines(root, text)
    validation = Validation(root, text)
    if validation.spec and validation.spec.body:
        validation.spec.body.place_in(Path(path).absolute().parent)
    return SpecFile(Path(path), text, root, validation.spec, (*problems, *validation.problems))


def load_spec(path: Path | str) -> Spec:
    """The model of a spec whose structure is sound, or `SpecError`. Its expressions have not been looked at."""
    file = read_spec(path)
    if file.problems or file.spec is None:
        raise file.error()
    return file.spec
