spec: 1
name: BatchNorm
summary: Normalises each channel by the batch's statistics, which update the running ones, or else by the running ones.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: {dtype: T, shape: [N, C, ...spatial]}
  weight: &channels {dtype: float32, shape: [C]}
  bias: *channels
  running_mean: *channels
  running_var: *channels
outputs:
  y: T
  running_mean: float32
  running_var: float32
  save_mean: {dtype: float32, optional: true}
  save_rstd: {dtype: float32, optional: true}
attrs:
  training: {type: bool, default: true}
  momentum: {type: float, default: 0.1}
  epsilon: {type: float, default: 1.0e-5}
require:
  - not training or x.size > C
compute: |
  planes = reshape(x, (N, C, x.size // (N * C) if x.size > 0 else 0))
  save_mean = mean(planes, axis=(0, 2)) if training else running_mean
  spread = var(planes, axis=(0, 2)) if training else running_var
  save_rstd = rsqrt(spread + epsilon)
  y = reshape((planes - save_mean[:, None]) * (save_rstd * weight)[:, None] + bias[:, None], x.shape)
  unbiased = spread * (x.size / (x.size - C))
  running_mean = (1 - momentum) * running_mean + momentum * save_mean if training else running_mean
  running_var = (1 - momentum) * running_var + momentum * unbiased if training else running_var
tests:
  ranges: {running_var: [0.1, 4]}
