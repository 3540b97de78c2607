spec: 1
name: Tile
summary: Repeats a tensor along each axis.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [int8, uint8, bool, float16, bfloat16, float32, int32, int64]
inputs:
  x: T
outputs:
  y: T
attrs:
  multiples: {type: ints, input: 1}
compute: y = tile(x, multiples)
aclnn: {name: Repeat}
