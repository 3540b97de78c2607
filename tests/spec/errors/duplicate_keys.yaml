spec: 1
name: Example
dtypes: {T: [float16, fp16]}
inputs:
  x: T
  x: int8
outputs: {y: T}
compute: y = x
name: Other
