"""The named functions: their values are PyTorch's, and their bounds admit sound algorithms but not mistakes."""

import numpy as np
import pytest
from scipy import special

from opgen.dtypes import DType
from opgen.spec.model import Spec, Tensor
from opgen.verify.golden import describe, evaluate, plan_call
from opgen.verify.judge import judge

torch = pytest.importorskip("torch")
functional = torch.nn.functional
pytestmark = pytest.mark.filterwarnings("ignore")
F = np.float32
INF, NAN = np.inf, np.nan
RANDOM = np.random.default_rng(0)
ROWS = np.array([[1, -2, 3.5], [0, 0, 0], [-INF, 1, 2], [-INF] * 3, [INF, 1, 2], [NAN, 1, 2], [900, 901, -900]])
LINE = np.concatenate((np.linspace(-110, 30, 4001), [0, -0.0, 1e-45, -1e-40, 1e-20, 1e30, -1e30, -INF, NAN]))


def planned(formula, x, dtype=DType.FLOAT32):
    inputs, outputs = {"x": Tensor(dtype=describe(x).dtype)}, {"y": Tensor(dtype=dtype)}
    spec = Spec.model_construct(name="Case", inputs=inputs, outputs=outputs, compute=f"y = {formula}")
    return plan_call(spec, {"x": describe(x)})


def wrong(formula, x, y):
    return judge(planned(formula, x), {"x": x}, {"y": np.asarray(y, F)}).wrong


REDUCING = {
    "var(x, axis=-1)": lambda x: x.var(-1, correction=0),
    "var(x, 0, keepdims=True, correction=1)": lambda x: x.var(0, keepdim=True),
    "std(x, axis=(0, 1), ddof=1)": lambda x: x.std(),
    "std(x, axis=1, correction=7.5)": lambda x: x.std(1, correction=7.5),
    "softmax(x, axis=-1)": lambda x: x.softmax(-1),
    "softmax(x)": lambda x: x.flatten().softmax(0).reshape(x.shape),
    "sum(log_softmax(x, 1), axis=1)": lambda x: x.log_softmax(1).sum(1),
    "logsumexp(x, axis=1)": lambda x: x.logsumexp(1),
    "logsumexp(x, keepdims=True)": lambda x: x.logsumexp((0, 1), keepdim=True),
}
ACTIVATIONS = {
    "relu(x)": functional.relu,
    "silu(x)": functional.silu,
    "softplus(x)": functional.softplus,
    "softplus(x, beta=2, threshold=5)": lambda x: functional.softplus(x, 2, 5),
    "gelu(x)": functional.gelu,
    "gelu(x, approximate='tanh')": lambda x: functional.gelu(x, approximate="tanh"),
}


@pytest.mark.parametrize("formula", [*REDUCING, *ACTIVATIONS])
def test_the_values_are_pytorchs(formula):
    for x in (ROWS, RANDOM.normal(size=(5, 9)), np.ones((3, 1)), np.ones((3, 0)), np.ones((0, 3)), LINE[None, ::9]):
        expected = (REDUCING | ACTIVATIONS)[formula](torch.from_numpy(x)).numpy()
        found = evaluate(planned(formula, x, DType.FLOAT64), {"x": x})["y"]
        np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-14, strict=True)


@pytest.mark.parametrize("formula", ACTIVATIONS)
def test_an_activation_of_a_host_number_is_a_host_number(formula):
    x = np.ones(1)
    found = evaluate(planned(f"x * int(1e9 * {formula.replace('(x', '(0.5')})", x, DType.FLOAT64), {"x": x})["y"]
    assert found == int(1e9 * ACTIVATIONS[formula](torch.tensor(0.5, dtype=torch.float64)))


def test_integers_become_float32():
    x = np.array([1, 2, 4], np.int8)
    assert evaluate(planned("var(x * 30)", x), {"x": x})["y"] == F(np.var([30, 60, 120]))


def welford(x):
    mean, squares = np.zeros((2, len(x)), F)
    for count, column in enumerate(x.T, 1):
        distance = column - mean
        mean = mean + distance / F(count)
        squares = squares + distance * (column - mean)
    return squares / F(x.shape[1])


def chan(x):
    count, (mean, squares) = F(0), np.zeros((2, len(x)), F)
    for piece in np.split(x, range(64, x.shape[1], 64), axis=1):
        size, distance = F(piece.shape[1]), piece.mean(1) - mean
        mean = mean + distance * (size / (count + size))
        squares = squares + piece.var(1) * size + distance * distance * (count * size / (count + size))
        count += size
    return squares / count


def online(x, width):
    """The peak, and the sum of the weights."""
    peak, total = np.full((len(x), 1), np.finfo(F).min), F(0)
    for piece in np.split(x, range(width, x.shape[1], width), axis=1):
        before, peak = peak, np.maximum(peak, piece.max(1, keepdims=True))
        total = total * np.exp(before - peak) + np.exp(piece - peak).sum(1, keepdims=True)
    return peak, total


@pytest.mark.parametrize("length", [1, 2, 3, 7, 67, 1500])
@pytest.mark.parametrize(("factor", "shift"), [(1, 0), (1, 1000), (0, 3.3), (30, 0), (1e-7, 0)])
def test_sound_algorithms_are_admitted(length, factor, shift):
    drawn = (RANDOM.uniform(-5, 5, (30, length)) * factor + shift).astype(F)
    x = np.concatenate((drawn, np.sort(drawn), np.rint(drawn)))
    for variance in (welford(x), chan(x), x.var(1), torch.from_numpy(x).var(1, correction=0).numpy()):
        assert not wrong("var(x, axis=1)", x, variance)
    assert not wrong("std(x, axis=1)", x, np.sqrt(variance))
    for peak, total in (online(x, 1), online(x, 64)):
        assert not wrong("softmax(x, axis=1)", x, np.exp(x - peak) * (1 / total))
        assert not wrong("log_softmax(x, axis=1)", x, x - peak - np.log(total))
        assert not wrong("logsumexp(x, axis=1, keepdims=True)", x, peak + np.log(total))
    early = x[:, :64].max(1, keepdims=True)  # weights that were kept from before the last peak
    rescaled = np.exp(np.minimum(x, early) - early) * np.exp(early - peak) / total
    assert not wrong("softmax(x, axis=1)", x, np.where(x <= early, rescaled, np.exp(x - peak) / total))


def test_mistakes_in_reductions_are_not():
    x = RANDOM.uniform(-5, 5, (50, 67)).astype(F)
    far, masked, half = x + F(1000), np.where(np.arange(67) < 8, -INF, x).astype(F), x.astype(np.float16)
    mistakes = [
        ("var(x, axis=1)", x, x.var(1, ddof=1)),
        ("var(x, axis=1)", x, x[:, 1:].var(1)),
        ("var(x, axis=1)", x, x.var(1) * 1.0001),
        ("var(x, axis=1)", far, (far * far).mean(1) - far.mean(1) ** 2),
        ("softmax(x, axis=1)", x, special.softmax(half.astype(F), 1)),
        ("softmax(x, axis=1)", x, special.softmax(x, 1) * 1.00002),
        ("softmax(x, axis=1)", far, np.exp(far) / np.exp(far).sum(1, keepdims=True)),
        ("softmax(x, axis=1)", masked, np.full_like(x, NAN)),
        ("log_softmax(x, axis=1)", x * F(100), np.log(special.softmax(x * F(100), 1))),
        ("logsumexp(x, axis=1)", x, special.logsumexp(x, 1) + 2e-5),
    ]
    assert [(formula, at) for at, (formula, x, y) in enumerate(mistakes) if wrong(formula, x, y) < 0.75 * y.size] == []


def test_each_form_of_an_activation_is_admitted_and_no_other_function():
    x = LINE.astype(F)
    inner = F(np.sqrt(2 / np.pi)) * (x + F(0.044715) * x * x * x)
    forms = {
        "silu(x)": [x / (1 + np.exp(-x)), x * special.expit(x.astype(float)).astype(F)],
        "softplus(x)": [np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))), functional.softplus(torch.from_numpy(x))],
        "gelu(x)": [x / 2 * (1 + special.erf(x / F(2**0.5))), x * (special.erfc(x * -F(0.5**0.5)) / 2)],
        "gelu(x, approximate='tanh')": [x / 2 * (1 + np.tanh(inner)), x / (1 + np.exp(-2 * inner))],
    }
    for formula, own in forms.items():
        assert [wrong(formula, x, y) for y in own] == [0, 0], formula
        assert wrong(formula, x, np.asarray(own[0]) * 1.000003) > 800
        assert all(wrong(formula, x, others[0]) > 150 for name, others in forms.items() if name != formula)
    assert wrong("softplus(x)", x, np.log(1 + np.exp(x))) > 2000
