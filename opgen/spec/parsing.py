"""Builds the tree of a spec from YAML's events: anchors, merge keys, duplicate keys and the limits on size."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any, NoReturn

import yaml

from opgen.spec.limits import MAX_EXPANDED_CHARACTERS, MAX_NESTING
from opgen.spec.problems import Place, Problem, SpecProblems, suggestion
from opgen.spec.scalars import resolve
from opgen.spec.tree import Node

_TEXT_TAGS = ("!", "tag:yaml.org,2002:str")
_PLAIN_TAGS = tuple(f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float", "seq", "map"))
_QUOTE_IT = "put quotes around the whole text"
_TOO_DEEP = f"values nest more than {MAX_NESTING} deep, which is the limit"
# What a web page or a Chinese input method puts in place of YAML's indentation, or of the ": " after a key.
_LOOKALIKE = re.compile(r"^[ -]*(?:(?:\w+:)?[\u00a0\u2000-\u200a\u3000]|\w+\uff1a)", re.MULTILINE)
_SUBSCRIPT_IN_FLOW = re.compile(r"""[\[{][^\[\]{"']*\w\[""")


def parse(text: str) -> tuple[Node, list[Problem]]:
    """The file's tree, and the mistakes that did not stop it from being read. Raises `SpecProblems` for the others."""
    if control := yaml.reader.Reader.NON_PRINTABLE.search(text):
        raise SpecProblems([_problem(control.start(), f"the control character U+{ord(control[0]):04X} is not allowed")])
    builder = _Builder(yaml.parse(text, Loader=yaml.CBaseLoader))
    try:
        return builder.document(), builder.problems
    except yaml.MarkedYAMLError as error:
        raise SpecProblems([*builder.problems, _syntax_problem(error, text)]) from None


class _Builder:
    def __init__(self, events: Iterator[Any]) -> None:
        self.events = events
        self.problems: list[Problem] = []
        self.anchors: dict[str, tuple[Node, int]] = {}  # each with its size
        self.size = 0

    def document(self) -> Node:
        root = None
        for event in self.events:
            if isinstance(event, yaml.DocumentStartEvent):
                node = self._node(next(self.events), depth=0, in_flow=False)
                if root is not None and node.value is not None:
                    self._stop(node.start, "a second YAML document starts here; a file holds one operator")
                if node.value is not None:
                    root = node
        if root is None:
            self._stop(0, "the spec is empty; `opgen new-op NAME` writes one to start from")
        return root

    def _node(self, event: Any, depth: int, in_flow: bool) -> Node:
        start, size_before = event.start_mark.index, self.size
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        self._count(start, 1 + len(getattr(event, "value", "")), depth)
        if event.tag not in (None, *_TEXT_TAGS, *_PLAIN_TAGS):
            self._stop(start, f"the YAML tag '{event.tag}' is not supported; if it is text, {_QUOTE_IT}")
        if isinstance(event, yaml.ScalarEvent):
            node = self._scalar(event, in_flow)
        elif isinstance(event, yaml.SequenceStartEvent):
            items = [self._node(item, depth + 1, bool(event.flow_style)) for item in self._members()]
            node = Node(items, start, start + 1)
        else:
            node = Node(self._mapping(depth, event.flow_style), start, start + 1)
        if event.anchor:
            self.anchors[event.anchor] = node, self.size - size_before
        return node

    def _members(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def _scalar(self, event: Any, in_flow: bool) -> Node:
        if in_flow and not event.style and event.value.count("(") > event.value.count(")"):
            self._stop(
                event.start_mark.index, f"'(' is not closed; inside [ ] or {{ }} a comma ends a value, so {_QUOTE_IT}"
            )
        is_text = event.tag in _TEXT_TAGS or (event.style and event.tag is None)
        value = event.value if is_text else resolve(event.value)
        return Node(value, event.start_mark.index, event.end_mark.index, event.style or "")

    def _alias(self, event: Any, depth: int) -> Node:
        start = event.start_mark.index
        if event.anchor not in self.anchors:
            hint = suggestion(event.anchor, self.anchors)
            self._stop(start, f"'*{event.anchor}' needs a finished value above it with that anchor{hint}")
        node, size = self.anchors[event.anchor]
        self._count(start, size, depth + _height(node))
        return node.copy()

    def _mapping(self, depth: int, in_flow: bool) -> dict[str, Node]:
        entries: dict[str, Node] = {}
        written: dict[str, int] = {}  # where each key stands, but for the merged ones
        for event in self._members():
            key_start = event.start_mark.index
            key_node = self._node(event, depth + 1, in_flow)
            key = event.value if isinstance(event, yaml.ScalarEvent) else key_node.value
            if not isinstance(key, str):
                self._stop(key_start, f"a key must be a name; if this is text, {_QUOTE_IT}")
            value = self._node(next(self.events), depth + 1, in_flow)
            if key in written:
                first = Place((), written[key])
                self.problems.append(Problem(Place((), key_start), f"duplicate key '{key}'", first))
                continue
            written[key] = value.key_start = key_start
            if key == "<<" and not key_node.style:
                self._merge(entries, value, key_start)
            else:
                entries[key] = value
        return entries

    def _merge(self, entries: dict[str, Node], merged: Node, key_start: int) -> None:
        for source in merged.value if isinstance(merged.value, list) else [merged]:
            if not isinstance(source.value, dict):
                self._stop(key_start, "'<<' merges a mapping, or a list of mappings")
            for key, value in source.value.items():
                entries.setdefault(key, value)

    def _count(self, offset: int, size: int, depth: int) -> None:
        self.size += size
        if depth > MAX_NESTING:
            self._stop(offset, _TOO_DEEP)
        if self.size > MAX_EXPANDED_CHARACTERS:
            self._stop(offset, f"aliases expand the spec past the limit of {MAX_EXPANDED_CHARACTERS} characters")

    def _stop(self, offset: int, message: str) -> NoReturn:
        raise SpecProblems([*self.problems, _problem(offset, message)])


def _height(node: Node) -> int:
    return max((1 + _height(child) for child in node.children), default=0)


def _problem(offset: int, message: str) -> Problem:
    return Problem(Place((), offset), message)


def _syntax_problem(error: yaml.MarkedYAMLError, text: str) -> Problem:
    offset = min(error.problem_mark.index, len(text)) if error.problem_mark else 0
    opening = error.context_mark.index if error.context_mark else offset
    problem, context = error.problem or "", error.context or ""
    if text[offset : offset + 1] == "\t":
        return _problem(offset, "YAML indents with spaces, not tabs")
    if text.startswith("```", offset):
        return _problem(offset, "this is a Markdown code fence, not YAML; delete the line")
    if stray := _LOOKALIKE.search(text, 0, offset + 1):
        character = stray[0][-1]
        wanted = "space" if character.isspace() else "colon"
        return _problem(stray.end() - 1, f"bad YAML: this is a {unicodedata.name(character)}; type a plain {wanted}")
    if "expected ':'" in problem:
        return _problem(opening, "bad YAML: expected 'key: value' here; check the colon and the indentation")
    if "quoted scalar" in context and "unexpected" in problem:
        return _problem(opening, "bad YAML: this quote is never closed")
    if "nesting depth" in problem:  # the scanner reads ahead, and may reach its own limit before the builder's
        return _problem(offset, _TOO_DEEP)
    if subscript := _SUBSCRIPT_IN_FLOW.search(text, text.rfind("\n", 0, offset) + 1, offset + 1):
        return _problem(subscript.end() - 1, f"bad YAML: inside [ ] or {{ }}, text cannot hold '[', so {_QUOTE_IT}")
    if "flow" in context and opening != offset:
        return Problem(Place((), offset), f"bad YAML: {problem}", Place((), opening))
    if "mapping values" in problem:
        return _problem(offset, f"bad YAML: no key can end here; check the indentation, or {_QUOTE_IT}")
    if "block" in context and "expected" in problem:
        return _problem(offset, f"bad YAML: {problem}; check the indentation, or {_QUOTE_IT}")
    return _problem(offset, f"bad YAML: {problem} {context}".rstrip())
