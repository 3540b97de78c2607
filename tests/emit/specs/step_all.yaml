# An updated list on the AI CPU, beside an optional input.
spec: 1
name: StepAll
dtypes: {T: {aicpu: [float64]}}
inputs:
  x: {dtype: T, list: true}
  factor: {dtype: T, shape: [1], optional: true}
outputs:
  x: {dtype: T, list: true}
compute: |
  x = x + 1 if factor is None else x * factor
