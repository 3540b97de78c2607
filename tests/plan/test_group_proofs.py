"""What the planner proves of a loop over groups, for ends that it cannot see."""

import math
from itertools import combinations_with_replacement, pairwise

import pytest

import opgen
from opgen import pipeline
from opgen.formula import analyse, groups
from opgen.formula.host_values import NO_VALUE, HostValues
from opgen.plan import general_plan
from opgen.plan.bounds import most_elements
from opgen.plan.sizes import Sizes
from opgen.plan.windows import window_problems
from opgen.spec.loader import read_spec

HEAD = """\
spec: 1
name: ByGroup
inputs:
  x: {dtype: float32, shape: [M, N]}
  ends: {dtype: int64, shape: [G], ends: M}
outputs:
  y: {dtype: float32, shape: [M, N]}
compute: |
  t = x
  for g, lo, hi in groups(ends):
"""
ROWS, COLUMNS, GROUPS = 9, 3, 3
ALL_BOUNDS = [list(enumerate(pairwise((0, *ends)))) for ends in combinations_with_replacement(range(ROWS + 1), GROUPS)]


@pytest.fixture
def spec_with(write_spec):
    return lambda *lines: write_spec(HEAD + "".join(f"    {line}\n".replace("    <", "  ") for line in lines))


def host_values(**loop):
    known = {"M": ROWS, "N": COLUMNS, "G": GROUPS, "x": (ROWS, COLUMNS), "y": (ROWS, COLUMNS), **loop}
    return HostValues(lambda leaf: known[leaf.value])


@pytest.mark.parametrize(
    "slices",
    [
        ["lo:hi"],
        ["lo + 1:hi"],
        ["lo:hi + 1"],
        ["lo:hi - 1"],
        [":hi - lo"],
        ["lo:"],
        ["g * N:(g + 1) * N"],
        ["g * N:(g + 1) * N + 1"],
        ["lo + g:hi + g + 1"],
        ["lo // 2:lo // 2 + (hi - lo + 1) // 2"],
        ["lo // 2 + g:lo // 2 + g + (hi - lo + 1) // 2"],
        ["lo // 2 + g:lo // 2 + g - (lo - hi) // 2"],
        ["lo // 4 + g:lo // 4 + g + (hi - lo + 1) // 2"],
        ["2 * g:2 * g + 1", "2 * g + 1:2 * g + 2"],
        ["2 * g:2 * g + 1", "2 * g + 2:2 * g + 3"],
        ["lo:hi", "M + lo:M + hi"],
        ["lo:hi", "G + lo:G + hi"],
    ],
    ids=" and ".join,
)
def test_slices_are_refused_just_if_some_ends_make_them_overlap(slices, spec_with):
    class Taken:
        def __getitem__(self, part):
            return range(40)[part]

    def overlap(bounds):
        names = [{"M": ROWS, "N": COLUMNS, "G": GROUPS, "g": g, "lo": lo, "hi": hi} for g, (lo, hi) in bounds]
        rows = [row for own in names for part in slices for row in eval(f"y[{part}]", {"y": Taken(), **own})]
        return len(set(rows)) < len(rows)

    spec = read_spec(spec_with(*(f"y[{part}] = 1" for part in slices))).spec
    assert any(window_problems(spec, analyse(spec))) == any(map(overlap, ALL_BOUNDS))


@pytest.mark.parametrize(
    ("value", "slack"),
    [
        ("concatenate([r, r])", 1),
        ("concatenate([r[1:], r[:1]], axis=0)", 2),
        ("blocks(r, 4)", 1.2),
        ("concatenate([tile(r, [3] * (N % 2 + 1)), tile(-r, [3] * (N % 2 + 1))])", 2),
        ("concatenate([r[:, None] * r, r[:, None] + r], axis=2)", 1),
        ("concatenate([x[:hi], x[lo:]])", 2.1),
        ("concatenate([r, zeros((g, N), float32)])", 1.5),
        ("concatenate([reshape(r, (-1, 2)), zeros((1, 2), float32)])", 4),
    ],
)
def test_no_ends_need_more_workspace_than_the_bound(value, slack, spec_with):
    spec = read_spec(spec_with("r = x[lo:hi]", f"v = {value}", "y[lo:hi] = r + sum(v)")).spec
    analysis = analyse(spec)
    plan = general_plan(spec, analysis, *analysis.formulas.values())

    def elements(buffer, group, lo, hi):
        try:
            return math.prod(host_values(g=group, lo=lo, hi=hi)(buffer.shape))
        except NO_VALUE:
            return 0

    buffer = next(iter(plan.temporaries))
    sizes = {(g, *ends): None for bounds in ALL_BOUNDS for g, ends in bounds}
    sizes = {key: elements(buffer, *key) for key in sizes}
    most = max(sum(sizes[g, *ends] for g, ends in bounds) for bounds in ALL_BOUNDS)
    assert (
        0
        < most
        <= host_values()(most_elements(Sizes(spec, analysis), buffer.shape, buffer.outer.count))
        <= most * slack
    )


@pytest.mark.parametrize(
    ("lines", "line", "words"),
    [
        (["t = t + 1", "y[lo:hi] = t[lo:hi]"], 11, "no value can pass from one group to the next"),
        (["y[lo:hi] = x[lo:hi] + sum(y)"], 11, "a group reads only its own"),
        (["y[lo:hi] = x[lo:hi] + y[0]"], 11, "the same part for every group"),
        (["y[lo:hi] = x[lo:hi]", "y[g] += 1"], 12, "can overlap another slice"),
        (["y[lo:hi] = y[lo - 1]"], 11, "can overlap another group's"),
        (["s = sum(x[lo:hi])", "<y = x + s"], 12, "'s' belongs to one group"),
        (["y = x[lo:hi]"], 11, "an output is assigned by slices"),
        (["b = max(blocks(x[lo:hi], 8), axis=1)", "y[lo // 8:lo // 8 + len(b)] = b"], 12, "start it at lo // 8 \\+ g"),
        (["y[lo:hi] = sum(concatenate([x[lo:hi], zeros((2 ** (hi - lo), N), float32)]))"], 11, "finds no bound"),
    ],
)
def test_what_has_no_safe_meaning_is_an_error_at_its_line(lines, line, words, spec_with):
    with pytest.raises(opgen.SpecError, match=rf"op\.yaml:{line}:.*{words}"):
        pipeline.compile_spec(spec_with(*lines))


@pytest.mark.parametrize(
    ("rows", "limit", "is_inside"),
    [
        ("M", "M - 1", True),
        ("k", "k", True),
        ("M // 2", "M // 2", True),
        ("(M - 1) // 2", "M // 2", False),
        ("M", "k", False),
    ],
)
def test_a_slice_has_the_groups_rows_only_if_it_lies_inside_its_tensor(rows, limit, is_inside, write_spec):
    text = f"""\
        spec: 1
        name: ByGroup
        inputs:
          m: {{dtype: float32, shape: [M]}}
          x: {{dtype: float32, shape: [{rows}]}}
          ends: {{dtype: int64, shape: [G], ends: {limit}}}
        outputs: {{y: {{dtype: float32, shape: [G]}}}}
        attrs: {{k: {{type: int}}}}
        compute: |
          for g, lo, hi in groups(ends):
            y[g] = sum(x[lo:hi]) + sum(m)
        """
    spec = read_spec(write_spec(text)).spec
    analysis = analyse(spec)
    plan = general_plan(spec, analysis, *analysis.formulas.values())
    assert (Sizes(spec, analysis).dims(plan.stages[-1].domain.shape) == (groups.ROWS,)) == is_inside
