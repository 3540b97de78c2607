"""Holds each elementwise formula to PyTorch. The golden reads the same formula as the kernel, so it cannot."""

import itertools

import numpy as np
import pytest

from opgen.dtypes import DType
from opgen.formula import analyse
from opgen.resources import CATALOGUE
from opgen.spec.finding import specs_in
from opgen.spec.loader import load_spec
from opgen.spec.signatures import signatures
from opgen.verify.forms import has_lists
from opgen.verify.golden import InvalidCall, convert, describe, evaluate, plan_call
from opgen.verify.golden.casts import float_info, is_inexact, precise
from opgen.verify.golden.points import same_precision
from opgen.verify.sizes import Setting, Solver

torch = pytest.importorskip("torch")
functional, aten = torch.nn.functional, torch.ops.aten
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def is_integer(x):
    return not (x.is_floating_point() or x.is_complex() or x.dtype == torch.bool)


def zero_for_zero_divisor(function):
    """PyTorch raises where opgen's integers give 0."""
    return lambda a, b: torch.where(b == 0, 0, function(a, b + (b == 0))) if is_integer(a) else function(a, b)


def dividing(rounding):
    return zero_for_zero_divisor(lambda a, b: torch.div(a, b, rounding_mode=rounding if is_integer(a) else None))


def gradient(function):
    def backward(dy, x, **attrs):
        x = x.clone().requires_grad_()
        return torch.autograd.grad(function(x, **attrs), x, dy)[0]

    return backward


def complex_mul_add(*parts):
    a, b, c = (torch.complex(*parts[at : at + 2]) for at in (0, 2, 4))
    return torch.view_as_real(a * b + c).unbind(-1)


def adam_w(var, grad, m, v, step, top=None, **options):
    var = var.clone()
    var.grad = grad
    optimizer = torch.optim.AdamW([var], **options)
    state = {"step": torch.tensor(step - 1.0, dtype=var.dtype), "exp_avg": m.clone(), "exp_avg_sq": v.clone()}
    optimizer.state[var] = state | ({} if top is None else {"max_exp_avg_sq": top.clone()})
    optimizer.step()
    return var, state["exp_avg"], state["exp_avg_sq"]


def apply_adam_w(var, grad, m, v, lr, beta1, beta2, weight_decay, epsilon, step, maximize):
    updated = adam_w(var, grad, m, v, step, lr=lr, betas=(beta1, beta2), weight_decay=weight_decay, eps=epsilon)[0]
    # cann-bench's maximize reverses the whole update, where PyTorch's negates the gradient.
    return 2 * var - updated if maximize else updated


def apply_adam_w_state(var, m, v, power1, power2, lr, decay, beta1, beta2, epsilon, grad, top, **flags):
    options = {"lr": lr.item(), "betas": (beta1.item(), beta2.item()), "weight_decay": decay.item()}
    return adam_w(var, grad, m, v, 3, top, eps=epsilon.item(), **options, **flags)


SAME_NAME = "abs add atan atan2 atanh bitwise_and bitwise_xor ceil cos erf erfc expm1 floor greater lerp less log1p"
SAME_NAME += " logical_and maximum minimum mul neg not_equal pow relu round rsqrt selu sigmoid signbit sin sqrt square"
SAME_NAME += " tanh"
ACTIVATIONS = {
    "elu": functional.elu,
    "gelu": functional.gelu,
    "hard_sigmoid": functional.hardsigmoid,
    "hard_swish": functional.hardswish,
    "hardtanh": functional.hardtanh,
    "leaky_relu": functional.leaky_relu,
    "log_sigmoid": functional.logsigmoid,
    "mish": functional.mish,
    "relu": functional.relu,
    "silu": functional.silu,
    "softplus": functional.softplus,
    "softshrink": functional.softshrink,
}
SELU_ALPHA, SELU_SCALE = 1.6732632423543772, 1.0507009873554805
REFERENCES = {
    **{name: getattr(torch, name) for name in SAME_NAME.split()},
    **ACTIVATIONS,
    **{f"{name}_grad": gradient(function) for name, function in ACTIVATIONS.items()},
    "addcdiv": lambda x, a, b, value: torch.addcdiv(x, a, b, value=value.item()),
    "addcmul": lambda x, a, b, value: torch.addcmul(x, a, b, value=value.item()),
    "apply_adam_w": apply_adam_w,
    "apply_adam_w_state": apply_adam_w_state,
    "cast": lambda x, dst_type: x.to(getattr(torch, dst_type)),
    "clip_by_value": lambda x, low, high: x.clamp(max=high).clamp(min=low),
    "complex_mul_add": complex_mul_add,
    "div": dividing("floor"),
    "div_no_nan": lambda a, b: torch.where(b == 0, 0, dividing("trunc")(a, b)),
    "dropout_do_mask": lambda x, keep, p: (x / (1 - p)).masked_fill(~keep, 0),
    "equal": torch.eq,
    "exp": lambda x, base, scale, shift: torch.pow(np.e if base == -1 else base, x * scale + shift),
    "floor_div": zero_for_zero_divisor(torch.floor_divide),
    "floor_mod": zero_for_zero_divisor(torch.remainder),
    "is_finite": torch.isfinite,
    "is_nan": torch.isnan,
    "log": lambda x, base, scale, shift: torch.log(x * scale + shift) / (1 if base == -1 else np.log(base)),
    "masked_scale": lambda x, mask, scale: x * mask * scale,
    "muls": lambda x, value: x * value,
    "real_div": dividing("trunc"),
    "select_v2": torch.where,
    "selu_grad": lambda dy, y: aten.elu_backward(dy, SELU_ALPHA, SELU_SCALE, 1, True, y),
    "sigmoid_grad": lambda y, dy: aten.sigmoid_backward(dy, y),
    "sign": lambda x: torch.where(x.isnan(), x, x.sign()),  # PyTorch gives 0 for NaN
    "squared_difference": lambda a, b: (a - b).square(),
    "sub": lambda a, b: a != b if a.dtype == torch.bool else a - b,
    "tanh_grad": lambda y, dy: aten.tanh_backward(dy, y),
    "trunc_divs": lambda x, divisor: torch.div(x, divisor, rounding_mode="trunc"),
}

# The powers are those of step 2, exactly in every dtype.
FIXED = {"apply_adam_w_state": {"beta1": 0.5, "beta1_power": 0.25, "beta2": 0.75, "beta2_power": 0.5625}}
EDGES = [0.0, -0.0, 0.5, -0.5, 1, -1, 2.5, 3, -3, 1e-8, -1e-8, 1e-3, -16.619, 20, -20, 50, -50, 100, -100, 1e4, -1e4]
NOT_FINITE = [np.inf, -np.inf, np.nan]


def is_elementwise(spec):
    return not (spec.body or spec.ranks or has_lists(spec) or analyse(spec).is_structural)


SPECS = {path.stem: path for path in specs_in(CATALOGUE) if is_elementwise(load_spec(path))}


def attr_sets(spec):
    """The defaults, then each attr changed in turn."""
    free = {name: attr for name, attr in spec.attrs.items() if attr.type != "dtype"}
    defaults = {name: 1.5 if attr.default is None else attr.default for name, attr in free.items()}
    yield defaults
    for name, attr in free.items():
        for value in {"float": (0.25, 2.0), "int": (3,), "bool": (True,), "str": attr.choices[1:]}[attr.type]:
            yield defaults | {name: value}


def ordinary_inputs(name, spec, signature, attrs):
    generator = np.random.default_rng(0)
    inputs = {}
    for key, info in Solver(spec).literal(signature, Setting(attrs), (500,)).inputs.items():
        shape = info.shape
        dtype = signature.dtype_of(spec.inputs[key])
        low, high = spec.tests.ranges.get(key, (-6, 6))
        values = generator.uniform(low, high, shape) + (1j * generator.uniform(low, high, shape))
        if key in FIXED.get(name, ()):
            values = np.full(shape, FIXED[name][key])
        inputs[key] = np.asarray(values).real > 0 if dtype is DType.BOOL else convert(np.asarray(values), dtype)
    return inputs


def plan(spec, signature, inputs, attrs):
    return plan_call(spec, {key: describe(values) for key, values in inputs.items()}, attrs, signature)


def reference(name, call, inputs):
    def tensor(values):
        # PyTorch has hardly any operators for the wide unsigned types.
        wide_unsigned = values.dtype.kind == "u" and values.itemsize > 1
        return torch.tensor(values.astype("int64") if wide_unsigned else precise(values, describe(values).dtype))

    results = REFERENCES[name](*map(tensor, inputs.values()), **call.attrs)
    results = results if isinstance(results, tuple) else (results,)
    return {
        output: convert((result.float() if result.dtype == torch.bfloat16 else result).numpy(), info.dtype)
        for (output, info), result in zip(call.outputs.items(), results, strict=True)
    }


def assert_close(found, wanted, ulps, atol, context):
    for output, values in wanted.items():
        dtype = describe(values).dtype
        pair = precise(found[output], dtype), precise(values, dtype)
        if is_inexact(dtype):
            rtol = max(float(float_info(dtype).eps), ulps * float(float_info(dtype.widened).eps))
            floor = max(atol, float(float_info(dtype).smallest_subnormal))
            np.testing.assert_allclose(*pair, rtol, floor, err_msg=context)
        else:
            np.testing.assert_array_equal(*pair, err_msg=context)


@pytest.mark.parametrize("name", SPECS)
def test_formula_means_what_pytorch_means(name):
    assert name in REFERENCES, f"add a PyTorch reference for {name}"
    spec = load_spec(SPECS[name])
    compared = set()
    for signature, attrs in itertools.product(signatures(spec), attr_sets(spec)):
        inputs = ordinary_inputs(name, spec, signature, attrs)
        try:
            call = plan(spec, signature, inputs, attrs)
        except InvalidCall as refusal:
            assert refusal.kind == "require"
            continue
        atol = 1e-12 if signature.bindings and signature.bindings[0][1].size > 4 else 1e-6
        assert_close(evaluate(call, inputs), reference(name, call, inputs), 8, atol, f"{signature} {attrs}")
        compared.add(signature)
    assert compared == set(signatures(spec))


def edge_inputs(spec):
    """For an operator of one or two float tensors: the float32 signature, and every combination of edge values."""
    signature = next((s for s in signatures(spec) if all(d is DType.FLOAT32 for _, d in s.bindings)), None)
    plain = all(tensor.dtype == "T" and not tensor.scalar for tensor in spec.inputs.values())
    if signature is None or not plain or len(spec.inputs) > 2:
        return None
    return signature, {
        key: grid.reshape(-1).astype("float32")
        for key, grid in zip(spec.inputs, np.meshgrid(*[EDGES + NOT_FINITE] * len(spec.inputs)), strict=True)
    }


EDGE_CASES = {name: case for name, path in SPECS.items() if (case := edge_inputs(load_spec(path)))}


@pytest.mark.parametrize("name", EDGE_CASES)
def test_formula_is_sound_in_float32(name):
    """Boundaries, tails and special values come out as PyTorch's do in float64, with every step in float32."""
    spec = load_spec(SPECS[name])
    signature, inputs = EDGE_CASES[name]
    if name.endswith("_grad"):
        # PyTorch's own gradients at infinity and NaN are accidents of its formulas.
        finite = np.isfinite(list(inputs.values())).all(axis=0)
        inputs = {key: values[finite] for key, values in inputs.items()}
    defaults = next(attr_sets(spec))
    for attrs in [defaults] + [defaults | {key: c} for key, attr in spec.attrs.items() for c in attr.choices[1:]]:
        call = plan(spec, signature, inputs, attrs)
        # PyTorch's Gelu cancels to nothing in the tail, even in float64.
        atol = 1e-11 if name.startswith("gelu") else 1e-37
        assert_close(same_precision(call, inputs), reference(name, call, inputs), 64, atol, str(attrs))
