spec: 1
name: Example
inputs:
  x: float32
  s: {dtype: float32, scalar: true, shape: [1]}
  g: {dtype: float32, ends: M}
outputs:
  x: float16
  y: {dtype: float32, scalar: true}
compute: y = x
