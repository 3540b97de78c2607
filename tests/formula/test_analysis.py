"""Reading and typing formulas: the dtypes that the number rules give, and each located error."""

import numpy as np
import pytest

from opgen import pipeline
from opgen.dtypes import DType
from opgen.errors import SpecError
from opgen.formula import analyse
from opgen.formula.graph import Level, walk
from opgen.formula.numbers import to_half
from opgen.spec.loader import parse_spec
from opgen.verify.golden import numpy_dtype

SPEC = """\
spec: 1
name: Subject
inputs: {h: float16, f: float32, i8: int8, u8: uint8, i32: int32, u64: uint64, b: bool, o: {dtype: float32, optional: true}}
outputs: {y: float32}
attrs: {p: {type: float, default: 2.0}, n: {type: int, default: 3}}
compute: |
"""  # noqa: E501


def text_of(*lines):
    return SPEC + "".join(f"  {line}\n" for line in lines)


def value_of(expression):
    (formula,) = analyse(parse_spec(text_of(f"v = {expression}", "y = v + f")).spec).formulas.values()
    return formula.statements[0].value


@pytest.mark.parametrize(
    ("expression", "dtype"),
    [
        ("h + h", "float32"),
        ("i8 + 1", "int8"),
        ("i8 + u8", "int16"),
        ("i8 * p", "float32"),
        ("i32 / n", "float32"),
        ("i32 // n", "int32"),
        ("sqrt(u8)", "float32"),
        ("b + b", "bool"),
        ("b + 1", "int64"),
        ("h < i32", "bool"),
        ("where(b, 1, 2)", "int64"),
        ("view(h, int32)", "int32"),
        ("tile(roll(h.T, n), 2)", "float16"),
        ("zeros(2)", "float32"),
        ("full(n, 1, int8)", "int8"),
        ("relu(i8)", "int8"),
        ("var(i8)", "float32"),
        ("silu(n)", "host float"),
        ("int(p)", "host int"),
        ("sliding_window_view(pad(sort(h[u8]), 1, 'edge'), 2)", "float16"),
        ("topk(h, n)[1]", "int64"),
        ("arange(n)", "int64"),
        ("arange(p)", "float32"),
        ("arange(1, n, dtype=int8)", "int8"),
        ("cumsum(i8)", "int64"),
        ("cummax(b)", "bool"),
        ("tril(i8)", "int8"),
    ],
)
def test_number_rules(expression, dtype):
    assert value_of(expression).type == dtype


def test_equal_subexpressions_are_one_node():
    assert sum(value.op == "exp" for value in walk([value_of("exp(f) / (1 + exp(f))")])) == 1


@pytest.mark.parametrize(
    ("expression", "level"),
    [("2 ** -1 + pi", Level.CONST), ("log(p) * n", Level.HOST), ("f.size + 1", Level.HOST), ("f * p", Level.TENSOR)],
)
def test_a_value_is_known_as_early_as_it_can_be(expression, level):
    assert value_of(expression).level is level


@pytest.mark.parametrize(
    ("line", "blamed", "message"),
    [
        ("y = lgo(f)", "lgo", "unknown function 'lgo'; did you mean 'log'?"),
        ("y = median(f)", "median", "'median' is a function of numpy or PyTorch, but"),
        ("y = gather(f, 0, i32)", "gather", "write take_along_axis"),
        ("y = f[b]", "f[", "a mask cannot be an index"),
        ("y = f[h]", "f[", "an index is an integer"),
        ("y = f[f.shape]", "f[", "written out"),
        ("t[i32] += f; y = t", "t[", "write add.at(x, index, v)"),
        ("subtract.at(t, i32, 1); y = t", "subtract", "only add, multiply, maximum and minimum"),
        ("add.at(t * 2, i32, 1); y = t", "add", "the name that it changes"),
        ("add.at(t[i32], i32, 1); y = t", "t[", "is a copy"),
        ("add.at(i8, i32, f); y = f", "add", "cannot combine a tensor of float32 into a tensor of int8"),
        ("y = add.at(t, i32, 1)", "add", "has no value"),
        ("y = put_along_axis(t, i32, 1, 0)", "put", "has no value"),
        ("put_along_axis(t, i32, 1, 0, 'mean'); y = t", "put", '"max" or "min"'),
        ("put_along_axis(t, i32, 1); y = t", "put", "needs its 'axis'"),
        ("y = f + arange(1 << 31)", "arange", "at most 2147483647"),
        ("y = f + arange(0, 4, 0)", "arange", "cannot be 0"),
        ("y = pad(f, (1, 2, 3, 4))", "pad", "a pair of widths for each axis"),
        ("y = pad(f, ((1, 2), 3))", "((1", "listed together"),
        ("y = pad(f, -1)", "pad", "negative"),
        ("y = pad(f, 1, 'symmetric')", "pad", '"reflect" or "wrap"'),
        ("y, u = topk(f, -1)", "topk", "negative"),
        ("y = asin(f)", "asin", "write arcsin"),
        ("y = logsumepx(f)", "logsum", "did you mean 'logsumexp'?"),
        ("y = f[::0]", "f[", "step"),
        ("y = var(f, 0, True, 1)", "var", "takes 1 to 3 arguments"),
        ("y = gelu(f, 'fast')", "gelu", '"none" or "tanh"'),
        ("y = zeros([1] * 65)", "[1]", "at most 64 items"),
        ("y = f * int(inf)", "int", "finite"),
        ("y = f * int(f)", "int", "cast(x, int64)"),
        ("y = zeros([f for d in f.shape])", "[f", "numbers that the host knows"),
        ("y[0] = f", "y[", "no value yet"),
        ("i8[0] = 300; y = f", "i8[", "300"),
        ("y = f + i33", "i33", "did you mean 'i32'?"),
        ("y = exp(f, f)", "exp", "exp"),
        ("y = f if f > 0 else h", "f > 0", "where"),
        ("y = f + o", "o", "optional"),
        ("y = f + (b - b)", "b - b", "bool"),
        ("y = f + (u64 + i8)", "u64 + i8", "uint64"),
        ("y = f + (i8 + 300)", "i8 + 300", "300"),
        ("y = f / 2 ** 100", "2 ** 100", "64 bits"),
        ("y = f / (1 << 64)", "1 << 64", "64 bits"),
        ("y = f + (n + 2 ** 63)", "n + 2", "int64"),
        ("y = f[:2 ** 63]", "f[", "int64"),
        ("y = f & 1", "f & 1", "float"),
        ("y = __import__('os')", "__import__", "unknown function"),
        ("import os; y = f", "import", "assigns to a name"),
        ("y = stack(unstack(f)[0])", "unstack", "write [0, ...] for each member"),
        ("y = stack(split(f, f.ndim)[1:])", "split", "could pick members of the list"),
    ],
)
def test_an_error_points_into_the_file(write_spec, line, blamed, message):
    path = write_spec(text_of("t = f", line))
    with pytest.raises(SpecError) as error:
        pipeline.compile_spec(path)
    heading = str(error.value).splitlines()[0]
    assert heading.startswith(f"{path}:8:{3 + line.index(blamed)}: "), heading
    assert message in heading


def test_a_name_that_is_near_no_function_gets_no_hint(write_spec):
    with pytest.raises(SpecError, match="unknown function 'mysum'\n"):
        pipeline.compile_spec(write_spec(text_of("y = mysum(f)")))


@pytest.mark.parametrize(
    "default", ["float, default: 1.0e-60", "float, default: -1.0e39", "floats, default: [1, 1e-60]"]
)
def test_a_default_that_float32_cannot_hold_is_an_error(write_spec, default):
    with pytest.raises(SpecError, match=r"op.yaml:5:\d+: .* for a float attr"):
        pipeline.compile_spec(write_spec(text_of("y = f").replace("float, default: 2.0", default)))


@pytest.mark.parametrize("dtype", [DType.FLOAT16, DType.BFLOAT16])
def test_a_constant_is_rounded_to_a_half_as_numpy_rounds_it(dtype):
    bits = np.random.default_rng(0).integers(1 << 32, size=4000, dtype=np.uint32)
    singles = np.concatenate([bits, bits & 0xFFFF8000, bits & 0xFFFFF000]).view(np.float32)  # with ties
    with np.errstate(all="ignore"):
        expected = singles.astype(numpy_dtype(dtype)).astype(np.float64)
    np.testing.assert_array_equal([to_half(value, dtype) for value in singles.tolist()], expected)


def test_every_line_reports_its_own_error(write_spec):
    with pytest.raises(SpecError) as error:
        pipeline.compile_spec(write_spec(text_of("t = lgo(f)", "u = t + 1", "y = u + nothing")))
    assert [line.split(":")[1] for line in str(error.value).splitlines() if ".yaml:" in line] == ["7", "9"]


@pytest.mark.parametrize(
    ("operand", "is_stored"),
    [
        ("abs(h)[i32]", True),
        ("take(-h, i32)", True),
        ("topk(abs(h), n)[0]", True),
        ("cummax(tril(h))", True),
        ("pad(abs(h), 1, constant_values=0.5)", True),
        ("pad(abs(h), 1, constant_values=0.1)", False),
        ("cumsum(h)", False),
        ("sort(h * 2)", False),
    ],
)
def test_a_half_that_is_only_moved_is_compared_as_stored(operand, is_stored):
    assert value_of(f"{operand} == 0.1").args[1].value == float((np.float16 if is_stored else np.float32)(0.1))


@pytest.mark.parametrize("line", ["t[i32[lo:hi]] = 1", "add.at(t, i32, g)", "put_along_axis(t, i32, g, 0)"])
def test_groups_may_not_scatter_into_what_they_share(write_spec, line):
    text = text_of("t = f", "for g, lo, hi in groups(i32):", f"  {line}", "y = t")
    with pytest.raises(SpecError, match=r"op.yaml:9:5: groups share 't' .* scatter that after the loop"):
        pipeline.compile_spec(write_spec(text.replace("i32: int32", "i32: {dtype: int32, shape: [G], ends: n}")))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["y = f", "v = reshape(y, (-1,))", "v[i32] = 0"], "nothing reads 'v' after this"),
        (["add.at(f, i32, 1)", "y = cast(i32, float32)"], "nothing reads 'f' after this"),
        (["y = f", "t = f", "for i in range(n):", "  t[i] = 0"], "nothing reads 't' after this"),
        (["y = f", "while n:", "  y = y * 2"], "no while; loop over range"),
        (["y = f[i32:]"], "cannot be a tensor.*groups"),
        (["y = topk(f, 2)"], "unpack them"),
    ],
)
def test_python_that_a_formula_cannot_follow_is_named(write_spec, lines, message):
    with pytest.raises(SpecError, match=message):
        pipeline.compile_spec(write_spec(text_of(*lines)))
