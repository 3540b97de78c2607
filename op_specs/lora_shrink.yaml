spec: 1
name: LoraShrink
summary: Multiplies each token by the A matrix of its LoRA adapter. A token with a negative index keeps its row of y.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16]
inputs:
  x: {dtype: T, shape: [M, H]}
  weight: {dtype: T, shape: [Adapters, R, H]}
  indices: {dtype: int64, shape: [M]}
  y: {dtype: float32, shape: [M, R]}
outputs:
  y: float32
attrs:
  scale: {type: float, default: 1.0}
compute: |
  product = sum(weight[indices] * x[:, None], axis=-1)
  y = where(indices[:, None] < 0, y, product * scale)
tests:
  cases:
    - {name: rank-16, shapes: {x: [5, 4096], weight: [4, 16, 4096]}}
