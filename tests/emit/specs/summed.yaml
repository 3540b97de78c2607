spec: 1
name: Summed
socs: [ascend950]
ranks: [2, 3]
dtypes: {T: [float32]}
inputs: {x: T}
outputs: {y: T}
compute: y = all_reduce(x)
