spec: 1
name: Softmax
summary: Exponentials that sum to one along an axis.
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
  weight = exp(x - peak)
  total = sum(weight, axis=dim, keepdims=True)
  y = weight / total
tests:
  case_files:
    - operator: softmax_v2
      attrs: {dim: "axes[0]"}
      when: [len(axes) == 1, not half_to_float]
