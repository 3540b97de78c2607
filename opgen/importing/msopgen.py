"""Reads msopgen's JSON. Whatever a spec cannot hold is an error or a note: nothing is passed over in silence."""

import contextlib
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opgen.dtypes import DTYPE_NAMES, DType
from opgen.errors import UsageError
from opgen.importing import vocabulary
from opgen.spec.model import AttrType, AttrValue
from opgen.spec.naming import snake_case, upper_camel_case
from opgen.spec.problems import closest, suggestion, unknown
from opgen.spec.report import located_message
from opgen.spec.values import attr_value, describe

_Object = dict[str, Any]
_Pair = tuple[str, str]  # a type and a format

_LIST = re.compile(r"[\[{](.*)[\]}]", re.DOTALL)
_NUMBER_SUFFIX = re.compile(r"(?<=[\d.])(f|u?l{0,2})$")


@dataclass(frozen=True)
class TensorDefinition:
    name: str
    param_type: str  # required, optional or dynamic
    dtypes: tuple[DType, ...]  # one for each signature


@dataclass(frozen=True)
class AttrDefinition:
    name: str
    type: AttrType
    default: AttrValue | None


@dataclass(frozen=True)
class Definition:
    name: str
    inputs: tuple[TensorDefinition, ...]
    outputs: tuple[TensorDefinition, ...]
    attrs: tuple[AttrDefinition, ...]
    notes: tuple[str, ...]  # each way in which this differs from the file


def read_definition(path: Path, wanted: str | None) -> Definition:
    """The file's only operator, or the one that is named. Raises `UsageError` with all that is wrong with it."""
    reader = _Reader()
    definition = reader.operator(_chosen(path, _operators(path), wanted))
    if reader.errors:
        raise UsageError("\n".join(["nothing was written:", *(f"{path}: {error}" for error in reader.errors)]))
    return definition


def _operators(path: Path) -> list[_Object]:
    def once_each(pairs: list[tuple[str, Any]]) -> _Object:
        for key in _repeated([key for key, _ in pairs]):
            raise UsageError(f"{path}: one object has the key {key!r} twice, so one of its values would be lost")
        return dict(pairs)

    try:
        document = json.loads(path.read_bytes(), object_pairs_hook=once_each)
    except json.JSONDecodeError as error:
        raise UsageError(located_message(str(path), error.doc, error.pos, f"not valid JSON: {error.msg}")) from None
    except UnicodeDecodeError:
        raise UsageError(f"{path}: the file is not UTF-8; save it in that encoding") from None
    except (RecursionError, ValueError):
        raise UsageError(f"{path}: its nesting is too deep, or a number in it too long") from None
    operators = document if isinstance(document, list) else [document]
    if not operators or not all(isinstance(each, dict) and isinstance(each.get("op"), str) for each in operators):
        raise UsageError(f'{path}: expected an object with "op", "input_desc" and "output_desc", or a list of them')
    return operators


def _chosen(path: Path, operators: list[_Object], wanted: str | None) -> _Object:
    def key(name: str) -> str:
        return snake_case(upper_camel_case(name.strip()))

    names = [each["op"] for each in operators]
    found = [each for each in operators if len(operators) == 1 or (wanted and key(each["op"]) == key(wanted))]
    if not found:
        raise UsageError(f"{path} describes {', '.join(map(repr, names))}; give one of them as NAME")
    if len(found) > 1:
        raise UsageError(f"{path} describes {found[0]['op']!r} {len(found)} times; remove all but one")
    return found[0]


def _repeated(names: Sequence[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


class _Reader:
    def __init__(self) -> None:
        self.errors: list[str] = []
        self.notes: list[str] = []

    def operator(self, written: _Object) -> Definition:
        self._check_keys("the operator", written, ("op", "input_desc", "output_desc", "attr", "language"))
        inputs, outputs = (self._tensors(written, section) for section in ("input_desc", "output_desc"))
        attrs = []
        for place, name, entry in self._entries(written, "attr"):
            with self._at(place):
                attrs.append(self._attr(place, name, entry))
        columns = [(name, pairs) for name, _, pairs in (*inputs, *outputs)]
        kept = [] if self.errors else self._usable_positions(columns)

        def definitions(tensors: list[tuple[str, str, list[_Pair]]]) -> tuple[TensorDefinition, ...]:
            return tuple(
                TensorDefinition(name, param_type, tuple(DTYPE_NAMES[pairs[position][0]] for position in kept))
                for name, param_type, pairs in tensors
            )

        name = written["op"].strip()
        return Definition(name, definitions(inputs), definitions(outputs), tuple(attrs), tuple(self.notes))

    @contextlib.contextmanager
    def _at(self, place: str) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            self.errors.append(f"{place}: {error}")

    def _check_keys(self, place: str, written: _Object, known: Sequence[str]) -> None:
        for key in (key for key in written if key not in known):
            if closest(key, set(known) - written.keys()):
                self.errors.append(f"{place}: unknown key {key!r}{suggestion(key, set(known) - written.keys())}")
            else:
                self.notes.append(f"{place}: the key {key!r} means nothing to msopgen or opgen, and is left out")

    def _entries(self, written: _Object, section: str) -> Iterator[tuple[str, str, _Object]]:
        """The place, the name and the keys of each tensor or attr."""
        entries = written.get(section)
        if entries is None or entries == []:
            self.errors += [f"{section} needs at least one tensor"] * (section != "attr")
            return
        if not isinstance(entries, list):
            self.errors.append(f"{section}: expected a list, not {describe(entries)}")
            return
        names = []
        for position, entry in enumerate(entries):
            name = entry.get("name") if isinstance(entry, dict) else None
            if isinstance(name, str) and name.strip().isascii() and name.strip().isidentifier():
                names.append(name.strip())
                yield f"{section}[{position}] '{names[-1]}'", names[-1], entry
            else:
                found = "" if name is None else f", not {name!r}"
                self.errors.append(
                    f'{section}[{position}]: expected a "name" of letters, digits and underscores{found}'
                )
        self.errors += [f"{section} has '{name}' more than once" for name in _repeated(names)]

    def _tensors(self, written: _Object, section: str) -> list[tuple[str, str, list[_Pair]]]:
        tensors = []
        for place, name, entry in self._entries(written, section):
            self._check_keys(place, entry, ("name", "param_type", "type", "format"))
            with self._at(place):
                param_type = self._param_type(place, entry, ("required", "optional", "dynamic"))
                tensors.append((name, param_type, self._pairs(place, entry)))
        return tensors

    def _param_type(self, place: str, entry: _Object, known: Sequence[str]) -> str:
        if entry.get("param_type") is None:
            self.notes.append(f"{place} has no param_type, and is taken as required")
            return "required"
        word = str(entry["param_type"]).strip()
        if word not in known:
            raise ValueError(unknown("param_type", word, known))
        return word

    def _pairs(self, place: str, entry: _Object) -> list[_Pair]:
        """The tensor's type and format in each signature."""
        types = _words(entry, "type", vocabulary.TYPES)
        if entry.get("format") in (None, [], ""):
            self.notes.append(f"{place} has no format, and is taken as ND")
            formats = ["ND"]
        else:
            formats = _words(entry, "format", vocabulary.DENSE_FORMATS + vocabulary.OTHER_FORMATS)
        if len(types) == 1:
            types *= len(formats)
        elif len(formats) == 1:
            formats *= len(types)
        if len(types) != len(formats):
            raise ValueError(f"its {len(types)} types and {len(formats)} formats cannot pair by position")
        pairs = zip(types, formats, strict=True)
        return [(member, format) for type, format in pairs for member in vocabulary.COLLECTIONS.get(type, [type])]

    def _usable_positions(self, columns: list[tuple[str, list[_Pair]]]) -> list[int]:
        if len({len(pairs) for _, pairs in columns}) > 1:
            counts = ", ".join(f"'{name}' has {len(pairs)}" for name, pairs in columns)
            self.errors.append(f"types pair by position, so every tensor needs the same number, but {counts}")
            return []
        kept, left_out = [], []
        for position, row in enumerate(zip(*(pairs for _, pairs in columns), strict=True)):
            lacks = [type for type, _ in row if type not in DTYPE_NAMES]
            lacks += [format for _, format in row if format not in vocabulary.DENSE_FORMATS]
            if lacks:
                types = ", ".join(type for type, _ in row)
                left_out.append(f"signature {position + 1} ({types}) is left out: opgen has no {lacks[0]}")
            else:
                kept.append(position)
        if not kept:
            self.errors += [*left_out, "no signature remains"]
        self.notes += left_out
        for name, pairs in columns:
            if formats := sorted({pairs[position][1] for position in kept} - {"ND"}):
                self.notes.append(f"'{name}' was {' or '.join(formats)}, and is now ND, as all of opgen's tensors are")
        return kept

    def _attr(self, place: str, name: str, entry: _Object) -> AttrDefinition:
        self._check_keys(place, entry, ("name", "param_type", "type", "default_value"))
        if not isinstance(entry.get("type"), str):
            raise ValueError(f'expected a "type" such as "float", not {describe(entry.get("type"))}')
        word = entry["type"].strip()
        if word in vocabulary.OTHER_ATTR_TYPES:
            known = ", ".join(vocabulary.ATTR_TYPES)
            raise ValueError(f"a spec has no attr of type {word}; change it to one of {known}, or remove it")
        if word not in vocabulary.ATTR_TYPES:
            raise ValueError(unknown("type", word, [*vocabulary.ATTR_TYPES, *vocabulary.OTHER_ATTR_TYPES]))
        kind, written = vocabulary.ATTR_TYPES[word], entry.get("default_value")
        is_given = written is not None and (written != "" or kind == "str")
        if self._param_type(place, entry, ("required", "optional")) == "required":
            if is_given and written != "":
                self.notes.append(f"{place} is required, so its default of {json.dumps(written)} is left out")
            return AttrDefinition(name, kind, None)
        if not is_given:
            self.notes.append(f"{place} is optional but has no default_value, so it is required until you give one")
            return AttrDefinition(name, kind, None)
        try:
            return AttrDefinition(name, kind, _default(kind, written))
        except (ValueError, OverflowError) as error:
            raise ValueError(f"default_value: {error}") from None


def _words(entry: _Object, key: str, known: Sequence[str]) -> list[str]:
    written = entry.get(key)
    words = written.split(",") if isinstance(written, str) else written
    if not words or not isinstance(words, list) or not all(isinstance(word, str) for word in words):
        raise ValueError(f'expected "{key}" to be a list of names')
    for word in words:
        if vocabulary.MINDSPORE_TYPE.fullmatch(word):
            raise ValueError(f'{word!r} is a type of msopgen\'s MindSpore mode; give "type" and "format" apart')
        if word.strip() not in known:
            raise ValueError(unknown(key, word, known))
    return [word.strip() for word in words]


def _default(kind: AttrType, written: Any) -> AttrValue:
    """A JSON value, or a string that holds one. msopgen pastes the string into C++, so it may be spelt as there."""
    if isinstance(written, str) and kind in ("ints", "floats") and (items := _LIST.fullmatch(written.strip())):
        return attr_value(kind, [_literal(item) for item in items[1].rstrip(", ").split(",") if items[1].strip()])
    if isinstance(written, str) and kind != "str":
        written = _literal(written)
    if written == {} and kind in ("ints", "floats"):
        written = []
    if kind == "dtype":
        spelling = str(written).strip().removeprefix("ge::").removeprefix("DT_")
        written = next((dtype for dtype in DType if spelling in (dtype.cann, str(dtype.code))), spelling)
    return attr_value(kind, written)


def _literal(text: str) -> Any:
    """A number or a truth value, or else the text."""
    plain = _NUMBER_SUFFIX.sub("", text.strip().lower())
    for read in (json.loads, float):
        with contextlib.suppress(ValueError, RecursionError):
            return read(plain)
    return text.strip()
