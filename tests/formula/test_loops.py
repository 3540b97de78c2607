"""What a loop over a range may not say, and which form each loop takes."""

import re

import pytest

from opgen.cli import main
from opgen.errors import SpecError
from opgen.pipeline import compile_spec

SPEC = """\
spec: 1
name: Subject
socs: [ascend910b]
inputs:
  x: {{dtype: float16, shape: [M, D]}}
  {more}
outputs:
  y: {{dtype: float32, shape: [M, D]}}
attrs: {{n: {{type: int}}}}
compute: |
  {formula}
"""
ENDS = "ends: {dtype: int32, shape: [G], ends: M}"
GROUPS = "for g, lo, hi in groups(ends):"


@pytest.fixture
def spec_of(write_spec):
    def written(formula):
        more = ENDS if "groups" in formula else "xs: {dtype: float16, list: true}" if "xs" in formula else ""
        return write_spec(SPEC.format(formula=formula.replace("\n", "\n  "), more=more))

    return written


@pytest.mark.parametrize(
    ("formula", "marked", "message"),
    [
        ("t = 0\nfor i in range(n):\n  t = t + x\ny = t", "t", "only a tensor can pass .* zeros"),
        (
            "t = zeros(D, int32)\nfor i in range(n):\n  t = t + x[i]\ny = t",
            "t",
            "int32 before the loop, but .* float32",
        ),
        ("t = x\nfor i in range(n):\n  t = t + xs\ny = t", "t", "a list after a round"),
        ("for i in range(n):\n  t = x * i\ny = t", "t", "belongs to one round"),
        ("for i in range(n):\n  y[i] = 1\ny[i] = 2", "i", "belongs to one round"),
        ("for i in range(n):\n  y = x * i", "y", "belongs to one round"),
        ("for i in range(x):\n  y[i] = 1", "x", "not a tensor .* loop over groups"),
        ("for i in range(0, n, 0):\n  y[i] = 1", "range(0, n, 0)", "step of range cannot be 0"),
        ("for i, j in range(n):\n  y[i] = 1", "i, j", "one value in each round"),
        ("for i in x:\n  y[i] = 1", "x", "a loop is for i in range"),
        ("for i in range(n):\n  y[i] = sum(stack(xs * i))", "stack(xs * i)", "cannot depend on a round"),
        (f"for i in range(n):\n  {GROUPS}\n    y[lo:hi] = 1", "g, lo, hi", "only a loop over a range"),
        (f"{GROUPS}\n  for t in range(lo, hi):\n    y[t + 1] = 1", "y[t + 1]", "stays within lo:hi"),
        (f"{GROUPS}\n  for t in range(lo, hi, 4):\n    y[t:t + 4] = 1", "y[t:t + 4]", "stays within lo:hi"),
        (f"{GROUPS}\n  for t in range(n):\n    y[t] = 1", "y[t]", "the same part for every group"),
        ("y = searchsorted(x[0], x, side='up')", "searchsorted(x[0], x, side='up')", '"left" or "right"'),
    ],
)
def test_a_mistake_is_shown_in_its_place(spec_of, formula, marked, message):
    with pytest.raises(SpecError, match=message) as raised:
        compile_spec(spec_of(formula))
    line, marks = re.search(r"(.*)\n(.*\^+)", str(raised.value)).groups()
    assert line[marks.index("^") :].startswith(marked)


@pytest.mark.parametrize(
    ("formula", "places", "temporaries"),
    [
        ("h = x[0]\nfor t in range(M):\n  h = h * x[t]\n  y[t] = h", ["UB"], []),
        ("h = x\nfor t in range(n):\n  h = softmax(softmax(h, axis=0), axis=1)\ny = h", ["UB"], []),
        ("y = searchsorted(x[0], x + arange(D))", ["UB"], []),
        ("for t in range(M):\n  y[t] = x[M - 1 - t] * 2", ["UB"], []),
        (f"{GROUPS}\n  h = zeros(D)\n  for t in range(lo, hi):\n    h = h + x[t]\n    y[t] = h", ["UB"], []),
        # None of these has a copy of y.
        ("for t in range(1, M):\n  y[t] = y[t - 1] + x[t]", ["GM"], ["new_y: float32 [D]"]),
        ("for t in range(M):\n  y[t] = x[t]\n  y[t] *= 2", ["GM"], []),
        ("for t in range(M):\n  for j in range(D):\n    y[t, j] = sum(x[:t, j])", ["GM", "GM"], []),
        (
            "for t in range(M):\n  h = x[t]\n  for j in range(t):\n    h = h * h\n  y[t] = cumsum(h)",
            ["GM", "UB"],
            ["h: float32 [D]"],
        ),
    ],
)
def test_the_plan_says_where_a_state_is(spec_of, capsys, formula, places, temporaries):
    assert main(["explain", str(spec_of(formula)), "--plan"]) == 0
    fused = capsys.readouterr().out.split("General plan")[0]
    assert re.findall(r"its state is in (\w+)", fused) == places
    assert re.findall(r"temporary (.*?\])", fused) == temporaries


def test_what_no_round_changes_is_computed_before_the_loop(spec_of, capsys):
    assert main(["explain", str(spec_of("for t in range(M):\n  y[t] = cumsum(x[t] / max(x, axis=0))")), "--plan"]) == 0
    before, body = capsys.readouterr().out.split("General plan")[0].split("loop over t")
    assert "over [M, D], reducing axes [0]" in before
    assert "over [M, D]" not in body
