spec: 1
name: GatherV2
summary: Picks slices along an axis, as numpy's take does. Each item of a batch may have its own indices.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32, bool, uint16, int32]
  I: [int32, int64]
inputs:
  x: T
  indices: I
outputs:
  y: T
attrs:
  axis: {type: int, default: 0, input: 2}
  batch_dims: {type: int, default: 0, doc: How many leading axes x and indices share.}
require:
  - -x.ndim <= axis < x.ndim and 0 <= batch_dims <= axis % x.ndim
  - x.shape[:batch_dims] == indices.shape[:batch_dims]
compute: |
  batch, picks, rest = prod(x.shape[:batch_dims]), indices.shape[batch_dims:], x.shape[axis:][1:]
  table = reshape(x, (batch, prod(x.shape[batch_dims:axis]), x.shape[axis], prod(rest)))
  slices = take_along_axis(table, reshape(indices, (batch, 1, prod(picks), 1)), axis=2)
  y = reshape(slices, (*x.shape[:axis], *picks, *rest))
tests:
  cases:
    - {name: batched, shapes: {x: [3, 2, 90, 40], indices: [3, 17]}, attrs: {axis: 2, batch_dims: 1}}
  case_files:
    - ignore: [negative_index_support, axis_dict]
