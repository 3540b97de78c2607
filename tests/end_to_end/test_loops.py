"""Loops over a range against numpy, in UB and in GM. Most use whole numbers, so that the results are exact."""

import numpy as np
import pytest

import opgen

SPEC = """
spec: 1
name: Subject
socs: [ascend910b]
dtypes: {{T: {{aicore: [float32], aicpu: [{aicpu}]}}}}
inputs: {{{inputs}}}
outputs: {{{outputs}}}
attrs: {{n: {{type: int, default: 0}}}}
compute: |
  {compute}
"""
RANDOM = np.random.default_rng(0)


@pytest.fixture
def load(write_spec):
    def loaded(inputs, outputs, *lines, has_aicpu=False):
        text = SPEC.format(inputs=inputs, outputs=outputs, compute="\n  ".join(lines), aicpu="float64" * has_aicpu)
        return opgen.load(write_spec(text.replace(", aicpu: []", "")))

    return loaded


def whole(*shape, dtype=np.float32):
    return RANDOM.integers(-2, 3, shape).astype(dtype)


def test_each_sequence_has_its_own_rounds(load):
    op = load(
        "x: {dtype: T, shape: [M, H, D]}, state: {dtype: T, shape: [G, H, D]}, "
        "ends: {dtype: int32, shape: [G], ends: M}",
        "y: {dtype: T, shape: [M, H]}, state: T",
        "for g, lo, hi in groups(ends):",
        "  s = state[g]",
        "  for t in range(hi - 1, lo - 1, -1):",
        "    s = (x[t + n] if t > lo else 1) - s",
        "    y[t] = sum(s, axis=-1)",
        "  state[g] = s",
        has_aicpu=True,
    )
    # The last row is too long for UB.
    for dtype, width, key in [(np.float32, 5, 0), (np.float64, 5, None), (np.float32, 17000, 1)]:
        for shift in (0, 2):
            x, state, ends = whole(8, 2, width, dtype=dtype), whole(4, 2, width, dtype=dtype), np.int32([3, 3, 4, 7])
            y, after = np.zeros((8, 2)), state.copy()
            for g, (lo, hi) in enumerate(zip([0, *ends], ends, strict=False)):
                for t in reversed(range(lo, hi)) if hi + shift <= len(x) else ():  # or it would read past the end
                    after[g] = (x[t + shift] if t > lo else 1) - after[g]
                    y[t] = after[g].sum(-1)
            run = op.run(x, state, ends, n=shift)
            np.testing.assert_array_equal(run.outputs[0], y)
            np.testing.assert_array_equal(state, after)
            assert run.engine == "aicpu" if key is None else run.launches[0].tiling_key == key


def test_a_batch_is_reduced_over_two_axes_in_turn(load):
    op = load(
        "x: {dtype: T, shape: [B, R, C]}",
        "y: T",
        "y = x",
        "for i in range(n):",
        "  y = y - max(y, axis=-1, keepdims=True) + i",
        "  y = minimum(y * 2 - sum(y, axis=-2, keepdims=True), 9)",
    )
    for shape, rounds in [((1, 4, 4), 0), ((900, 3, 7), 2), ((70, 5, 1), 1), ((9, 16, 6), 2), ((3000, 2, 2), 3)]:
        x = y = whole(*shape)
        for i in range(rounds):
            y = y - y.max(-1, keepdims=True) + i
            y = np.minimum(y * 2 - y.sum(-2, keepdims=True), 9)
        run = op.run(x, n=rounds)
        np.testing.assert_array_equal(run.outputs[0], y, str(shape))
        assert run.launches[0].tiling_key == 0


def test_integers_leave_the_loop_once_they_settle(load):
    op = load(
        "x: {dtype: int32, shape: [N]}, z: {dtype: int32, shape: [N]}, unused: {dtype: T, optional: true}",
        "y: int32",
        "y, b = x, z",
        "for i in range(n):",
        "  y, b = where(b == 0, y, b), y % b",
    )
    x, z = RANDOM.integers(1, 2**31, (2, 1001), np.int32)
    x[-1], z[-1] = 1836311903, 1134903170  # neighbours of Fibonacci's, which take the longest
    np.testing.assert_array_equal(op(x, z, n=2**31 - 1), np.gcd(x, z))
    np.testing.assert_array_equal(op(x, z, n=1), z)
    with pytest.raises(opgen.AclnnError, match="at most 2147483647 rounds"):
        op(x, z, n=2**31)


def test_nested_loops_assign_parts_in_gm(load):
    op = load(
        "x: {dtype: T, shape: [N, D]}, h: {dtype: T, shape: [E]}",
        "y: {dtype: T, shape: [N, D]}, h: T",
        "for i in range(1, n):",
        "  y[i] = y[i - 1] + max(x[:i], axis=0)",
        "  for j in range(i):",
        "    h = h + x[j]",
        has_aicpu=True,
    )
    for dtype in (np.float32, np.float64):
        for rounds in (0, 5):
            x, h = whole(6, 11, dtype=dtype), whole(11, dtype=dtype)
            y, total = np.zeros_like(x), h + sum(x[:i].sum(0) for i in range(rounds))
            y[1:rounds] = np.maximum.accumulate(x).cumsum(0)[: max(rounds - 1, 0)]
            np.testing.assert_array_equal(op(x, h, n=rounds)[0], y)
            np.testing.assert_array_equal(h, total)
    for rounds, size, message in [(7, 11, "out of range in some round"), (2, 1, "same shape after each round")]:
        with pytest.raises(opgen.AclnnError, match=message) as raised:
            op(whole(6, 11), whole(size), n=rounds)
        assert raised.value.status == 161002
    op(whole(6, 11), whole(3), n=1)  # with no rounds, the shapes need not suit


def test_searchsorted_is_numpys(load):
    op = load("a: T, v: T", "y: int64", "y = searchsorted(a, v, side='right' if n else 'left')")
    v = np.float32([*whole(300) * 3, np.nan, np.inf, -np.inf, -0.0])
    for size in (0, 1, 64, 70001):
        a = np.sort(np.float32([*RANDOM.integers(-7, 7, size), *[np.nan] * (size // 30)]))
        for right, side in enumerate(("left", "right")):
            np.testing.assert_array_equal(op(a, v, n=right), np.searchsorted(a, v, side))
    with pytest.raises(opgen.AclnnError, match="takes a vector"):
        op(whole(2, 2), v)
