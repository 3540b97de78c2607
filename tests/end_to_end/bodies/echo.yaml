spec: 1
name: Echo
summary: Writes down all that an AI Core body is told, by way of the workspace.
dtypes:
  T: [float16, float32]
inputs:
  x: {dtype: T, shape: [..., H]}
  bias: {dtype: T, shape: [H], optional: true}
  alpha: {dtype: T, scalar: true}
outputs:
  told: {dtype: float32, shape: [8]}
attrs:
  gain: {type: float, default: 0.5}
  mode: {type: str, choices: [low, middle, high], default: middle}
  steps: {type: ints, default: [4, 5]}
  width: {type: int, value: 2 if T == float16 else 4}
require:
  - len(steps) > 0
body:
  aicore: echo.h
  golden: goldens.py:echo
  cores: 2
  workspace: 8 * width * (4 // width)
