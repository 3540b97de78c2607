spec: 1
name: CacheThenRead
dtypes: {T: [float16]}
inputs:
  key: {dtype: T, shape: [M, D]}
  cache: {dtype: T, shape: [Slots, D]}
  slots: {dtype: int32, shape: [M]}
  table: {dtype: int32, shape: [M, L]}
outputs:
  cache: T
  score: T
compute: |
  cache[where(slots < 0, len(cache), slots)] = key
  score = sum(cache[table] * key[:, None], axis=-1)
