spec: 1
name: AnyReshape
dtypes: {T: [float16]}
inputs: {x: T}
outputs: {y: T}
attrs: {perm: {type: ints}, shape: {type: ints}}
compute: |
  y = softmax(reshape(transpose(x, perm), shape), axis=-1)
