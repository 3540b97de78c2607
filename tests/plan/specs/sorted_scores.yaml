# Values and indices share a stage. It reads through the view and the cast, and stores the indices where they belong.
spec: 1
name: SortedScores
inputs:
  logits: {dtype: float16, shape: [E, M]}
outputs: {weights: float16, experts: int32}
attrs: {k: {type: int}}
compute: |
  best, places = topk(cast(logits.T, float32), k)
  weights = softmax(best, axis=-1)
  experts = cast(places, int32)
