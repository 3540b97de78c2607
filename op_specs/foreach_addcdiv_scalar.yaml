spec: 1
name: ForeachAddcdivScalar
summary: x1 + scalar * x2 / x3, member by member.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32]
inputs:
  x1: {dtype: T, list: true}
  x2: {dtype: T, list: true}
  x3: {dtype: T, list: true}
  scalar: {dtype: T, scalar: true}
outputs:
  y: {dtype: T, list: true}
require:
  - x1.shape == x2.shape and x1.shape == x3.shape
compute: y = x1 + x2 / x3 * scalar
aclnn: {inplace: true}
tests:
  ranges: {x3: [0.1, 10]}
