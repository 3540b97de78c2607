spec: 1
name: Cummin
summary: The least element so far along a dim, and its index. NaN is the least, and of equal elements the last wins.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32, int32]
inputs:
  x: T
outputs:
  values: T
  indices: int64
attrs:
  dim: {type: int, default: -1}
compute: |
  values = cummin(x, axis=dim)
  place = reshape(arange(x.shape[dim], dtype=int32), (x.shape[dim], *[1] * len(x.shape[dim:][1:])))
  indices = cummax(where((x == values) | (x != x), place, 0), axis=dim)
tests:
  cases:
    - {name: columns, shapes: {x: [300, 70]}, attrs: {dim: 0}}
