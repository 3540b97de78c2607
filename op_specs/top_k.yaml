spec: 1
name: TopK
summary: The k largest or smallest elements along a dim, in order, and their indices. NaN is the largest, and of equal elements the first wins.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: {aicpu: [float16, bfloat16, float32, float64, int32, int64]}
inputs:
  x: T
outputs:
  values: {dtype: T, shape: &picked "[*x.shape[:dim], k, *x.shape[dim:][1:]]"}
  indices: {dtype: int64, shape: *picked}
attrs:
  k: {type: int}
  dim: {type: int, default: -1}
  largest: {type: bool, default: true}
require:
  - -x.ndim <= dim < x.ndim
  - 0 <= k <= x.shape[dim]
body:
  aicpu: top_k_aicpu.h
  golden: top_k_golden.py:top_k
tests:
  cases:
    - {name: whole-row, shapes: {x: [3, 129]}, attrs: {k: 129}}
    - {name: middle-dim, shapes: {x: [3, 40, 5]}, attrs: {k: 7, dim: 1, largest: false}}
