spec: 1
name: ShiftInPlace
dtypes: {T: [float32]}
inputs:
  state: {dtype: T, shape: [B, W]}
  x: {dtype: T, shape: [B]}
outputs: {state: T}
compute: |
  state = concatenate((state[:, 1:], x[:, None]), axis=1)
