spec: 1
name: Body
summary: The running sum along the last axis.

# Any of ascend910b, ascend910_93, ascend950 and ascend310p.
socs: [ascend910b]

# Each engine that has dtypes needs a file under `body`.
dtypes:
  T: {aicpu: [int32, int64]}

# With a body, every output states its shape.
inputs:
  x: {dtype: T, shape: [..., H]}
outputs:
  y: {dtype: T, shape: [..., H]}

# For what a formula cannot say. These files are yours: opgen only reads them.
body:
  aicpu: body_aicpu.h
  golden: body_golden.py:golden
