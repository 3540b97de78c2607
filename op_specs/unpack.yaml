spec: 1
name: Unpack
summary: Takes a tensor apart along an axis, which the parts lack.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T:
    aicore: [int8, int16, int32, int64, uint8, uint16, uint32, uint64, float16, bfloat16, float32, float64, bool, complex64]
    aicpu: [complex128]
inputs:
  x: T
outputs:
  y: {dtype: T, list: true}
attrs:
  axis: {type: int, default: 0}
compute: y = unstack(x, axis=axis)
tests:
  case_files:
    - ignore: num
