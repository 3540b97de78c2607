spec: 1
name: SumOfMembers
dtypes: {T: [float16]}
inputs:
  x: {dtype: T, list: true}
  w: T
outputs:
  y: T
compute: y = sum(stack(x * w), axis=0)
