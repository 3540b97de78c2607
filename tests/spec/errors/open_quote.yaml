spec: 1
name: Example
summary: "Scales x
dtypes: {T: [float16, float32]}
inputs: {x: T}
outputs: {y: T}
