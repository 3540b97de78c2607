"""Holds each catalogue operator with reductions or views, as compiled, to PyTorch in float64."""

import numpy as np
import pytest

import opgen
from opgen.formula import analyse
from opgen.resources import CATALOGUE
from opgen.spec.finding import specs_in
from opgen.spec.loader import load_spec
from opgen.verify.forms import has_lists
from opgen.verify.golden import groups_input

torch = pytest.importorskip("torch")
functional = torch.nn.functional

from tests.catalogue import references  # noqa: E402

SHAPE = (3, 4, 6, 20)
AXES = [{"axes": (-1,)}, {"axes": (0, 2), "keep_dims": True}, {"axes": ()}]
DIMS = [{"dim": -1}, {"dim": 1}]


def over_axes(function):
    return lambda x, axes, keep_dims=False: function(x, dim=axes or tuple(range(x.ndim)), keepdim=keep_dims)


def product(x, dim, keepdim):
    for axis in dim:
        x = x.prod(axis, keepdim=True)
    return x if keepdim else x.squeeze(dim)


def rms_norm(x, gamma, epsilon):
    return functional.rms_norm(x, gamma.shape, gamma, epsilon), torch.rsqrt(x.square().mean(-1, True) + epsilon)


def quantised(x):
    scale = x.abs().amax(-1) / 127
    return torch.round(x / scale[..., None]), scale


def add_rms_norm_dynamic_quant(x1, x2, gamma, epsilon):
    y, scale = quantised(rms_norm(x1 + x2, gamma, epsilon)[0])
    return y, x1 + x2, scale


def dequant_swiglu_quant(x, weight_scale, activation_scale, quant_scale, activate_left):
    left, right = (x * weight_scale * activation_scale[:, None]).chunk(2, -1)
    return quantised((functional.silu(left) * right if activate_left else left * functional.silu(right)) * quant_scale)


def rotary(query, key, cos, sin, layout, **attrs):
    """As a product of complex numbers."""
    turn = torch.complex(cos, sin)[:, None] if layout == 0 else torch.complex(cos, sin)

    def rotated(x):
        if attrs["rotaryMode"] == "interleaved":
            return torch.view_as_real(torch.view_as_complex(x.unflatten(-1, (-1, 2))) * turn).flatten(-2)
        turned = torch.complex(*x.chunk(2, -1)) * turn
        return torch.cat([turned.real, turned.imag], -1)

    return rotated(query), rotated(key)


def split_qkv_rms_norm_rope(qkv, cos_sin, q_weight, k_weight, q_hidden_size, kv_hidden_size, eps):
    q, k, v = qkv.split([q_hidden_size, kv_hidden_size, kv_hidden_size], -1)
    q, k = (
        functional.rms_norm(x.unflatten(-1, (-1, len(weight))), weight.shape, weight, eps)
        for x, weight in ((q, q_weight), (k, k_weight))
    )
    q, k = rotary(q, k, *cos_sin.chunk(2, -1), layout=0, rotaryMode="half")
    return q.flatten(1), k.flatten(1), v


def partial_rotary_mul(x, cos, sin, mode, partial_slice):
    part = x[..., slice(*partial_slice)]
    pairs = part.unflatten(-1, (-1, 2)) if mode else part.unflatten(-1, (2, -1)).mT
    turned = torch.view_as_real(torch.view_as_complex(pairs.contiguous()) * 1j)
    return x.slice_scatter(part * cos + (turned if mode else turned.mT).flatten(-2) * sin, -1, *partial_slice)


def batch_norm(x, weight, bias, mean, variance, training, momentum, epsilon):
    y, *saved = torch.native_batch_norm(x, weight, bias, mean, variance, training, momentum, epsilon)
    return y, mean, variance, *(saved if training else (mean, torch.rsqrt(variance + epsilon)))


def ge_glu(x, dim, approximate="none"):
    value, gate = x.chunk(2, dim)
    return value * functional.gelu(gate, approximate=approximate)


def swi_glu(x, dim):
    gate, value = x.chunk(2, dim)
    return functional.silu(gate) * value


# The reference, the inputs' shapes, and the attrs of each call.
REFERENCES = {
    "reduce_sum": (over_axes(torch.sum), [SHAPE], AXES),
    "reduce_mean": (over_axes(torch.mean), [SHAPE], AXES),
    "reduce_max": (over_axes(torch.amax), [SHAPE], AXES),
    "reduce_min": (over_axes(torch.amin), [SHAPE], AXES),
    "reduce_prod": (over_axes(product), [(3, 2, 2, 3)], AXES),
    "reduce_all": (over_axes(torch.all), [(2, 30, 2, 2)], AXES),
    "reduce_any": (over_axes(torch.any), [(2, 30, 2, 2)], AXES),
    "log_sum_exp": (over_axes(torch.logsumexp), [SHAPE], AXES[:2]),
    "arg_max": (torch.argmax, [SHAPE], [*DIMS, {"dim": 0, "keepdim": True}]),
    "arg_min": (torch.argmin, [SHAPE], [*DIMS, {"dim": 0, "keepdim": True}]),
    "softmax": (torch.softmax, [SHAPE], DIMS),
    "sort": (lambda x, **attrs: tuple(x.sort(stable=True, **attrs)), [SHAPE], [*DIMS, {"dim": 1, "descending": True}]),
    "top_k": (lambda x, **attrs: tuple(x.topk(**attrs)), [SHAPE], [{"k": 5}, {"k": 2, "dim": 1, "largest": False}]),
    "log_softmax": (torch.log_softmax, [SHAPE], DIMS),
    "softmax_grad": (lambda y, dy, dim: torch.ops.aten._softmax_backward_data(dy, y, dim, y.dtype), [SHAPE] * 2, DIMS),
    "rms_norm": (rms_norm, [SHAPE, (20,)], [{"epsilon": 0.25}]),
    "add_rms_norm": (
        lambda a, b, gamma, epsilon: (*rms_norm(a + b, gamma, epsilon), a + b),
        [SHAPE, SHAPE, (20,)],
        [{"epsilon": 0.25}],
    ),
    "layer_norm": (
        lambda x, gamma, beta, normalized_shape, epsilon: torch.native_layer_norm(
            x, normalized_shape, gamma, beta, epsilon
        ),
        [SHAPE, (6, 20), (6, 20)],
        [{"normalized_shape": (6, 20), "epsilon": 0.25}],
    ),
    "group_norm": (
        lambda x, gamma, beta, num_groups, epsilon: functional.group_norm(x, num_groups, gamma, beta, epsilon),
        [SHAPE, (4,), (4,)],
        [{"num_groups": groups, "epsilon": 0.25} for groups in (1, 2, 4)],
    ),
    "cosine_similarity": (functional.cosine_similarity, [SHAPE] * 2, [*DIMS, {"dim": 1, "eps": 2.0}]),
    "swi_glu": (swi_glu, [SHAPE], DIMS),
    "ge_glu": (ge_glu, [SHAPE], [*DIMS, {"dim": 2, "approximate": "tanh"}]),
    "dynamic_quant": (quantised, [SHAPE], [{}]),
    "add_rms_norm_dynamic_quant": (add_rms_norm_dynamic_quant, [SHAPE, SHAPE, (20,)], [{"epsilon": 0.25}]),
    "dequant_swiglu_quant": (
        dequant_swiglu_quant,
        [(9, 40), (1, 40), (9,), (1, 20)],
        [{"activate_left": left} for left in (False, True)],
    ),
    "apply_rotary_pos_emb": (
        rotary,
        [(2, 5, 5, 12), (2, 5, 5, 12), (5, 6), (5, 6)],
        [{"layout": layout, "rotaryMode": mode} for layout in (0, 1) for mode in ("half", "interleaved")],
    ),
    "split_qkv_rms_norm_rope": (
        split_qkv_rms_norm_rope,
        [(7, 96), (7, 12), (12,), (12,)],
        [{"q_hidden_size": 48, "kv_hidden_size": 24, "eps": 0.25}],
    ),
    "inplace_partial_rotary_mul": (
        partial_rotary_mul,
        [SHAPE, (3, 4, 1, 12), (3, 4, 1, 12)],
        [{"mode": mode, "partial_slice": bounds} for mode in (0, 1) for bounds in ((0, 12), (5, 17))],
    ),
    "batch_norm": (
        batch_norm,
        [SHAPE, *[(4,)] * 4],
        [{"training": training, "momentum": 0.25, "epsilon": 0.125} for training in (True, False)],
    ),
    "tile": (lambda x, multiples: x.tile(multiples), [(3, 1, 5)], [{"multiples": m} for m in ((2, 3), (2, 1, 4, 3))]),
    "roll": (
        torch.roll,
        [SHAPE],
        [{"shifts": (7,)}, {"shifts": (-1,), "dims": (2,)}, {"shifts": (1, -27, 4, 2), "dims": (0, -1, 2, 0)}],
    ),
    "block_mean": (lambda keys, block_size: functional.avg_pool2d(keys, (block_size, 1)), [SHAPE], [{"block_size": 3}]),
    "block_score": (lambda means, query: torch.einsum("...bd,...d->...b", means, query), [SHAPE, (3, 4, 20)], [{}]),
}


REFERENCES |= {
    "transpose": (lambda x, perm: x.permute(perm), [SHAPE], [{"perm": (2, 0, 3, 1)}]),
    "slice": (
        lambda x, **_: x[..., 1:-2:3],
        [SHAPE],
        [{"begin": [1], "end": [-2], "steps": [3], "axes": [-1]}],
    ),
}
LIST_REFERENCES = {
    "add_n": (lambda x: sum(x), {}),
    "concat_d": (lambda x: torch.cat(x, -2), {"concat_dim": -2}),
    "foreach_add": (lambda a, b, alpha: torch._foreach_add(a, b, alpha=alpha), {}),
    "foreach_addcdiv_scalar": (torch._foreach_addcdiv, {}),
    "foreach_norm": (lambda x: torch._foreach_norm(x, 3), {"scalar": 3}),
    "pack": (lambda x: torch.stack(x, -1), {"axis": -1}),
    "split": (lambda x: x.chunk(4, 3), {"split_dim": 3, "num_split": 4}),
    "unpack": (lambda x: x.unbind(1), {"axis": 1}),
}
SPECS = {path: load_spec(path) for path in specs_in(CATALOGUE)}
# PyTorch has nothing like those with groups or ranks. A body has its own test, and so have these.
APART = ("rms_norm_grad", "layer_norm_grad", "dynamic_quant_fp8", *references.REFERENCES)
PLAIN = [path for path, spec in SPECS.items() if not (has_lists(spec) or groups_input(spec) or spec.ranks or spec.body)]


@pytest.mark.parametrize("name", LIST_REFERENCES)
def test_list_operator_means_what_pytorch_means(name):
    reference, attrs = LIST_REFERENCES[name]
    generator = torch.Generator().manual_seed(0)

    def argument(tensor):
        members = [torch.rand(SHAPE, generator=generator) + 0.5 for _ in range(3)]
        return members if tensor.list else 1.5 if tensor.scalar else members[0]

    with opgen.load(CATALOGUE / f"{name}.yaml") as operator:
        inputs = [argument(tensor) for tensor in operator.spec.inputs.values()]
        arrays = [[x.numpy() for x in each] if isinstance(each, list) else np.asarray(each) for each in inputs]
        np.testing.assert_allclose(operator(*arrays, **attrs), np.array(reference(*inputs)), 1e-5)


@pytest.mark.parametrize(
    "path",
    [path for path in PLAIN if analyse(SPECS[path]).is_structural and path.stem not in APART],
    ids=lambda path: path.stem,
)
def test_operator_means_what_pytorch_means(path):
    reference, shapes, calls = REFERENCES[path.stem]
    generator = np.random.default_rng(0)
    with opgen.load(path) as operator:
        choices = operator.spec.dtypes["T"].choices if operator.spec.dtypes else ()
        inputs = []
        for (name, tensor), shape in zip(operator.spec.inputs.items(), shapes, strict=True):
            dtype = ("float32" if "float32" in choices else "float16") if tensor.dtype == "T" else tensor.dtype
            values = generator.uniform(*operator.spec.tests.ranges.get(name, (-2, 2)), shape)
            inputs.append(values > 0 if dtype == "bool" else values.astype(str(dtype)))
        for attrs in calls:
            wanted = reference(*(torch.tensor(x if x.dtype == bool else x.astype(np.float64)) for x in inputs), **attrs)
            wanted = wanted if isinstance(wanted, tuple) else (wanted,)
            for found, expected in zip(operator.run(*map(np.copy, inputs), **attrs).outputs, wanted, strict=True):
                assert found.shape == expected.shape
                rtol = 1e-3 if found.dtype == np.float16 else 1e-5
                np.testing.assert_allclose(found.astype(np.float64), expected.numpy(), rtol, 1e-5, err_msg=str(attrs))


def drawn(*shapes):
    generator = torch.Generator().manual_seed(0)
    return [torch.randn(shape, generator=generator).double() for shape in shapes]


def assert_gives(name, inputs, wanted, **attrs):
    """In float32."""

    def array(x):
        return list(map(array, x)) if isinstance(x, list | tuple) else x.detach().float().numpy()

    with opgen.load(CATALOGUE / f"{name}.yaml") as operator:
        for found, expected in zip(operator.run(*array(inputs), **attrs).outputs, array(wanted), strict=True):
            np.testing.assert_allclose(found, expected, 1e-5, 1e-5, strict=True)


def test_rms_norm_grad_is_what_autograd_gives():
    dy, x, gamma = (each.requires_grad_() for each in drawn(SHAPE, SHAPE, 20))
    y, rstd = rms_norm(x, gamma, 0.25)
    assert_gives("rms_norm_grad", (dy, x, rstd, gamma), torch.autograd.grad(y, (x, gamma), dy))


def test_layer_norm_grad_is_what_autograd_gives():
    dy, x, gamma, beta = (each.requires_grad_() for each in drawn(SHAPE, SHAPE, 20, 20))
    y, mean, rstd = torch.native_layer_norm(x, (20,), gamma, beta, 0.25)
    assert_gives("layer_norm_grad", (dy, x, rstd, mean, gamma), torch.autograd.grad(y, (x, gamma, beta), dy))


@pytest.mark.parametrize(
    ("layout", "query", "key"), [(0, (2, 5, 4, 12), (2, 5, 2, 12)), (1, (2, 4, 5, 12), (2, 1, 5, 12))]
)
def test_rotary_takes_fewer_key_heads(layout, query, key):
    inputs = drawn(query, key, (5, 6), (5, 6))
    for mode in ("half", "interleaved"):
        wanted = rotary(*inputs, layout, rotaryMode=mode)
        assert_gives("apply_rotary_pos_emb", inputs, wanted, layout=layout, rotaryMode=mode)


def test_attention_update_gives_the_attention_over_all_parts():
    scores, values = drawn((9, 50), (50, 24))
    parts = list(zip(scores.split([7, 30, 13], 1), values.split([7, 30, 13]), strict=True))
    inputs = [each.logsumexp(-1) for each, _ in parts], [each.softmax(-1) @ own for each, own in parts]
    assert_gives("attention_update", inputs, (scores.softmax(-1) @ values, scores.logsumexp(-1)))


def test_foreach_gives_each_member_its_own_scalar():
    *members, scalars = drawn(SHAPE, 7, (5, 3), 3)
    with opgen.load(CATALOGUE / "foreach_mul_scalar_list.yaml") as operator:
        found = operator([each.float().numpy() for each in members], scalars.float().numpy())
    for member, expected in zip(found, torch._foreach_mul(members, scalars.tolist()), strict=True):
        np.testing.assert_allclose(member, expected.float().numpy(), 1e-6, strict=True)


def test_fp8_quantisation_rounds_as_pytorch_does():
    x = drawn(SHAPE)[0].half()
    scale = x.float().abs().amax(-1) / 448
    with opgen.load(CATALOGUE / "dynamic_quant_fp8.yaml") as operator:
        found, found_scale = operator(x.numpy())
    np.testing.assert_allclose(found_scale, scale.numpy(), 1e-6)
    wanted = (x.float() / torch.from_numpy(found_scale)[..., None]).to(torch.float8_e4m3fn)
    np.testing.assert_array_equal(found.astype(np.float32), wanted.float().numpy())
