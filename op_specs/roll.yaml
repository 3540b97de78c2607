spec: 1
name: Roll
summary: Shifts the elements along each of dims, or of the flattened tensor. Those that leave one end come in at the other.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [int8, uint8, bool, float16, bfloat16, float32, int32, int64]
inputs:
  x: T
outputs:
  y: T
attrs:
  shifts: {type: ints}
  dims: {type: ints, default: []}
require:
  - len(shifts) == (len(dims) if len(dims) > 0 else 1)
compute: y = roll(x, shifts, axis=dims) if len(dims) > 0 else roll(x, shifts[0])
