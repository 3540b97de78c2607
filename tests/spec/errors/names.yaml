spec: 1
name: Example
dtypes: {T: [float32], half: [float16]}
inputs: {x: T, 2nd: T, lambda: half, größe: T}
outputs: {y: T}
attrs:
  x: {type: int}
  T: {type: int}
compute: y = x
