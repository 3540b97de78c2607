spec: 1
name: ApplyAdamW
summary: The parameter after one AdamW step. The moments are read, not updated.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  var: T
  grad: T
  m: T
  v: T
outputs:
  y: T
attrs:
  lr: {type: float, default: 0.001}
  beta1: {type: float, default: 0.9}
  beta2: {type: float, default: 0.999}
  weight_decay: {type: float, default: 0.01}
  epsilon: {type: float, default: 1.0e-8}
  step: {type: int, default: 1}
  maximize: {type: bool, default: false}
require:
  - 0 <= beta1 < 1 and 0 <= beta2 < 1 and step >= 1
compute: |
  m_hat = (m * beta1 + grad * (1 - beta1)) / (1 - beta1 ** step)
  v_hat = (v * beta2 + grad * (1 - beta2) * grad) / (1 - beta2 ** step)
  direction = m_hat / (sqrt(v_hat) + epsilon)
  update = direction if weight_decay == 0 else direction + var * weight_decay
  y = var + update * (lr if maximize else -lr)
tests:
  ranges: {v: [0, 1]}
