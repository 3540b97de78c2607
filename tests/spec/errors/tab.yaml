spec: 1
name: Example
inputs:
	x: float32
