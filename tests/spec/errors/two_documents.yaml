spec: 1
name: Example
dtypes: {T: [float16, float32]}
inputs: {x: T}
outputs: {y: T}
compute: y = x
---
spec: 1
name: Example
