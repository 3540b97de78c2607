"""The work of rendering and packaging grows with the formula's length, however often its lines share a value."""

import cProfile

import pytest

from opgen import pipeline
from opgen.package.golden_source import golden_source
from opgen.review.behaviour import behaviour_changes
from opgen.verify.golden import TensorInfo, plan_call

SPEC = """\
spec: 1
name: Subject
dtypes: {{T: {{{engine}: [float32]}}}}
inputs: {{{inputs}}}
outputs: {{y: {output}}}
attrs: {{k: {{type: int, default: 1}}}}
compute: |
"""
PLAIN = {"engine": "aicore", "inputs": "x: T", "output": "T"}
ON_CPU = PLAIN | {"engine": "aicpu"}
LISTS = ON_CPU | {"inputs": "x: {dtype: T, list: true}", "output": "{dtype: T, list: true}"}
GROUPS = PLAIN | {
    "inputs": "x: {dtype: T, shape: [M, N]}, ends: {dtype: int32, shape: [G], ends: M}",
    "output": "{dtype: T, shape: [M, N]}",
}
CENTRE = "y = y - mean(y, axis=-1, keepdims=True)"
FORMULAS = {
    "means": (PLAIN, lambda n: ["y = x", *[CENTRE] * n]),
    "means-on-the-cpu": (ON_CPU, lambda n: ["y = x", *[CENTRE] * n]),
    "transposes": (ON_CPU, lambda n: ["y = x", *["y = y + transpose(y)"] * n]),
    "host-integers": (PLAIN, lambda n: ["m = k", *["m = m * m"] * n, "y = x * m"]),
    "host-values-of-members": (LISTS, lambda n: ["m = x.size / 4", *["m = m * m"] * n, "y = x * m"]),
    "axes": (PLAIN, lambda n: ["a = None", *["a = a if k > 0 else a if k < -1 else 0"] * n, "y = sum(x, axis=a)"]),
    "chains": (PLAIN, lambda n: [f"y = x * ({'0 < (' * n}k{') < 2' * n})"]),
    "memberships": (PLAIN, lambda n: [f"y = x * {'(' * n}k{' in (1, 2))' * n}"]),
    "bounds-of-groups": (
        GROUPS,
        lambda n: ["for g, lo, hi in groups(ends):", *["  lo = lo + lo - lo"] * n, "  y[lo:hi] = x[lo:hi]"],
    ),
}


def python_calls(path):
    with cProfile.Profile() as profile:
        compiled = pipeline.compile_spec(path)
        pipeline.render([compiled])
        operator = compiled.operator
        golden_source(operator)
        behaviour_changes(operator, operator)
        signature = next(iter(operator.analysis.formulas))
        inputs = {
            name + "[0]" * each.list: TensorInfo((2,) if each.ends else (2, 2), signature.dtype_of(each))
            for name, each in operator.spec.inputs.items()
        }
        plan_call(operator.spec, inputs)
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.parametrize("name", FORMULAS)
def test_twice_the_lines_take_about_twice_the_steps(name, write_spec):
    setting, lines = FORMULAS[name]
    paths = [write_spec(SPEC.format(**setting) + "".join(f"  {line}\n" for line in lines(n))) for n in (1, 8, 16)]
    _, short, long = map(python_calls, paths)  # the first also loads the templates
    assert long < 2.5 * short


@pytest.mark.parametrize(
    ("setting", "line"),
    [
        (PLAIN, "y = sum(x * y, axis=-1, keepdims=True)"),
        (ON_CPU, CENTRE),
        (ON_CPU, "y = y - sum(y, axis=-1, keepdims=True) / y.size"),
    ],
)
def test_a_late_reduction_costs_no_more_than_an_early_one(setting, line, write_spec):
    def calls(count):
        path = write_spec(SPEC.format(**setting) + "  y = x\n" + f"  {line}\n" * count)
        with cProfile.Profile() as profile:
            pipeline.render([pipeline.compile_spec(path)])
        return sum(entry.callcount for entry in profile.getstats())

    _, first, second, third = map(calls, (2, 4, 34, 64))
    assert third - second < 1.15 * (second - first)


def test_a_comprehension_does_not_repeat_the_checks_of_the_lists_that_it_reads(write_spec):
    lines = ["a = [size * k for size in x.shape]", *["a = [a[i] for i in range(x.ndim) if a[i] > 1]"] * 3]
    path = write_spec(SPEC.format(**PLAIN) + "".join(f"  {line}\n" for line in [*lines, "y = x * len(a)"]))
    (files,) = pipeline.render([pipeline.compile_spec(path)], is_formatted=False).values()
    assert files["op_host/subject_call.h"].count("size * k does not fit") == 1
