spec: 1
name: my_op
sumary: 中文 text
socs: [Ascend910B3, ascend911b]
dtypes:
  T: [float16, flaot32]
inputs:
  x: {doc: 输入, dtype: t}
outputs:
  y: T
attrs:
  scale: {type: flaot, defualt: one}
comput: y = x
tiling: {core_split: evn, unroll: 4}
