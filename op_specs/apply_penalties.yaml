spec: 1
name: ApplyPenalties
summary: Applies repetition, frequency and presence penalties to logits, in place. A token outside the vocabulary is padding.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [bfloat16, float32]
inputs:
  logits: {dtype: T, shape: [B, V]}
  prompt_tokens: {dtype: int64, shape: [B, P]}
  output_tokens: {dtype: int64, shape: [B, L]}
  presence_penalties: {dtype: float32, shape: [B]}
  frequency_penalties: {dtype: float32, shape: [B]}
  repetition_penalties: {dtype: float32, shape: [B]}
outputs:
  logits: T
compute: |
  in_prompt, counts = zeros((B, V), bool), zeros((B, V), int32)
  put_along_axis(in_prompt, where(prompt_tokens < 0, V, prompt_tokens), True, axis=1)
  put_along_axis(counts, where(output_tokens < 0, V, output_tokens), 1, axis=1, reduce="add")
  penalty = where(in_prompt | (counts > 0), repetition_penalties[:, None], 1)
  scaled = where(logits > 0, logits / penalty, logits * penalty)
  logits = scaled - frequency_penalties[:, None] * counts - presence_penalties[:, None] * (counts > 0)
tests:
  ranges: {repetition_penalties: [1, 2]}
  cases:
    - {name: qwen3, shapes: {logits: [2, 151936], prompt_tokens: [2, 900], output_tokens: [2, 100]}, dtypes: {T: float32}}
