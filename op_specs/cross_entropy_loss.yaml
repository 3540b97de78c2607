spec: 1
name: CrossEntropyLoss
summary: The negative logarithm of the softmax along axis 1, at each target class.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: {dtype: T, shape: [N, C, ...]}
  target: {dtype: int64, shape: [N, ...]}
outputs:
  y: T
attrs:
  reduction: {type: str, choices: [mean, sum, none], default: mean}
  ignore_index: {type: int, default: -100}
require:
  - C > 0
compute: |
  peak = max(x, axis=1, keepdims=True)
  surprise = log(sum(exp(x - peak), axis=1, keepdims=True)) + (peak - take_along_axis(x, target[:, None], axis=1))
  counted = target != ignore_index
  losses = where(counted, surprise[:, 0], 0.0)
  y = losses if reduction == "none" else sum(losses) if reduction == "sum" else sum(losses) / sum(cast(counted, float32))
tests:
  cases:
    - {name: vocabulary, shapes: {x: [5, 32000]}, attrs: {reduction: none}}
