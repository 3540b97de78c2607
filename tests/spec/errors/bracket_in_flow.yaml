spec: 1
name: Example
dtypes: {T: [float16, float32]}
inputs: {x: T}
outputs: {y: T}
require: [x.shape[0] > 0]
compute: y = x
