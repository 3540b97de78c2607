"""Host numbers that meet tensors: on both engines, and in the golden, against numpy and Python's own integers."""

import itertools
import math

import ml_dtypes
import numpy as np
import pytest

import opgen

HALVES = """\
spec: 1
name: Halves
dtypes: {T: {aicore: [float16, bfloat16], aicpu: [float16, bfloat16]}}
inputs: {x: T, s: {dtype: T, scalar: true}}
outputs: {flags: int32, rests: float32}
attrs:
  limit: {type: float}
  on_cpu: {type: bool}
  tenth: {type: float, value: x.ndim / 10}
fallback: {when: on_cpu}
compute: |
  t = x if limit > 0 else cast(-x, T)
  flags = (x == 0.1) + 2 * (limit < x) + 4 * (x >= tenth) + 8 * (x == s) + 16 * (x > -s) + 32 * (t == 0.1)
  flags += 64 * (cast(x, float32) == 0.1) + 128 * (s == 0.1) + 256 * (cast(s, T) == x) + 512 * (x < 1e5)
  rests = x % 0.1 if limit > 0 else fmod(x, s)
"""
# Each is compared with 0.3: the first as halves, and the others in float32.
KEPT = [
    "abs(x)",
    "-x",
    "maximum(x, 0)",
    "minimum(-x, abs(x))",
    "clip(x, -1, 0.5)",
    "where(x > 0, x, -inf)",
    "concatenate((a, -b))",
    "(abs(x) if p > 0 else 0)",
    "max(abs(x)[:2])",
    "-min(x[:2])",
]
COMPUTED = ["x * 1", "cast(abs(x), float32)", "abs(cast(x, float32))", "minimum(x, 0.7)", "minimum(x, p + 1)", "c"]
INTEGERS = """\
spec: 1
name: Integers
dtypes: {T: {aicore: [int8], aicpu: [int8, int64, uint64]}}
inputs: {x: T, s: {dtype: T, scalar: true}, bias: {dtype: T, shape: [H], optional: true}}
outputs: {y: T}
attrs:
  op:
    type: str
    choices: [clamp, wrap, less, add, sub, mul, neg, div, pow, shift, lazy, item, dim, size, in, range, len, scalar]
  a: {type: int, default: 0}
  b: {type: int, default: 0}
  items: {type: ints, default: [7]}
  eps: {type: float, default: 1.0}
  on_cpu: {type: bool, default: false}
fallback: {when: on_cpu}
compute: |
  n = a + b if op == "add" else a - b if op == "sub" else a * b if op == "mul" else -a if op == "neg" else a // b
  n = a ** b if op == "pow" else a << b if op == "shift" else where(b < 5, 2 ** b, 0) if op == "lazy" else n
  n = items[a] if op == "item" else H if op == "dim" else reshape(x, (a, -1)).ndim if op == "size" else n
  n = (a in range(1, 1000, 3)) + 2 * (a in range(b, 0, -2)) if op == "in" else n
  n = len(range(0, a, b)) if op == "range" else len(s) if op == "len" else n
  t = minimum(x, a) if op == "clamp" else cast(a, T) + x if op == "wrap" else cast(x < a, T) if op == "less" else x + n
  y = x * s if op == "scalar" else t
"""
EDGES = [0, 1, -1, 2, -2, 3, 62, 63, 64, 2**32, 2**63 - 1, -(2**63)]
EXACT = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "neg": lambda a, _: -a,
    "div": lambda a, b: a // b if b else 0,
    "pow": lambda a, b: a ** (b % 2) if abs(a) == 1 else a ** min(b, 99) if b >= 0 else None,
    "shift": lambda a, b: a << min(b, 99) if b >= 0 else 0,
}


@pytest.fixture(scope="module")
def halves(write_spec):
    with opgen.load(write_spec(HALVES)) as op:
        yield op


@pytest.fixture(scope="module")
def integers(write_spec):
    with opgen.load(write_spec(INTEGERS)) as op:
        yield op


def outcome(op, /, *inputs, **attrs):
    """The result that the operator and the golden agree on, or None if both refuse the call."""
    try:
        result = op(*inputs, **attrs).tolist()
    except opgen.AclnnError as error:
        status, result = error.status, None
    if result is None:
        assert status == 161002
        with pytest.raises(ValueError, match=op.spec.name):
            op.golden(*inputs, **attrs)
    else:
        assert op.golden(*inputs, **attrs).tolist() == result
    return result


@pytest.mark.parametrize("on_cpu", [False, True])
@pytest.mark.parametrize("limit", [0.1, -0.1])
@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_a_float_is_rounded_to_the_half_that_it_is_compared_with_or_divides(halves, dtype, limit, on_cpu):
    x = np.array([0.1, -0.1, 0.0999, 0.1005, 1, 0.3, 0, 6e4], dtype)
    t = x if limit > 0 else -x
    flags = [x == 0.1, x > limit, x >= 0.1, x == 0.1, x > -0.1, t == 0.1, x.astype(np.float32) == 0.1, True, x == 0.1]
    with np.errstate(over="ignore"):
        expected = sum(np.int32(flag) << bit for bit, flag in enumerate([*flags, x < 1e5]))
    rests = x % dtype(0.1) if limit > 0 else np.fmod(x, dtype(0.1))
    run = halves.run(x, 0.1, limit=limit, on_cpu=on_cpu)
    assert run.engine == ("aicpu" if on_cpu else "aicore")
    for results in (run.outputs, halves.golden(x, 0.1, limit=limit, on_cpu=on_cpu)):
        np.testing.assert_array_equal(results[0], expected)
        np.testing.assert_array_equal(results[1], rests.astype(np.float32))


@pytest.fixture(scope="module")
def kept(write_spec):
    lines = ["a, b = split(abs(x), 2)", "c = abs(x)", "c += 0", "flags = x != x"]
    lines += [f"flags += {1 << bit} * ({text} == p)" for bit, text in enumerate([*KEPT, *COMPUTED])]
    head = "spec: 1\nname: Kept\ndtypes: {T: {aicpu: [float16, bfloat16]}}\ninputs: {x: T}\noutputs: {flags: int32}\n"
    with opgen.load(write_spec(head + "attrs: {p: {type: float}}\ncompute: |\n  " + "\n  ".join(lines))) as op:
        yield op


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_what_only_picks_or_negates_elements_is_compared_as_stored(kept, dtype):
    x = np.array([0.3, -0.3, 0.298, 0.303, 0, 2], dtype)
    names = {**vars(np), "x": x, "p": 0.3, "a": abs(x)[:3], "b": abs(x)[3:]}
    expected = sum(np.int32(eval(text, names).astype(dtype) == dtype(0.3)) << bit for bit, text in enumerate(KEPT))
    assert np.bitwise_or.reduce(expected) == (1 << len(KEPT)) - 1
    np.testing.assert_array_equal(kept(x, p=0.3), expected)
    np.testing.assert_array_equal(kept.golden(x, p=0.3), expected)


def test_a_threshold_on_the_vector_unit_is_as_in_numpy(write_spec):
    spec = "spec: 1\nname: Shrink\ninputs: {x: float16}\noutputs: {y: float16}\nattrs: {lam: {type: float}}\n"
    op = opgen.load(write_spec(spec + "compute: y = where(abs(x) <= lam, 0.0, x)"))
    x = np.float16([0.3, -0.3, 0.3003, 0.2998])
    assert outcome(op, x, lam=0.3) == np.where(abs(x) <= 0.3, 0, x).tolist() == [0, 0, x[2], 0]


@pytest.mark.parametrize("name", EXACT)
def test_host_arithmetic_is_exact_or_refused(integers, name):
    for a, b in itertools.product(EDGES, EDGES):
        exact = EXACT[name](a, b)
        expected = [exact] if exact is not None and -(2**63) <= exact < 2**63 else None
        assert outcome(integers, np.zeros(1, np.int64), 0, op=name, a=a, b=b) == expected, (a, b)


@pytest.mark.parametrize("on_cpu", [False, True])
@pytest.mark.parametrize(
    ("dtype", "attrs", "expected"),
    [
        ("int8", {"op": "clamp", "a": 127}, [5, 100]),
        ("int8", {"op": "clamp", "a": -128}, [-128, -128]),
        ("int8", {"op": "clamp", "a": 200}, None),
        ("int8", {"op": "clamp", "a": -129}, None),
        ("int64", {"op": "clamp", "a": 200}, [5, 100]),
        ("uint64", {"op": "clamp", "a": -1}, None),
        ("int8", {"op": "wrap", "a": 257}, [6, 101]),
        ("int8", {"op": "less", "a": 200}, [1, 1]),
        ("int8", {"op": "lazy", "b": 70}, [5, 100]),
        ("int8", {"op": "item", "a": -1}, [12, 107]),
        ("int8", {"op": "item", "a": 1}, None),
        ("int8", {"op": "item", "a": -2}, None),
        ("int8", {"op": "dim"}, None),
        ("int8", {"op": "in", "a": 700, "b": 702}, [8, 103]),
        ("int8", {"op": "in", "a": 701, "b": 702}, [5, 100]),
        ("int64", {"op": "range", "a": 64, "b": 1}, [69, 164]),
        ("int64", {"op": "range", "a": 2**63 - 1, "b": 2**62 + 1}, [7, 102]),
        ("int64", {"op": "range", "a": 65, "b": 1}, None),
        ("int64", {"op": "range", "a": 5, "b": 0}, None),
        ("int8", {"op": "len"}, None),
        ("int8", {"op": "size", "a": 2}, [7, 102]),
        ("int8", {"op": "size", "a": 3}, None),
        ("int8", {"op": "add", "eps": 1e-45}, [5, 100]),
        ("int8", {"op": "add", "eps": math.inf}, [5, 100]),
        ("int8", {"op": "add", "eps": 1e-60}, None),
        ("int8", {"op": "add", "eps": -1e60}, None),
    ],
)
def test_a_host_value_exists_and_fits_or_the_call_is_refused(integers, dtype, attrs, expected, on_cpu):
    assert outcome(integers, np.array([5, 100], dtype), 0, on_cpu=on_cpu, **attrs) == expected


@pytest.mark.parametrize(
    ("dtype", "held", "lost"),
    [
        ("int8", [2.0, True, -128, 127, 3 + 0j, np.float16(4)], [0.5, 128, -129, 128.0, math.nan, math.inf, 1j]),
        ("int64", [2**63 - 1, -(2**63), -(2.0**63)], [2**63, 2.0**63, -1e30]),
        ("uint64", [2**64 - 1, 2.0**63, -0.0], [-1, 2.0**64]),
    ],
)
def test_a_scalar_for_an_integer_tensor_is_exact_or_refused(integers, dtype, held, lost):
    x = np.ones(1, dtype)
    assert [outcome(integers, x, s, op="scalar") for s in held] == [[s] for s in held]
    assert [outcome(integers, x, s, op="scalar") for s in lost] == [None] * len(lost)


@pytest.mark.parametrize("scalar", [1e60, 1j])
def test_a_scalar_for_a_float_tensor_is_only_ever_rounded(halves, scalar):
    assert outcome(halves, np.ones(1, np.float16), scalar, limit=1.0, on_cpu=False) is None


def test_the_log_names_what_does_not_fit(integers):
    with pytest.raises(opgen.AclnnError, match="a does not fit in int8"):
        integers(np.ones(1, np.int8), 0, op="clamp", a=200)
    with pytest.raises(opgen.AclnnError, match=r"a \*\* b does not fit in 64 bits"):
        integers(np.ones(1, np.int64), 0, op="pow", a=2, b=63)


def test_python_passes_no_number_that_aclnn_cannot_take(integers):
    x = np.ones(1, np.int8)
    for scalar, attrs in ((2**64, {}), (0, {"a": 2**63}), (0, {"items": [2**63]}), (0, {"eps": 10**400})):
        with pytest.raises(TypeError):
            integers(x, scalar, op="add", **attrs)
