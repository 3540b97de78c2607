"""Each escaper's output is read back by the language's own parser, where one is at hand."""

import json
import subprocess

import pytest
from markdown_it import MarkdownIt

from opgen.emit import escaping
from opgen.emit.formatting import format_sources

TEXTS = [
    "ends a comment */ int leaked; /* starts one",
    'a "quote", a \\ and a backslash at the end \\',
    "a backslash and a space \\ ",
    "two\nlines\r\nint leaked;\u2028and a\ttab",
    "trigraphs ??/ ???= at the end ??/",
    "{{ view }} {% raw %} ${HOME} @VAR@ a;b 100% %s %n",
    "对数 é \x01 7 \x7f \u202e",
    "# not a heading | *nor* _emphasis_ `code` ``more`` <b> &amp; [link](x) snake_case",
    "1. not a list",
    "- nor this",
    "clang-format off",
    "long " * 19 + "ends\\ " + "word " * 40,
]
MARKDOWN = MarkdownIt("commonmark").enable("table")


def test_cpp_reads_back_every_text(tmp_path):
    lines = ["#include <cstdio>", "int main() {"]
    for text in TEXTS:
        lines += [
            escaping.cpp_comment(text),
            f"std::fputs({escaping.cpp_string(text)}, stdout); // {escaping.cpp_comment_text(text)}",
            f"/* {escaping.cpp_comment_text(text)} */ std::printf({escaping.cpp_format(text)});",
        ]
    source = format_sources({"main.cpp": "\n".join([*lines, "}"])})["main.cpp"]
    (tmp_path / "main.cpp").write_text(source, encoding="utf-8")
    flags = ["-std=c++17", "-trigraphs", "-Wall", "-Wextra", "-Werror"]
    subprocess.run(["c++", *flags, "main.cpp", "-o", "main"], cwd=tmp_path, check=True)
    printed = subprocess.run([tmp_path / "main"], capture_output=True, check=True).stdout
    assert printed.decode() == "".join(text * 2 for text in TEXTS)


def _inline_tokens(document):
    return [child for token in MARKDOWN.parse(document) if token.type == "inline" for child in token.children]


@pytest.mark.parametrize("text", TEXTS)
def test_markdown_reads_back_every_text(text):
    line = escaping.one_line(text)
    assert [token.tag for token in MARKDOWN.parse(escaping.markdown(text))] == ["p", "", "p"]
    table = f"| {escaping.markdown(text)} | {escaping.markdown_cell_code(text)} |\n|---|---|\n"
    tokens = _inline_tokens(f"{escaping.markdown_code(text)}\n\n{table}")
    assert [(token.type, token.content) for token in tokens] == [
        ("code_inline", line),
        ("text", line),
        ("code_inline", line),
    ]


def test_a_fence_outlasts_the_fences_inside_it():
    (token,) = MARKDOWN.parse(escaping.markdown_block("a\n```\nb\n", "python"))
    assert (token.info, token.content) == ("python", "a\n```\nb\n")


def test_cmake():
    assert escaping.cmake_string('a;"b"\n${C} \\') == r'"a\;\"b\" \${C} \\"'
    assert escaping.cmake_comment("[[one\nproject(two)") == "# [[one project(two)"


@pytest.mark.parametrize("text", TEXTS)
def test_json_reads_back_every_text(text):
    assert json.loads(escaping.json_value(text)) == text
