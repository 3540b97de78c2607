"""Keeps a user's text as text in each language that opgen writes. Every function here is also a Jinja filter."""

import ast
import json
import re
import shlex
import textwrap

_COMMENT_COLUMNS = 100  # leaves room for the comment's indentation
_CPP_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t", "\r": "\\r"}
# Punctuation that can start inline markup. An underscore inside a word cannot.
_MARKDOWN_INLINE = re.compile(r"[\\`*\[\]<>|~$]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
_MARKDOWN_BLOCK = re.compile(r"^(\d*)((?<!\d)[-+#=]|(?<=\d)[.)](?= |$))")


def one_line(text: str) -> str:
    """The text with each run of white space, control characters and direction marks reduced to one space."""
    return " ".join("".join(character if character.isprintable() else " " for character in text).split())


def cpp_string(text: str) -> str:
    """A C++ string literal, with its quotes."""
    body = "".join(_cpp_character(character) for character in text)
    return '"' + re.sub(r"(?<=\?)\?", r"\\?", body) + '"'  # two question marks could start a trigraph


def cpp_format(text: str) -> str:
    """A C++ string literal that a printf-like function prints as it stands."""
    return cpp_string(text.replace("%", "%%"))


def cpp_comment_text(text: str) -> str:
    """One line that can follow `//` or stand inside `/* */`."""
    line = re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", one_line(text))
    line = re.sub(r"clang-format(?= o(n|ff))", "clang format", line)
    # A backslash at the end would join the next line of code to the comment.
    return line + "." if line.endswith("\\") else line


def cpp_comment(text: str) -> str:
    """Whole `//` lines, wrapped, without a final newline."""
    return "\n".join(f"// {cpp_comment_text(line)}" for line in _wrapped(text)) or "//"


def cmake_string(text: str) -> str:
    """A quoted CMake argument, with its quotes."""
    return '"' + re.sub(r'[\\"$;@]', r"\\\g<0>", one_line(text)) + '"'


def cmake_comment(text: str) -> str:
    """Whole `#` lines, wrapped, without a final newline."""
    return "\n".join(f"# {line}" for line in _wrapped(text)) or "#"


def markdown(text: str) -> str:
    """One line of prose, for a paragraph or a table cell."""
    return _MARKDOWN_BLOCK.sub(r"\1\\\2", _MARKDOWN_INLINE.sub(r"\\\g<0>", one_line(text)))


def markdown_code(text: str) -> str:
    """An inline code span, with its backticks."""
    line = one_line(text)
    ticks = "`" * (_longest_backticks(line) + 1)
    padding = " " if "`" in line or not line else ""
    return f"{ticks}{padding}{line}{padding}{ticks}"


def markdown_cell_code(text: str) -> str:
    """An inline code span for a table cell, where even code must escape `|`."""
    return markdown_code(text).replace("|", "\\|")


def markdown_block(text: str, language: str = "") -> str:
    """A fenced code block, without a final newline."""
    fence = "`" * max(3, _longest_backticks(text) + 1)
    return "\n".join([fence + language, *text.rstrip().splitlines(), fence])


def json_value(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


def python_value(value: object) -> str:
    """A Python literal, in which 1e999 is infinity."""
    return ast.unparse(ast.Constant(value))  # type: ignore[arg-type]


def shell_word(text: str) -> str:
    return shlex.quote(text)


FILTERS = {
    function.__name__: function
    for function in (
        one_line,
        cpp_string,
        cpp_format,
        cpp_comment_text,
        cpp_comment,
        cmake_string,
        cmake_comment,
        markdown,
        markdown_code,
        markdown_cell_code,
        markdown_block,
        json_value,
        python_value,
        shell_word,
    )
}


def _cpp_character(character: str) -> str:
    if character in _CPP_ESCAPES:
        return _CPP_ESCAPES[character]
    if character.isprintable():
        return character
    # Octal, since a hexadecimal escape would swallow the digits that follow it.
    return "".join(f"\\{byte:03o}" for byte in character.encode())


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(one_line(text), _COMMENT_COLUMNS, break_long_words=False, break_on_hyphens=False)


def _longest_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
