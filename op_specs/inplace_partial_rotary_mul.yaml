spec: 1
name: InplacePartialRotaryMul
summary: Rotary embedding of a slice of each head, in place. The rest of the head is not touched.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: {dtype: T, shape: [B, S, N, D]}
  cos: {dtype: T, shape: [B, S, 1, R]}
  sin: {dtype: T, shape: [B, S, 1, R]}
outputs:
  x: T
attrs:
  mode: {type: int, default: 0, doc: "0 pairs the halves of the slice, and 1 pairs neighbours."}
  partial_slice: {type: ints, doc: Where the slice starts and ends.}
require:
  - mode in (0, 1) and len(partial_slice) == 2
  - 0 <= partial_slice[0] and partial_slice[1] <= D
  - partial_slice[1] - partial_slice[0] == R and R % 2 == 0
compute: |
  lo, hi = partial_slice
  part = reshape(x[..., lo:hi], (B, S, N, R))
  a, b = split(part, 2, axis=-1)
  c0, c1 = split(cos, 2, axis=-1)
  s0, s1 = split(sin, 2, axis=-1)
  halves = concatenate((a * c0 - b * s0, b * c1 + a * s1), axis=-1)
  a, b = part[..., 0::2], part[..., 1::2]
  pairs = stack((a * cos[..., 0::2] - b * sin[..., 0::2], b * cos[..., 1::2] + a * sin[..., 1::2]), axis=-1)
  x[..., lo:hi] = halves if mode == 0 else reshape(pairs, part.shape)
tests:
  cases:
    - {name: deepseek, shapes: {x: [3, 1, 64, 512], cos: [3, 1, 1, 64]}, attrs: {mode: 1, partial_slice: [448, 512]}}
