# Uses every key and every short form. It is loaded, never compiled.
spec: 1
name: Everything
summary: >
  A summary on
  two lines.
socs: [ASCEND910b3, ascend910b, ascend950]
dtypes:
  T:
    aicore: [fp16, bf16, float]
    aicpu: [double]
  Q: [int8, float8_e8m0]
signatures:
  - {T: float16}
  - {T: [bfloat16, float64], Q: int8}
inputs:
  x: &rows {dtype: T, shape: [..., H]}
  on: *rows
  no: {<<: *rows, optional: true, doc: Merged.}
  xs: {dtype: T, list: true, shape: [...D, 2, H // 64]}
  alpha: {dtype: T, scalar: true}
  groups: {dtype: int32, shape: "[G] if T == float16 else [G, 1]", ends: H}
outputs:
  y: Q
  x: T
attrs:
  epsilon: {type: float, default: 1e-6}
  scale: {type: float, default: 2}
  axes: {type: ints, default: [0x10, -1], input: 1}
  weights: {type: floats, default: [1, .inf]}
  mode: {type: str, choices: [on, off], default: off}
  dst: {type: dtype, of: Q, default: int8}
  flag: {type: bool}
  count: {type: int, value: len(xs)}
require: [H % 128 == 0, 1024 <= H <= 8192]
compute: y = x
tiling: {core_split: even, buffers: 1, tile_elements: 4096, max_cores: 8, l2_bypass: false}
fallback: {when: flag}
ranks: [2, 4]
aclnn:
  name: All
  args: [x, axes, on, no, xs, alpha, groups, epsilon, scale, weights, mode, dst, flag, y]
  promote: float
tests:
  ranges: {x: [0.001, 100]}
  cases:
    - name: tail
      shapes: {x: [8, 1024], no: null, xs: [[2, 16], [2, 16]]}
      dtypes: {T: half}
      attrs: {flag: true, scale: 3, axes: [1], dst: int8}
      values: {on: [0, 1, -.inf], alpha: 2}
  tolerance: {rtol: 1e-3}
  golden: reference.py:everything
