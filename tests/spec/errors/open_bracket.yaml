spec: 1
name: Example
socs: [ascend910b
dtypes: {T: [float16, float32]}
inputs: {x: T}
outputs: {y: T}
