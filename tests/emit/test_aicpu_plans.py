"""Plans of several stages on the AI CPU, called through aclnn on the simulator, against numpy."""

import numpy as np
import pytest
import yaml

import opgen
from opgen import api, pipeline, sim
from opgen.emit import aicpu

LIST = {"dtype": "T", "list": True}

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture(scope="module")
def spec(write_spec):
    def write(dtypes, inputs, outputs, lines, **more):
        head = {"spec": 1, "name": "Planned", "dtypes": {"T": {"aicpu": dtypes}}, "inputs": inputs, "outputs": outputs}
        return write_spec(yaml.safe_dump(head | {"compute": "\n".join(lines), **more}, sort_keys=False))

    return write


def by_numpy(text, **values):
    return eval(text, vars(np) | values)


def integers(*shape):
    return np.random.default_rng(list(shape)).integers(-9, 10, shape).astype(np.float64)


def assert_all_equal(actual, expected, what=""):
    assert len(actual) == len(expected), what
    for own, wanted in zip(actual, expected, strict=True):
        np.testing.assert_allclose(own, wanted, rtol=1e-12, err_msg=what, strict=True)


MIXES = [
    "concatenate((a[:, :2] * 2, b[:, 1:]), axis=-1)",
    "concatenate((a / sum(abs(a) + 1, axis=-1, keepdims=True), b), axis=0)",
    "sum(concatenate((a, b), axis=-1), axis=-1)",
    "a[::-1] + b",
    "reshape(a.T, (-1,))[::-3]",
    "max(sum(a, axis=-1), axis=0)",
    "sum(a * b[..., :1], axis=0) / sum(abs(b) + 1, axis=0)",
    "sum(a, axis=k) * 3 if k == 0 else tile(b, (2, k))",
    "sum(a - max(a, axis=k, keepdims=True), axis=k) + roll(sum(b, axis=k), 1)",
    "argmin(a * b, axis=k) * 1.0",
]


@pytest.fixture(scope="module")
def mixes(spec):
    outputs = {f"y{at}": "T" for at in range(len(MIXES))}
    lines = [f"{name} = {text}" for name, text in zip(outputs, MIXES, strict=True)]
    return opgen.load(spec(["float64"], {"a": "T", "b": "T"}, outputs, lines, attrs={"k": {"type": "int"}}))


@pytest.mark.parametrize("k", [0, 1])
@pytest.mark.parametrize("shape", [(1, 1), (3, 5), (2, 1300), (700, 3)], ids=str)
def test_views_reductions_and_branches_compose(mixes, shape, k):
    a, b = integers(2, *shape)
    for text, result in zip(MIXES, mixes(a, b, k=k), strict=True):
        assert_all_equal([result], [by_numpy(text, a=a, b=b, k=k)], text)


REDUCTIONS = ["sum", "mean", "prod", "max", "min", "argmax", "argmin"]


@pytest.fixture(scope="module")
def reduced(spec):
    outputs = {f"y_{name}": "int64" if name.startswith("arg") else "T" for name in REDUCTIONS}
    lines = [f"y_{name} = {name}(x, axis=-1)" for name in REDUCTIONS]
    operator = opgen.load(spec(["float32", "int64"], {"x": "T"}, outputs, lines))
    return lambda x: dict(zip(REDUCTIONS, operator(x), strict=True))


def test_a_long_row_is_summed_pairwise_and_its_mean_is_exact(reduced):
    x = np.full(1_000_003, 0.1, np.float32)
    results = reduced(x)
    assert results["sum"] == pytest.approx(x.sum(dtype=np.float64), rel=1e-6)
    assert results["mean"] == x[0]


def test_the_first_extreme_or_nan_wins_across_chunks(reduced):
    x = np.zeros((3, 900), np.float32)
    x[0, [300, 800]], x[1, [299, 600]], x[1, 5] = 7, np.nan, 9
    results = reduced(x)
    for name in ("max", "min", "argmax", "argmin"):
        np.testing.assert_array_equal(results[name], getattr(np, name)(x, axis=-1), err_msg=name)


def test_integer_sums_and_products_wrap(reduced):
    x = np.full((2, 601), (1 << 62) + 3)
    results = reduced(x)
    assert (results["sum"] == x.sum(axis=-1)).all() and (results["prod"] == x.prod(axis=-1)).all()


def test_complex_numbers_are_reduced_and_viewed(spec):
    texts = ["sum(x, axis=0)", "mean(x, axis=-1)", "prod(x[:, :9], axis=-1)", "(x * x)[::-1].T"]
    outputs = {f"y{at}": "T" for at in range(len(texts))}
    operator = opgen.load(spec(["complex128"], {"x": "T"}, outputs, map("{} = {}".format, outputs, texts)))
    x = integers(3, 400) + 1j * integers(400)
    assert_all_equal(operator(x), [by_numpy(text, x=x) for text in texts])


def test_updated_inputs_are_read_as_they_were(spec):
    lines = ["old = x", "x = x.T + v", "v = sum(old * v, axis=-1)", "cache[1:] = cache[:-1]", "cache[0] = old[-1]"]
    tensors = dict.fromkeys(("x", "v", "cache"), "T")
    x, v, cache = integers(300, 300), integers(300), integers(4, 300)
    expected = [x.T + v, (x * v).sum(axis=-1), np.concatenate([x[-1:], cache[:-1]])]
    opgen.load(spec(["float64"], tensors, tensors, lines))(x, v, cache)
    assert_all_equal([x, v, cache], expected)


def test_each_member_has_any_formula_and_joins_may_be_ragged(spec):
    lines = [
        "centred = (x - sum(x, axis=0)) * unstack(scales)",
        "y = centred / (sum(abs(centred), axis=-1, keepdims=True) + b)",
        "joined = concatenate(concatenate((centred, b[None]), axis=0), axis=0)",
        "z = x + max(joined, axis=0)",
    ]
    outputs = {"y": LIST, "joined": "T", "z": LIST}
    operator = opgen.load(spec(["float64"], {"x": LIST, "b": "T", "scales": "T"}, outputs, lines))
    x, b, scales = [integers(rows, 5) for rows in (3, 0, 300, 1)], integers(5) + 20, integers(4)
    centred = [(each - each.sum(axis=0)) * scale for each, scale in zip(x, scales, strict=True)]
    expected = np.concatenate([part for each in centred for part in (each, b[None])])
    y, joined, z = operator(x, b, scales)
    assert_all_equal(y, [each / (abs(each).sum(axis=-1, keepdims=True) + b) for each in centred])
    assert_all_equal([joined, *z], [expected, *(each + expected.max(axis=0) for each in x)])


@pytest.mark.parametrize("shape", [(4, 300), (300,)], ids=str)
def test_an_output_may_be_an_input_that_a_later_stage_reads(spec, shape):
    path = spec(["float64"], {"a": "T", "b": "T"}, {"y": "T", "z": "T"}, ["y = a * 2", "z = a + b"])
    harness = api.open_harness(compiled := pipeline.compile_spec(path), api.choose_chip(compiled.operator, None))
    a, b, z = integers(*shape), integers(4, 300), np.empty((4, 300))
    expected = [a * 2, a + b]
    harness.call({"a": sim.Tensor(a), "b": sim.Tensor(b), "y": sim.Tensor(a, "out"), "z": sim.Tensor(z, "out")}).check()
    harness.close()
    assert_all_equal([a, z], expected)


def test_a_temporary_that_memory_cannot_hold_is_an_error(spec):
    lines = ["rows = full((n, 2), 1.5, T)", "rows[-1] = 2", "y = max(sum(rows, axis=-1))"]
    attrs = {"n": {"type": "int"}, "dtype": {"type": "dtype", "of": "T", "default": "float64"}}
    operator = opgen.load(spec(["float64"], {}, {"y": "T"}, lines, attrs=attrs))
    with pytest.raises(opgen.OpgenError, match="returned 2"):
        operator(n=1 << 56)
    assert operator(n=300) == 4


def kernel_text(path):
    return aicpu.files(pipeline.compile_spec(path).operator)["op_kernel_aicpu/planned_aicpu.cpp"]


def test_views_and_a_row_with_two_reductions_need_no_memory(spec):
    text = kernel_text(spec(["float32"], {"x": "T"}, {"y": "T"}, ["y = softmax(x.T[::2] + 1, axis=-1)"]))
    assert "Temporar" not in text
    assert text.count("done < rows.length") == 3


def test_a_shared_value_is_printed_once(spec):
    text = kernel_text(spec(["float32"], {"x": "T"}, {"y": "T"}, [f"y = {'silu(' * 12}x{')' * 12}"]))
    assert text.count("Sigmoid(") == 12
