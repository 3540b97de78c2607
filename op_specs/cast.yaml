spec: 1
name: Cast
summary: x in another dtype. Floats round to nearest even, and truncate and saturate on their way to an integer.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T: [float16, bfloat16, float32, bool, int8, int32]
  Y: [float16, bfloat16, float32, bool, int8, int32]
inputs:
  x: T
outputs:
  y: Y
attrs:
  dst_type: {type: dtype, of: Y}
compute: y = cast(x, Y)
