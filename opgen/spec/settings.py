"""A project's settings: the `[tool.opgen]` table of its pyproject.toml."""

import os
import re
import textwrap
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opgen.errors import UsageError
from opgen.resources import CPP_STYLE
from opgen.spec.problems import closest, unknown
from opgen.spec.report import located_message

PROJECT_FILE = "pyproject.toml"
LANGUAGES = ("en", "zh")
MAX_LICENCE_BYTES = 4096

_SWITCHES = ("self-contained",)
_KEYS = (*_SWITCHES, "specs", "out", "license-header", "license-header-file", "clang-format", "readme-language")


@dataclass(frozen=True)
class Settings:
    """Paths are relative to the working folder, as messages show them."""

    root: Path = Path()  # the folder of the pyproject.toml
    specs: Path = Path("op_specs")
    out: Path = Path("generated")
    licence: str = ""  # plain text, without comment marks
    cpp_style: Path = CPP_STYLE
    readme_language: str = "en"
    self_contained: bool = False  # each rendered operator has its own copy of the C++ library


def load_settings(start: Path = Path()) -> Settings:
    """Those of the nearest pyproject.toml that has the table, up to the top of the git repository, or the defaults."""
    for folder in (start.resolve(), *start.resolve().parents):
        path = Path(os.path.relpath(folder / PROJECT_FILE))
        if os.path.isfile(path) and os.access(path, os.R_OK) and (settings := _read(path)):
            return settings
        if os.path.lexists(folder / ".git"):
            break
    return Settings(start, start / Settings.specs, start / Settings.out)


def _read(path: Path) -> Settings | None:
    if b"opgen" not in path.read_bytes().replace(b"\0", b"").lower():
        return None  # whatever is wrong with it is no business of opgen's
    text = _text_of(path)
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path}: not valid TOML: {error}") from None
    table = _Table(path, text, document)
    return None if table.values is None else table.settings()


def _text_of(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError(f"{path}: the file is not UTF-8; save it in that encoding") from None


class _Table:
    """Collects every mistake, each with its place."""

    def __init__(self, path: Path, text: str, document: dict[str, Any]) -> None:
        self.path, self.text = path, text
        self.mistakes: list[str] = []
        tools = document.get("tool")
        self.values = tools.get("opgen") if isinstance(tools, dict) else None
        if self.values is None:
            self._refuse_misspelt_table(document)

    def settings(self) -> Settings:
        if not isinstance(self.values, dict):
            raise UsageError(self._located("opgen", "tool.opgen must be one table, headed [tool.opgen]"))
        given = {}
        for key, value in self.values.items():
            if key not in _KEYS:
                self._complain(key, unknown("setting", key, _KEYS))
            elif key in _SWITCHES:
                if not isinstance(value, bool):
                    self._complain(key, f"'{key}' must be true or false, without quotes")
            elif not isinstance(value, str) or not value.strip():
                self._complain(key, f"'{key}' must be a string that is not empty")
            elif re.search(r"[\x00-\x1f\\]", value) and key != "license-header":
                self._complain(key, f"'{key}' has a backslash; write a path with /")
            else:
                given[key] = value
        language = given.get("readme-language", Settings.readme_language)
        if language not in LANGUAGES:
            self._complain("readme-language", f'\'readme-language\' is "en" or "zh", not "{language}"')
        settings = Settings(
            self.path.parent,
            self._folder("specs", given.get("specs", Settings.specs)),
            self._folder("out", given.get("out", Settings.out)),
            self._licence(given),
            self._file("clang-format", given) or CPP_STYLE,
            language,
            self.values.get("self-contained") is True,
        )
        if self.mistakes:
            raise UsageError("\n".join(self.mistakes))
        return settings

    def _path(self, written: str | Path) -> Path:
        path = self.path.parent / os.path.expanduser(written)
        return path if path.is_absolute() else Path(os.path.relpath(path))

    def _folder(self, key: str, written: str | Path) -> Path:
        path = self._path(written)
        if path.exists() and not path.is_dir():
            self._complain(key, f"{path} is not a folder")
        return path

    def _file(self, key: str, given: dict[str, str]) -> Path | None:
        if key not in given:
            return None
        if (path := self._path(given[key])).is_file():
            return path
        self._complain(key, f"{path} is not a file")
        return None

    def _licence(self, given: dict[str, str]) -> str:
        if {"license-header", "license-header-file"} <= given.keys():
            self._complain("license-header-file", "give 'license-header' or 'license-header-file', not both")
        file = self._file("license-header-file", given)
        key = "license-header-file" if file else "license-header"
        text = _without_comment_marks(_text_of(file) if file else given.get(key, ""))
        if len(text.encode()) > MAX_LICENCE_BYTES:
            self._complain(key, f"a header has at most {MAX_LICENCE_BYTES} bytes; give the notice, not the licence")
        elif key in given and not text:
            self._complain(key, "the header has no text")
        elif not file and "\n" not in text and text and os.path.isfile(self._path(text)):
            self._complain(key, f"this would be the header's text; to read that file, write '{key}-file'")
        return text

    def _refuse_misspelt_table(self, document: dict[str, Any]) -> None:
        """A table that was meant for opgen must not be passed over in silence."""
        tables = {f"{outer}.{inner}": value for outer, each in document.items() for inner, value in _items(each)}
        for name, value in (tables | document).items():
            if closest(name.rpartition(".")[2], ["opgen"]) and any(key in _KEYS for key, _ in _items(value)):
                raise UsageError(self._located(name, f"opgen does not read [{name}]; did you mean [tool.opgen]?"))

    def _complain(self, key: str, message: str) -> None:
        self.mistakes.append(self._located(key, message))

    def _located(self, key: str, message: str) -> str:
        # tomllib keeps no positions, so this finds the key's first use after the table's name.
        table = re.search(r"^[^#\n]*?\btool\W+opgen\b", self.text, re.MULTILINE)
        pattern = re.compile(rf"^[^#\n]*?(?<![\w-])({re.escape(key)})[\"']?\s*[=.\]]", re.MULTILINE)
        found = pattern.search(self.text, table.start() if table else 0)
        return (
            located_message(str(self.path), self.text, found.start(1), message) if found else f"{self.path}: {message}"
        )


def _items(value: object) -> list[tuple[str, Any]]:
    return list(value.items()) if isinstance(value, dict) else []


def _without_comment_marks(text: str) -> str:
    """A header is often copied out of a source file, but each language needs marks of its own."""
    text = textwrap.dedent(text.expandtabs(4)).strip("\n")
    if block := re.fullmatch(r"\s*/\*[*!]*(.*?)\*+/\s*", text, re.DOTALL):
        text = re.sub(r"^ *\*(?= |$)", "", block[1], flags=re.MULTILINE)
    for mark in ("//", "#"):
        if all(line.startswith(mark) for line in text.split("\n") if line):
            text = re.sub(f"^{mark}+", "", text, flags=re.MULTILINE)
    return "\n".join(line.rstrip() for line in textwrap.dedent(text).splitlines()).strip("\n")
