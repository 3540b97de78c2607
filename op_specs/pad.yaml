spec: 1
name: Pad
summary: Adds elements before and after each axis.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, float32, int32, uint32]
inputs:
  x: T
  constant_values: {dtype: T, scalar: true}
outputs:
  y: T
attrs:
  before: {type: ints, doc: How many elements come before each axis.}
  after: {type: ints, doc: How many come after it.}
  mode: {type: str, choices: [constant, edge, reflect, wrap], default: constant}
require:
  - len(before) == len(after) == x.ndim
compute: y = pad(x, zip(before, after), mode=mode, constant_values=constant_values)
tests:
  cases:
    - {name: image, shapes: {x: [2, 3, 17, 40]}, attrs: {before: [0, 0, 1, 3], after: [0, 0, 2, 3]}}
  case_files:
    - operator: pad_v3
      inputs: [x, widths, constant_values]
      attrs:
        before: "[pair[0] for pair in paddings] if paddings_contiguous else paddings[0]"
        after: "[pair[1] for pair in paddings] if paddings_contiguous else paddings[1]"
      ignore: widths
