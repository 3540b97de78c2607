"""ops-math's golden.py against opgen's own golden, for every function of the language and each number rule."""

import numpy as np
import pytest

from opgen.formula import analyse
from opgen.formula.calls import CALLS
from opgen.formula.functions import FUNCTIONS, Rule
from opgen.formula.operator import Operator
from opgen.package.golden_functions import DEFINITIONS
from opgen.package.golden_source import golden_source
from opgen.spec.loader import parse_spec
from opgen.verify.golden import as_members, describe, evaluate, members_of, numpy_dtype, plan_call

SPEC = """\
spec: 1
name: Subject
dtypes: {{T: [float16, bfloat16]}}
inputs:
  f: float32
  h: T
  i: int8
  b: bool
  s: {{dtype: T, scalar: true}}
  o: {{dtype: float32, optional: true}}
  w: {{dtype: float32, shape: "{shape}"}}
  {more}
outputs: {{y: {{dtype: float32, list: {is_list}}}}}
attrs:
  p: {{type: float, default: 0.1}}
  n: {{type: int, default: 3}}
  axes: {{type: ints, default: [1, 0]}}
  rank: {{type: int, value: f.ndim}}
  ratio: {{type: float, value: rank + 1}}
compute: |
  {formula}
"""
FLOATS = np.array([[0.1, -0.0, 0.75, -2.5], [1.0, 3.5, np.inf, np.nan]], np.float32)
INPUTS = {
    "f": FLOATS,
    "h": FLOATS.astype(np.float16),
    "i": np.array([[0, 1, -1, 2], [-7, 9, 127, -128]], np.int8),
    "b": FLOATS > 0.5,
    "s": np.array(0.1, np.float32),
    "o": None,
    "w": np.ones((3, 2, 3), np.float32),
}
MEMBERS = [np.arange(6, dtype=np.float32).reshape(2, 3), np.arange(3, dtype=np.float32).reshape(1, 3)]


def calls_of(name, function):
    """On tensors and on host numbers, of each kind that it takes."""
    operands = [("i", "i[::-1]"), ("i", "n"), ("n", "0"), ("-n", "n")]
    if function.rule is Rule.BITS:
        operands += [("b", "b[::-1]"), ("n > 1", "n > 5")]
    else:
        operands += [("f", "f[::-1]"), ("h", "p"), ("h", "-s"), ("-p", "0.0"), ("i", "0.5")]
    return [f"y = {name}({', '.join(each[: function.arity])}) + 0 * cast(b, float32)" for each in operands]


STRUCTURED = {
    "blocks": ["y = blocks(f, 2)", "y = sum(blocks(f, 5), axis=1)"],
    "where": ["y = where(b, i, n) * 100", "y = where(b, 1, 2)", "y = f * where(n > 5, axes[n], 2)"],
    "clip": ["y = clip(f, -1, p)", "y = clip(i, 0, n)"],
    "cast": ["y = cast(f * 100, int8)", "y = cast(f, bfloat16)", "y = cast(s, T) - s", "y = cast(n * 100, int8) + i"],
    "view": ["y = view(h, int32) & 255", "y = view(i, uint8)", "y = view(h[0], int16)"],
    "len": ["y = f * len(f) * len(axes)"],
    "range": ["y = sum(w, axis=range(1, n))", "y = sum(w, axis=range(n, step=2))", "y = f * (n * 99 in range(2**40))"],
    "split": ["a, c = split(f, 2, axis=1)\n  y = a - c", "y = split(f, 2)[1]", "y = stack(split(w, n) * 2)"],
    "unstack": ["y = concatenate(unstack(f, axis=1))"],
    "strided_slice": ["y = strided_slice(f, [3], [0], [-2], axes=[1])", "y = strided_slice(f, 0, 1, 1)"],
    "concatenate": ["y = concatenate((h, h), axis=1) == 0.1", "y = concatenate([i, f])"],
    "stack": ["y = stack((i, b), axis=-1)"],
    "reshape": ["y = reshape(h, shape=(*h.shape[:1], 2, -1)) > 0.1", "y = reshape(f, [8] + [1])"],
    "transpose": ["y = transpose(f)", "y = transpose(f, axes)"],
    "int": ["y = f * int(p * -25) + int(n > 1)"],
    "broadcast_to": ["y = broadcast_to(h, (n, 2, 4)) == 0.1", "y = broadcast_to(n, 2)"],
    "zeros": ["y = zeros((n, 4)) + f[0]", "y = zeros(4, dtype=int8) + 100 + i"],
    "full": ["y = full(2, n) // 2", "y = full((2, 4), fill_value=p, dtype=T)", "y = full(n, s)"],
    "expand_dims": ["y = expand_dims(f, axis=(0, -1))"],
    "squeeze": ["y = squeeze(f[:1, None])", "y = squeeze(f[:1, None], 1)"],
    "swapaxes": ["y = swapaxes(w, axis1=0, axis2=1)", "y = f.T + i.mT"],
    "flip": ["y = flip(f)", "y = flip(i, axis=-1) * 2"],
    "roll": ["y = roll(f, n)", "y = roll(f, shift=(1, n), axis=axes)"],
    "tile": ["y = tile(f, reps=(n, 1, 2))"],
    "repeat": ["y = repeat(f, 2)", "y = repeat(i, repeats=n, axis=0)"],
    **{name: [f"y = {name}(h)", f"y = {name}(i)", f"y = f * {name}(p)"] for name in ("relu", "silu")},
    "take": ["y = take(f, i)", "y = take(h, i[0], axis=-1) == 0.1", "y = take(f, n, 1)", "y = take(f, [1, -2], 0)"],
    "take_along_axis": ["y = take_along_axis(f, i)", "y = take_along_axis(f, i[0], axis=None)"],
    "arange": ["y = arange(n)", "y = arange(9, -n, -2, dtype=int8) * 50", "y = arange(p, n, 0.7, dtype=T)"],
    "pad": [
        "y = pad(f, n, constant_values=p)",
        "y = pad(i, [(0, 1), (n,)], mode='reflect')",
        "y = pad(f, axes, 'wrap')",
    ],
    "sliding_window_view": ["y = sliding_window_view(f, n, axis=1)", "y = sliding_window_view(i, (2, 2))"],
    "zip": ["y = pad(f, zip(axes, f.shape), mode='edge') * prod(w.shape[1:])"],
    "topk": ["t, y = topk(h, n)", "y = topk(f, 1, axis=0, largest=False)[0]"],
    "searchsorted": ["y = searchsorted(sort(f, None), h, side='right')", "y = searchsorted(i[1], f)"],
    **{name: [f"y = {name}(f)", f"y = {name}(i[0], k=1 - n)"] for name in ("tril", "triu")},
    **{name: [f"y = {name}(f)", f"y = {name}(b, 0, descending=True)"] for name in ("sort", "argsort")},
    **{
        name: [f"y = {name}(f, axis=1)", f"y = {name}(i)", f"y = {name}(b, 0)", f"y = {name}(s, -1)"]
        for name in ("cumsum", "cumprod", "cummax", "cummin")
    },
    "softplus": ["y = softplus(f * 10)", "y = softplus(i, beta=p, threshold=n)"],
    "gelu": ["y = gelu(f)", "y = gelu(h, approximate='tanh')"],
    **{
        name: [f"y = {name}(f, axis=0{more})", f"y = {name}(i)", f"y = {name}(f[:, :0], -1)", f"y = {name}(s, 0)"]
        for name, more in {
            "var": ", correction=1",
            "std": ", ddof=p",
            "softmax": "",
            "log_softmax": "",
            "logsumexp": ", keepdims=n",
        }.items()
    },
    **{
        name: [f"y = {name}(f, axis=0, keepdims=n)", f"y = {name}(i)", f"y = {name}(b, -1)", f"y = {name}(s, 0)"]
        for name in ("sum", "mean", "max", "min", "prod", "any", "all", "argmax", "argmin")
    },
}
RULES = [
    "y = (f == 0.1) + 2 * (h == 0.1) + 4 * (cast(h, float32) == 0.1) + 8 * (s == h) + 16 * (i < 300)",
    "y = (abs(h) == 0.1) + 2 * (-p == -h) + 4 * (max(h[:, :2]) == 3.5001) + 8 * (cast(abs(h), float32) == 0.1)",
    "y = (clip(h, 0, 1) == p) + 2 * (minimum(h, 0.3) == p) + 4 * (where(b, 0, h) == p) + 8 * (h * 1 == p)",
    "y = (h if n > 1 else 0) == p\n  y += 2 * ((abs(h) if n > 1 else f) == p) + 4 * equal(stack((h, -h)), p)",
    "y = abs(h)\n  y %= p",
    "y = (abs(h if T == float16 else f) == p) + 2 * (abs(f if T == float16 else h) == p)",
    "y = (i if n > 1 else f) * 100",
    "y = (h if n > 1 else f) == 0.1",
    "y = i * (100 if n > 1 else 0.5)",
    "y = i * (100 if T == float16 else 0.5)",
    "t = f + o\n  u = t[0] * 2\n  y = f if o is None else u",
    "t, u = f + o, f\n  y = u if o is None else t",
    "y = f + (1 / (n - 3) > 0) + (n and 7) + ~(n > 1) + (0 < p <= 1) + (n in axes) + (f.shape == [2, 4])",
    "y = f * ratio * 2 ** -1 * pi\n  y += e",
    "y = cast(i, uint64) & (2 ** 63 + 255)",
    "y = b + b + 1",
    "t = h\n  for k in range(n - 3):\n    t = t * 2\n  y = t == 0.1",
    "y = w\n  for k in range(1, n):\n    for j in range(k, -1, -1):\n      y[k] += y[j] * 0.5 ** k",
    "y = f[i[0], ..., None, i[1]] + f[:, i][[1, 0], 0, 0] + w[1, :, i[0]]",
    "t = h\n  t[:, i[0] // 2] = f * 3\n  y = t",
    "t = h\n  add.at(t, (slice(None), i[0] // 2), p)\n  maximum.at(t[:, 1:], (0, i), n)\n  y = t",
    "t = i\n  put_along_axis(t, i // 2, i, 1, reduce='multiply')\n  put_along_axis(t, i[0], 5, axis=None)\n  y = t",
    "t = f\n  t[0] = n\n  t[:, ::-2] += h[:, 1:3]\n  y = t + f",
    "t = i\n  u = t\n  t[1, 1] = f[0, 3]\n  y = t - u",
    "t, u = split(f, [n], axis=1)\n  r, c = t.shape\n  y = t + u * c",
    "y = reshape(f, [1] * n + [n * 2 for n in f.shape if n > 2] + [-1]) * n",
]
SHAPES = [
    "[N, 2, 3] if f.shape[:1] == (2,) else [N, 1]",
    "[N] if [*axes, n] == range(n) or p * 2 > 1 else [..., N]",
    "[...D, N, ...D]",
    "[*w.shape[:rank], N]",
]
ON_LISTS = [
    "y = x / x.shape[0] * len(x)",
    "t = sum(x, axis=0)\n  y = t - max(concatenate(x))",
    "y = split(f, 2)",
    "t = unstack(w)\n  y = t[::2, ...] + split(w, n)[None] + split(f, [n])[0][0, 0]",
    "y = split(f, axes, axis=1)",
    "y = x.T * unstack(f[:, 0]) + f[1, 1]",
    "y = x\n  y[0, 1:] += len(x)\n  y[0, 0] = x[0, 1]",
    "y = abs(cast(x / 10, T)) == p",
    "y = x[0] * 0\n  for k in range(x.shape[0]):\n    y = y * len(x) + x[k]",
    "y = x[:, i[0]]\n  add.at(y, (0, i), cumsum(x)[1])",
    "t, u = topk(x, 2)\n  y = t + x[0, u]",
]


def assert_goldens_agree(formula, shape="[...]", is_list=False):
    more = "x: {dtype: float32, list: true}" * is_list
    file = parse_spec(SPEC.format(formula=formula, shape=shape, more=more, is_list=str(is_list).lower()))
    assert not file.problems
    spec, names = file.spec, {}
    exec(golden_source(Operator(file.path, spec, analyse(spec), {})), names)
    arrays = {name: array for name, array in INPUTS.items() if array is not None} | as_members("x", MEMBERS * is_list)
    call = plan_call(spec, {name: describe(array) for name, array in arrays.items()})
    expected = evaluate(call, arrays)
    expected = members_of("y", expected) if is_list else [expected["y"]]
    actual = names["subject_golden"](
        *INPUTS.values(),
        *[MEMBERS] * is_list,
        input_dtypes=[numpy_dtype(call.signature.dtype_of(each)).name for each in spec.inputs.values()],
        output_dtypes=["float32"],
        output_ori_shapes=[[each.shape for each in expected] if is_list else expected[0].shape],
    )
    for ours, theirs in zip(actual if is_list else [actual], expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-6, err_msg=formula, strict=True)


def test_it_knows_every_function_that_ops_math_can_have():
    assert DEFINITIONS.keys() == CALLS.keys() - {"all_reduce"} | {"groups"}


@pytest.mark.parametrize("name", sorted(CALLS.keys() - {"all_reduce"}))
def test_a_function_gives_what_opgens_golden_gives(name):
    for formula in calls_of(name, FUNCTIONS[name]) if name in FUNCTIONS else STRUCTURED[name]:
        assert_goldens_agree(formula)


@pytest.mark.parametrize("formula", RULES)
def test_it_follows_the_rules_of_the_language(formula):
    assert_goldens_agree(formula)


@pytest.mark.parametrize("shape", SHAPES)
def test_it_binds_the_dims_of_any_pattern(shape):
    assert_goldens_agree("y = f / N", shape)


@pytest.mark.parametrize("formula", ON_LISTS)
def test_each_member_of_a_list_has_its_own_shape(formula):
    assert_goldens_agree(formula, is_list=True)
