# A hand-written body, whose optional input has a dtype of its own.
spec: 1
name: BiasBytes
socs: [ascend910b]
dtypes: {B: [int8, float32]}
inputs:
  x: float32
  bias: {dtype: B, optional: true}
outputs:
  bytes: {dtype: int32, shape: [8]}
body:
  aicore: bias_bytes.h
  golden: bias_bytes.py:bias_bytes
  cores: 1
