"""Outputs that are written over inputs, beside reductions. The simulator faults on any race."""

import json

import numpy as np
import pytest

import opgen
from opgen import pipeline
from opgen.errors import AclnnError

SHAPES = [(300, 7), (64, 1000), (50, 40000), (2, 300000)]  # one chunk, several, and rows that cores could share


@pytest.fixture
def spec_for(write_spec):
    def write(inputs, outputs, compute, more="", dtype="float32"):
        listed = {name: {"dtype": "T"} | ({"shape": dims} if dims else {}) for name, dims in inputs.items()}
        spec = {"spec": 1, "name": "Subject", "inputs": listed, "outputs": dict.fromkeys(outputs, "T")}
        lines = [f"{key}: {json.dumps(value)}" for key, value in (spec | {"compute": compute}).items()]
        return write_spec("\n".join([*lines, f"dtypes: {{T: {dtype if '{' in dtype else [dtype]}}}", more]))

    return write


def whole_numbers(*shape):
    return np.random.default_rng(0).integers(-3, 4, shape).astype(np.float32)


def test_a_value_for_each_row_that_the_row_also_reads(spec_for):
    compute = "y = x - m\nm = m * 0.5 + sum(x, axis=dim, keepdims=True)"
    op = opgen.load(spec_for({"x": None, "m": None}, "ym", compute, "attrs: {dim: {type: int}}"))
    for shape in SHAPES:
        for dim in (0, 1):
            x = whole_numbers(*shape)
            before = x.max(axis=dim, keepdims=True)
            y, after = op(x, before.copy(), dim=dim)
            np.testing.assert_array_equal(y, x - before)
            np.testing.assert_array_equal(after, before * 0.5 + x.sum(axis=dim, keepdims=True))


def test_a_counter_is_updated_beside_one_row_or_several(spec_for):
    compute = "total = sum(x * step, axis=dim)\nstep = step + 1"
    op = opgen.load(spec_for({"x": None, "step": [1]}, ["total", "step"], compute, "attrs: {dim: {type: int}}"))
    x = whole_numbers(300000)
    total, step = op(x, np.float32([2]), dim=0)
    assert (total, step) == (2 * x.sum(), 3)
    total, step = op(x.reshape(300, -1), step, dim=0)
    np.testing.assert_array_equal(total, 3 * x.reshape(300, -1).sum(axis=0))
    assert step == 4


def test_an_accumulator_may_not_also_be_another_input(spec_for):
    op = opgen.load(spec_for({"acc": ["M"], "a": ["M", "N"], "w": ["N"]}, ["acc"], "acc = acc + sum(a * w, axis=-1)"))
    for rows, length in SHAPES:
        acc, a, w = whole_numbers(rows), whole_numbers(rows, length), whole_numbers(length)
        np.testing.assert_array_equal(op(acc.copy(), a, w), acc + a @ w)
    acc = whole_numbers(64)
    with pytest.raises(AclnnError, match=r"161002.*pass a copy"):
        op(acc, whole_numbers(64, 64), acc)


def test_a_full_size_tensor_may_be_updated_and_read_under_another_name(spec_for):
    op = opgen.load(spec_for({"x": None, "w": None}, "x", "x = x * w - max(x, axis=-1, keepdims=True)"))
    for shape in SHAPES:
        x = whole_numbers(*shape)
        wanted = x * x - x.max(axis=-1, keepdims=True)
        np.testing.assert_array_equal(op(x, x), wanted)


def test_an_input_that_all_rows_read_is_updated_by_way_of_the_workspace(spec_for):
    op = opgen.load(spec_for({"a": ["N", "N"], "v": ["N"]}, "v", "v = v + sum(a * v, axis=-1)"))
    for length in (7, 3000):
        a, v = whole_numbers(length, length), whole_numbers(length)
        np.testing.assert_array_equal(op(a, v.copy()), v + a @ v)


@pytest.mark.parametrize(
    ("inputs", "compute"),
    [
        ({"a": ["M", "N"], "v": ["N"]}, "v = sum(a * v, axis=0)"),
        ({"a": ["M", "N"], "v": ["M", 1]}, "v = mean(a - v, axis=-1, keepdims=True)"),
        ({"a": ["M", "N"], "v": [1]}, "v = v + sum(a * v, axis=(0, 1))"),
    ],
)
def test_an_input_that_lies_on_its_own_rows_needs_no_temporary(spec_for, inputs, compute):
    (plan,) = pipeline.compile_spec(spec_for(inputs, "v", compute)).kernel.plans[0].plans.values()
    assert len(plan.stages) == 1


def test_the_ai_cpu_updates_any_input(spec_for):
    path = spec_for({"a": ["N", "N"], "v": ["N"]}, "v", "v = sum(a * v, axis=-1)", dtype="{aicpu: [float32]}")
    a, v = whole_numbers(40, 40), whole_numbers(40)
    np.testing.assert_array_equal(opgen.load(path)(a, v.copy()), a @ v)


def test_strided_outputs_must_have_elements_of_their_own(spec_for):
    op = opgen.load(spec_for({"a": None, "b": None}, "ab", "a, b = a + 1, b + 2"))
    memory = np.zeros(8, np.float32)
    op(memory[::2], memory[1::2])
    assert memory.tolist() == [1, 2] * 4
    with pytest.raises(AclnnError, match=r"161002.*Two outputs overlap"):
        op(memory[::2], memory[::2])
    with pytest.raises(AclnnError, match=r"161002.*stride of 0"):
        op(np.lib.stride_tricks.as_strided(memory, (4,), (0,)), memory[4:])


def test_columns_that_other_cores_update_and_pieces_of_empty_rows(spec_for):
    compute = "top = max(x, axis=0)\nx = abs(x)\ny = abs(concatenate((a * 2, a - sum(a, keepdims=True))))"
    tiling = "tiling: {tile_elements: 256, max_cores: 16}"
    op = opgen.load(spec_for({"x": None, "a": ["N"]}, ["top", "x", "y"], compute, tiling, "float16"))
    x = whole_numbers(60, 48).astype(np.float16)
    top, after, y = op(x.copy(), np.zeros(0, np.float16))
    np.testing.assert_array_equal(top, x.max(axis=0))
    np.testing.assert_array_equal(after, abs(x))
    assert y.shape == (0,)
