spec: 1
name: JoinOnCpu
dtypes: {T: {aicpu: [float16, int32, complex128]}}
inputs:
  x: {dtype: T, list: true, shape: [...]}
outputs: {y: T}
attrs:
  axis: {type: int, default: 0}
  N: {type: int, value: len(x)}
compute: y = stack(x, axis=axis)
aclnn: {promote: true}
