spec: 1
name: AddN
summary: The sum of tensors of one shape.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T:
    aicore: [float16, bfloat16, float32, int32]
    aicpu: [int64, float64]
inputs:
  x: {dtype: T, list: true, shape: [...]}
outputs:
  y: T
attrs:
  N: {type: int, value: len(x)}
compute: y = sum(stack(x), axis=0)
