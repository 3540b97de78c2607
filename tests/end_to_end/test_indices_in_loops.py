"""Counters, gathers and pads whose sizes differ from one member or group to the next."""

import numpy as np

import opgen


def test_members_are_padded_and_scattered_into(write_spec):
    op = opgen.load(
        write_spec("""
        spec: 1
        name: Subject
        inputs: {x: {dtype: float32, list: true}, i: {dtype: int32, list: true}}
        outputs: {padded: {dtype: float32, list: true}, y: {dtype: float32, list: true}}
        compute: |
          padded = pad(x, [(0, 3)] + [(0, 0)] * (x.ndim - 1), mode="wrap")
          y = x
          put_along_axis(y, i, take_along_axis(x, i, axis=0), axis=0, reduce="add")
        """)
    )
    x, i = [np.arange(size, dtype=np.float32) + 1 for size in (2, 9)], [np.int32([1, 1]), np.int32([8, 0, 8])]
    for own, index, padded, y in zip(x, i, *op(x, i), strict=True):
        np.testing.assert_array_equal(padded, np.pad(own, (0, 3), mode="wrap"))
        np.testing.assert_array_equal(y, own * (1 + np.bincount(index, minlength=len(own))))


def test_a_group_counts_from_a_float_and_from_an_attr(write_spec):
    op = opgen.load(
        write_spec("""
        spec: 1
        name: Subject
        inputs: {x: {dtype: float32, shape: [M]}, ends: {dtype: int32, shape: [G], ends: M}}
        outputs: {y: {dtype: float32, shape: [M]}}
        attrs: {n: {type: int}}
        compute: |
          for g, lo, hi in groups(ends):
            y[lo:hi] = x[lo:hi] * arange(0.5, hi - lo) + arange(n, n + 3 * (hi - lo), 3)
        """)
    )
    places = np.float32([0, 1, 0, 1, 2])
    np.testing.assert_array_equal(op(np.ones(5, np.float32), np.int32([2, 2, 5]), n=-7), 4 * places - 6.5)
