"""Every declared name can be written in a formula, and means one thing there."""

import keyword
import re
from collections.abc import Hashable, Iterator, Mapping, Sequence

from opgen.dtypes import DTYPE_NAMES
from opgen.spec.limits import MAX_DECLARATIONS, MAX_NAME_LENGTH
from opgen.spec.model import Spec
from opgen.spec.problems import KeyPath, Place, Problem, SpecProblems

NAME_PATTERN = "[A-Za-z_][A-Za-z0-9_]*"
_KINDS = {"dtypes": "a type variable", "inputs": "an input", "outputs": "an output", "attrs": "an attr"}


def refuse_too_many(spec: Spec) -> None:
    for section, declared in _sections(spec).items():
        if len(declared) > MAX_DECLARATIONS:
            message = f"'{section}' has {len(declared)} entries; the limit is {MAX_DECLARATIONS}"
            raise SpecProblems([Problem(Place((section,), on_key=True), message)])


def check(spec: Spec) -> Iterator[Problem]:
    sections_of: dict[str, str] = {}
    for section, declared in _sections(spec).items():
        for name in declared:
            place = Place((section, name), on_key=True)
            first = sections_of.setdefault(name, section)
            if objection := _objection(name, section):
                yield Problem(place, f"'{name}' cannot name {_KINDS[section]}: {objection}")
            elif first != section and (first, section) != ("inputs", "outputs"):
                message = f"'{name}' names both {_KINDS[first]} and {_KINDS[section]}"
                yield Problem(place, message, Place((first, name), on_key=True))
    yield from repeats(("ranks",), spec.ranks)


def repeats(path: KeyPath, items: Sequence[Hashable]) -> Iterator[Problem]:
    """A problem for each item of a list that an earlier one equals."""
    positions: dict[Hashable, int] = {}
    for position, item in enumerate(items):
        first = positions.setdefault(item, position)
        if first != position:
            yield Problem(Place((*path, position)), f"'{item}' is listed twice", Place((*path, first)))


def _sections(spec: Spec) -> dict[str, Mapping[str, object]]:
    return {"dtypes": spec.dtypes, "inputs": spec.inputs, "outputs": spec.outputs, "attrs": spec.attrs}


def _objection(name: str, section: str) -> str | None:
    if not re.fullmatch(NAME_PATTERN, name):
        return "a name has ASCII letters, digits and underscores, and does not start with a digit"
    if len(name) > MAX_NAME_LENGTH:
        return f"a name may have at most {MAX_NAME_LENGTH} characters"
    if keyword.iskeyword(name):
        return "formulas have Python's syntax, in which it is a keyword"
    if section == "dtypes" and name in DTYPE_NAMES:
        return "it is a dtype"
    return None
