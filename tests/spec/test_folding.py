"""No YAML style lets a comment swallow code."""

import pytest

from opgen.spec.loader import parse_spec

HEAD = "spec: 1\nname: Scale\ninputs: {x: float32}\noutputs: {y: float32}\n"
FORMULA = "compute: y = x\n"


@pytest.mark.parametrize(
    "rest",
    [
        "compute: >\n  y = x * 2  # scale\n  LOST = y + 1\n",
        "compute: >-\n  # scale\n  # and shift\n  LOST = x + 1\n",
        'compute: "y = x * 2  # scale\n  LOST = y + 1"\n',
        'compute: "y = x * 2  # scale \\\n  LOST = y + 1"\n',
        "compute: 'y = x * 2  # it''s scaled\n  LOST = y + 1'\n",
        "compute: y = x * 2#scale\n  LOST = y + 1\n",
        "compute: |\n  y = x * 2  # scale\u2028  LOST = y + 1\n",
        FORMULA + "require:\n  - >\n    x.ndim > 1  # rows\n    LOST and x.ndim < 4\n",
        FORMULA + "fallback:\n  when: >\n    x.ndim > 1  # rows\n    LOST or x.size > 4\n",
        FORMULA + "attrs:\n  n:\n    type: int\n    value: >\n      x.ndim  # rank\n      LOST - 1\n",
    ],
)
def test_a_swallowed_line_is_an_error_at_that_line(rest):
    file = parse_spec(HEAD + rest)
    (problem,) = file.problems
    assert "joins this line to the comment" in problem.message
    assert file.text[problem.place.offset :].startswith("LOST")


@pytest.mark.parametrize(
    "rest",
    [
        "compute: |\n  y = x * 2  # scale\n  y = y + 1\n",
        "compute: >  # folded\n  y = x * 2\n  + 1  # scale\n  # and shift\n",
        "compute: >\n  y = x * 2  # scale\n\n  y = y + 1\n",
        'compute: "y = x * 2  # scale\\n\n  y = y + 1"\n',
        "compute: >\n  y = x if mode == '#'\n  else -x\n",
        FORMULA + "summary: >\n  Sample #1 of\n  the guide.\n",
    ],
)
def test_folding_that_loses_nothing_is_accepted(rest):
    assert not parse_spec(HEAD + rest).problems
