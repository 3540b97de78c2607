"""Breaks generated sources in one place each, and shows that `opgen test --source` fails.

One mutant of each kind runs by default, and every one with `--all-mutants`.
"""

import functools
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from opgen import pipeline

# Each element size takes its own way through broadcasting, and each output has its own rounding.
SPEC = """\
spec: 1
name: Subject
dtypes: {T: [float16]}
inputs: {a: T, b: float32, k: int8}
outputs: {y: float16, n: int8}
attrs:
  scale: {type: float, default: 1.0}
require: [scale > 0]
compute: |
  y = where(a < b, a - b, a / b) * scale + k
  n = cast(round(b) + a, int8) ^ k
"""
KERNEL, API = r"op_kernel/.*", r"op_api/(aclnn_)?subject\.cpp"

# For each kind of mutant: the files, a pattern, and what each match becomes.
KINDS = {
    "drop a barrier": [(KERNEL, r"PipeBarrier<\w+>\(\);", "")],
    "drop an event": [(KERNEL, r"(?s)SetFlag<[\w:]+>\(\w+\);.*?WaitFlag<[\w:]+>\(\w+\);", "")],
    "round a tail up": [(KERNEL, r"(?<=run\{1, )elements \* elementBytes", r"RoundUp(\g<0>, BLOCK_BYTES)")],
    "shift an offset": [
        (KERNEL, r"(?<=begin_ = )ShareBegin\(core\)", r"\g<0> + (core == 1)"),
        (KERNEL, r"(?<=begin_ = )ShareBegin\(core\)", r"\g<0> - (core == 1)"),
        (KERNEL, r"ShareBegin\(core \+ 1\)", r"\g<0> + 1"),
        (KERNEL, r"Min\(core, split\.bigCores\)", "0"),
    ],
    "narrow an offset": [(KERNEL, r"(?:tile\.)?offset \* elementBytes_", r"static_cast<uint32_t>(\g<0>)")],
    "swap operands": [
        (KERNEL, r"\b((?:Sub|Div|Compare)\(\w+), ([^,;]+), ([^,;]+),", r"\1, \3, \2,"),
        (KERNEL, r"\b(Select\(\w+, \w+), (\w+), (\w+),", r"\1, \3, \2,"),
    ],
    "change a round mode": [
        (KERNEL, r"(?<!= )RoundMode::CAST_RINT", "RoundMode::CAST_ROUND"),
        (KERNEL, r"RoundMode::CAST_(RINT|TRUNC|ODD)(?=,)", "RoundMode::CAST_FLOOR"),
        (KERNEL, r"RoundMode::CAST_(FLOOR|ODD)(?=,)", "RoundMode::CAST_RINT"),
    ],
    "change a comparison": [(KERNEL, r"CMPMODE::LT", "CMPMODE::LE"), (r".*_call\.h", r"scale > 0\.0", "scale >= 0.0")],
    "drop an aclnn check": [(API, r"(?:OP_CHECK_NULL|CHECK_RET)\([^;]*;", "")],
}

# Mutants that no call can tell from the original: the kind, a pattern for the mutant's name, and the reason.
EQUIVALENT = [
    ("drop a barrier", "Expand 1", "this formula's Compute ends with a barrier of its own"),
    ("shift an offset", "FirstTile 1", "the shares still meet, and the last core takes more"),
    ("narrow an offset", "Fill", "each element fills a row of 256 or more, so the output would exceed a terabyte"),
    ("drop an aclnn check", "CheckDtypes 1", "nothing reads the signature before it is returned and checked again"),
    ("drop an aclnn check", r"Subject 1: .*signature", "aclnn has looked the signature up already"),
    ("drop an aclnn check", r"Subject \d: CHECK_RET\([yn] != nullptr", "the launch refuses a null output"),
]


@dataclass(frozen=True)
class Mutant:
    kind: str
    name: str  # the file, the function, which match it is there, and the text that changes
    files: dict

    def equivalence(self):
        return next((why for kind, name, why in EQUIVALENT if kind == self.kind and re.search(name, self.name)), None)


@functools.cache
def rendered():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "subject.yaml")
        path.write_text(SPEC)
        return pipeline.render([pipeline.compile_spec(path)])["subject"]


def mutants_of(kind):
    for paths, pattern, replacement in KINDS[kind]:
        found = [
            (path, match)
            for path, text in rendered().items()
            if re.fullmatch(paths, path)
            for match in re.finditer(pattern, text)
        ]
        assert found, f"the generated code no longer has {pattern}"
        for path, match in found:
            before, after = match.string[: match.start()], match.string[match.end() :]
            function = list(re.finditer(r"(\w+)\([^(){};]*\)(?: const)?\n *\{", before))[-1]
            number = len(re.findall(pattern, before[function.end() :])) + 1
            change = " ".join((match.expand(replacement) or match[0]).split())[:60]
            name = f"{Path(path).name} {function[1]} {number}: {change}"
            yield Mutant(kind, name, rendered() | {path: before + match.expand(replacement) + after})


def pytest_generate_tests(metafunc):
    if "mutant" in metafunc.fixturenames:
        mutants = [mutant for kind in KINDS for mutant in mutants_of(kind)]
        if not metafunc.config.getoption("--all-mutants"):
            mutants = list({mutant.kind: mutant for mutant in reversed(mutants) if not mutant.equivalence()}.values())
        metafunc.parametrize("mutant", mutants, ids=lambda mutant: f"{mutant.kind} in {mutant.name}")


@pytest.fixture
def verdict(write_spec, tmp_path, opgen_test):
    def verdict(files):
        for path, text in files.items():
            (tmp_path / path).parent.mkdir(exist_ok=True)
            (tmp_path / path).write_text(text)
        return opgen_test(write_spec(SPEC), "--source", tmp_path, "--exit-first", "--case", "*/*")

    return verdict


def test_the_original_passes(verdict):
    report = verdict(rendered())
    assert report["ok"], report["failures"]


def test_mutant(mutant, verdict):
    report = verdict(mutant.files)
    assert report["cases"][0]["name"] != "build", report["failures"]
    assert report["ok"] == bool(mutant.equivalence()), report["failures"] or "it survived"
