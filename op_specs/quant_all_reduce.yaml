spec: 1
name: QuantAllReduce
summary: Dequantises the tensor of each rank, and gives every rank the sum of all.
socs: [ascend950]
ranks: [2, 4, 8]
dtypes:
  Q: [int8, float8_e4m3fn, float8_e5m2]
  S: [float32, float8_e8m0]
  O: [bfloat16, float16, float32]
signatures:
  - {S: float32}
  - {S: float8_e8m0, Q: [float8_e4m3fn, float8_e5m2]}
inputs:
  x: {dtype: Q, shape: [..., H]}
  scales: {dtype: S, shape: "[..., H // 128] if S == float32 else [..., H // 64, 2]"}
outputs: {y: O}
attrs:
  output_dtype: {type: dtype, of: O, default: bfloat16}
require: [H % 128 == 0, 1024 <= H <= 8192, 2 <= x.ndim <= 3, x.size > 0]
compute: |
  k = 128 if S == float32 else 32
  d = reshape(cast(x, float32), (-1, k)) * reshape(scales, (-1, 1))
  y = all_reduce(reshape(d, x.shape))
