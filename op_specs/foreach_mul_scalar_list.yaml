spec: 1
name: ForeachMulScalarList
summary: Each member times its own element of scalars.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x: {dtype: T, list: true}
  scalars: {dtype: float32, shape: [N]}
outputs:
  y: {dtype: T, list: true}
require:
  - len(x) == N
compute: y = x * unstack(scalars)
aclnn: {inplace: true}
