"""What lowering makes of a formula: which instructions, in how many buffers, with which barriers."""

import pytest

from opgen.formula import analyse
from opgen.lower.lowering import lower
from opgen.lower.program import Barrier, Instruction, flatten, for_targets
from opgen.lower.target import TARGETS, Target
from opgen.spec.loader import parse_spec


def formula_of(compute, dtype):
    file = parse_spec(
        f"spec: 1\nname: Subject\ninputs: {{a: {dtype}, b: {dtype}}}\noutputs: {{y: {dtype}}}\n"
        f"attrs: {{p: {{type: float, default: 2.0}}}}\ncompute: {compute}\n"
    )
    (formula,) = analyse(file.spec).formulas.values()
    return formula


def program_of(compute, dtype="float32", soc="ascend910b"):
    formula, target = formula_of(compute, dtype), Target.of(soc)
    return lower(formula.statements, formula.outputs, [target])[target].program


def listing(compute, dtype="float32", soc="ascend910b"):
    steps = [step for step in flatten(program_of(compute, dtype, soc).steps) if isinstance(step, Instruction | Barrier)]
    return " ".join("|" if isinstance(step, Barrier) else step.node.op for step in steps)


@pytest.mark.parametrize(
    ("compute", "expected"),
    [
        ("y = a + b", "Add"),
        ("y = a * p + 1", "Muls | Adds"),
        ("y = a * (log(p) / 3 + p)", "Muls"),
        ("y = a / 4", "Muls"),
        ("y = exp(a) * exp(a)", "Exp | Mul"),
        ("y = exp(a) + exp(b)", "Exp Exp | Add"),
        ("y = a ** 5", "Mul | Mul | Mul"),
    ],
)
def test_instructions_and_barriers(compute, expected):
    assert listing(compute) == expected


@pytest.mark.parametrize(
    ("compute", "is_narrow"),
    [("y = a + b", True), ("y = maximum(abs(a), b) * 2", True), ("y = a * b + a", False), ("y = a * 0.1", False)],
)
def test_float16_stays_narrow_only_where_the_bits_are_the_same(compute, is_narrow):
    assert ("Cast" not in listing(compute, "float16")) == is_narrow


def test_a_chain_needs_no_scratch_and_a_long_sum_reuses_one_buffer():
    assert program_of("y = sqrt(exp(abs(a)) + 1)").scratch.slots == 0
    assert program_of("y = " + " + ".join(f"exp(a * {n}.5)" for n in range(20))).scratch.slots == 1


def test_each_target_gets_its_own_instructions_for_64_bits():
    assert listing("y = a * b + a", "int64", "ascend950") == "Mul | Add"
    in_words = listing("y = a * b + a", "int64").split()
    assert [in_words.count(name) for name in ("LowWords", "HighWords", "JoinWords")] == [2, 2, 1]


@pytest.mark.parametrize(("dtype", "variants"), [("int32", 0), ("int64", 2)])
def test_targets_share_a_program_unless_it_differs(dtype, variants):
    formula = formula_of("y = a + b", dtype)
    lowered = lower(formula.statements, formula.outputs, TARGETS)
    assert len(for_targets({target: each.program for target, each in lowered.items()}).variants) == variants
