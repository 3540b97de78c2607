spec: 1
name: PackScaled
summary: Pack, of members that are mirrored on their last axis, scaled and widened to float32.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [int8, float16, bfloat16, float32]
inputs:
  x: {dtype: T, list: true, shape: [..., H]}
outputs:
  y: float32
attrs:
  axis: {type: int, default: 0}
  scale: {type: float, default: 1.0}
compute: y = stack(x[..., ::-1] * scale, axis=axis)
