"""Mistakes in a spec, as values. They name a place in the model; the loader knows where that is in the file."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass

KeyPath = tuple[str | int, ...]


@dataclass(frozen=True)
class Place:
    """A value in the spec, such as `("require", 0)`, or a stretch of characters inside a text value.

    With an empty path, `offset` counts from the start of the file.
    """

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


def closest(word: str, known: Iterable[str]) -> str | None:
    """The known word that was probably meant."""
    words = list(known)
    but_for_case = [other for other in words if other.lower() == word.lower()]
    return next(iter(but_for_case or difflib.get_close_matches(word, words, n=1)), None)


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word: `; did you mean 'log'?`, or nothing."""
    meant = closest(word, known)
    return f"; did you mean '{meant}'?" if meant else ""


def unknown(kind: str, word: str, known: Iterable[str]) -> str:
    """A whole message about an unknown word, which offers the closest known one or else all of them."""
    words = list(known)
    choices = f"; expected one of {', '.join(words)}" if words else "; the spec declares none"
    return f"unknown {kind} '{word}'{suggestion(word, words) or choices}"
