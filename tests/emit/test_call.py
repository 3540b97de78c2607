"""The call's header by itself, as C++11 without CANN: its checks, and its output shapes."""

import subprocess

import pytest

from opgen.emit import library
from opgen.emit.host import call
from opgen.emit.host.members import members_of
from opgen.formula import analyse
from opgen.formula.operator import Operator
from opgen.spec.loader import parse_spec

SPECS = {
    "Pick": """
dtypes: {T: [float16, float32]}
inputs: {a: T, b: T, c: {dtype: T, optional: true}}
outputs: {y: T}
attrs: {flag: {type: bool}}
compute: |
  t = a + b if flag else a
  y = t if c is None or T == float16 else t * c
""",
    "Rows": """
inputs:
  x: {dtype: float32, shape: [..., ...tail, K]}
  w: {dtype: float32, shape: "[K] if len(tail) == 0 else [...tail, 1]"}
outputs: {y: {dtype: float32, shape: [n, ..., ...tail, K]}}
attrs: {tail: {type: ints}, n: {type: int}}
require: [K % 2 == 0]
compute: y = x * w
""",
    "Twice": """
inputs: {x: {dtype: float32, shape: [A, ...D, B, ...D, C]}, w: {dtype: float32, shape: [...E, ...E]}}
outputs: {y: {dtype: float32, shape: [A, B, C, ...D, ...E]}}
compute: y = 0
""",
}
CASES = [
    ("Pick", "aShape={2,1} bShape={3} flag=true", "2 3"),
    ("Pick", "aShape={2,1} bShape={5,3}", "2 1"),
    ("Pick", "aShape={2,1} bShape={5,3} flag=true", "the shapes of a, b and c do not broadcast"),
    ("Pick", "aShape={0,1} cShape={4} hasC=true", "0 4"),
    ("Pick", "aShape={0,1} cShape={4} hasC=true typeT=1", "0 1"),
    ("Rows", "xShape={5,4} wShape={4} n=2", "2 5 4"),
    ("Rows", "xShape={5,3,4} wShape={3,1} tail={3} n=1", "1 5 3 4"),
    ("Rows", "xShape={5,3,4} wShape={4} tail={3}", "w must have the shape [K] or [...tail, 1]"),
    ("Rows", "xShape={4} wShape={3,1} tail={3}", "x must have the shape [..., ...tail, K]"),
    ("Rows", "wShape={0}", "x must have the shape [..., ...tail, K]"),
    ("Rows", "xShape={3} wShape={3}", "the call must satisfy: K % 2 == 0"),
    ("Rows", "xShape={4} wShape={4} n=-1", "the shape of y has a negative dim"),
    ("Twice", "xShape={1,2,3} wShape={4,4}", "1 2 3 4"),
    ("Twice", "xShape={1,5,6,2,5,6,3}", "1 2 3 5 6"),
    ("Twice", "xShape={1,5,2,6,3}", "x must have the shape [A, ...D, B, ...D, C]"),
    ("Twice", "xShape={1,2}", "x must have the shape [A, ...D, B, ...D, C]"),
    ("Twice", "xShape={1,2,3} wShape={4,4,4}", "w must have the shape [...E, ...E]"),
]


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("call")
    files = {}
    for name, text in SPECS.items():
        file = parse_spec(f"spec: 1\nname: {name}{text}")
        assert not file.problems
        operator = Operator(folder, file.spec, analyse(file.spec), {})
        files |= call.files(operator, members_of(operator))
    lines = [*(f'#include "{path}"' for path in files), "#include <cstdio>", "int main() {"]
    for name, members, _ in CASES:
        lines.append(f"{{ opcall::{name}Call call; {''.join(f'call.{member}; ' for member in members.split())}")
        lines.append('if (const char* error = call.Resolve()) printf("%s", error);')
        lines.append('else for (long dim : call.yShape) printf("%ld ", dim);\nputs(""); }')

    for path, text in (library.with_library(files, "copied") | {"main.cpp": "\n".join([*lines, "}"])}).items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(text)
    flags = ["-std=c++11", "-pedantic", "-Wall", "-Wextra", "-Werror", "-D_GLIBCXX_ASSERTIONS"]
    subprocess.run(["c++", *flags, "main.cpp", "-o", "main"], cwd=folder, check=True)
    printed = subprocess.run([folder / "main"], check=True, capture_output=True, text=True).stdout
    return dict(zip(CASES, map(str.strip, printed.splitlines()), strict=True))


@pytest.mark.parametrize("case", CASES, ids=" ".join)
def test_a_call_gives_its_shape_or_says_what_is_wrong(outcomes, case):
    assert outcomes[case] == case[2]
