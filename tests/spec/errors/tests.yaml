spec: 1
name: Example
dtypes: {T: [float16, float32]}
inputs: {x: T}
outputs: {y: T}
attrs:
  scale: {type: float}
compute: y = x
tests:
  ranges: {x: [1, 0], z: [0, 1]}
  cases:
    - {shapes: {x: null}, dtypes: {T: int8}, attrs: {scale: big}}
    - {shapes: {x: [[2], [3]]}, values: {x: [[1, 2], [3]]}}
  tolerance: {rtl: 1e-3, atol: -1}
  golden: reference.py
