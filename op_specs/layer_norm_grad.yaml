spec: 1
name: LayerNormGrad
summary: The gradients of LayerNorm's x, gamma and beta, from the mean and rstd that it saved.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  dy: {dtype: T, shape: [..., H]}
  x: {dtype: T, shape: [..., H]}
  rstd: {dtype: float32, shape: [..., 1]}
  mean: {dtype: float32, shape: [..., 1]}
  gamma: {dtype: T, shape: [H]}
outputs:
  pd_x: T
  pd_gamma: float32
  pd_beta: float32
compute: |
  n = (x - mean) * rstd
  g = dy * gamma
  pd_x = (g - mean(g, axis=-1, keepdims=True) - n * mean(g * n, axis=-1, keepdims=True)) * rstd
  pd_gamma = sum(dy * n, axis=range(x.ndim - 1))
  pd_beta = sum(dy, axis=range(x.ndim - 1))
tests:
  ranges: {rstd: [0.1, 2]}
