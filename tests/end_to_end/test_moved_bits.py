"""An element that is only moved or chosen keeps its bits, even those of a NaN, on both engines."""

import json

import ml_dtypes
import numpy as np
import pytest

import opgen

TYPES = {"float16": np.float16, "bfloat16": ml_dtypes.bfloat16, "float32": np.float32}
FP8 = {"float8_e5m2": ml_dtypes.float8_e5m2, "float8_e4m3fn": ml_dtypes.float8_e4m3fn}


def bits(array):
    return array.view(f"u{array.itemsize}")


def every_pattern(dtype):
    """Of a float32, each upper half with the lowest bit set."""
    size = np.dtype(dtype).itemsize
    patterns = np.arange(256 ** min(size, 2), dtype=f"u{size}")
    return (patterns << 16 | 1 if size == 4 else patterns).view(dtype).reshape(16, -1)


def check(write_spec, types, compute, outputs, wanted):
    """`wanted` is the formula on integers."""
    path = write_spec(f"""
        spec: 1
        name: Subject
        socs: [ascend950]
        dtypes: {{T: {json.dumps(list(types))}}}
        inputs: {{x: {{dtype: T, shape: [R, H]}}, w: {{dtype: T, shape: [R, H]}}, m: {{dtype: bool, shape: [R, H]}}}}
        outputs: {outputs}
        attrs: {{flag: {{type: bool}}, on_cpu: {{type: bool}}}}
        fallback: {{when: on_cpu}}
        compute: {json.dumps(compute)}
    """)
    with opgen.load(path) as op:
        for dtype in types.values():
            x = every_pattern(dtype)
            w, m = x[::-1].copy(), np.random.default_rng(0).random(x.shape) < 0.5
            for flag in (False, True):
                for on_cpu in (False, True):
                    run = op.run(x, w, m, flag=flag, on_cpu=on_cpu)
                    assert run.engine == ("aicpu" if on_cpu else "aicore")
                    np.testing.assert_array_equal(bits(run.outputs[0]), wanted(bits(x), bits(w), m, flag), f"{dtype}")


def test_choices(write_spec):
    def wanted(x, w, m, flag):
        return np.where(m, x, w if flag else 0)

    check(write_spec, TYPES | FP8, "y = where(m, x, w) if flag else where(m, x, 0.0)", "{y: T}", wanted)


@pytest.mark.parametrize(
    ("compute", "outputs", "wanted"),
    [
        (
            "y = concatenate((x if flag else w, x), axis=-1)",
            "{y: T}",
            lambda x, w, m, flag: np.concatenate((x if flag else w, x), axis=-1),
        ),
        (
            "y = where(m, x, w)\nz = max(y * 2 - max(y, axis=-1, keepdims=True), axis=-1)",
            "{y: T, z: T}",
            lambda x, w, m, flag: np.where(m, x, w),
        ),
    ],
    ids=["views", "reductions"],
)
def test_choices_beside_views_and_reductions(write_spec, compute, outputs, wanted):
    check(write_spec, TYPES, compute, outputs, wanted)


def test_a_choice_of_shapes_on_the_ai_cpu(write_spec):
    path = write_spec("""
        spec: 1
        name: Subject
        dtypes: {T: {aicpu: [float16]}}
        inputs: {x: T}
        outputs: {y: T}
        attrs: {twice: {type: bool}}
        compute: y = concatenate((x, x), axis=0) if twice else x
    """)
    op, x = opgen.load(path), every_pattern(np.float16)
    np.testing.assert_array_equal(bits(op(x, twice=False)), bits(x))
    np.testing.assert_array_equal(bits(op(x, twice=True)), np.tile(bits(x), (2, 1)))


def test_a_narrow_float_can_be_viewed_at_its_own_width(write_spec):
    op = opgen.load(
        write_spec("""
        spec: 1
        name: Subject
        socs: [ascend950]
        dtypes: {T: {aicore: [float16], aicpu: [bfloat16]}}
        inputs: {x: T}
        outputs: {codes: uint8, own: int16}
        compute: |
          codes = view(cast(x, float8_e4m3fn), uint8)
          own = view(x, int16)
        """)
    )
    for dtype in (np.float16, ml_dtypes.bfloat16):
        x = np.linspace(-9, 9, 1000).astype(dtype)
        codes, own = op(x)
        np.testing.assert_array_equal(codes, bits(x.astype(np.float32).astype(ml_dtypes.float8_e4m3fn)))
        np.testing.assert_array_equal(own, x.view(np.int16))
