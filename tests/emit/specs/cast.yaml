# Names that C++, CANN or the generated code already uses, and text that could break out of a comment or a string.
spec: 1
name: Cast
summary: "Ends a comment */ or a line \\\n{{ 7 * 7 }} %s %n"
socs: [ascend910b, ascend950]
dtypes:
  Shape: {aicore: [float32], aicpu: [int64]}
  half_: {aicore: [float16, float32]}
inputs:
  errno: {dtype: Shape, doc: "*/ \"quoted\" \\"}
  workspace: {dtype: Shape, optional: true}
  x_shape: {dtype: Shape, scalar: true, optional: true}
outputs:
  executor: half_
  x: {dtype: bool, optional: true}
attrs:
  I: {type: str, choices: ["a\"b", "%s*/??/"], default: "a\"b"}
  new: {type: dtype, of: half_, default: float16}
  linux: {type: float, default: .inf}
  LINUX: {type: ints, default: [1, -2]}
  call: {type: floats, default: [0.5]}
  context: {type: int, value: errno.ndim + len(LINUX)}
  attrs: {type: ints, value: errno.shape}
require:
  - len(LINUX) % 2 == 0
  - linux != 16777216
  - half_ == float16 or I == "a\"b"
compute: |
  total = errno if workspace is None else errno + workspace
  total = total if x_shape is None else total + x_shape
  executor = total * call[0] + context + LINUX[-1] if I == "%s*/??/" else total
  x = errno > 0
fallback: {when: errno.size == 7}
