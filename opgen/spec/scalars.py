"""YAML scalars: what they mean in YAML 1.2, and where each of their characters stands in the file."""

import re

from yaml.scanner import Scanner

Scalar = bool | int | float | str | None

_WORDS: dict[str, Scalar] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_DECIMAL = re.compile(r"[-+]?[0-9]{1,100}")
_PREFIXED = re.compile(r"0o[0-7]{1,100}|0x[0-9a-fA-F]{1,100}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")

# For each quoting style, the stretches of source that give one character of the value.
_UNITS = {
    "'": re.compile(r"''|\S"),
    '"': re.compile(r"\\(?:x\w{2}|u\w{4}|U\w{8}|.)|\S", re.DOTALL),
}
_UNQUOTED_UNIT = re.compile(r"\S")


def resolve(text: str) -> Scalar:
    """The value of an unquoted scalar. PyYAML's own rules are YAML 1.1's, where `no` is false and `1e-6` is text."""
    if text in _WORDS:
        return _WORDS[text]
    if _DECIMAL.fullmatch(text):
        return int(text)
    if _PREFIXED.fullmatch(text):
        return int(text, 0)
    if _FLOAT.fullmatch(text):
        return float(text)
    if _NOT_FINITE.fullmatch(text):
        return float(text.replace(".", ""))
    return text


def source_offset(source: str, style: str, value: str, offset: int) -> int:
    """Where `value[offset]` stands in `source`, the scalar as it was written.

    Folding and indentation change only white space, so the other characters pair off one to one. They are counted
    from the end, since an anchor, a tag or a block's header may come first.
    """
    units = _UNITS.get(style, _UNQUOTED_UNIT).finditer(source[:-1] if style in _UNITS else source)
    spans = [unit.span() for unit in units if not _is_escaped_space(unit[0])]
    spans = spans[len(spans) - _visible_count(value) :]
    before = _visible_count(value[:offset])
    if not spans:
        return 0
    if before == 0 or value[offset : offset + 1].strip():
        return spans[before][0]
    return spans[before - 1][1]


def _visible_count(text: str) -> int:
    return sum(map(len, text.split()))


def _is_escaped_space(unit: str) -> bool:
    if len(unit) < 2 or unit[0] != "\\":
        return False
    character = chr(int(unit[2:], 16)) if len(unit) > 2 else Scanner.ESCAPE_REPLACEMENTS.get(unit[1], unit[1])
    return bool(character.isspace())
