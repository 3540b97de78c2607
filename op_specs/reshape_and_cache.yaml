spec: 1
name: ReshapeAndCache
summary: Stores each token's key and value in its slot of a paged cache. A negative slot is padding.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, int8]
inputs:
  key: {dtype: T, shape: [M, N, D]}
  value: {dtype: T, shape: [M, N, V]}
  key_cache: {dtype: T, shape: [Pages, Page, N, D]}
  value_cache: {dtype: T, shape: [Pages, Page, N, V]}
  slot_mapping: {dtype: int32, shape: [M]}
outputs:
  key_cache: T
  value_cache: T
require:
  - Page > 0
compute: |
  page = where(slot_mapping < 0, Pages, slot_mapping // Page)
  row = slot_mapping % Page
  key_cache[page, row] = key
  value_cache[page, row] = value
tests:
  cases:
    - {name: llama3, shapes: {key: [37, 8, 128], value: [37, 8, 128], key_cache: [6, 16, 8, 128]}}
