"""Asks a C++ compiler which files it read, and keeps its results from depending on more."""

import os
import re
from pathlib import Path

from opgen.errors import MissingToolError

_WORD = re.compile(r"(?:\\[ \t#]|\S)+")
_ESCAPE = re.compile(r"\\([ \t#])|\$(\$)")


def files_read(folder: Path) -> list[str]:
    """Takes the make rules that `-MD` left in a folder. Some names are relative to where the compiler ran."""
    lists = sorted(folder.glob("*.d"))
    if not lists:
        raise MissingToolError("The C++ compiler did not list the files that it read (-MD); use g++ or clang.")
    names = []
    for path in lists:
        rule = os.fsdecode(path.read_bytes()).replace("\\\n", " ").partition("\n")[0]
        names += [_ESCAPE.sub(r"\1\2", word) for word in _WORD.findall(rule.partition(": ")[2])]
        path.unlink()
    return [name for name in dict.fromkeys(names) if name not in ("-", "<stdin>")]


def precompiling(header: str, *, is_clang: bool) -> list[str]:
    """The options that precompile a header, whose text must also be on standard input.

    From a file, clang would record its path, in a draft that is about to be renamed. It would also refuse the result
    once any header has a new time, though with the same content.
    """
    source = ["-Xclang", "-fno-pch-timestamp", "-"] if is_clang else [header]
    return ["-x", "c++-header", *source, "-o", f"{header}.gch"]
