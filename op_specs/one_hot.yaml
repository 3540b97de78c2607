spec: 1
name: OneHot
summary: Adds an axis of classes, with on_value at each index and off_value elsewhere. An index outside the classes is off in all.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  I: [uint8, int32, int64]
  T: [float32, int8, int32, int64]
signatures:
  - {I: [int32, int64]}
  - {I: uint8, T: int64}
inputs:
  x: I
  on_value: {dtype: T, scalar: true}
  off_value: {dtype: T, scalar: true}
outputs:
  y: T
attrs:
  depth: {type: int, input: 1}
  axis: {type: int, default: -1}
require:
  - depth >= 0 and -x.ndim - 1 <= axis <= x.ndim
compute: |
  classes = reshape(arange(depth, dtype=int32), (depth, *[1] * (x.ndim - axis % (x.ndim + 1))))
  y = where(expand_dims(x, axis) == classes, on_value, off_value)
tests:
  cases:
    - {name: labels, shapes: {x: [300]}, attrs: {depth: 100}}
