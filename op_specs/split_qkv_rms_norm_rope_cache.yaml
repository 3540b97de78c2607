spec: 1
name: SplitQkvRmsNormRopeCache
summary: SplitQkvRmsNormRope by positions, with the key and the value stored in a paged cache. A negative slot is padding.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16]
inputs:
  qkv: {dtype: T, shape: [M, (num_heads + 2 * K) * D]}
  positions: {dtype: int64, shape: [M]}
  cos_sin_cache: {dtype: T, shape: [P, D], doc: "For each position, the cosines of its angles and then their sines."}
  q_weight: {dtype: T, shape: [D]}
  k_weight: {dtype: T, shape: [D]}
  key_cache: {dtype: T, shape: [Pages, Page, K, D]}
  value_cache: {dtype: T, shape: [Pages, Page, K, D]}
  slot_mapping: {dtype: int32, shape: [M]}
outputs:
  query: {dtype: T, shape: [M, num_heads, D]}
  key_cache: T
  value_cache: T
attrs:
  num_heads: {type: int, doc: Of the query.}
  eps: {type: float, default: 1.0e-6}
require:
  - D > 0 and D % 2 == 0
  - num_heads > 0 and Page > 0
compute: |
  q, k, v = split(reshape(qkv, (M, num_heads + 2 * K, D)), [num_heads, num_heads + K], axis=1)
  c, s = split(cos_sin_cache[positions][:, None], 2, axis=-1)
  page = where(slot_mapping < 0, Pages, slot_mapping // Page)
  row = slot_mapping % Page
  a, b = split(q * rsqrt(mean(q * q, axis=-1, keepdims=True) + eps) * q_weight, 2, axis=-1)
  ac, sa = a * c, a * s  # both first, so that a leaves UB early
  query = concatenate((ac - b * s, b * c + sa), axis=-1)
  a, b = split(k * rsqrt(mean(k * k, axis=-1, keepdims=True) + eps) * k_weight, 2, axis=-1)
  ac, sa = a * c, a * s
  key_cache[page, row] = concatenate((ac - b * s, b * c + sa), axis=-1)
  value_cache[page, row] = concatenate(split(v, 2, axis=-1), axis=-1)  # in halves, it shares the key's stage
tests:
  cases:
    - {name: qwen3, shapes: {qkv: [5, 6144], cos_sin_cache: [64, 128], key_cache: [3, 16, 8, 128]}, attrs: {num_heads: 32}}
