"""Chains of views, on the AI Core, against numpy itself."""

import json

import numpy as np
import pytest

import opgen
from opgen.cli import main

WIDTHS = ("uint8", "int16", "float32", "int64")
END = 1 << 40


def bits(random, shape, dtype):
    return random.integers(1, 250, shape).astype(dtype)


def any_shape(random, rank):
    """Of some 50,000 elements at most, with sizes around blocks."""
    sizes = [1, 2, 3, 5, 8, 17, 32, 33, 100, 515]
    shape = []
    for _ in range(rank):
        shape.append(int(random.choice([size for size in sizes if size * np.prod(shape) <= 50_000])))
    return tuple(random.permutation(shape))


def load(tmp_path, compute, inputs="{x: T}"):
    path = tmp_path / "moved.yaml"
    path.write_text(
        f"spec: 1\nname: Moved\ndtypes: {{T: [uint8, float32]}}\ninputs: {inputs}\n"
        f"outputs: {{y: T}}\ncompute: |\n  {compute}\n"
    )
    return opgen.load(path)


def test_any_permutation():
    random = np.random.default_rng(0)
    with opgen.load("transpose") as op:
        for trial in range(120):
            rank = int(random.integers(1, 9))
            x, perm = bits(random, any_shape(random, rank), WIDTHS[trial % 4]), random.permutation(rank)
            np.testing.assert_array_equal(op(x, perm=perm), x.transpose(perm), f"{x.shape} {perm}")


def test_any_slice():
    random = np.random.default_rng(0)
    with opgen.load("slice") as op:
        for trial in range(160):
            x = bits(random, any_shape(random, int(random.integers(1, 6))), WIDTHS[trial % 4])
            steps = random.choice([1, 1, 1, -1, -1, 2, -2, 3, -7], x.ndim)
            begin = np.where(steps > 0, random.integers(0, 3, x.ndim), -random.integers(1, 4, x.ndim))
            begin = np.where(np.array(x.shape) > 3, begin, np.where(steps > 0, 0, -1))
            end = np.sign(steps) * END
            found = op(x, begin=begin, end=end, steps=steps, axes=range(x.ndim))
            np.testing.assert_array_equal(found, x[tuple(map(slice, begin, end, steps))], f"{x.shape} {begin} {steps}")


def test_any_widths_are_concatenated():
    random = np.random.default_rng(0)
    with opgen.load("concat_d") as op:
        for trial in range(100):
            rows, unit = int(random.choice([1, 3, 40, 700])), int(random.choice([1, 1, 2, 32]))
            widths = unit * random.integers(0, random.choice([3, 9, 70]), random.choice([2, 5, 90]))
            members = [bits(random, (rows, width), WIDTHS[trial % 4]) for width in widths]
            np.testing.assert_array_equal(op(members, concat_dim=1), np.concatenate(members, 1), f"{rows} {widths}")


@pytest.mark.parametrize(("shape", "axis"), [("400000", -1), ("200000,3", 1)], ids=["last-axis", "3-byte-rows"])
def test_short_runs_are_not_copied_one_by_one(shape, axis, capsys):
    assert main(["explain", "pack", f"--shape=x={shape}*2", "--dtype=uint8", f"--attr=axis={axis}", "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert "gathered in UB" in facts["strategy"]
    assert all(share["elements"] > 1000 * share["tiles"] for share in facts["core_split"])


ALIKE = "{x: {dtype: T, list: true, shape: [...]}}"
ANY = "{x: {dtype: T, list: true}}"
CHAINS = {
    "pixel-shuffle": (
        "y = reshape(transpose(reshape(x, (3, 2, 2, 10, 7)), (0, 3, 1, 4, 2)), (3, 20, 14))",
        "{x: T}",
        lambda x: x.reshape(3, 2, 2, 10, 7).transpose(0, 3, 1, 4, 2).reshape(3, 20, 14),
    ),
    "parts-swapped": ("y = transpose(x)[::-1, None, 3]", "{x: T}", lambda x: x.T[::-1, None, 3]),
    "flipped-sum": ("y = x[:, ::-1] + 1", "{x: T}", lambda x: x[:, ::-1] + 1),
    "every-other-member": ("y = transpose(stack(x)[::-2])", ANY, lambda x: np.stack(x)[::-2].T),
    "members-transposed": (
        "y = concatenate(transpose(x), axis=1)",
        ALIKE,
        lambda x: np.concatenate([each.T for each in x], 1),
    ),
    "flat": ("y = concatenate(reshape(x, (-1,))) * 2", ANY, lambda x: np.concatenate(x, None) * 2),
}


@pytest.mark.parametrize("name", CHAINS)
def test_a_chain_of_views_runs_on_the_ai_core(name, tmp_path):
    compute, inputs, reference = CHAINS[name]
    random = np.random.default_rng(0)
    with load(tmp_path, compute, inputs) as op:
        for dtype in ("uint8", "float32"):
            x = [bits(random, (12, 70 + 3 * at * (name == "flat")), dtype) for at in range(5)]
            x = x if "list" in inputs else x[0]
            run = op.run(x)
            assert run.engine == "aicore"
            np.testing.assert_array_equal(run.outputs[0], reference(x))
