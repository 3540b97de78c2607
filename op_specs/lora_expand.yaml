spec: 1
name: LoraExpand
summary: Multiplies each token by the B matrix of its LoRA adapter, and adds that to a slice of y. A token with a negative index keeps its row.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16]
inputs:
  x: {dtype: float32, shape: [M, R]}
  weight: {dtype: T, shape: [Adapters, H, R]}
  indices: {dtype: int64, shape: [M]}
  y: {dtype: T, shape: [M, W]}
outputs:
  y: T
attrs:
  slice_offset: {type: int, default: 0}
require:
  - 0 <= slice_offset <= W - H
compute: |
  product = sum(weight[indices] * x[:, None], axis=-1)
  old = y[:, slice_offset:slice_offset + H]
  y[:, slice_offset:slice_offset + H] = where(indices[:, None] < 0, old, old + product)
tests:
  cases:
    - {name: rank-16, shapes: {x: [5, 16], weight: [4, 1024, 16], y: [5, 6144]}, attrs: {slice_offset: 4096}}
