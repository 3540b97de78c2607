spec: 1
name: MhcSinkhorn
summary: Turns square matrices of logits into ones whose rows and columns each add up to nearly one.
socs: [ascend910b, ascend910_93, ascend950]
inputs:
  comb: {dtype: float32, shape: [B, N, N]}
outputs:
  comb_out: float32
attrs:
  iter_step: {type: int, default: 20}
  eps: {type: float, default: 1.0e-6}
require:
  - iter_step > 0
compute: |
  m = softmax(comb, axis=-1) + eps
  m = m / (sum(m, axis=-2, keepdims=True) + eps)
  for step in range(iter_step - 1):
    m = m / (sum(m, axis=-1, keepdims=True) + eps)
    m = m / (sum(m, axis=-2, keepdims=True) + eps)
  comb_out = m
tests:
  cases:
    - {name: deepseek, shapes: {comb: [300, 4, 4]}}
