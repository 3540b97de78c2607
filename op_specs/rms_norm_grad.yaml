spec: 1
name: RmsNormGrad
summary: The gradients of RmsNorm's x and gamma, from the rstd that it saved.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  dy: {dtype: T, shape: [..., H]}
  x: {dtype: T, shape: [..., H]}
  rstd: {dtype: float32, shape: [..., 1]}
  gamma: {dtype: T, shape: [H]}
outputs:
  dx: T
  dgamma: float32
compute: |
  n = x * rstd
  g = dy * gamma
  dx = (g - n * mean(g * n, axis=-1, keepdims=True)) * rstd
  dgamma = sum(dy * n, axis=range(x.ndim - 1))
tests:
  ranges: {rstd: [0.1, 2]}
