spec: 1
name: AddRmsNorm
summary: RmsNorm of a sum, which is also an output.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x1: {dtype: T, shape: [..., H]}
  x2: {dtype: T, shape: [..., H]}
  gamma: {dtype: T, shape: [H]}
outputs:
  y: T
  rstd: {dtype: float32, optional: true}
  x: T
attrs:
  epsilon: {type: float, default: 1.0e-6}
compute: |
  x = x1 + x2
  rstd = rsqrt(mean(x * x, axis=-1, keepdims=True) + epsilon)
  y = x * rstd * gamma
