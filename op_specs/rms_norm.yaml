spec: 1
name: RmsNorm
summary: Each row over its root mean square, times gamma.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: {dtype: T, shape: [..., H]}
  gamma: {dtype: T, shape: [H]}
outputs:
  y: T
  rstd: {dtype: float32, optional: true}
attrs:
  epsilon: {type: float, default: 1.0e-6}
compute: |
  rstd = rsqrt(mean(x * x, axis=-1, keepdims=True) + epsilon)
  y = x * rstd * gamma
