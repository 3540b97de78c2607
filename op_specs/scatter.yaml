spec: 1
name: Scatter
summary: A copy of data with an update put at each index along a dim, or combined with what is there.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32, int32, int64]
  I: [int32, int64]
inputs:
  data: T
  indices: {dtype: I, shape: [...], doc: "It has the shape of data, but for the size of dim."}
  updates: {dtype: T, shape: [...]}
outputs:
  y: T
attrs:
  dim: {type: int, default: 0}
  reduce: {type: str, choices: [none, add, multiply, max, min], default: none, doc: "With none, the last of equal indices wins."}
require:
  - indices.ndim == data.ndim and -data.ndim <= dim < data.ndim
  - indices.shape[:dim] == data.shape[:dim] and indices.shape[dim:][1:] == data.shape[dim:][1:]
compute: |
  y = data
  put_along_axis(y, indices, updates, axis=dim, reduce=reduce)
tests:
  cases:
    - {name: last-dim, shapes: {data: [37, 300], indices: [37, 70]}, attrs: {dim: -1, reduce: add}}
  case_files:
    - attrs: {reduce: "'none' if reduce == 'update' else 'max' if reduce == 'amax' else 'min' if reduce == 'amin' else reduce"}
