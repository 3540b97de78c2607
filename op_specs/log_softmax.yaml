spec: 1
name: LogSoftmax
summary: The logarithm of softmax along an axis.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: {aicore: [float16, bfloat16, float32], aicpu: [float64]}
inputs:
  x: T
outputs:
  y: T
attrs:
  dim: {type: int, default: -1}
compute: |
  peak = max(x, axis=dim, keepdims=True)
  shifted = x - peak
  total = sum(exp(shifted), axis=dim, keepdims=True)
  y = shifted - log(total)
tests:
  case_files:
    - operator: log_softmax_v2
      attrs: {dim: "axes[0]"}
      when: len(axes) == 1
