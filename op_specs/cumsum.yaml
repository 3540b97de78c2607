spec: 1
name: Cumsum
summary: Running sums along an axis.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32, int32]
inputs:
  x: T
outputs:
  y: T
attrs:
  axis: {type: int, default: -1, input: 1}
  exclusive: {type: bool, default: false, doc: Each sum stops before its own element.}
  reverse: {type: bool, default: false, doc: The sums run from the end.}
compute: |
  terms = flip(x, axis) if reverse else x
  zero = zeros((*x.shape[:axis], 1, *x.shape[axis:][1:]), T)
  delayed = strided_slice(concatenate((zero, terms), axis=axis), [0], [-1], [1], axes=[axis])
  sums = cumsum(delayed if exclusive else terms, axis=axis)
  y = flip(sums, axis) if reverse else sums
tests:
  cases:
    - {name: vocabulary, shapes: {x: [2, 32000]}}
