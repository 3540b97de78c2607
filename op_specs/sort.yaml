spec: 1
name: Sort
summary: The elements along a dim in order, and their indices. NaN is the largest, and equal elements keep their order.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: {aicore: [float16, bfloat16, float32, int32, int64], aicpu: [float64]}
inputs:
  x: T
outputs:
  values: T
  indices: int64
attrs:
  dim: {type: int, default: -1}
  descending: {type: bool, default: false}
compute: |
  values = sort(x, axis=dim, descending=descending)
  indices = argsort(x, axis=dim, descending=descending)
