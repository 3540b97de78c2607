"""Prints the tables of docs/maths.md: each routine's worst error on the simulator, and its instruction count.

Run it as `python -m benchmarks.accuracy`. It exits with 1 if an error is above the bound.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import ml_dtypes
import numpy as np

from benchmarks import maths_sweep as sweep
from opgen.api import LoadedOperator
from opgen.dtypes import DType
from opgen.formula import analyse
from opgen.hardware.socs import FAMILIES
from opgen.lower.effort import effort_of
from opgen.lower.lowering import lower, routine_program
from opgen.lower.target import Target
from opgen.spec.loader import parse_spec

SOCS = ("ascend910b", "ascend950")
NARROW_TYPES = (np.float16, ml_dtypes.bfloat16)
BATCH = 2**20
FLOAT32_BOUND = 4
NARROW_BOUND = 0.501  # the last rounding, and the float32 bound in the larger unit
INTEGER_UNARY = ("abs", "sign", "negative")
INTEGER_BINARY = ("less", "less_equal", "bitwise_xor", "left_shift", "right_shift", *sweep.BINARY[1:])
WIDE_FORMULAS = ("a ^ b", "a < b", "maximum(a, b)", "a + b", "a * b", "a << b", "a >> b", "a // b", "a % b", "a ** b")


def cost(function: str, dtype: DType, arity: int) -> int:
    """For a tile of ordinary operands."""
    return effort_of(routine_program((function, (dtype,) * arity)).steps, FAMILIES[SOCS[0]].arch).calls


def float32_batches(function: str, batches: int) -> Iterator[Sequence[np.ndarray]]:
    random = np.random.default_rng(0)
    for _ in range(batches):
        if function in sweep.BINARY:
            yield sweep.binary_sample(function, random, BATCH)
        else:
            yield [sweep.unary_sample(function, random, BATCH)]


def narrow_operands(function: str, dtype: type) -> list[np.ndarray]:
    """Every value; for two operands, every value on each side against 16 random partners."""
    values = sweep.every_value(dtype)
    if function not in sweep.BINARY:
        return [values]
    repeated = np.tile(values, 16)
    return [repeated, np.random.default_rng(0).permutation(repeated)]


def worst_errors(operators: dict[str, LoadedOperator], function: str, batches: int) -> tuple[list[float], list[float]]:
    """For float32 on each SoC, and for each narrow type on the worse SoC."""
    wide = [
        max(
            sweep.errors_in_domain(operator, function, batch, soc).max() for batch in float32_batches(function, batches)
        )
        for soc, operator in operators.items()
    ]
    narrow = [
        max(
            sweep.errors_in_domain(operator, function, narrow_operands(function, dtype), soc).max()
            for soc, operator in operators.items()
        )
        for dtype in NARROW_TYPES
    ]
    return wide, narrow


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_float_table(functions: Sequence[str], batches: int) -> bool:
    """Whether every error is within its bound."""
    with tempfile.TemporaryDirectory() as folder:
        dtypes = ["float32", "float16", "bfloat16"]
        operators = {soc: sweep.load_float_functions(Path(folder), dtypes, soc) for soc in SOCS}
    print_row("function", "float32, 910B", "float32, 950", "float16", "bfloat16", "instructions")
    print_row(*["---"] * 6)
    passed = True
    for function in functions:
        wide, narrow = worst_errors(operators, function, batches)
        passed &= max(wide) <= FLOAT32_BOUND and max(narrow) <= NARROW_BOUND
        count = cost(function, DType.FLOAT32, 2 if function in sweep.BINARY else 1)
        print_row(f"`{function}`", *(f"{error:.2f}" for error in wide + narrow), count)
    return passed


def print_integer_table() -> None:
    print_row("function", "int32", "uint32")
    print_row(*["---"] * 3)
    for function in INTEGER_UNARY + INTEGER_BINARY:
        arity = 1 if function in INTEGER_UNARY else 2
        print_row(f"`{function}`", *(cost(function, dtype, arity) for dtype in (DType.INT32, DType.UINT32)))


def wide_cost(expression: str, dtype: str, soc: str) -> int:
    result = "bool" if " < " in expression else dtype
    text = (
        f"spec: 1\nname: Wide\ninputs: {{a: {dtype}, b: {dtype}}}\noutputs: {{y: {result}}}\ncompute: y = {expression}"
    )
    (formula,) = analyse(parse_spec(text).spec).formulas.values()
    target = Target.of(soc)
    return effort_of(lower(formula.statements, formula.outputs, [target])[target].program.steps, target.arch).calls


def print_wide_table() -> None:
    columns = [(dtype, soc) for soc in SOCS for dtype in ("int64", "uint64")]
    print_row("formula", *(f"{dtype}, {soc.removeprefix('ascend').upper()}" for dtype, soc in columns))
    print_row(*["---"] * (1 + len(columns)))
    for expression in WIDE_FORMULAS:
        print_row(f"`{expression}`", *(wide_cost(expression, dtype, soc) for dtype, soc in columns))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("functions", nargs="*", default=sweep.UNARY + sweep.BINARY + sweep.EXACT_UNARY)
    parser.add_argument("--batches", type=int, default=4, help="float32 samples per function, in units of 2^20")
    arguments = parser.parse_args()
    passed = print_float_table(arguments.functions, arguments.batches)
    print()
    print_integer_table()
    print()
    print_wide_table()
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
