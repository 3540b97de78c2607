"""Picks, from the library of scalar helpers in `templates/op_kernel_aicpu/scalars/`, those that a kernel uses.

A helper starts at a line `//: Name ...`. The other words on that line are the standard headers that it needs, and any
further names that it defines. It brings with it every earlier helper that its code mentions.
"""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass

from opgen.resources import TEMPLATES

_LIBRARY = ("conversions", "integers", "floats", "complex")


@dataclass(frozen=True)
class _Helper:
    names: frozenset[str]
    headers: frozenset[str]
    text: str
    mentions: frozenset[str]


@dataclass(frozen=True)
class ScalarsView:
    guard: str
    headers: list[str]
    definitions: list[str]


def identifiers(code: str) -> set[str]:
    """Those outside comments and strings."""
    return set(re.findall(r'"(?:\\.|[^"\\])*"|//.*|(\w+)', code)) - {""}


def scalars_view(guard: str, used: Iterable[str]) -> ScalarsView:
    wanted, chosen = set(used), []
    for helper in reversed(_helpers()):
        if helper.names & wanted:
            wanted |= helper.mentions
            chosen.append(helper)
    headers = {"<cstdint>"}.union(*(helper.headers for helper in chosen))
    return ScalarsView(guard, sorted(headers), [helper.text for helper in reversed(chosen)])


@functools.cache
def _helpers() -> list[_Helper]:
    helpers = []
    for name in _LIBRARY:
        source = (TEMPLATES / "op_kernel_aicpu" / "scalars" / f"{name}.inc").read_text(encoding="utf-8")
        for block in source.split("//: ")[1:]:
            heading, _, text = block.partition("\n")
            words = frozenset(heading.split())
            headers = frozenset(word for word in words if word.startswith("<"))
            helpers.append(_Helper(words - headers, headers, text.strip(), frozenset(identifiers(text))))
    return helpers
