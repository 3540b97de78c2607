spec: 1
name: PartsOnCpu
dtypes: {T: {aicpu: [float32, int64]}}
inputs: {x: T}
outputs:
  parts: {dtype: T, list: true}
  total: T
attrs:
  axis: {type: int, default: 0}
  count: {type: int, default: 2}
compute: |
  doubled = x * 2
  parts = split(doubled, count, axis=axis) + 1
  total = max(doubled)
