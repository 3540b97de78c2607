spec: 1
name: ApplyRotaryPosEmb
summary: Rotates pairs of elements of each head of a query and a key by their position's angles.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  query: {dtype: T, shape: "[B, S, N, D] if layout == 0 else [B, N, S, D]"}
  key: {dtype: T, shape: "[B, S, K, D] if layout == 0 else [B, K, S, D]"}
  cos: {dtype: T, shape: [S, D // 2]}
  sin: {dtype: T, shape: [S, D // 2]}
outputs:
  query_out: T
  key_out: T
attrs:
  layout: {type: int, default: 0, doc: 0 is BSND and 1 is BNSD.}
  rotaryMode: {type: str, choices: [half, interleaved], default: half}
require:
  - layout in (0, 1) and D % 2 == 0
compute: |
  angles = (S, 1, D // 2) if layout == 0 else (S, D // 2)
  c, s = reshape(cos, angles), reshape(sin, angles)
  halves = rotaryMode == "half"
  q, k = split(query, 2, axis=-1), split(key, 2, axis=-1)
  q0, q1 = q[0] if halves else query[..., 0::2], q[1] if halves else query[..., 1::2]
  k0, k1 = k[0] if halves else key[..., 0::2], k[1] if halves else key[..., 1::2]
  q = (q0 * c - q1 * s, q1 * c + q0 * s)
  k = (k0 * c - k1 * s, k1 * c + k0 * s)
  query_out = concatenate(q, axis=-1) if halves else reshape(stack(q, axis=-1), query.shape)
  key_out = concatenate(k, axis=-1) if halves else reshape(stack(k, axis=-1), key.shape)
tests:
  cases:
    - {name: llama3, shapes: {query: [1, 5, 32, 128], key: [1, 5, 8, 128]}}
