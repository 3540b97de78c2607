# Outputs that may differ in shape, and then take two stages.
spec: 1
name: TwoShapes
socs: [ascend910b, ascend310p]
inputs: {a: float32, b: float32, c: float32}
outputs: {y: float32, z: float32}
compute: |
  y = a + 1
  z = b * c
