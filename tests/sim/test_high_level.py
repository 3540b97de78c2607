"""What the calls that only hand-written kernels use compute, and that generated kernels cannot use them."""

import math
from pathlib import Path

import numpy as np
import pytest

from opgen.hardware.socs import find_chip
from opgen.sim import CompileError, Simulator, SimulatorFault, Tensor, build_operator
from opgen.sim.compiler import read_sources
from opgen.sim.kernel_parts import kernel_parts

CHIP = find_chip("ascend910b")
BENCH = read_sources(Path(__file__).parent / "broken")
GENERATED = read_sources(Path(__file__).parents[2] / "generated/log")
X = np.random.default_rng(0).uniform(0.1, 3, (2, 128)).astype(np.float32)  # a row for each core
AS_HALF = "const auto h = b.ReinterpretCast<half>(), g = fresh.ReinterpretCast<half>();"
TO_RESULT = "Cast(result, g, RoundMode::CAST_NONE, kShare);"


def logistic(x):
    return 1 / (1 + np.exp(-x))


def with_front(x, front):
    return np.concatenate([np.ravel(front), x[np.size(front) :]])


# Statements that leave in `result` what the function makes of `a`.
CALLS = {
    "Sigmoid(result, a, fresh.ReinterpretCast<uint8_t>());": logistic,
    "Silu(result, a, kShare);": lambda x: x * logistic(x),
    "Swish(result, a, kShare, 1.5f);": lambda x: x * logistic(1.5 * x),
    "Gelu(result, result, kShare);": lambda x: x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))),
    "Tanh(result, a);": np.tanh,
    "Erf(result, a);": np.vectorize(math.erf),
    "Sin(result, a);": np.sin,
    "Cos(result, a);": np.cos,
    "Sinh(result, a);": np.sinh,
    "Log(result, a);": np.log,
    "Log2(result, a);": np.log2,
    "Log10(result, a);": np.log10,
    "void (*f)(const LocalTensor<float>&, const LocalTensor<float>&, uint32_t) = Cosh<float, false>;"
    "f(result, a, kShare);": np.cosh,
    f"{AS_HALF} Cast(h, a, RoundMode::CAST_RINT, kShare); Tanh(g, h, kShare); {TO_RESULT}": lambda x: np.tanh(
        x.astype(np.float16).astype(float)
    ).astype(np.float16),
    "const uint32_t to[] = {4, 8}, from[] = {1, 8}; Broadcast<float, 2, 0>(result, a, to, from);": lambda x: with_front(
        x, np.tile(x[:8], 4)
    ),
    "const uint32_t to[] = {5, 3}, from[] = {5, 1}; Broadcast<float, 2, 1>(result, a, to, from);": lambda x: with_front(
        x, x[:5].repeat(3)
    ),
    "const uint32_t to[] = {9}, from[] = {1}; Broadcast<float, 1, 0>(result, a, to, from);": lambda x: with_front(
        x, x[:1].repeat(9)
    ),
    "Sum(result, a, {3, 40, 37});": lambda x: with_front(x, x[:120].reshape(3, 40)[:, :37].sum(1)),
    "Arange(result, 2.0f, 0.5f, 100);": lambda x: with_front(x, 2 + np.arange(100) / 2),
    f"{AS_HALF} const auto n = b.ReinterpretCast<int32_t>(); Arange(n, -9, 3, kShare); SetDeqScale(half(0.25f));"
    f"Cast(g, n, RoundMode::CAST_NONE, kShare); {TO_RESULT}": lambda _: (3 * np.arange(128) - 9) / 4,
    "ReduceSum(b, a, fresh, 100); Duplicate(result, GetAccVal<float>(), 8);": lambda x: with_front(
        x, [x[:100].sum()] * 8
    ),
    "const auto bits = b.ReinterpretCast<uint8_t>(); Compares(bits, a, 1.0f, CMPMODE::GT, kShare);"
    "Select(result, bits, a, 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, kShare);": lambda x: np.where(x > 1, x, 0),
    "result.SetValue(0, ScalarCast<float, int32_t, RoundMode::CAST_ROUND>(sqrt(6.25f)));": lambda x: with_front(x, 3),
    "Adds(result, a, 1.0f, 0); Div(result, a, b, 64, 0, {}); WholeReduceSum(result, a, 64, 0, 1, 1, 8);": lambda x: x,
    "InitOutput(y, kShare, 7.0f); stored = 0;": lambda _: np.full(128, 7),
}


def bench_with(statements):
    blocks = (f"if (line == {number}) {{ {statement} }}\n" for number, statement in enumerate(statements))
    return BENCH | {"op_kernel/mistakes.h": "".join(blocks), "op_kernel/hand_written_mistakes.h": ""}


@pytest.fixture(scope="module")
def simulator():
    with Simulator(build_operator(bench_with(CALLS), CHIP)) as simulator:
        yield simulator


def run(simulator, number, **options):
    y, attrs = np.empty_like(X), {"line": number, "wrong": False}
    return y, simulator.launch([Tensor(X)], [Tensor(y, "out")], attrs, auto_sync=True, **options).check()


@pytest.mark.parametrize(("number", "function"), list(enumerate(CALLS.values())))
def test_a_call_gives_its_documented_result(simulator, number, function):
    y, _ = run(simulator, number)
    np.testing.assert_allclose(y, [function(row) for row in X.astype(float)], rtol=1e-6, err_msg=list(CALLS)[number])


@pytest.mark.parametrize(("statement", "calls"), [("Tanh(result, a);", ["Tanh"]), ("Log(result, a);", [])])
def test_a_trace_names_the_calls_that_the_estimate_cannot_price(simulator, statement, calls):
    _, result = run(simulator, list(CALLS).index(statement), keep_trace=True)
    assert result.launches[0].trace.high_level_calls == calls


def as_generated(sources):
    notice = GENERATED["op_kernel/log.h"].partition("\n")[0]
    return sources | {path: f"{notice}\n{text}" for path, text in sources.items() if path.startswith("op_kernel/")}


def test_a_generated_kernel_cannot_use_a_high_level_call():
    with pytest.raises(CompileError, match="Not declared: Sigmoid"):
        build_operator(as_generated(bench_with(["Sigmoid(result, a);"])), CHIP)


@pytest.mark.parametrize(("soc", "prepare"), [("ascend910b", as_generated), ("ascend310p", dict)])
def test_a_count_of_0_is_only_for_hand_written_kernels_on_the_910b(soc, prepare):
    with (
        Simulator(build_operator(prepare(bench_with(["Adds(result, a, 1.0f, 0);"])), find_chip(soc))) as simulator,
        pytest.raises(SimulatorFault, match="the count is 0"),
    ):
        run(simulator, 0)


def test_a_pointer_into_ub_is_named_when_it_is_followed():
    with (
        Simulator(build_operator(bench_with(["stored = *(__ubuf__ uint32_t*)b.GetPhyAddr();"]), CHIP)) as simulator,
        pytest.raises(SimulatorFault, match="GetPhyAddr"),
    ):
        run(simulator, 0)


def test_a_hand_written_body_may_use_high_level_calls():
    def is_restricted(sources):
        (part,) = kernel_parts(sources, CHIP.family, [{}])
        return "-DOPGEN_GENERATED_KERNEL" in part.flags

    assert is_restricted(GENERATED)
    assert not is_restricted(GENERATED | {"op_kernel/log.h": GENERATED["op_kernel/log.h"] + '#line 1 "body.h"\n'})


def test_a_call_that_is_not_modelled_is_named():
    with pytest.raises(CompileError, match="Not declared: Lgamma"):
        build_operator(bench_with(["Lgamma(result, a);"]), CHIP)
