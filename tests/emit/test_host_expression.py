"""Printed host expressions, compiled as C++11 with traps on undefined behaviour, against numpy."""

import itertools
import math
import subprocess

import ml_dtypes
import numpy as np
import pytest
import scipy.special

from opgen.dtypes import DType
from opgen.emit.host_expression import host_code
from opgen.formula import host
from opgen.formula.functions import FUNCTIONS, Rule
from opgen.formula.graph import Host, Level, node
from opgen.formula.numbers import Numbers, cast
from opgen.resources import LIBRARY

A, B, M, N = (
    node("attr", (), type_, name, Level.HOST)
    for name, type_ in zip("abmn", (Host.FLOAT, Host.FLOAT, Host.INT, Host.INT), strict=True)
)
VARIABLES = {value: value.value for value in (A, B, M, N)}
FLOATS = [0.0, -0.0, 0.1, 1.0, -2.5, 3.5, 1e-7, 2049.0, 65520.0, -1e30, math.inf, -math.inf, math.nan]
INTEGERS = [0, 1, -1, 2, -7, 63, 64, 300, 2**63 - 1, -(2**63)]
OWN = {"erf": scipy.special.erf, "erfc": scipy.special.erfc, "sigmoid": scipy.special.expit}
OWN["rsqrt"] = lambda a: 1 / np.sqrt(a)


def apply(name, *args):
    return Numbers().apply(name, list(args))


def integer_power(base, exponent):
    def one(a, b):
        return pow(a, b % 2**64, 2**64) if b >= 0 or abs(a) == 1 else 0

    return np.array([one(int(a), int(b)) for a, b in zip(base, exponent, strict=True)], np.uint64).view(np.int64)


def saturated(values, dtype):
    low, high = dtype.limits
    return np.array([0 if math.isnan(v) else int(max(low, min(high, v))) for v in values.tolist()], dtype.value)


def expectations():
    """Each expression by name, with its values for every pair of floats or of integers."""
    a, b = np.array(list(itertools.product(FLOATS, FLOATS))).T
    m, n = np.array(list(itertools.product(INTEGERS, INTEGERS)), np.int64).T
    found = {}
    for name, row in FUNCTIONS.items():
        reference = OWN.get(name) or getattr(np, name)
        if row.rule is not Rule.BITS:
            found[f"float_{name}"] = apply(name, *(A, B)[: row.arity]), reference(*(a, b)[: row.arity])
        if row.rule in (Rule.SAME, Rule.BITS, Rule.COMPARE):
            reference = integer_power if name == "power" else reference
            found[f"int_{name}"] = apply(name, *(M, N)[: row.arity]), reference(*(m, n)[: row.arity])
    for dtype in (DType.INT8, DType.UINT32, DType.INT64, DType.UINT64):
        found[f"float_to_{dtype}"] = cast(A, dtype), saturated(a, dtype)
        found[f"int_to_{dtype}"] = cast(M, dtype), m.astype(dtype.value)
    found["float_to_bool"] = cast(A, DType.BOOL), a != 0
    found["float_to_float16"] = cast(A, DType.FLOAT16), a.astype(np.float32).astype(np.float16)
    found["float_to_bfloat16"] = cast(A, DType.BFLOAT16), a.astype(np.float32).astype(ml_dtypes.bfloat16)
    narrow = cast(M, DType.INT8), cast(N, DType.INT8)
    found["int_wraps_in_int8"] = apply("multiply", *narrow), m.astype(np.int8) * n.astype(np.int8)
    for dtype in (DType.UINT32, DType.INT64):
        product = apply("multiply", cast(M, dtype), cast(N, dtype))
        found[f"int_wraps_in_{dtype}"] = product, m.astype(dtype.value) * n.astype(dtype.value)
    wide = cast(M, DType.UINT64), cast(N, DType.UINT64)
    found["int_divides_in_uint64"] = apply("floor_divide", *wide), m.view(np.uint64) // n.view(np.uint64)
    listed = host.sequence([host.literal(5), host.literal(6)])
    found["int_item"] = host.item(listed, M), np.array([{0: 5, 1: 6, -1: 6}.get(index, 0) for index in m])
    found["int_below_any_uint64"] = apply("less", M, host.literal(2**63)), np.ones(len(m), bool)
    doubled = A
    for _ in range(60):
        doubled = apply("add", doubled, doubled)
    found["float_shared"] = doubled, a * 2.0**60
    return found


with np.errstate(all="ignore"):
    EXPECTED = expectations()


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("expressions")
    floats = ", ".join(host_code(host.literal(value), {}) for value in FLOATS)
    integers = ", ".join(host_code(host.literal(value), {}) for value in INTEGERS)
    lines = [
        "#include <cstdio>",
        *(f'#include "{LIBRARY}/op_host/{header}"' for header in ("host_numbers.h", "host_shapes.h")),
        f"const double floats[] = {{{floats}}};\nconst int64_t integers[] = {{{integers}}};",
        "int main() {",
    ]
    for name, (value, expected) in EXPECTED.items():
        loops = "for (double a : floats) for (double b : floats) { (void)b;"
        if name.startswith("int"):
            loops = "for (int64_t m : integers) for (int64_t n : integers) { (void)n; (void)m;"
        form, type_name = ("%lld", "long long") if expected.dtype.kind in "biu" else ("%a", "double")
        lines.append(
            f'{loops} printf("{form} ", static_cast<{type_name}>({host_code(value, VARIABLES)})); }}\nputs("");'
        )
    (folder / "main.cpp").write_text("\n".join([*lines, "}"]))
    flags = ["-std=c++11", "-Wall", "-Wextra", "-Werror", "-fsanitize=undefined", "-fsanitize-undefined-trap-on-error"]
    subprocess.run(["c++", *flags, "main.cpp", "-o", "main"], cwd=folder, check=True)
    printed = subprocess.run([folder / "main"], check=True, capture_output=True, text=True).stdout
    return dict(zip(EXPECTED, map(str.split, printed.splitlines()), strict=True))


@pytest.mark.parametrize("name", EXPECTED)
def test_an_expression_has_the_value_that_the_number_rules_give(results, name):
    expected = EXPECTED[name][1]
    if expected.dtype.kind in "biu":
        np.testing.assert_array_equal(np.array(results[name], np.int64), expected.astype(np.int64))
        return
    actual = np.array([float.fromhex(text) for text in results[name]])
    np.testing.assert_allclose(actual, expected.astype(np.float64), rtol=1e-14)
    if name not in ("float_minimum", "float_maximum"):
        zeros = actual == 0
        np.testing.assert_array_equal(np.signbit(actual[zeros]), np.signbit(expected.astype(np.float64)[zeros]))


def test_parentheses_stand_only_where_they_are_needed():
    total, product = apply("add", A, B), apply("multiply", A, B)
    below = apply("less", A, B)
    printed = {
        "a * b + a + b": apply("add", apply("add", product, A), B),
        "a - (a + b)": apply("subtract", A, total),
        "(a + b) / (a * b)": apply("divide", total, product),
        "-(-a)": apply("negative", apply("negative", A)),
        "!(a < b)": host.negation(below),
        "a != b": host.negation(apply("equal", A, B)),
        "(m & n) == 0": apply("equal", apply("bitwise_and", M, N), host.literal(0)),
        "(a < b ? a : b) * a": apply("multiply", Numbers().choose(below, A, B), A),
    }
    assert [host_code(value, VARIABLES) for value in printed.values()] == list(printed)
