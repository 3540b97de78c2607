spec: 1
name: ReduceAny
summary: Whether any element is true over the listed axes, or over all if none is listed.
socs: [ascend910b, ascend910_93, ascend950]
inputs:
  x: bool
outputs:
  y: bool
attrs:
  axes: {type: ints, input: 1}
  keep_dims: {type: bool, default: false}
compute: |
  y = any(x, axis=axes if len(axes) > 0 else None, keepdims=keep_dims)
