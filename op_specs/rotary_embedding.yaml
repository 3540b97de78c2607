spec: 1
name: RotaryEmbedding
summary: Rotates the start of each head of a query and a key, in place, by the angles of its token's position.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16]
inputs:
  positions: {dtype: int64, shape: [M]}
  query: {dtype: T, shape: [M, N, D]}
  key: {dtype: T, shape: [M, K, D]}
  cos_sin_cache: {dtype: T, shape: [P, R], doc: "For each position, the cosines of its angles and then their sines."}
outputs:
  query: T
  key: T
attrs:
  is_neox_style: {type: bool, default: true, doc: "Pairs the halves of the R rotated elements, and otherwise neighbours."}
require:
  - 0 < R <= D and R % 2 == 0
compute: |
  c, s = split(cos_sin_cache[positions][:, None], 2, axis=-1)
  a, b = split(query[..., :R], 2, axis=-1)
  halves = concatenate((a * c - b * s, b * c + a * s), axis=-1)
  a, b = split(reshape(query[..., :R], (M, N, R // 2, 2)), 2, axis=-1)
  neighbours = concatenate((a * c[..., None] - b * s[..., None], b * c[..., None] + a * s[..., None]), axis=-1)
  query[..., :R] = halves if is_neox_style else reshape(neighbours, (M, N, R))
  a, b = split(key[..., :R], 2, axis=-1)
  halves = concatenate((a * c - b * s, b * c + a * s), axis=-1)
  a, b = split(reshape(key[..., :R], (M, K, R // 2, 2)), 2, axis=-1)
  neighbours = concatenate((a * c[..., None] - b * s[..., None], b * c[..., None] + a * s[..., None]), axis=-1)
  key[..., :R] = halves if is_neox_style else reshape(neighbours, (M, K, R))
tests:
  cases:
    - {name: llama3, shapes: {query: [5, 32, 128], key: [5, 8, 128], cos_sin_cache: [64, 128]}}
