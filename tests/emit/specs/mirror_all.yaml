# A view of a list that may be updated.
spec: 1
name: MirrorAll
dtypes: {T: {aicpu: [float32]}}
inputs: {x: {dtype: T, list: true}, b: {dtype: T, list: true}}
outputs: {y: {dtype: T, list: true}}
compute: y = flip(x) + b
aclnn: {inplace: true}
