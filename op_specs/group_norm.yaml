spec: 1
name: GroupNorm
summary: Normalises each group of channels of each sample, then scales and shifts each channel.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: {dtype: T, shape: [N, C, ...spatial]}
  gamma: {dtype: T, shape: [C]}
  beta: {dtype: T, shape: [C]}
outputs:
  y: T
attrs:
  num_groups: {type: int}
  epsilon: {type: float, default: 1.0e-5}
require:
  - num_groups > 0 and C % num_groups == 0
compute: |
  channels = (num_groups, C // num_groups, 1)
  groups = reshape(x, (N, num_groups, C // num_groups, x.size // (N * C)))
  d = groups - mean(groups, axis=(2, 3), keepdims=True)
  rstd = rsqrt(mean(d * d, axis=(2, 3), keepdims=True) + epsilon)
  y = reshape(d * rstd * reshape(gamma, channels) + reshape(beta, channels), x.shape)
tests:
  case_files:
    - operator: [group_norm, group_norm_v2]
      attrs: {epsilon: eps}
      when: data_format == "NCHW"
      ignore: is_training
