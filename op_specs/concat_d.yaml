spec: 1
name: ConcatD
summary: Joins tensors along an axis.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T:
    aicore: [int8, int16, int32, int64, uint8, uint16, uint32, uint64, float16, bfloat16, float32, float64, bool, complex64]
    aicpu: [complex128]
inputs:
  x: {dtype: T, list: true}
outputs:
  y: T
attrs:
  concat_dim: {type: int, default: 0}
  N: {type: int, value: len(x)}
compute: y = concatenate(x, axis=concat_dim)
aclnn: {name: Cat, promote: true}
