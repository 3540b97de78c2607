"""Each formula of compositions.yaml compiles for the AI Core alone. To save builds, several run as one operator."""

import re
from pathlib import Path

import pytest
import yaml

from benchmarks.random_specs.trial import spec_text, try_spec
from opgen import pipeline

FORMULAS = yaml.safe_load(Path(__file__).with_name("compositions.yaml").read_text())
NAMES = list(FORMULAS)
LISTS, MODELS = NAMES.index("ListAndTensor"), NAMES.index("ArgmaxInt32")
OPERATORS = {
    "tensors": ("ascend910b", NAMES[:LISTS]),
    "lists-and-groups": ("ascend950", NAMES[LISTS:MODELS]),
    "models": ("ascend910b", NAMES[MODELS:]),
}


def spec_of(name, formula):
    tensors = {
        side: {key: {"dtype": "float32"} | tensor for key, tensor in formula[side].items()}
        for side in ("inputs", "outputs")
    }
    case = {"name": "call", "shapes": formula["call"], "values": formula.get("values", {})}
    head = {"spec": 1, "name": name, "socs": formula.get("socs", ["ascend910b", "ascend950"])}
    return (
        head | tensors | {"attrs": formula.get("attrs", {}), "compute": formula["compute"], "tests": {"cases": [case]}}
    )


def with_suffix(formula, suffix):
    """After the name of each tensor, attr and dim."""
    own = "|".join([*formula["inputs"], *formula["outputs"], *formula.get("attrs", {}), "[A-Z]{1,2}"])

    def renamed(part):
        if isinstance(part, dict):
            return {key: renamed(each) for key, each in part.items()}
        if isinstance(part, list):
            return list(map(renamed, part))
        return re.sub(rf"\b({own})\b", rf"\1_{suffix}", part) if isinstance(part, str) else part

    return {
        key: {renamed(name): renamed(each) for name, each in part.items()} if isinstance(part, dict) else renamed(part)
        for key, part in formula.items()
    }


@pytest.mark.parametrize("name", FORMULAS)
def test_formula_runs_on_the_ai_core(name, write_spec):
    compiled = pipeline.compile_spec(write_spec(spec_text(spec_of(name, FORMULAS[name]))))
    assert {engine for served in compiled.operator.support.values() for engine in served.values()} == {"aicore"}


@pytest.mark.parametrize("name", OPERATORS)
def test_formulas_give_what_the_golden_gives(name):
    soc, names = OPERATORS[name]
    parts = [with_suffix(FORMULAS[each], number) for number, each in enumerate(names)]
    whole = {
        key: {name: each for part in parts for name, each in part.get(key, {}).items()}
        for key in ("inputs", "outputs", "attrs", "call", "values")
    }
    whole |= {"socs": [soc], "compute": "".join(part["compute"].rstrip() + "\n" for part in parts)}
    report = try_spec(spec_of("Compositions", whole))
    assert not report.failures, report.failures[0].message
    assert report.passed[soc] and report.is_telling and not report.refusals
