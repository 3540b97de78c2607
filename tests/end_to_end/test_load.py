import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest

import opgen
from opgen.errors import UsageError

STEP = """
    spec: 1
    name: Step
    dtypes:
      T: {aicore: &t [float16, float32], aicpu: *t}
      O: [float32, int32]
    inputs:
      state: {dtype: T, shape: [..., H]}
      grad: T
      rate: {dtype: T, scalar: true}
      bias: {dtype: T, shape: [H], optional: true}
    outputs:
      state: T
      copy: {dtype: O, shape: [..., H]}
    attrs:
      times: {type: int}
      mode: {type: str, choices: [add, subtract], default: add}
      copy_type: {type: dtype, of: O, default: float32}
    require: [times > 0]
    compute: |
      change = grad * rate * times
      change = change if bias is None else change + bias
      state = state + change if mode == "add" else state - change
      copy = state
    fallback: {when: times > 100}
"""


@pytest.fixture(scope="module")
def log():
    with opgen.load("log") as operator:
        yield operator


@pytest.fixture(scope="module")
def step(write_spec):
    with opgen.load(write_spec(STEP)) as op:
        yield op


def test_numpy_in_and_out(log):
    x = np.array([[1, 2], [8, 0.5]], ml_dtypes.bfloat16)
    y = log(x, base=2)
    assert y.dtype == x.dtype
    assert y.tolist() == log.golden(x, base=2).tolist() == [[0, 1], [3, -1]]


@pytest.mark.parametrize(("dtype", "size", "engine"), [("f4", 3, "aicore"), ("f8", 3, "aicpu"), ("f8", 0, "aicpu")])
def test_a_run_names_its_engine(log, dtype, size, engine):
    run = log.run(np.ones(size, dtype))
    assert (run.engine, [output.tolist() for output in run.outputs]) == (engine, [[0] * size])


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x.T,
        lambda x: x[1:, ::2],
        lambda x: x[::-1],
        lambda x: np.broadcast_to(x[0], (3, 6)),
        lambda x: x.astype(">f4"),
        lambda x: x[1, 2],
    ],
)
def test_any_array_gives_what_its_copy_gives(log, view):
    x = view(np.arange(1, 25, dtype=np.float32).reshape(4, 6))
    np.testing.assert_array_equal(log(x), log(np.array(x, np.float32, order="C")), strict=True)


@pytest.mark.parametrize(
    ("x", "attrs", "status", "logged"),
    [
        (np.ones(3, np.float32), {"base": 1}, 161002, "base == -1 or"),
        (np.ones(3, np.complex64), {}, 161002, "(?i)complex64"),
        (np.ones((1,) * 9, np.float32), {}, 161002, "8"),
        (None, {}, 161001, "null"),
    ],
)
def test_a_wrong_call_is_refused_by_aclnn(log, x, attrs, status, logged):
    with pytest.raises(opgen.AclnnError, match=logged) as raised:
        log(x, **attrs)
    assert raised.value.status == status
    with pytest.raises(ValueError, match="Log"):
        log.golden(x, **attrs)


@pytest.mark.parametrize(
    ("inputs", "attrs", "message"),
    [
        ((), {}, r"takes the inputs \(x\), but got 0"),
        ((np.ones(1), 2.0), {}, "but got 2"),
        (([1.0],), {}, "must be a numpy array, not list"),
        ((np.array(["a"]),), {}, "has the dtype <U1"),
        ((np.ones(1),), {"bas": 2}, "did you mean 'base'"),
        ((np.ones(1),), {"base": "2"}, "must be of type float"),
    ],
)
def test_a_mistake_in_python_is_a_type_error(log, inputs, attrs, message):
    with pytest.raises(TypeError, match=message):
        log(*inputs, **attrs)


def test_state_is_updated_in_place_and_the_golden_changes_nothing(step):
    storage = np.full((2, 6), 10, np.float16)
    arguments = (storage[:, ::-2], np.array([[1], [2]], np.float16), 0.25, np.array([1, 2, 3], np.float16))
    attrs = {"times": 2, "mode": "subtract", "copy_type": np.int32}
    expected = step.golden(*arguments, **attrs)
    state, copy = step(*arguments, **attrs)
    assert state is arguments[0]
    assert storage.tolist() == [[10, 6.5, 10, 7.5, 10, 8.5], [10, 6, 10, 7, 10, 8]]
    assert (copy.dtype, copy.tolist()) == (np.int32, [[8, 7, 6], [8, 7, 6]])
    assert [each.tolist() for each in expected] == [state.tolist(), copy.tolist()]


@pytest.mark.parametrize(("times", "engine"), [(100, "aicore"), (101, "aicpu")])
def test_an_optional_input_left_out_and_a_fallback(step, times, engine):
    run = step.run(np.zeros(4, np.float32), np.ones(4, np.float32), 2, times=times)
    assert (run.engine, run.outputs[1].tolist()) == (engine, [2 * times] * 4)


def test_mistakes_with_state(step):
    state, grad = np.zeros(4, np.float32), np.ones(4, np.float32)
    with pytest.raises(TypeError, match="needs the attr 'times'"):
        step(state, grad, 1.0)
    with pytest.raises(TypeError, match="read-only"):
        step(np.broadcast_to(state, (2, 4)), grad, 1.0, times=1)
    for wrong_grad, attrs in (
        (grad[:3], {}),
        (grad.astype(np.float16), {}),
        (grad, {"mode": "?"}),
        (grad, {"copy_type": "int8"}),
    ):
        with pytest.raises(opgen.AclnnError) as raised:
            step(state, wrong_grad, 1.0, times=1, **attrs)
        assert raised.value.status == 161002
    assert not state.any()


def test_the_generated_cases_cover_this_spec(step, opgen_test):
    report = opgen_test(step.path, "--case", "*/*")
    assert report["ok"], report["failures"]
    described = "\n".join(case["description"] for case in report["cases"])
    for part in ("mode=subtract", "times=0", "times=101", "mode=add?", "which is not [H]"):
        assert part in described
    assert {case["engine"] for case in report["cases"]} >= {"aicore", "aicpu"}


def test_a_bad_spec_and_an_unlisted_soc(write_spec):
    with pytest.raises(opgen.SpecError, match="unknown function 'lgo'"):
        opgen.load(write_spec(STEP.replace("copy = state", "copy = lgo(state)")))
    with pytest.raises(UsageError, match="does not list ascend950"):
        opgen.load(write_spec(STEP), soc="Ascend950PR_9599")


def test_importing_opgen_does_not_import_numpy():
    subprocess.run([sys.executable, "-c", "import opgen, sys; assert 'numpy' not in sys.modules"], check=True)
