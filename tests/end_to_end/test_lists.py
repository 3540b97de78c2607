"""Operators on lists of tensors."""

import json
from pathlib import Path

import numpy as np
import pytest

import opgen
from opgen import pipeline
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


def assert_members_are(found, wanted):
    assert [each.shape for each in found] == [np.shape(each) for each in wanted]
    for own, other in zip(found, wanted, strict=True):
        np.testing.assert_allclose(own, other, rtol=1e-5)


def whole_numbers(*shapes):
    random = np.random.default_rng(0)
    return [np.asarray(random.integers(1, 9, shape), np.float32) for shape in shapes]


COMPOSED = """\
spec: 1
name: Composed
inputs:
  x: {dtype: float32, list: true}
  b: float32
outputs:
  x: {dtype: float32, list: true}
  shares: {dtype: float32, list: true}
  flat: float32
  largest: int64
compute: |
  shares = (x + b) / sum(x + b, axis=-1, keepdims=True) * sqrt(x.size * 0.5)
  flat = concatenate(reshape(x, (-1,))[::2])
  largest = argmax(stack(sum(x)), axis=0)
  x = x[::-1] * 2
"""


def test_a_loop_on_the_device_runs_any_formula_on_any_members(write_spec):
    with opgen.load(write_spec(COMPOSED)) as op:
        for shapes in [[(3, 5), (1,), (0, 5), (9000, 5), (2, 3, 1)], [(1 + at % 3, 5) for at in range(4096)]]:
            *x, b = whole_numbers(*shapes, (5,))
            updated, shares, flat, largest = op([each.copy() for each in x], b)
            assert_members_are(updated, [each[::-1] * 2 for each in x])
            assert_members_are(shares, [(e + b) / (e + b).sum(-1, keepdims=True) * (e.size / 2) ** 0.5 for e in x])
            np.testing.assert_array_equal(flat, np.concatenate([each.ravel()[::2] for each in x]))
            assert largest == np.argmax([each.sum() for each in x])


SCALED = """\
spec: 1
name: ScaledMembers
inputs:
  x: {dtype: float32, list: true}
  z: {dtype: float32, list: true}
  scales: {dtype: float32, shape: [N]}
outputs:
  y: {dtype: float32, list: true}
require: [len(x) == N]
compute: y = x * unstack(scales) + z
"""


def test_foreach_takes_a_number_for_each_member_and_leaves_broadcasts_to_the_general_plan(write_spec):
    *x, scales = whole_numbers((3, 5), (), (0,), (40_000,), (70,), (5,))
    with opgen.load(write_spec(SCALED)) as op:
        for z, key in ((x, 0), (whole_numbers((5,), (2,), (1,), (), (3, 1)), 1)):
            run = op.run(x, z, scales)
            assert run.launches[0].tiling_key == key
            assert_members_are(run.outputs[0], [a * scale + b for a, b, scale in zip(x, z, scales, strict=True)])


def test_a_size_of_a_member_cannot_come_from_a_float(write_spec):
    spec = SCALED.replace("x * unstack(scales) + z", "x[0:int(x.shape[0] * 0.5)]")
    with pytest.raises(opgen.SpecError, match=r"each member's sizes.*only from integers"):
        pipeline.compile_spec(write_spec(spec))


def test_a_list_may_be_made_and_joined_in_a_spec_that_has_none(write_spec):
    path = write_spec("""
        spec: 1
        name: ByPieces
        dtypes: {T: {aicore: [float32], aicpu: [float64]}}
        inputs: {x: {dtype: T, shape: [M, N]}}
        outputs: {centred: T, totals: T}
        attrs: {at: {type: ints}}
        compute: |
          pieces = split(x, at, axis=1)
          centred = concatenate(pieces - sum(pieces, axis=1, keepdims=True), axis=1)
          totals = stack(max(unstack(x)))
    """)
    with opgen.load(path) as op:
        for dtype in (np.float32, np.float64):
            x = np.arange(27, dtype=dtype).reshape(3, 9)
            centred, totals = op(x, at=[1, 4, 4])
            pieces = np.split(x, [1, 4, 4], axis=1)
            assert centred.tolist() == np.hstack([each - each.sum(1, keepdims=True) for each in pieces]).tolist()
            assert totals.tolist() == x.max(axis=1).tolist()
