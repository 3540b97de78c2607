"""The example program and the README of an operator."""

import numpy as np
import pytest

from opgen import pipeline
from opgen.emit import example, readme
from opgen.emit.sample_call import sample_call
from opgen.hardware.socs import find_chip
from opgen.resources import CATALOGUE
from opgen.sim import build_operator, run_example
from opgen.verify.golden import TensorInfo, plan_call

DEMANDING = """\
spec: 1
name: Demanding
summary: "Text with | and */ and `ticks` stays text."
socs: [ascend910b, ascend310p]
dtypes:
  T: {aicpu: [float16, bfloat16]}
  Q: {aicpu: [float16, int32]}
inputs:
  x: {dtype: T, shape: [..., H], doc: "a | b"}
  gain: {dtype: T, shape: [H]}
  bias: {dtype: T, optional: true}
  alpha: {dtype: T, scalar: true}
outputs: {y: Q}
attrs:
  p: {type: float}
  mode: {type: str, choices: [plain, "say \\"hi\\""]}
  steps: {type: ints}
  out_type: {type: dtype, of: Q}
require: [H % 48 == 0, H > 50, x.ndim == 3, 2 < p < 3, mode != "plain", len(steps) == 3, bias is None]
compute: y = x * gain * p + alpha
tests:
  ranges: {x: [-8, 8]}
"""


def compile_text(folder, text):
    (folder / "spec.yaml").write_text(text)
    return pipeline.compile_spec(folder / "spec.yaml")


def small_spec(inputs, require, attrs="{}", compute="y = a + b"):
    head = "spec: 1\nname: Small\ndtypes: {T: {aicpu: [float32, int32]}}\noutputs: {y: T}\n"
    return f"{head}inputs: {inputs}\nattrs: {attrs}\nrequire: {require}\ncompute: {compute}\n"


@pytest.fixture(scope="module")
def demanding(tmp_path_factory):
    return compile_text(tmp_path_factory.mktemp("demanding"), DEMANDING)


def test_the_example_runs_and_prints_the_right_results(demanding):
    built = build_operator(pipeline.render([demanding])["demanding"], find_chip("ascend910b"), [])
    finished = run_example(built)
    assert (finished.returncode, built.warnings) == (0, "")
    lines = (line.removesuffix(" ...").split(" = ") for line in finished.stdout.splitlines())
    printed = {name: np.float64(values.split()) for name, values in lines}
    p = sample_call(demanding.operator).attrs["p"]
    assert np.ptp(printed["x"]) > 8
    np.testing.assert_array_equal(printed["y"], np.trunc(printed["x"] * printed["gain"] * p + 0.875))


def test_the_example_fails_when_the_call_does(demanding):
    sources = pipeline.render([demanding])["demanding"]
    program = "examples/test_aclnn_demanding.cpp"
    sources[program] = sources[program].replace("p = 2.5", "p = 9.0")
    finished = run_example(build_operator(sources, find_chip("ascend910b"), []))
    assert finished.returncode == 1
    assert "returned 161002" in finished.stderr


@pytest.mark.parametrize(
    "text",
    [
        DEMANDING,
        small_spec("{a: T, b: T}", "[a.ndim == 4, 'a.shape[1] == 7', b.size == 1]"),
        small_spec("{a: T, b: T}", "[lo < hi, lo > 10, T == int32]", "{lo: {type: int}, hi: {type: int}}"),
        small_spec("{a: {dtype: T, shape: [M, N]}, b: {dtype: T, shape: [N]}}", "[M == 2 * N, N >= 3]"),
        small_spec(
            "{a: {dtype: T, shape: [..., ...tail]}, b: {dtype: T, shape: [...tail]}}", "[]", "{tail: {type: ints}}"
        ),
        small_spec("{a: {dtype: T, shape: [N, 5]}, b: T}", "[]"),
        small_spec("{a: {dtype: T, shape: [N]}, b: {dtype: T, shape: [N // 128]}}", "[]"),
    ],
    ids=["demanding", "free shapes", "attrs", "dims", "run from an attr", "broadcast", "derived dim"],
)
def test_the_sample_call_is_one_that_the_golden_accepts(tmp_path, text):
    operator = compile_text(tmp_path, text).operator
    sample = sample_call(operator)
    inputs = {
        name: TensorInfo(shape, sample.signature.dtype_of(operator.spec.inputs[name]))
        for name, shape in sample.inputs.items()
        if shape is not None
    }
    assert sample.is_valid
    call = plan_call(operator.spec, inputs, sample.attrs, sample.signature)
    assert {name: info.shape for name, info in call.outputs.items()} == sample.outputs


def test_an_example_without_a_valid_call_says_so(tmp_path):
    operator = compile_text(tmp_path, small_spec("{a: T, b: T}", "[n > 3, n < 2]", "{n: {type: int}}")).operator
    assert "found no arguments" in example.files(operator)["examples/test_aclnn_small.cpp"]


def test_the_readme_shows_support_constraints_and_signature(demanding):
    text = readme.files(demanding.operator)["README.md"]
    for expected in (
        "Nothing in this folder has run on an NPU",
        "Text with \\| and \\*/ and \\`ticks\\` stays text.",
        "| T | Q | ascend910b | ascend310p |",
        "| float16 | float16, int32 | AI CPU | AI CPU |",
        "| bfloat16 | float16, int32 | AI CPU | not available |",
        "ascend310p has no bfloat16",
        "| `x` | input | T | `[..., H]` |  | a \\| b |",
        "- `H % 48 == 0`",
        "    const aclScalar* alpha,\n    double p,\n    const char* mode,\n",
    ):
        assert expected in text
    assert "saturates" not in text


def test_the_readme_names_each_socs_departures(tmp_path):
    text = "spec: 1\nname: Root\nsocs: [ascend310p, ascend950]\ninputs: {x: float32}\noutputs: {y: float32}\n"
    page = readme.files(compile_text(tmp_path, text + "compute: y = sqrt(x)\n").operator)["README.md"]
    assert "AI Core of ascend310p, float arithmetic saturates" in page
    assert "AI Core of ascend950, division, roots" in page
    assert "| AI Core | AI Core |" in page


def test_every_operator_of_the_catalogue_has_a_valid_sample_call():
    operators = [pipeline.compile_spec(path).operator for path in sorted(CATALOGUE.glob("*.yaml"))]
    assert operators
    assert [operator.spec.name for operator in operators if not sample_call(operator).is_valid] == []
