"""Test data under which a result depends on the kernel, and the account of what it covered."""

import numpy as np
import pytest

from opgen.dtypes import DType
from opgen.spec import model
from opgen.verify.coverage import Coverage, Path
from opgen.verify.data.peaks import peak_draws
from opgen.verify.data.ranges import choose_ranges
from opgen.verify.data.variety import is_varied
from opgen.verify.forms import Form
from opgen.verify.golden import TensorInfo, evaluate, plan_call
from opgen.verify.lines import explain_lines
from opgen.verify.values import Distinct, Typical


def planned(formula, shape, output="float32", dtype="float32"):
    inputs = {"a": TensorInfo(shape, DType(dtype)), "b": TensorInfo(shape, DType(dtype))}
    spec = model.Spec.model_construct(
        name="Case",
        inputs={name: model.Tensor.model_construct(dtype=DType(dtype)) for name in inputs},
        outputs={"y": model.Tensor.model_construct(dtype=DType(output))},
        compute=formula,
    )
    return plan_call(spec, inputs), Form(inputs)


def drawn(form, values):
    random = np.random.default_rng(1)
    return {name: values[name].make(random, info.shape, info.dtype) for name, info in form.inputs.items()}


USUAL = {"a": Typical(), "b": Typical()}


@pytest.mark.parametrize(
    ("formula", "output"),
    [
        ("y = sum(a * log(a / b), axis=-1)", "float32"),
        ("y = mean(sqrt(a - b), axis=-1)", "float32"),
        ("y = max(arctanh(a) + log(b), axis=-1)", "float32"),
        ("y = clip(a, -0.05, 0.05)", "float32"),
        ("y = where(a > 20, b, 0.0)", "float32"),
        ("y = a == b", "bool"),
        ("y = isnan(a)", "bool"),
    ],
)
def test_ranges_lie_in_the_domain_and_reach_both_sides(formula, output):
    call, form = planned(formula, (37, 67), output)
    before = evaluate(call, drawn(form, USUAL))["y"]
    assert np.isnan(before).all() or len(np.unique(before)) < 0.05 * before.size
    after = evaluate(call, drawn(form, choose_ranges(call, form, USUAL, {"a", "b"})))["y"]
    assert np.isfinite(after).all() and is_varied(after)
    assert output == "bool" or len(np.unique(after)) > 0.2 * after.size


def test_a_stated_range_is_kept():
    call, form = planned("y = log(a) + log(b)", (37, 67))
    assert choose_ranges(call, form, USUAL, {"b"})["a"] == Typical()


@pytest.mark.parametrize(
    ("reduction", "output"),
    [
        ("any({} > 3", "bool"),
        ("all({} > 3", "bool"),
        ("prod({}", "float32"),
        ("max({}", "float16"),
        ("min(abs({})", "float16"),
        ("argmax({}", "int64"),
        ("sum({} ** 2", "float16"),
    ],
)
@pytest.mark.parametrize("axis", [0, 1])
def test_peaks_show_an_element_lost_at_either_end_of_a_long_row(reduction, output, axis):
    def result(operand, inputs):
        return evaluate(planned(f"y = {reduction.format(operand)}, axis={axis})", shape, output)[0], inputs)["y"]

    shape = (2, 20011) if axis else (20011, 2)
    call, form = planned(f"y = {reduction.format('a')}, axis={axis})", shape, output)
    usual = drawn(form, USUAL)
    draws = list(peak_draws(call, usual, np.random.default_rng(0), ()))
    assert all(np.isin(each["a"], usual["a"]).all() and np.isfinite(result("a", each)).all() for each in draws)
    for kept in (":-1", "1:"):
        lost = f"a[{':, ' * axis}{kept}]"
        assert not all(np.allclose(result("a", each), result(lost, each), rtol=0.01, atol=0) for each in draws)


def test_peaks_outweigh_what_rows_share():
    call, form = planned("y = argmax(tanh(a) + b[0], axis=-1)", (3, 20011), "int64")
    draws = peak_draws(call, drawn(form, USUAL), np.random.default_rng(0), ())
    assert {0, 20010} <= {index for each in draws for index in evaluate(call, each)["y"]}


def test_distinct_values_differ_and_stay_in_their_range():
    random = np.random.default_rng(0)
    assert sorted(Distinct((-1, 20)).make(random, (2, 11), DType.INT32).flat) == list(range(-1, 21))
    assert len(set(Distinct().make(random, (200,), DType.UINT8))) == 200


def test_each_line_is_shown_at_the_element():
    formula = "k = 1 + 1\nt = a[:, ::-1] * k\npeak = max(t, axis=-1, keepdims=True)\nunread = b * 3\ny = t - peak + b"
    call, _ = planned(formula, (2, 3))
    inputs = {"a": np.arange(6, dtype="float32").reshape(2, 3), "b": np.full((2, 3), 0.5, "float32")}
    assert sorted(explain_lines(call, inputs, "y", (1, 2))) == [
        "a = 3",
        "b = 0.5",
        "line 1: k = 2",
        "line 2: t = 6",
        "line 3: peak = 10",
        "line 5: y = -3.5",
    ]
    call, _ = planned("t = a * 2\ny = sum(t, axis=0)", (2, 3))
    assert explain_lines(call, inputs, "y", (1,)) == ["a = [1, 4]", "line 1: t = [2, 8]", "line 2: y = 10"]


def test_a_path_counts_only_with_every_output_that_can_tell():
    short, long, never = (Path("strategies", name) for name in ("short", "long", "never"))
    cases = [([short], ["y", "copy"]), ([long], ["copy"])]
    coverage = Coverage.of([short, long, never], ["y", "copy", "zeros"], cases)
    assert coverage == Coverage((short,), (long, Path("outputs", "zeros")), (never,))
