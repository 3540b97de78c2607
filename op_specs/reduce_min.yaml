spec: 1
name: ReduceMin
summary: The least element over the listed axes, or over all if none is listed.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: {aicore: [float16, bfloat16, float32, int8, uint8, int32, int64], aicpu: [float64]}
inputs:
  x: T
outputs:
  y: T
attrs:
  axes: {type: ints, input: 1}
  keep_dims: {type: bool, default: false}
compute: |
  y = min(x, axis=axes if len(axes) > 0 else None, keepdims=keep_dims)
