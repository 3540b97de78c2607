"""The PyTorch extension, built for the simulator and installed with pip."""

import importlib
import runpy
import subprocess
import sys
import zlib
from pathlib import Path

import pytest

from opgen.cli import main

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.xdist_group("torch")  # one build serves all

HERE = Path(__file__).parent
NAMES = ["log", "rms_norm", "pack", "split", "foreach_add", "slice", "block_mean", "block_score", "top_k", "crc32"]
STATE = """\
spec: 1
name: Decay
dtypes: {T: [float32]}
inputs: {state: T, x: T}
outputs: {state: T, y: T}
compute: |
  y = state - x
  state = state * 0.5 + x
"""
FILLED = """\
spec: 1
name: Filled
dtypes: {T: {aicpu: [float32, int32]}}
outputs: {y: {dtype: T, shape: [...size]}}
attrs: {size: {type: ints}, dtype: {type: dtype, of: T, default: float32}}
compute: y = len(size)
"""


@pytest.fixture(scope="module")
def ops(tmp_path_factory, write_spec, build_environment):
    folder = tmp_path_factory.mktemp("torch")
    specs = [*NAMES, str(HERE / "specs/blend.yaml"), str(write_spec(STATE)), str(write_spec(FILLED))]
    assert main(["package", *specs, "--torch", "--namespace", "demo_ops", "--out", str(folder / "project")]) == 0
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "-v",
        "--no-build-isolation",
        "--no-deps",
        "--target",
        folder / "site",
    ]
    environment = build_environment | {"CMAKE_BUILD_PARALLEL_LEVEL": "2"}
    built = subprocess.run([*pip, folder / "project"], env=environment, capture_output=True, text=True)
    assert built.returncode == 0, built.stdout + built.stderr
    assert "warning:" not in built.stdout + built.stderr
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder / "site")
        importlib.import_module("demo_ops")
        yield torch.ops.demo_ops


def tensor(*shape, dtype=torch.float32):
    return (torch.rand(shape, generator=torch.Generator().manual_seed(sum(shape))) + 0.5).to(dtype)


def rms_norm(x, gamma):
    rstd = torch.rsqrt(x.float().square().mean(-1, keepdim=True) + 1e-6)
    return (x * rstd * gamma).to(x.dtype), rstd


def decay(state, x):
    y = state - x
    state.mul_(0.5).add_(x)
    return y


def foreach_add_(a, b, alpha):
    torch._foreach_add_(a, b, alpha=alpha)


def log_(x):
    x.log_()


# The operator, its arguments for a size, and the same in eager PyTorch.
CALLS = {
    "strided": ("log", lambda n: (tensor(6, n).T[1:, ::2], 2.0), lambda x, _: x.log2()),
    "ai-cpu": ("log", lambda n: (tensor(n, dtype=torch.float64),), torch.log),
    "in-place": ("log_", lambda n: (tensor(n, 6)[:, 1::2],), log_),
    "several-outputs": ("rms_norm", lambda n: (tensor(n, 40, dtype=torch.bfloat16), tensor(40).bfloat16()), rms_norm),
    "list-in": ("pack", lambda n: ([tensor(n, 3), tensor(3, n).T], -1), torch.stack),
    "list-out": ("split", lambda n: (tensor(n, 6), 1), lambda x, _, num_split: list(x.chunk(num_split, 1))),
    "lists-in-place": (
        "foreach_add_",
        lambda n: ([tensor(n), tensor(2, n)], [tensor(n), tensor(2, n)], 3),
        foreach_add_,
    ),
    "int-lists": ("slice", lambda n: (tensor(n, 9), [1], [2**63 - 1], [0], [2]), lambda x, *_: x[1::2]),
    "reshaped": ("block_mean", lambda n: (tensor(4 * n, 8), 4), lambda x, _: x.unflatten(0, (-1, 4)).mean(1)),
    "body": ("crc32", lambda n: (tensor(n, 9),), lambda x: torch.tensor([zlib.crc32(row) for row in x.numpy()])),
    "sorted": ("top_k", lambda n: (tensor(n, 9), 3), lambda x, k: tuple(x.topk(k))),
    "state": ("decay", lambda n: (tensor(n, 3), tensor(3)), decay),
    "absent": ("blend", lambda n: (tensor(n), None, 2.5), lambda x, _, gain, weights: -x * gain * weights[0]),
    "promoted": (
        "blend",
        lambda n: (tensor(n, 1), tensor(3, dtype=torch.float64), 4, 9.0, "plain"),
        lambda x, shift, *_, **__: ((x + shift) * 2).clamp(max=9).int(),
    ),
}
KEYWORDS = {
    "list-out": {"num_split": 3},
    "absent": {"weights": [0.5]},
    "promoted": {"weights": [0.5], "out_dtype": torch.int32},
}


def assert_same_effect(function, case, size):
    _, arguments, reference = CALLS[case]
    ours, theirs, keywords = arguments(size), arguments(size), KEYWORDS.get(case, {})
    torch.testing.assert_close(function(*ours, **keywords), reference(*theirs, **keywords))
    torch.testing.assert_close(ours[0], theirs[0])


@pytest.mark.parametrize("case", CALLS)
def test_it_matches_eager_pytorch(ops, case):
    assert_same_effect(getattr(ops, CALLS[case][0]), case, 37)


def test_an_operator_with_no_input_is_told_its_device(ops):
    torch.testing.assert_close(ops.filled([2, 3], torch.int32), torch.full((2, 3), 2, dtype=torch.int32))
    assert ops.filled([5], device="meta").is_meta
    assert set(torch.library.opcheck(ops.filled, ([2, 3],)).values()) == {"SUCCESS"}
    compiled = torch.compile(lambda x: x + ops.filled([3]), fullgraph=True, backend="aot_eager")
    torch.testing.assert_close(compiled(torch.ones(3)), torch.full((3,), 2.0))


@pytest.mark.parametrize("case", CALLS)
def test_it_passes_opcheck(ops, case):
    name, arguments, _ = CALLS[case]
    results = torch.library.opcheck(getattr(ops, name), arguments(7), KEYWORDS.get(case, {}))
    assert set(results.values()) == {"SUCCESS"}


@pytest.mark.parametrize("case", CALLS)
def test_one_compiled_graph_serves_every_size(ops, case):
    torch.compiler.reset()
    operator = getattr(ops, CALLS[case][0])
    compiled = torch.compile(lambda *args, **keywords: operator(*args, **keywords), fullgraph=True, backend="aot_eager")
    for size in (11, 13):  # the second makes the size a symbol
        assert_same_effect(compiled, case, size)
    with torch.compiler.set_stance("fail_on_recompile"):
        assert_same_effect(compiled, case, 50)


def test_the_default_compiler_takes_it(ops):
    def model(x):
        y = x + 1
        ops.log_(y)
        return ops.rms_norm(y, x[0])[0] * 2

    x = tensor(5, 40)
    torch.testing.assert_close(torch.compile(model, fullgraph=True)(x), rms_norm((x + 1).log(), x[0])[0] * 2)


def test_meta_tensors_give_shapes_and_dtypes(ops):
    y, rstd = ops.rms_norm(*(torch.empty(shape, dtype=torch.half, device="meta") for shape in ((3, 8), (8,))))
    assert (y.shape, y.dtype, rstd.shape, rstd.dtype, y.is_meta) == ((3, 8), torch.half, (3, 1), torch.float, True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda ops: ops.log(tensor(3), base=1.0), "Log: the call must satisfy: base == -1"),
        (lambda ops: ops.log(tensor(3).int()), "Log has no kernel for the dtypes"),
        (lambda ops: ops.rms_norm(tensor(3, 4), tensor(5)), "gamma must have the shape"),
        (lambda ops: ops.rms_norm(tensor(3, 4), tensor(4).half()), "aclnnCustomizeRmsNorm returned 161002: .*gamma"),
        (lambda ops: ops.rms_norm(tensor(3, 4), tensor(4).to("meta")), "on both cpu and meta"),
        (lambda ops: ops.log(tensor(3).requires_grad_()).sum().backward(), "not implemented"),
        (lambda ops: ops.log(tensor(3), scale=1e-60), "cannot hold 1e-60"),
        (lambda ops: ops.blend(tensor(3), None, 1, weights=[1e60]), "cannot hold 1e.60"),
        (lambda ops: ops.foreach_add([tensor(3).int()], [tensor(3).int()], 0.5), "161002: .*alpha"),
        (lambda ops: ops.foreach_add([tensor(3).int()], [tensor(3).int()], 2**32), "161002: .*alpha"),
        (lambda ops: ops.log_(tensor(1).expand(3)), "more than one element"),
    ],
)
def test_an_error_is_an_exception_and_the_next_call_works(ops, call, message):
    with pytest.raises(RuntimeError, match=message):
        call(ops)
    assert ops.log(torch.ones(2)).tolist() == [0, 0]


def test_an_update_counts_in_the_tensors_version(ops):
    x = tensor(3)
    before = x._version
    ops.log_(x)
    assert x._version > before


def through_the_update(ops, a):
    ops.log_(h := a * 1)
    return h


def through_a_view(ops, a):
    ops.log_((h := a * 1)[1:])
    return h


def through_a_list(ops, a):
    ops.foreach_add_([tensor(3), h := a * 1], [tensor(3), tensor(3)], 2)
    return h


def into_the_state(ops, a):
    ops.decay(state := tensor(3), a)
    return state + a


def beside_the_state(ops, a):
    return ops.decay(tensor(3), a) + a


def over_a_saved_tensor(ops, a):
    product = a * (factor := tensor(3) * 2)
    ops.log_(factor)
    return product


def out_of_place(ops, a):
    return ops.foreach_add([tensor(3)], [a], 2)[0] + a


@pytest.mark.filterwarnings("ignore:Error detected in")
@pytest.mark.parametrize("backend", [None, "aot_eager"])
@pytest.mark.parametrize(
    "model",
    [
        through_the_update,
        through_a_view,
        through_a_list,
        into_the_state,
        beside_the_state,
        over_a_saved_tensor,
        out_of_place,
    ],
)
def test_a_gradient_that_would_be_wrong_is_an_error(ops, model, backend, monkeypatch):
    torch.compiler.reset()
    values = torch.tensor([0.5, 1.0, 2.0])
    monkeypatch.setitem(globals(), "tensor", lambda _: values.clone())  # a generator cannot be compiled
    function = torch.compile(model, fullgraph=True, backend=backend) if backend else model
    a = values.clone().requires_grad_()
    with torch.no_grad():
        expected = function(ops, a)
    torch.testing.assert_close(model(ops, a), expected)  # the forward pass alone needs no gradient
    with pytest.raises(RuntimeError, match=r"is not implemented|modified by an inplace operation"):
        torch.autograd.grad(function(ops, a).sum(), a, allow_unused=True)


def test_a_leaf_is_updated_only_without_gradients(ops):
    leaf = torch.ones(2, requires_grad=True)
    with pytest.raises(RuntimeError, match="leaf"):
        ops.log_(leaf)
    assert leaf.tolist() == [1, 1]
    with torch.no_grad():
        ops.log_(leaf)
    assert (leaf.tolist(), leaf.is_leaf) == ([0, 0], True)


@pytest.mark.filterwarnings("ignore:.*torch.jit.script.*")
@pytest.mark.parametrize("name", ["log", "log_"])
def test_forward_mode_is_an_error(ops, name):
    with torch.autograd.forward_ad.dual_level(), pytest.raises(RuntimeError, match="forward AD"):
        getattr(ops, name)(torch.autograd.forward_ad.make_dual(tensor(3), tensor(3)))


def test_a_function_gives_an_update_its_gradient(ops):
    class Log(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            context.old = x.clone()
            ops.log_(x)
            context.mark_dirty(x)
            return x

        @staticmethod
        def backward(context, gradient):
            return gradient / context.old

    a = tensor(3).requires_grad_()
    Log.apply(a * 1).sum().backward()
    torch.testing.assert_close(a.grad, 1 / a.detach())


def test_an_empty_tensor_gives_an_empty_one(ops):
    assert ops.log(tensor(0, 3)).shape == (0, 3)


def test_the_example_selects_the_blocks_that_pytorch_selects(ops):
    assert runpy.run_path(str(HERE.parents[1] / "examples/select_kv_blocks.py"))["main"]("demo_ops") == 0
