spec: 1
name: Split
summary: Cuts a tensor into equal parts along an axis.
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
  split_dim: {type: int, default: 0, input: 0}
  num_split: {type: int}
compute: y = split(x, num_split, axis=split_dim)
