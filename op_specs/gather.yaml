spec: 1
name: Gather
summary: Picks an element along a dim for each index, as torch.gather does.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32, int8, uint8, int16, int32, uint32, int64]
  I: [int32, int64]
inputs:
  x: T
  index: {dtype: I, doc: It has the rank of x. Only along dim may it be longer.}
outputs:
  y: T
attrs:
  dim: {type: int, default: 0}
require:
  - index.ndim == x.ndim and -x.ndim <= dim < x.ndim
  - len([at for at in range(x.ndim) if at != dim % x.ndim and index.shape[at] > x.shape[at]]) == 0
compute: |
  ends = (*index.shape[:dim], x.shape[dim], *index.shape[dim:][1:])
  y = take_along_axis(strided_slice(x, [0] * x.ndim, ends, [1] * x.ndim), index, axis=dim)
tests:
  cases:
    - {name: last-dim, shapes: {x: [37, 300], index: [37, 70]}, attrs: {dim: -1}}
  case_files:
    - operator: gather_elements
