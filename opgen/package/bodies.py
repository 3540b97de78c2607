"""Makes the copy of a hand-written body follow its operator's prefix, if it spells out a generated name."""

import re
from collections.abc import Mapping

from opgen.spec.naming import snake_case

_TEXT = r"""//.*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'"""


def with_renamed_bodies(files: Mapping[str, str], old: str, new: str) -> dict[str, str]:
    """`files` were rendered for the op type `new`, from bodies that were written for `old`."""
    old_snake, new_snake = snake_case(old), snake_case(new)
    names = {f"{old}Call": f"{new}Call", f"{old}TilingData": f"{new}TilingData"}
    names[f"{old_snake}_body"] = f"{new_snake}_body"
    header = re.compile(rf'(?m)^([ \t]*#[ \t]*include[ \t]*"(?:[./\w]*/)?){old_snake}(_(?:call|tiling_data)\.h")')

    def renamed(text: str) -> str:
        text = header.sub(rf"\g<1>{new_snake}\2", text)
        return re.sub(rf"{_TEXT}|\w+", lambda token: names.get(token[0], token[0]), text)

    return {path: renamed(text) if path.endswith("_body.h") else text for path, text in files.items()}
