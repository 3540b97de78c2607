spec: 1
name: Example
inputs:
  x: &tensor float32
  w: *tenser
