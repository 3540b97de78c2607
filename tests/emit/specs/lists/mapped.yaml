spec: 1
name: MappedOnCpu
dtypes: {T: {aicpu: [float32, float64]}}
inputs:
  a: {dtype: T, list: true}
  scale: {dtype: T, scalar: true}
  b: {dtype: T, list: true}
outputs:
  y: {dtype: T, list: true}
  sizes: {dtype: T, list: true}
require: [a.shape == b.shape]
compute: |
  y = a + scale * b / len(a)
  sizes = sum(abs(y))
aclnn: {inplace: true}
