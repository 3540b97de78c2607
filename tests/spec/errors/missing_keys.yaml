name: Example
inputs:
  x: {shape: [N]}
outputs: {y: float32}
attrs:
  scale: {default: 1}
fallback: {}
