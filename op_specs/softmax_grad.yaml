spec: 1
name: SoftmaxGrad
summary: The gradient of softmax, from its output.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  softmax: {dtype: T, shape: [...]}
  grad_softmax: {dtype: T, shape: [...]}
outputs:
  grad_x: T
attrs:
  dim: {type: int, default: -1}
compute: |
  dot = sum(softmax * grad_softmax, axis=dim, keepdims=True)
  grad_x = (grad_softmax - dot) * softmax
tests:
  ranges: {softmax: [0, 0.1]}
  case_files:
    - attrs: {dim: "axes[0]"}
      when: len(axes) == 1
