"""Finds code that a comment has swallowed: every YAML style but `|` joins the lines of a value."""

import re
from collections.abc import Iterator

from opgen.spec.problems import KeyPath, Place, Problem
from opgen.spec.scalars import source_offset
from opgen.spec.tree import Node

_STRING_OR_COMMENT = re.compile(r"""'[^'\n]*'|"[^"\n]*"|(#.*\S)""")
_NEXT_LINE_OF_CODE = re.compile(r"[\n\x85\u2028\u2029]\s*([^\s#])")  # all that YAML takes for the end of a line
_MESSAGE = (
    "YAML joins this line to the comment above it, so it would be ignored; "
    "start the value with `|`, which keeps lines apart, or delete the comment"
)


def swallowed_lines(root: Node, text: str) -> Iterator[Problem]:
    for node in _expressions(root, ()):
        assert isinstance(node.value, str)
        source = text[node.start : node.end]
        for comment in _STRING_OR_COMMENT.finditer(node.value):
            if not comment[1]:
                continue
            first, last = (source_offset(source, node.style, node.value, at) for at in (comment.start(), comment.end()))
            if line := _NEXT_LINE_OF_CODE.search(source, first, last):
                yield Problem(Place((), node.start + line.start(1)), _MESSAGE)
                break


def _expressions(node: Node, path: KeyPath) -> Iterator[Node]:
    if isinstance(node.value, dict):
        for key, child in node.value.items():
            yield from _expressions(child, (*path, key))
    elif isinstance(node.value, list):
        for child in node.value:
            yield from _expressions(child, path)
    elif isinstance(node.value, str) and _holds_code(path):
        yield node


def _holds_code(path: KeyPath) -> bool:
    match path:
        case ("compute" | "require",) | ("fallback", "when") | ("body", "cores" | "workspace"):
            return True
        case ("inputs" | "outputs", _, "shape" | "ends" | "counts") | ("attrs", _, "value"):
            return True
        case ("tests", "case_files", "when") | ("tests", "case_files", "attrs", _):
            return True
    return False
