spec: 1
name: LayerNorm
summary: Normalises the last axes to mean 0 and variance 1, then scales and shifts.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: {dtype: T, shape: [..., ...normalized_shape]}
  gamma: {dtype: T, shape: [...normalized_shape], optional: true}
  beta: {dtype: T, shape: [...normalized_shape], optional: true}
outputs:
  y: T
  mean: {dtype: float32, optional: true}
  rstd: {dtype: float32, optional: true}
attrs:
  normalized_shape: {type: ints, input: 1}
  epsilon: {type: float, default: 1.0e-5}
require:
  - len(normalized_shape) > 0
compute: |
  axes = range(-len(normalized_shape), 0)
  mean = mean(x, axis=axes, keepdims=True)
  d = x - mean
  rstd = rsqrt(mean(d * d, axis=axes, keepdims=True) + epsilon)
  n = d * rstd if gamma is None else d * rstd * gamma
  y = n if beta is None else n + beta
aclnn:
  args: [x, normalized_shape, gamma, beta, epsilon, y, mean, rstd]
tests:
  case_files:
    - operator: layer_norm_v4
      inputs: [x, dims, gamma, beta]
      attrs: {normalized_shape: "x.shape[-dims.size:]"}
    - operator: [layer_norm, layer_norm_v3]
      outputs: [y, narrow_mean, narrow_spread]
      attrs: {normalized_shape: "x.shape[begin_norm_axis:]"}
      when: begin_params_axis % x.ndim == begin_norm_axis % x.ndim
