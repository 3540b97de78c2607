spec: 1
name: DynamicQuantFp8
summary: Each token's row as float8_e4m3fn, with the scale that takes its greatest magnitude to 448.
socs: [ascend950]
dtypes:
  T: [float16, bfloat16]
inputs:
  x: {dtype: T, shape: [..., H]}
outputs:
  y: float8_e4m3fn
  scale: float32
compute: |
  step = maximum(max(abs(x), axis=-1, keepdims=True), 1e-12) / 448
  y = x / step
  scale = reshape(step, x.shape[:-1])
