spec: 1
name: ScatterNdUpdate
summary: Stores each update at its coordinates in var, in place. Of equal coordinates the last wins.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
  I: [int32, int64]
inputs:
  var: T
  indices: {dtype: I, shape: [..., Q], doc: Coordinates on the first one or two axes of var.}
  updates: T
outputs:
  var: T
require:
  - Q in (1, 2) and Q <= var.ndim
  - updates.shape == (*indices.shape[:-1], *var.shape[Q:])
compute: |
  by_one, by_two = var, var
  by_one[indices[..., 0]] = updates
  by_two[indices[..., 0], indices[..., 1]] = updates
  var = by_one if Q == 1 else by_two
tests:
  cases:
    - {name: paged, shapes: {var: [6, 16, 576], indices: [37, 2], updates: [37, 576]}}
  case_files:
    - ignore: use_locking
