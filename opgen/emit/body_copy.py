"""The copy of a hand-written body that goes into an operator's folder, so that the folder is self-contained."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from opgen.emit.names import names_of
from opgen.emit.templating import render_template
from opgen.formula.hand_written import BodyAnalysis
from opgen.formula.operator import Operator
from opgen.spec.signatures import Engine

# What can stand before the first declaration: space, comments and directives, with their continuation lines.
_OPENING = re.compile(r"\s+|//.*|/\*[\s\S]*?\*/|#[ \t]*(\w*)(?:.*\\\n)*.*\n")


@dataclass(frozen=True)
class _CopyView:
    file: str
    includes: Sequence[str]
    namespace: str
    usings: Sequence[str]
    head: str  # the body's own includes, which must stay outside the namespace
    first_line: int  # of the rest
    rest: str


def body_namespace(operator: Operator) -> str:
    """A package links many bodies, and their helpers may well share names."""
    return f"{names_of(operator.spec).snake}_body"


def body_copy(operator: Operator, engine: Engine, includes: Sequence[str], usings: Sequence[str]) -> str:
    """Its `#line` directives make the compiler and the simulator name the user's file."""
    assert isinstance(operator.analysis, BodyAnalysis)
    # Formatting would move lines.
    text = re.sub(r"clang-format(?= on)", "clang format", operator.analysis.sources[engine]).rstrip() + "\n"
    text = re.sub(r"(?m)^[ \t]*#[ \t]*pragma[ \t]+once[ \t]*$", "", text)
    position = cut = 0
    while match := _OPENING.match(text, position):
        position = match.end()
        cut = position if match[1] in ("include", "endif") else cut
    file = getattr(operator.spec.body, engine)
    view = _CopyView(
        file, includes, body_namespace(operator), usings, text[:cut], text.count("\n", 0, cut) + 1, text[cut:]
    )
    return render_template("body_copy.h", view)
