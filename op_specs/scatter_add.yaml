spec: 1
name: ScatterAdd
summary: Adds each update to the row of var at its index, in place.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, float32, int32]
  I: [int32, int64]
inputs:
  var: {dtype: T, shape: [V, ...row]}
  indices: {dtype: I, shape: [...]}
  updates: {dtype: T, shape: [..., ...row]}
outputs:
  var: T
compute: add.at(var, indices, updates)
tests:
  cases:
    - {name: rows, shapes: {var: [50, 300], indices: [2, 37]}}
  case_files:
    - ignore: use_locking
