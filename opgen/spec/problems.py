"""Mistakes in a spec, as values. They name a place in the model; the loader knows where that is in the file."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass

KeyPath = tuple[str | int, ...]


@dataclass(frozen=True)
class Place:
    """A value in the spec, such as `("require", 0)`, or a stretch of characters inside a text value."""

    path: KeyPath
    offset: int | None = None
    length: int = 1
    on_key: bool = False


@dataclass(frozen=True)
class Problem:
    place: Place
    message: str
    other: Place | None = None  # the second party to a conflict


class SpecProblems(Exception):
    """Carries problems up to the caller that holds the file."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(dict.fromkeys(problems))
        super().__init__(self.problems)


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word: `; did you mean 'log'?`, or nothing."""
    close = difflib.get_close_matches(word, list(known), n=1)
    return f"; did you mean '{close[0]}'?" if close else ""
