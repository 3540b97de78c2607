spec: 1
name: ArgMin
summary: The index of the first least element along an axis. A NaN beats any number.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: {aicore: [float16, bfloat16, float32, int32, int64], aicpu: [float64]}
inputs:
  x: T
outputs:
  y: int64
attrs:
  dim: {type: int, default: -1}
  keepdim: {type: bool, default: false}
compute: |
  y = argmin(x, axis=dim, keepdims=keepdim)
tests:
  case_files:
    - inputs: [x, dimension]
      attrs: {dim: dimension}
      ignore: dtype
