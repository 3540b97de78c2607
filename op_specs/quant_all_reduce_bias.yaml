spec: 1
name: QuantAllReduceBias
summary: QuantAllReduce with blocks of 64, a bias that each rank adds before the sum, and a residual after it.
socs: [ascend950]
ranks: [2, 4, 8]
dtypes:
  T: [bfloat16, float16]
inputs:
  x: {dtype: int8, shape: [..., H]}
  scales: {dtype: float32, shape: [..., H // 64]}
  bias: {dtype: T, shape: [H]}
  residual: {dtype: T, shape: [..., H], optional: true}
outputs: {y: T}
require: [H % 64 == 0]
compute: |
  d = reshape(cast(x, float32), (-1, 64)) * reshape(scales, (-1, 1))
  total = all_reduce(reshape(d, x.shape) + bias)
  y = total if residual is None else total + residual
