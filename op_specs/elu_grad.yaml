spec: 1
name: EluGrad
summary: The gradient of Elu.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  dy: T
  x: T
outputs:
  dx: T
attrs:
  alpha: {type: float, default: 1.0}
compute: dx = where(x > 0, dy, dy * (alpha * exp(x)))
tests:
  case_files:
    - operator: elu_grad_v2
      when: [scale == 1, input_scale == 1, not is_result]
