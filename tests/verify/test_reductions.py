"""The bounds on a reduction admit any fair order of its elements, and little else."""

import numpy as np
import pytest

from opgen.resources import CATALOGUE
from opgen.spec.loader import load_spec
from opgen.verify.golden import describe, evaluate, plan_call
from opgen.verify.judge import judge


def verdict(name, x, y, **attrs):
    call = plan_call(load_spec(CATALOGUE / f"{name}.yaml"), {"x": describe(x)}, attrs)
    return judge(call, {"x": x}, {"y": np.asarray(y, x.dtype if name != "arg_max" else np.int64)})


@pytest.mark.parametrize("axes", [(0,), (1,), (2,), (0, 2), (0, 1, 2)])
def test_the_golden_is_numpys_across_its_chunks(axes):
    x = np.random.default_rng(0).integers(-9, 9, (5, 300, 301)).astype(np.float32)
    for name in ("sum", "max", "min"):
        call = plan_call(load_spec(CATALOGUE / f"reduce_{name}.yaml"), {"x": describe(x)}, {"axes": axes})
        np.testing.assert_array_equal(evaluate(call, {"x": x})["y"], getattr(np, name)(x, axes))


def test_a_sum_may_round_but_not_lose_an_element():
    x = np.random.default_rng(0).uniform(1, 2, (50, 1000)).astype(np.float32)
    assert verdict("reduce_sum", x, np.cumsum(x, 1)[:, -1], axes=(1,)).passed
    assert verdict("reduce_sum", x, x[:, 1:].sum(1), axes=(1,)).wrong == 50
    assert verdict("reduce_sum", x, x.astype(np.float16).sum(1), axes=(1,)).wrong > 40


def test_whole_numbers_must_sum_exactly():
    x = np.ones((1, 1 << 20), np.float32)
    assert not verdict("reduce_sum", x, [(1 << 20) + 1], axes=(1,)).passed


@pytest.mark.parametrize(
    ("name", "row", "right", "wrong"),
    [
        ("reduce_sum", [3e38, 3e38, -3e38], [3e38, np.inf], [0, -np.inf, np.nan]),
        ("reduce_sum", [np.inf, 1], [np.inf], [np.nan, 3e38]),
        ("reduce_sum", [np.inf, -np.inf], [np.nan], [np.inf, 0]),
        ("reduce_max", [1, np.nan, 2], [np.nan], [2]),
        ("reduce_max", [0.0, -0.0], [0.0, -0.0], [1e-45]),
        ("reduce_prod", [1e30, 1e30, -1e-30], [-1e30, -np.inf], [1e30, 0, np.nan]),
        ("reduce_prod", [2, 3, 0], [0], [1e-30, np.nan]),
    ],
)
def test_special_values(name, row, right, wrong):
    x = np.array([row], np.float32)
    assert [verdict(name, x, [y], axes=(1,)).passed for y in right + wrong] == [True] * len(right) + [False] * len(
        wrong
    )


def test_only_the_first_of_equals_is_the_greatest():
    x = np.array([[1, 7, 7]], np.float32)
    assert [verdict("arg_max", x, [index]).passed for index in range(3)] == [False, True, False]
