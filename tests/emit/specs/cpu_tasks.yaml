# Calls that CANN's key for an AI CPU task does not tell apart.
spec: 1
name: CpuTasks
dtypes:
  T: {aicpu: [float64]}
inputs:
  x: T
  a: {dtype: T, optional: true}
  b: {dtype: T, optional: true}
outputs: {y: T}
attrs:
  first: {type: ints}
  second: {type: ints}
compute: |
  n = x if a is None else x * a
  y = (n if b is None else n + b) + first[-1] + second[-1]
