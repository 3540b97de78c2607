"""Puts the project's licence header on the files that packaging adds."""

from collections.abc import Mapping
from pathlib import PurePosixPath

from opgen.emit.header import licence_comment

_WITHOUT_COMMENTS = (".csv", ".json")


def licensed(files: Mapping[str, str], licence: str) -> dict[str, str]:
    return {path: _headed(text, licence, PurePosixPath(path).suffix) for path, text in files.items()}


def _headed(text: str, licence: str, suffix: str) -> str:
    start = text.index("\n") + 1 if text.startswith("#!") else 0
    return text if suffix in _WITHOUT_COMMENTS else text[:start] + licence_comment(licence, suffix) + text[start:]
