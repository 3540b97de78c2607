spec: 1
name: ApplyAdamWState
summary: One AdamW step that updates the parameter and both moments in place.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes: {T: [float16, bfloat16, float32]}
inputs:
  var: &t {dtype: T, shape: [...]}
  m: *t
  v: *t
  beta1_power: &s {dtype: T, shape: [1]}
  beta2_power: *s
  lr: *s
  weight_decay: *s
  beta1: *s
  beta2: *s
  epsilon: *s
  grad: *t
  max_grad_norm: {dtype: T, shape: [...], optional: true}
outputs: {var: T, m: T, v: T}
attrs:
  amsgrad: {type: bool, default: false}
  maximize: {type: bool, default: false}
require: [not amsgrad or max_grad_norm is not None]
compute: |
  g = -grad if maximize else grad
  m = m * beta1 - (beta1 - 1) * g
  v = v * beta2 - (beta2 - 1) * g * g
  top = maximum(max_grad_norm, v) if amsgrad else v
  denom = sqrt(top / (1 - beta2_power * beta2)) + epsilon
  var = var * (1 - lr * weight_decay) + lr * (m / (beta1_power * beta1 - 1)) / denom
tests:
  ranges: {v: [0.01, 1], lr: &small [0.001, 0.1], weight_decay: *small, epsilon: *small,
           beta1: &decay [0.5, 0.99], beta2: *decay, beta1_power: *decay, beta2_power: *decay}
