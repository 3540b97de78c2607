spec: 1
name: Polynomial
inputs:
  x: {dtype: float32, shape: [N, C, H, W]}
  coefficients: {dtype: float32, shape: [K]}
outputs:
  y: {dtype: float32, shape: [N, C, H, W]}
body:
  golden: goldens.py:polynomial
tests:
  tolerance: {rtol: 1.0e-4, atol: 1.0e-4}
  ranges: {x: [-1, 1]}
  cases:
    - {name: cubic, shapes: {x: [2, 3, 17, 11], coefficients: [4]}}
    - {name: constant, shapes: {x: [1, 1, 5, 7], coefficients: [1]}}
    - {name: too-long, shapes: {x: [1, 1, 5, 7], coefficients: [9]}}
