spec: 1
name: SplitQkvRmsNormRope
summary: Splits a QKV projection, then applies RmsNorm and rotary embedding to each head of the query and the key.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16]
inputs:
  qkv: {dtype: T, shape: [M, q_hidden_size + 2 * kv_hidden_size]}
  cos_sin: {dtype: T, shape: [M, D], doc: "For each token, the cosines of its angles and then their sines."}
  q_weight: {dtype: T, shape: [D]}
  k_weight: {dtype: T, shape: [D]}
outputs:
  q: T
  k: T
  v: T
attrs:
  q_hidden_size: {type: int}
  kv_hidden_size: {type: int}
  eps: {type: float, default: 1.0e-6}
require:
  - D > 0 and D % 2 == 0
  - q_hidden_size > 0 and q_hidden_size % D == 0
  - kv_hidden_size > 0 and kv_hidden_size % D == 0
compute: |
  q, k, v = split(qkv, [q_hidden_size, q_hidden_size + kv_hidden_size], axis=-1)
  c, s = split(cos_sin[:, None], 2, axis=-1)
  q = reshape(q, (M, q_hidden_size // D, D))
  a, b = split(q * rsqrt(mean(q * q, axis=-1, keepdims=True) + eps) * q_weight, 2, axis=-1)
  q = reshape(concatenate((a * c - b * s, b * c + a * s), axis=-1), (M, q_hidden_size))
  k = reshape(k, (M, kv_hidden_size // D, D))
  a, b = split(k * rsqrt(mean(k * k, axis=-1, keepdims=True) + eps) * k_weight, 2, axis=-1)
  k = reshape(concatenate((a * c - b * s, b * c + a * s), axis=-1), (M, kv_hidden_size))
tests:
  cases:
    - {name: qwen3, shapes: {qkv: [5, 6144], q_weight: [128]}, attrs: {q_hidden_size: 4096, kv_hidden_size: 1024}}
