"""The golden against numpy itself, which runs the same text as Python."""

import numpy as np
import pytest

from opgen.dtypes import DType
from opgen.spec.model import Attr, Spec, Tensor
from opgen.verify.golden import InvalidCall, TensorInfo, as_members, describe, ends_from, evaluate, plan_call
from opgen.verify.golden.ranks import on_rank
from opgen.verify.judge import judge

RANDOM = np.random.default_rng(0)
X, A, B, V = (RANDOM.integers(1, 99, shape).astype(np.float32) for shape in ((4, 6, 10), (3, 10), (5, 10), (10,)))
ATTRS = {"n": 3, "back": -2}


def spec_of(formula, inputs, outputs, **tensors):
    """`outputs` are float32. `tensors` has the keys of any tensor that needs more."""
    given = {
        name: {"dtype": describe(each[0] if isinstance(each, list) else each).dtype, "list": isinstance(each, list)}
        for name, each in inputs.items()
    }
    made = {name: {"dtype": DType.FLOAT32} for name in outputs}
    return Spec.model_construct(
        name="Case",
        inputs={name: Tensor.model_construct(**keys | tensors.get(name, {})) for name, keys in given.items()},
        outputs={name: Tensor.model_construct(**keys | tensors.get(name, {})) for name, keys in made.items()},
        attrs={name: Attr(type="int", default=value) for name, value in ATTRS.items()},
        compute=formula,
    )


def flattened(tensors):
    arrays = {}
    for name, each in tensors.items():
        arrays |= as_members(name, each) if isinstance(each, list) else {name: each}
    return arrays


def planned(spec, inputs, ends=None):
    arrays = flattened(inputs)
    return plan_call(spec, {name: describe(array) for name, array in arrays.items()}, ends=ends), arrays


def assert_gives(call, arrays, expected):
    """The values are right, and the bounds admit numpy's float32 but not a slightly larger result."""
    before = {name: array.copy() for name, array in arrays.items()}
    actual = {name: np.array(each, np.float32) for name, each in flattened(expected).items()}
    for name, found in evaluate(call, arrays).items():
        np.testing.assert_allclose(found, actual[name], rtol=1e-5, strict=True)
    assert actual.keys() == call.outputs.keys()
    assert judge(call, arrays, actual).passed
    wrong = {name: np.array(each * np.float32(1.0001)) for name, each in actual.items()}
    assert judge(call, arrays, wrong).wrong == sum(np.count_nonzero(np.isfinite(e) & (e != 0)) for e in actual.values())
    assert all(np.array_equal(arrays[name], before[name]) for name in arrays)


@pytest.mark.parametrize(
    "formula",
    [
        "y = concatenate((a, b), axis=0)",
        "y = concatenate((a[:, :8] * 2, a[:, 8:]), axis=-1)",
        "y = concatenate((a / sum(a, axis=-1, keepdims=True), b[:3, :4]), axis=-1)",
        "y = sum(concatenate((a, b[1:4]), axis=-1), axis=-1)",
        "y, z, w = split(x * 2, [n, n + 4], axis=-1)",
        "y, z, w = split(x, [back, 3], axis=1)",
        "y, z = split(a, [99])",
        "y = x[::-1] + v; z = x[:, ::back, n::n] / 7",
        "y = transpose(sum(x, axis=-1)); z = max(sum(x, axis=-1), axis=0)",
        "y, z = sum(a, axis=0), sum(a, axis=1)",
        "y, z = a + 1, b * 2",
        "v = sum(b * v, axis=0) + v[::-1]; y = v[0]",
        "y = broadcast_to(v / 3, (2, n, 10)); z = broadcast_to(v[0], 4)",
        "y = expand_dims(a / 3, (0, -1)); z = squeeze(y); w = squeeze(y, axis=-1)",
        "y = swapaxes(x, 0, -1) * 3; z = x.T + 1; w = (x + v).mT",
        "y = flip(x / 3); z = flip(x, 1); w = flip(x, axis=(0, -1))",
        "y = roll(x / 3, n); z = roll(x, back, axis=1); w = roll(x, (1, 23, 2), (0, 2, 0))",
        "y = tile(a / 3, n); z = tile(a, (2, 1, n)); w = tile(x, (0, 1))",
        "y = repeat(a / 3, n); z = repeat(a, 2, axis=0); w = repeat(a, 0, -1)",
        "y = zeros((n, 10)) + v; z = full(n, 2.5); w = full((2, n), 7, dtype=int32) // 2",
        "y = zeros((4, 10)); y[1:n] = v / 3; y[:, ::back] += 1; y[0, 0] = 5; y[-1] *= a[0]",
        "y = a * 1; y[1:] = y[:-1]; y[0], y[2] = b[0], b[1:2]; z = y[0] + y[1]",
        "y = a / 3; y[0] = v; y[1] = 2; z, w = y[1:] + y[0], y[2]",
        "y = zeros(10, int32); y[2:] = v[2:] / 3",
        "y = reshape(v, [1] * n + [-1]); z = reshape(v, 2 * [1] + [0] * back + [int(n * 3.5)])",
        "y = transpose(x, [(i + 1) % x.ndim for i in range(x.ndim)]); z = zeros([d + n for d in x.shape if d != 6])",
        "y = stack([v * n + i for n in (1, 2) for i in range(n)]) + n",
        "y = sum(x, axis=(0, 1) if n > 1 else 2); z = sum(x, axis=(0, 1) if n < 1 else 2)",
        "y = sum(x, axis=1) if n > 5 else concatenate((v, max(a, axis=1)))",
    ],
)
def test_it_gives_what_numpy_gives(formula):
    inputs = {"x": X, "a": A, "b": B, "v": V}
    names = vars(np) | ATTRS | {name: array.copy() for name, array in inputs.items()}
    exec(formula, names)
    expected = {name: names[name] for name in "yzwv" if name in names}
    assert_gives(*planned(spec_of(formula, inputs, expected), inputs), expected)


def test_a_store_changes_only_its_own_name():
    formula, inputs = "y = a\nz = y\nw = y[1:]\ny[1] = 0\nb[:2] = a[1:]", {"a": A, "b": B}
    expected = {"y": A * np.float32([[1], [0], [1]]), "z": A, "w": A[1:], "b": np.concatenate((A[1:], B[2:]))}
    assert_gives(*planned(spec_of(formula, inputs, expected), inputs), expected)


def test_an_operator_may_have_no_input():
    spec = spec_of("y = full((n, 2), 0.5)\nz[1] = n", {}, "yz", z={"shape": ("n",)})
    assert_gives(*planned(spec, {}), {"y": np.full((3, 2), 0.5), "z": np.array([0, 3, 0])})


@pytest.mark.parametrize(
    ("value", "dtype"),
    [("zeros(1)", "float32"), ("full(1, n)", "int32"), ("full(1, True)", "bool"), ("full(1, 2**40)", "int64")],
)
def test_a_filled_tensor_has_a_plain_type(value, dtype):
    call, _ = planned(spec_of(f"y = {value}", {}, "y"), {})
    assert call.lines[0].value.dtype == dtype


@pytest.mark.parametrize(
    ("formula", "kind"),
    [
        *((f"y = {each}", "axis") for each in ("v.mT", "flip(a, 2)", "expand_dims(v, (0, 0))", "roll(a, 1, (0, 2))")),
        *((f"y = {each}", "shape") for each in ("squeeze(a, 0)", "a[::0]", "tile(a, back)", "repeat(a[:0], back)")),
        *((f"y = {each}", "shape") for each in ("zeros(back)", "broadcast_to(a, 10)", "roll(a, (1, 2, 3), (0, 1))")),
        *((f"y = {each}", "number") for each in ("zeros([1] * 2**62)", "a * int(n / 0)", "full(1, n * 99, int8)")),
        *((f"y = sum({each})", "shape") for each in ("tile(a, 2**62)", "tile(a, [1] * 9)", "reshape(v[0], [1] * 17)")),
        ("y = gelu(a, approximate='fast')", "attr"),
        ("y = stack([a for i in range(back)])", "shape"),
        ("y, z = split(a, [1, 2])", "shape"),
        ("y = a; y[0] = a", "shape"),
        ("y = a; y[n] = 0", "shape"),
        ("y = a; y[:0] = b", "shape"),
    ],
)
def test_an_invalid_call_is_refused(formula, kind):
    inputs = {"a": A, "b": B, "v": V}
    with pytest.raises(InvalidCall) as refusal:
        planned(spec_of(formula, inputs, "y"), inputs)
    assert refusal.value.kind == kind


def test_no_view_visits_its_elements_to_find_its_shape():
    spec = spec_of("y = roll(repeat(tile(a, (2, 1)), 2, 1), 1)\ny[1:] = 0", {"a": A}, "y")
    assert plan_call(spec, {"a": TensorInfo((2**25, 2**25), DType.FLOAT32)}).shape == (2**26, 2**26)


@pytest.mark.parametrize(
    ("formula", "member"),
    [
        ("y = x + v", lambda x, at: x + V),
        ("y = x / sum(x, axis=-1, keepdims=True)", lambda x, at: x / x.sum(-1, keepdims=True)),
        ("y = x * unstack(v[:3])", lambda x, at: x * V[at]),
        ("y = x[..., :1] * flip(x.T).T", lambda x, at: x[..., :1] * np.flip(x)),
        ("y = x; y[..., 0] += unstack(v[:3])", lambda x, at: x + V[at] * (np.arange(10) == 0)),
        ("y = stack([x * abs(k) for k in (1, back)])", lambda x, at: np.stack((x, 2 * x))),
    ],
)
def test_lists_mix_with_tensors(formula, member):
    inputs = {"x": [X, A, V], "v": V}
    expected = {"y": [member(each, at) for at, each in enumerate(inputs["x"])]}
    assert_gives(*planned(spec_of(formula, inputs, "y", y={"list": True}), inputs), expected)


def test_a_float_from_a_members_size_may_be_worked_out_in_float32():
    inputs = {"x": [V]}
    call, arrays = planned(spec_of("y = x * (x.size * 100.01 - 1000)", inputs, "y", y={"list": True}), inputs)
    factors = (10 * 100.01 - 1000, np.float32(10) * np.float32(100.01) - 1000, 0.1003)
    assert [judge(call, arrays, {"y[0]": V * np.float32(each)}).wrong for each in factors] == [0, 0, 10]


def test_a_subscript_of_a_list_is_for_each_member():
    inputs, formula = {"x": X}, "y = unstack(x)[0, ...] + split(x, n + 1)[0, 1] + split(x, [n])[1][0, 0]"
    expected = {"y": [each[0] + each[1] + X[3, 0] for each in X]}
    assert_gives(*planned(spec_of(formula, inputs, "y", y={"list": True}), inputs), expected)


def test_a_store_rounds_to_a_narrow_float_unless_an_if_has_widened_it():
    inputs, formula = {"h": np.float16([1, 2])}, "y, z = h, h if n else h[::-1]\ny[0] = 0.1\nz[0] = 0.1"
    found = evaluate(*planned(spec_of(formula, inputs, "yz"), inputs))
    assert (found["y"][0], found["z"][0]) == (np.float32(np.float16(0.1)), np.float32(0.1))


def test_the_output_lists_have_one_length():
    inputs, lists = {"a": A}, {name: {"list": True} for name in "yz"}
    with pytest.raises(InvalidCall, match="'y' has 3, 'z' has 10"):
        planned(spec_of("y, z = unstack(a), unstack(a.T)", inputs, "yz", **lists), inputs)


def test_a_bool_in_a_list_is_an_integer():
    assert planned(spec_of("y = zeros([d > 1 for d in (n, 1)])", {}, "y"), {})[0].shape == (1, 0)


def test_a_made_list_is_joined_member_by_member():
    formula = "pieces = unstack(x)\ny = stack(concatenate((pieces, pieces * 2), axis=-1))"
    assert_gives(*planned(spec_of(formula, {"x": X}, "y"), {"x": X}), {"y": np.concatenate((X, X * 2), axis=-1)})


def test_the_greatest_member():
    inputs = {"x": list(X)}
    assert_gives(*planned(spec_of("y = argmax(stack(x), axis=0)", inputs, "y"), inputs), {"y": X.argmax(0)})


GROUPS = """\
scaled = b / 3
for g, lo, hi in groups(sizes):
    rows = scaled[lo:hi]
    y[lo:hi] = reshape(rows, (hi - lo, -1)) / max(rows, axis=1, keepdims=True)
    y[lo:hi] += g
    total[g] = sum(rows, axis=0)
    peak[g] = max(rows)
after = sum(total, axis=1) + sum(y)
"""


@pytest.mark.parametrize(
    ("key", "elements", "ends"),
    [
        ("ends", (2, 2, 5), (2, 2, 5)),
        ("ends", (3, -1, 4), (3, 3, 4)),
        ("counts", (2, 0, 3), (2, 2, 5)),
        ("counts", (-4, 1, 2**31 - 1), (0, 1, 5)),
    ],
)
def test_the_body_of_a_loop_is_any_formula(key, elements, ends):
    inputs = {"b": B, "sizes": np.array(elements, np.int32)}
    shapes = {
        name: {"shape": shape} for name, shape in {"y": ("5", "10"), "total": ("3", "10"), "peak": ("3",)}.items()
    }
    spec = spec_of(GROUPS, inputs, (*shapes, "after"), **shapes, sizes={key: "len(b)"})
    groups = np.split(B / np.float32(3), ends)[:-1]
    y = np.concatenate([*(each / each.max(1, keepdims=True) + g for g, each in enumerate(groups)), 0 * B[ends[-1] :]])
    total = np.stack([each.sum(0) for each in groups])
    peak = np.array([each.max(initial=-np.inf) for each in groups])
    call, arrays = planned(spec, inputs, ends_from(spec, elements))
    assert_gives(call, arrays, {"y": y, "total": total, "peak": peak, "after": total.sum(1) + y.sum()})
    assert call.gaps == {"y": [slice(4, 5)] if ends[-1] == 4 else [], "total": [], "peak": [], "after": []}


def test_a_bad_store_into_a_groups_own_empty_value_is_not_passed_over():
    inputs = {"b": B[:, :0], "ends": np.array([5], np.int32)}
    formula = "for g, lo, hi in groups(ends):\n    v = b[lo:hi]\n    v[:, 1] = 2\n    y[g] = mean(v)"
    with pytest.raises(InvalidCall):
        planned(spec_of(formula, inputs, "y", y={"shape": ("1",)}, ends={"ends": "len(b)"}), inputs, (5,))


def test_any_formula_stands_around_all_reduce():
    formula = "t = all_reduce(max(a, axis=0))\ny = flip(a) / t\nz = all_reduce(sum(y, axis=1))"
    ranks = [{"a": A}, {"a": B[:3]}]
    call, _ = planned(spec_of(formula, ranks[0], "yz"), ranks[0])
    y = [np.flip(each["a"]) / (A.max(0) + B[:3].max(0)) for each in ranks]
    assert_gives(*on_rank(call, ranks, 1), {"y": y[1], "z": y[0].sum(1) + y[1].sum(1)})


@pytest.mark.parametrize("value", ["(c * c).T", "sum(c * c, axis=0)", "mean(c)", "prod(c, axis=0)", "var(c, axis=1)"])
def test_complex_values_are_viewed_and_reduced(value):
    inputs = {"c": (A + 1j * B[:3]).astype(np.complex64)}
    expected = eval(f"abs({value})", vars(np) | inputs)
    assert_gives(*planned(spec_of(f"y = abs({value})", inputs, "y"), inputs), {"y": expected})
