spec: 1
name: Example
dtypes: {T: [int32, float32]}
inputs: {x: T, slots: int32, step: {dtype: int64, scalar: true}}
outputs: {y: T}
compute: y = x
tests:
  distinct: [slots, slot, x, step]
