spec: 1
name: ClipByValue
summary: x held between two bounds. Where they cross, the lower one wins.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T:
    aicore: [float16, bfloat16, float32, int32, int64]
    aicpu: [int64]
inputs:
  x: T
  clip_value_min: T
  clip_value_max: T
outputs:
  y: T
compute: y = maximum(minimum(x, clip_value_max), clip_value_min)
