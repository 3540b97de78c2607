spec: 1
name: TopK
summary: The k largest or smallest elements along a dim, in order, and their indices. NaN is the largest, and of equal elements the first wins.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T:
    aicore: [float16, bfloat16, float32, int32, int64, int8, uint8]
    aicpu: [float16, bfloat16, float32, float64, int32, int64, int8, uint8] # the 310P runs all there
inputs:
  x: T
outputs:
  values: {dtype: T, doc: "Shaped as x, but with k elements along dim."}
  indices: {dtype: int64, doc: Where along dim each value is in x.}
attrs:
  k: {type: int}
  dim: {type: int, default: -1}
  largest: {type: bool, default: true}
compute: values, indices = topk(x, k, axis=dim, largest=largest)
tests:
  cases:
    - {name: whole-row, shapes: {x: [3, 129]}, attrs: {k: 129}}
    - {name: middle-dim, shapes: {x: [3, 40, 5]}, attrs: {k: 7, dim: 1, largest: false}}
