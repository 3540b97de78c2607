spec: 2
name: Example
summary: 1.10
socs: []
dtypes: {T: [float32, 3]}
inputs:
  x: {dtype: T, optional: yes, shape: [2, -1]}
  w: [float16, float32]
outputs: {y: T}
attrs:
  short: float
require: [[x], {a: b}]
compute: y = x
tiling: {buffers: true, tile_elements: 0, max_cores: 2.5, l2_bypass: off}
ranks: [1, 2, 2]
aclnn: {name: aclnnExample, promote: int}
tests: 3
