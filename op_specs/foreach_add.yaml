spec: 1
name: ForeachAdd
summary: x1 + alpha * x2, for each pair of members.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32, int32]
inputs:
  x1: {dtype: T, list: true}
  x2: {dtype: T, list: true}
  alpha: {dtype: T, scalar: true}
outputs:
  y: {dtype: T, list: true}
require:
  - x1.shape == x2.shape
compute: y = x1 + alpha * x2
aclnn: {inplace: true}
