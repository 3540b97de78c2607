import random
from types import SimpleNamespace

import ml_dtypes
import numpy as np
import pytest

from opgen.dtypes import DType
from opgen.errors import UsageError
from opgen.spec import model
from opgen.verify.golden import convert, describe, plan_call
from opgen.verify.golden.functions import FUNCTIONS
from opgen.verify.golden.points import compute
from opgen.verify.golden.steps import run
from opgen.verify.judge import judge
from opgen.verify.second_reference import check_reference, load_reference
from opgen.verify.standards import CannBenchStandard, CannStandard, TtkStandard, spec_standard

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
PLAIN = SimpleNamespace(saturates=False, flushes_subnormals=False)


def plan(formula, output, inputs, **tests):
    spec = model.Spec.model_construct(
        name="Case",
        inputs={name: model.Tensor.model_construct(dtype=describe(array).dtype) for name, array in inputs.items()},
        outputs={"y": model.Tensor.model_construct(dtype=DType(output))},
        compute=f"y = {formula}",
        tests=model.Tests.model_construct(**tests),
    )
    return plan_call(spec, {name: describe(array) for name, array in inputs.items()})


def verdict(formula, actual, family=None, standards=(), **inputs):
    return judge(plan(formula, actual.dtype.name, inputs), inputs, {"y": actual}, family, standards)


def uniform(low, high, dtype="float32", size=20000, seed=0):
    return np.random.default_rng(seed).uniform(low, high, size).astype(dtype)


def f32(*values):
    return np.array(values, "float32")


def moved(values, ulps):
    return (values.view(f"i{values.itemsize}") + ulps).view(values.dtype)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_only_nearest_even_passes_on_the_store(dtype):
    a, b = uniform(1, 2, dtype), uniform(1, 2, dtype, seed=1)
    exact = a.astype("float32") + b.astype("float32")
    nearest = exact.astype(dtype)
    truncated = np.where(nearest.astype("float32") > exact, moved(nearest, -1), nearest)
    away = moved(exact, 1).astype(dtype)
    assert verdict("a + b", nearest, a=a, b=b).undecided == 0
    for stored in (truncated, away):
        assert verdict("a + b", stored, a=a, b=b).wrong == np.count_nonzero(stored != nearest) > 0


def test_narrow_intermediates_fail():
    x = uniform(0.001, 100, "float16")
    assert verdict("log(x * 3 + 1)", np.log(x.astype("float64") * 3 + 1).astype("float16"), x=x).passed
    assert not verdict("log(x * 3 + 1)", np.log(x * 3 + 1), x=x).passed


def test_a_failure_names_its_worst_element():
    a, b = uniform(1, 2, size=(300, 400)), f32(3)
    actual = a - b
    actual[7, 1] *= 1.001
    actual[200, 5] *= -1
    found = verdict("a - b", actual, a=a, b=b)
    assert (found.wrong, found.worst.index, found.worst.expected) == (2, (200, 5), -actual[200, 5])
    assert f"y[200, 5] is {actual[200, 5].item()}" in found.explain()
    assert "b = 3.0" in found.explain()


@pytest.mark.parametrize(("function", "bound"), [("exp", 1), ("log", 1), ("tanh", 4)])
def test_a_function_gets_its_bound_and_no_more(function, bound):
    x = uniform(1.5, 3)
    right = getattr(np, function)(x.astype("float64")).astype("float32")
    assert verdict(f"{function}(x)", moved(right, -bound), x=x).passed
    assert verdict(f"{function}(x)", moved(right, bound + 1), x=x).wrong > 0.99 * x.size


def test_a_step_is_undecided_only_beside_its_edge():
    x = (np.arange(20000) * 0.05).astype("float32")
    found = verdict("round(x / 0.1)", np.rint(x / np.float32(0.1)), x=x)
    assert found.passed
    assert 0 < found.undecided_share < 0.5
    assert not verdict("round(x / 0.1)", f32(4), x=f32(0.33)).passed


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("formula", ["round(x / 4)", "round(x * 0.25)", "round(x - 7.5)", "round(sqrt(x - 3.75))"])
def test_exact_ties_are_decided(formula, dtype):
    x = np.array([10], dtype)
    assert not verdict(formula, np.array([3], dtype), x=x).passed


@pytest.mark.parametrize(
    ("formula", "x", "actual", "passes"),
    [
        ("x * x / x", 1e30, np.inf, True),
        ("x * x / x", 1e30, -np.inf, False),
        ("x * x / x", 1e-30, 0.0, True),
        ("x * x - x * x", 1e30, np.nan, True),
        ("x * x - x * x", 3.0, np.nan, False),
        ("exp(x)", 100, 3.4028235e38, False),
        ("log(x)", 1, 1e-45, False),
        ("sqrt(x)", -1, 0.0, False),
        ("-x", 0.0, 0.0, False),
        ("floor(x)", -0.0, 0.0, False),
        ("tanh(x)", -0.0, 0.0, False),
        ("maximum(x, 0)", -0.0, 0.0, True),
        ("maximum(x, 0)", -0.0, -0.0, True),
        ("maximum(x, 0)", -1.0, -0.0, False),
        ("maximum(x, 0)", np.nan, 0.0, False),
        ("where(x * 0.1 > 0.3, 5, 7)", 3.0000002, 5, True),
        ("where(x * 0.1 > 0.3, 5, 7)", 3.1, 7, False),
        ("1 // x", 0.1, 10, False),
    ],
)
def test_special_values(formula, x, actual, passes):
    assert verdict(formula, f32(actual), x=f32(x)).passed == passes


def test_integers_are_exact():
    x = np.array([2**62], "int64")
    assert not verdict("x + 1", x, x=x).passed


def test_complex_values_are_held_to_a_disc():
    z = (uniform(-3, 3) + 1j * uniform(-3, 3, seed=1)).astype("complex64")
    assert verdict("exp(z * z) / z", np.exp(z * z) / z, z=z).passed
    assert verdict("exp(z * z) / z", np.exp(z * z) / z * np.float32(1.0002), z=z).wrong == z.size


def test_departures_leave_elements_out_by_name():
    flushing = SimpleNamespace(saturates=False, flushes_subnormals=True)
    x, actual = f32(-100, -1), f32(0, 0)
    assert verdict("exp(x)", actual, PLAIN, x=x).wrong == 2
    found = verdict("exp(x)", actual, flushing, x=x)
    assert (found.wrong, found.left_out) == (1, {"the SoC flushes subnormals in exp, log, sqrt and division": 1})

    saturating = SimpleNamespace(saturates=True, flushes_subnormals=False)
    x, actual = np.array([20, 200], "float16"), np.array([65504, 65504], "float16")
    found = verdict("where(x > 100, x, exp(x))", actual, saturating, x=x)
    assert (found.wrong, found.worst.index, sum(found.left_out.values())) == (1, (1,), 1)


def test_cann_standard_catches_a_badly_conditioned_formula():
    x = uniform(0, 1)
    found = verdict("(x + 1e5) - 1e5", (x + 1e5) - 1e5, standards=[CannStandard()], x=x)
    assert found.faithful
    assert not found.passed
    assert "fails CANN's acceptance standard" in found.explain()


def test_ttk_standard_allows_its_share():
    x = uniform(1, 2, size=1000)
    actual = np.where(np.arange(1000) < 5, x * 1.01, x)
    met = [
        verdict("x", actual, standards=[TtkStandard([tolerance])], x=x).standards[0].passed
        for tolerance in [(1e-3, 0.005), (1e-3, 0.004), (0.02, 0)]
    ]
    assert met == [True, False, True]


def test_cann_bench_standard_forgives_what_float32_must_lose():
    x = uniform(0.1, 1)
    assert verdict("(x + 1e5) - 1e5", (x + 1e5) - 1e5, standards=[CannBenchStandard()], x=x).passed
    assert not verdict("x", x * 1.01, standards=[CannBenchStandard()], x=x).standards[0].passed
    assert verdict("x", x * 1.01, standards=[CannBenchStandard({DType.FLOAT32: 0.02})], x=x).standards[0].passed


def test_a_specs_tolerance_stands_in_for_the_interval():
    inputs = {"x": uniform(1, 2)}
    call = plan("x", "float32", inputs, tolerance={"rtol": 0.01})
    standards = [spec_standard(call.spec)]
    assert judge(call, inputs, {"y": inputs["x"] * 1.005}, standards=standards).passed
    beyond = judge(call, inputs, {"y": inputs["x"] * 1.02}, standards=standards)
    assert not beyond.passed
    assert ", or within the spec's rtol 0.01 and atol 0)" in beyond.explain()


def test_zero_over_a_row_of_zeros_is_only_nan():
    x = np.zeros((2, 3), "float32")
    assert verdict("x / max(x, axis=-1, keepdims=True)", x * np.nan, x=x).passed
    assert not verdict("x / max(x, axis=-1, keepdims=True)", x, x=x).passed


def test_second_reference(tmp_path):
    (tmp_path / "reference.py").write_text(
        "import numpy as np\n"
        "def double(x): return x + x\n"
        "def triple(x): return 3 * x\n"
        "def squares_first(x): return 2 * np.sqrt(x * x)\n"
        "def broken(x): return 1 / 0\n"
    )

    def failures(function, x):
        call = plan("x * 2", x.dtype.name, {"x": x}, golden=f"reference.py:{function}")
        reference = load_reference(call.spec, tmp_path / "case.yaml")
        return [each.text for each in check_reference(reference, call, {"x": x}, {"y": x * 2})]

    assert failures("double", uniform(1, 2)) == []
    assert "the worst, at [" in failures("triple", uniform(1, 2))[0]
    assert failures("triple", uniform(0, 1e-4, "bfloat16"))  # though all are within CANN's absolute tolerance
    # The reference's own overflow in float16 says nothing against the formula.
    assert failures("squares_first", uniform(300, 400, "float16")) == []
    assert failures("squares_first", uniform(-400, -300, "float16"))
    assert "raised ZeroDivisionError" in failures("broken", uniform(1, 2))[0]
    with pytest.raises(UsageError, match="no function 'missing'"):
        failures("missing", uniform(1, 2))


UNARY = [
    name for name, function in FUNCTIONS.items() if function.typing == "float" and name not in ("divide", "arctan2")
]
FORMS = [
    *(f"{name}({{}})" for name in [*UNARY, "abs", "sign", "floor", "ceil", "trunc", "round", "-"]),
    *(f"({{}} {operator} {{}})" for operator in ["+", "-", "*", "/"] * 4 + ["//", "%", "**"]),
    *(f"{name}({{}}, {{}})" for name in ["minimum", "maximum", "fmod", "arctan2"]),
    *(f"where({test}, {{}}, {{}})" for test in ["{} < {}", "{} == {}", "~({} >= {})", "isnan({})", "isinf({})"]),
    "cast({}, float16)",
    "cast({}, float8_e4m3fn)",
    "(cast({}, int32) * 3 % 7 * 1.0)",
    "(cast(cast({}, int32) + 100, int8) * 1.0)",
    "((view(cast({}, float32), int32) >> 23) * 1.0)",
]
SPECIAL = [0.0, -0.0, 1, -1, 0.5, 2, -3, 0.1, np.inf, -np.inf, np.nan, 1e-40, 1e-20, 3e38, -1e20, 88.7, np.pi / 2]


def random_formula(generator, depth):
    if depth == 0:
        return generator.choice("ab")
    form = generator.choice(FORMS)
    return form.format(*(random_formula(generator, generator.randrange(depth)) for _ in range(form.count("{}"))))


def worst_case_kernel(call, inputs, noise):
    """Computes in each step's own dtype, and puts the library's results anywhere within their bounds."""

    def apply(step, args):
        match step.op:
            case "input":
                return inputs[step.value]
            case "constant":
                return step.value
            case "cast":
                return convert(args[0], step.dtype)
            case "view":
                return args[0].view(step.dtype.value)
            case "where":
                return np.where(*args)
        ulps = int(FUNCTIONS[step.op].ulps)
        if not ulps or not step.dtype.is_float or step.op in ("divide", "sqrt"):
            return compute(step, *args)
        right = convert(compute(step, *(arg.astype("float64") for arg in args)), step.dtype)
        ordinary = (np.abs(right) > 1e-37) & (np.abs(right) < 1e38)
        return np.where(ordinary, moved(right, noise.integers(-ulps, ulps + 1, right.size, "int8")), right)

    return run(call.steps, apply)[call.results["y"]]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_intervals_hold_every_correct_kernel(dtype, formulas=250):
    generator, noise = random.Random(0), np.random.default_rng(0)
    a, b = (grid.reshape(-1) for grid in np.meshgrid(SPECIAL, SPECIAL))
    inputs = {name: np.append(x, noise.normal(0, 4, 200)).astype(dtype) for name, x in (("a", a), ("b", b))}
    for _ in range(formulas):
        formula = random_formula(generator, 5)
        call = plan(formula, generator.choice([dtype, dtype, "bfloat16", "int32"]), inputs)
        found = judge(call, inputs, {"y": worst_case_kernel(call, inputs, noise)})
        assert found.passed, f"{formula}: {found.explain()}"
