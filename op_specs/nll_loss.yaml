spec: 1
name: NllLoss
summary: The negative log-likelihood of each row's target class.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
  I: [uint8, int32, int64]
inputs:
  x: {dtype: T, shape: [N, C], doc: Logarithms of probabilities.}
  target: {dtype: I, shape: [N]}
  weight: {dtype: T, shape: [C], optional: true}
outputs:
  y: T
  total_weight: T
attrs:
  reduction: {type: str, choices: [mean, sum, none], default: mean}
  ignore_index: {type: int, default: -100}
compute: |
  labels = cast(target, int32) if I == uint8 else target
  counted = target != ignore_index
  weights = where(counted, 1.0 if weight is None else weight[labels], 0.0)
  losses = where(counted, -weights * take_along_axis(x, labels[:, None], axis=1)[:, 0], 0.0)
  total_weight = sum(weights)
  y = losses if reduction == "none" else sum(losses) if reduction == "sum" else sum(losses) / total_weight
tests:
  cases:
    - {name: batch, shapes: {x: [300, 100]}, attrs: {reduction: none}}
