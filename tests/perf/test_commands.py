"""`opgen profile` and `opgen tune`."""

import json
import re
from xml.etree import ElementTree

import pytest

from opgen.cli import main

SPEC = """\
spec: 1
name: Twice
summary: Twice <x> & more.
inputs: {x: float32}
outputs: {y: float32}
compute: y = x * 2
"""


@pytest.fixture
def run(capsys):
    def run(*arguments):
        assert main([*map(str, arguments), "--json"]) == 0, capsys.readouterr().err
        return json.loads(capsys.readouterr().out)

    return run


@pytest.mark.parametrize(
    ("call", "bound", "compulsory"),
    [
        ("add --shape x1=8192,8192 --dtype T=float16", "memory", 6 * 8192**2),
        ("add --shape x1=1000000,3 --shape x2=3 --dtype T=float32", "memory", 24_000_012),
        ("add --shape x1=100 --dtype T=float32", "launch", 1200),
        ("gelu --shape x=2048,2048 --dtype T=float16", "vector", 4 * 2048**2),
        ("gelu --shape x=2048,2048 --dtype T=float16 --soc ascend950", "vector", 4 * 2048**2),
    ],
)
def test_profile_names_the_bound_and_never_beats_the_limit(run, call, bound, compulsory):
    facts = run("profile", *call.split())
    assert facts["bound"] == bound
    assert facts["compulsory_gm_bytes"] == compulsory
    assert compulsory <= facts["gm_bytes"] <= 1.02 * compulsory
    assert facts["limit_us"] < facts["estimated_us"]


def test_small_calls_take_few_cores(run):
    cores = [run("profile", "add", "--shape", f"x1={size}")["block_dim"] for size in (1000, 100_000, 100_000_000)]
    assert cores[0] == 1 < cores[1] < cores[2] == 48


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("log --shape 100 --dtype T=float64", "AI CPU"),
        ("log --shape 0", "launches nothing"),
        ("add --shape 100 --soc ascend310p", "no times are published"),
        ("log --shape 65536,65536", "over 2^31 elements"),
        ("log --shape 100 --auto-sync", "--source"),
    ],
)
def test_a_call_with_no_estimate_says_why(capsys, call, message):
    assert main(["profile", *call.split()]) == 2
    assert message in capsys.readouterr().err


def test_the_page_and_the_trace(run, write_spec, tmp_path):
    page, trace = tmp_path / "new/page.html", tmp_path / "trace.json"
    facts = run("profile", write_spec(SPEC), "--shape", "x=3000,3000", "--html", page, "--trace", trace)
    text = page.read_text()
    assert "estimate" in text
    assert not re.search(r"<script|<link|src=|https?:", text)
    pictures = [ElementTree.fromstring(svg) for svg in re.findall(r"(?s)<svg.*?</svg>", text)]
    assert len(pictures) >= 4
    assert len(pictures[-3].findall("rect")) == facts["block_dim"]

    spans = [event for event in json.loads(trace.read_text())["traceEvents"] if event["ph"] == "X"]
    assert {span["name"] for span in spans} == {"launch", "DataCopyPad", "Muls"}
    assert max(span["ts"] + span["dur"] for span in spans) == pytest.approx(facts["estimated_us"], abs=0.01)


def test_tune_mends_a_bad_tiling_and_writes_only_that(run, write_spec, monkeypatch):
    few = {"max_cores": ("auto", 2), "tile_elements": ("auto", 256)}
    monkeypatch.setattr("opgen.perf.tuning.choices", lambda machine: few)
    path = write_spec(SPEC + "tiling:\n  max_cores: 1  # for now\n")
    result = run("tune", path, "--shape", "x=2048,2048", "--write")
    assert result["changes"] == {"max_cores": "auto"}
    assert result["after_us"] < result["before_us"] / 5
    assert path.read_text() == SPEC + "tiling:\n  max_cores: auto  # for now\n"
    assert run("profile", path, "--shape", "x=2048,2048")["estimated_us"] == pytest.approx(
        result["after_us"], abs=0.001
    )
