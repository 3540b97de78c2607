"""Wide numbers reach a kernel whole, from the host and from tensors of one element; so do float64 and complex ones."""

import ml_dtypes
import numpy as np
import pytest

import opgen
from opgen import pipeline
from opgen.errors import SpecError

CHOSEN = """
    spec: 1
    name: Chosen
    dtypes: {T: [int64, float64, complex64, complex128]}
    inputs: {which: int32, x: T, one: {dtype: T, shape: [1]}, s: {dtype: T, scalar: true}}
    outputs: {y: T}
    attrs: {k: {type: int}}
    compute: y = where(which == 4, -5, where(which == 3, k, where(which == 2, s, where(which == 1, one, x))))
"""


@pytest.fixture(scope="module")
def chosen(write_spec):
    return opgen.load(write_spec(CHOSEN))


@pytest.mark.parametrize("dtype", ["int64", "float64", "complex64", "complex128"])
@pytest.mark.parametrize("shape", [(37, 41), (37, 1), (41,)])
def test_every_kind_of_operand_keeps_its_bits(chosen, dtype, shape):
    random, k = np.random.default_rng(11), -(2**53) - 1

    def bits(*shape):
        return np.frombuffer(random.bytes(np.prod(shape) * np.dtype(dtype).itemsize), dtype).reshape(shape)

    which, x, one = random.integers(0, 5, (37, 41), np.int32), bits(*shape), bits(1)
    s = np.array(2**40 + 2**31 + 1 + (0.5j if "complex" in dtype else 0)).astype(dtype)
    run = chosen.run(which, x, one, s.item(), k=k)
    expected = np.choose(which, [x, one, s, np.array(k).astype(dtype), np.array(-5).astype(dtype)])
    assert run.engine == "aicore"
    assert run.outputs[0].tobytes() == expected.tobytes()


def test_a_host_integer_is_compared_in_all_of_its_bits(write_spec):
    spec = "spec: 1\nname: Above\ninputs: {x: int64}\noutputs: {y: bool}\nattrs: {k: {type: int}}\ncompute: y = x > k"
    above = opgen.load(write_spec(spec))
    edges = [sign * 2**bit + step for sign in (1, -1) for bit in (0, 31, 32, 53) for step in (-1, 0, 1)]
    x = np.array([*edges, -(2**63), 2**63 - 1])
    for k in x.tolist():
        np.testing.assert_array_equal(above(x, k=k), x > k)


def test_an_fp8_input_of_one_element_has_the_value_of_its_code(write_spec):
    dtypes = ("float8_e4m3fn", "float8_e5m2", "float8_e8m0fnu")
    inputs = ", ".join(f"{name}: {{dtype: {dtype}, shape: [1]}}" for name, dtype in zip("abc", dtypes, strict=True))
    spec = f"spec: 1\nname: Codes\nsocs: [ascend950]\ninputs: {{{inputs}}}\n"
    codes = opgen.load(write_spec(spec + "outputs: {p: float32, q: float32, r: float32}\ncompute: p, q, r = a, b, c"))
    for code in (0, 1, 3, 4, 7, 8, 0x3C, 0x7B, 0x7C, 0x7D, 0x7E, 0x7F, 0x80, 0x83, 0xC1, 0xFC, 0xFE, 0xFF):
        values = [np.array([code], np.uint8).view(getattr(ml_dtypes, dtype)) for dtype in dtypes]
        np.testing.assert_array_equal(codes(*values), [value.astype(np.float32) for value in values])


@pytest.mark.parametrize(
    ("dtype", "soc", "message"),
    [
        ("float64", "ascend950", "ascend950 cannot compute add of float64"),
        ("complex64", "ascend910b", "ascend910b cannot compute add of complex64"),
        ("int64", "ascend310p", "ascend310p cannot compute add of int64"),
    ],
)
def test_what_a_chip_cannot_compute_is_refused_at_its_place(write_spec, dtype, soc, message):
    spec = f"spec: 1\nname: Sum\nsocs: [{soc}]\ninputs: {{x: {dtype}}}\noutputs: {{y: {dtype}}}\ncompute: y = x + x"
    with pytest.raises(SpecError, match=f":6:14: the AI Core of {message}"):
        pipeline.compile_spec(write_spec(spec))
