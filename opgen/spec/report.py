"""The text of a located error: its place and message, the line, and a caret under it."""

import unicodedata

_EXCERPT_COLUMNS = 160
_MESSAGE_COLUMNS = 600


def located_message(file_name: str, text: str, offset: int, message: str) -> str:
    offset = min(offset, len(text.rstrip("\n")))
    line_start = text.rfind("\n", 0, offset) + 1
    line = text[line_start:].partition("\n")[0]
    number, column = text.count("\n", 0, offset) + 1, offset - line_start
    if len(message) > _MESSAGE_COLUMNS:
        message = f"{message[: _MESSAGE_COLUMNS // 2]}...{message[-_MESSAGE_COLUMNS // 2 :]}"
    heading = f"{file_name}:{number}:{column + 1}: {_printable(message)}"
    if not line.strip():
        return heading
    first = max(0, column - _EXCERPT_COLUMNS // 2) if len(line) > _EXCERPT_COLUMNS else 0
    lead = ("..." if first else "") + _printable(line[first:column])
    last = first + _EXCERPT_COLUMNS
    rest = _printable(line[column:last]) + ("..." if len(line) > last else "")
    return f"{heading}\n{lead}{rest}\n{''.join(map(_blank, lead))}^"


def _printable(text: str) -> str:
    """Spells out what a terminal would obey or hide."""
    return "".join(
        character if character.isprintable() or character == "\t" else ascii(character)[1:-1] for character in text
    )


def _blank(character: str) -> str:
    """White space as wide as a character."""
    if character == "\t":
        return character
    if unicodedata.combining(character):
        return ""
    return "  " if unicodedata.east_asian_width(character) in "WF" else " "
