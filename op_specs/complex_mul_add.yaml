spec: 1
name: ComplexMulAdd
summary: a * b + c for complex numbers whose real and imaginary parts are separate tensors.
socs: [ascend910b, ascend910_93, ascend950, ascend310p]
dtypes:
  T:
    aicore: [float16, bfloat16, float32]
    aicpu: [float64]
inputs:
  a_real: T
  a_imag: T
  b_real: T
  b_imag: T
  c_real: T
  c_imag: T
outputs:
  y_real: T
  y_imag: T
compute: |
  y_real = a_real * b_real - a_imag * b_imag + c_real
  y_imag = a_real * b_imag + a_imag * b_real + c_imag
