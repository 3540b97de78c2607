"""Operators on lists of tensors."""

import json
from pathlib import Path

import numpy as np
import pytest

import opgen
from opgen.cli import main

SPECS = sorted((Path(__file__).parent.parent / "emit/specs/lists").glob("*.yaml"))


@pytest.mark.parametrize("spec", SPECS, ids=lambda path: path.stem)
def test_a_formula_on_lists_passes_its_cases(spec, opgen_test):
    report = opgen_test(spec, "--case", "*/*")
    assert report["ok"], report["failures"]


@pytest.mark.parametrize("members", [1, 32, 33, 1000])
@pytest.mark.parametrize(("dtype", "engine"), [(np.float16, "aicore"), (np.complex128, "aicpu")])
def test_pack_takes_any_number_of_members(members, dtype, engine):
    x = list(np.random.default_rng(0).standard_normal((members, 2, 3)).astype(dtype))
    with opgen.load("pack") as op:
        run = op.run(x, axis=-2)
    assert run.engine == engine
    np.testing.assert_array_equal(run.outputs[0], np.stack(x, -2))


def test_foreach_shares_unequal_members_among_the_cores_in_one_launch(capsys):
    shapes = ["--shape=x1=3000000", "--shape=x1=40000*30", "--shape=x1=0"]
    assert main(["explain", "foreach_add", *shapes, "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    loads = [share["elements"] for share in facts["core_split"]]
    assert facts["block_dim"] > 20
    assert max(loads) < 1.05 * min(loads)


def test_foreach_norm_gives_each_member_its_own():
    random = np.random.default_rng(0)
    x = [random.standard_normal(size).astype(np.float32) for size in (1, 700_001, 0, 33, 90_000)]
    with opgen.load("foreach_norm") as op:
        for order in (1.0, 2.0, 3.0):
            wanted = [np.linalg.norm(each.astype(np.float64), order) for each in x]
            np.testing.assert_allclose(op(x, scalar=order), wanted, rtol=1e-5)
