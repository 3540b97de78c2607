spec: 1
name: Transpose
summary: Permutes the axes of a tensor.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T:
    aicore: [int8, int16, int32, int64, uint8, uint16, uint32, uint64, float16, bfloat16, float32, float64, bool, complex64]
    aicpu: [complex128]
inputs:
  x: T
outputs:
  y: T
attrs:
  perm: {type: ints, input: 1}
compute: y = transpose(x, perm)
aclnn: {name: Permute}
