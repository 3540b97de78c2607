spec: "1"
name: Example
inputs: {x: float32}
outputs: {y: float32}
attrs:
  scale: {type: float, default: "2.5"}
compute: y = x
