spec: 1
name: MoeReRouting
summary: Puts tokens that came rank by rank, and from each rank expert by expert, in the order of the experts.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [float16, bfloat16, int8]
  I: [int32, int64]
inputs:
  tokens: {dtype: T, shape: [A, H]}
  expert_token_num_per_rank: {dtype: I, shape: [N, E], doc: They add up to A.}
  per_token_scales: {dtype: float32, shape: [A], optional: true}
outputs:
  permute_tokens: {dtype: T, shape: [A, H]}
  permute_per_token_scales: {dtype: float32, shape: [A]}
  permute_token_idx: {dtype: int32, shape: [A], doc: Where each token came from.}
  expert_token_num: {dtype: I, shape: [E]}
require:
  - A < 2 ** 24  # so that float32 counts exactly
compute: |
  counts = clip(cast(expert_token_num_per_rank, float32), 0, A)
  old_ends = reshape(cumsum(reshape(counts, (N * E,)), axis=0), (N, E)).T
  new_ends = reshape(cumsum(reshape(counts.T, (E * N,)), axis=0), (E, N))
  # Each new place lies in one block, as far from its end as it did before.
  from_end = new_ends - arange(A, dtype=float32)[:, None, None]
  found = where((from_end > 0) & (from_end <= counts.T), old_ends - from_end, 0)
  permute_token_idx = cast(maximum(max(found, axis=(1, 2)), 0), int32)
  permute_tokens = tokens[permute_token_idx]
  permute_per_token_scales = 0.0 if per_token_scales is None else per_token_scales[permute_token_idx]
  expert_token_num = sum(counts, axis=0)
tests:
  ranges: {expert_token_num_per_rank: [0, 3]}
  cases:
    - name: four-ranks
      shapes: {tokens: [42, 2048], expert_token_num_per_rank: [4, 3]}
      values: {expert_token_num_per_rank: [9, 0, 4, 1]}
  case_files:
    # A range cannot say that the counts add up. cann-bench shares the tokens out evenly.
    - attrs:
        expert_token_num_per_rank: >-
          [total // cells + (total % cells if at == cells - 1 else 0)
           for total, cells in [(tokens.shape[0], expert_token_num_per_rank.size)] for at in range(cells)]
      when: [expert_token_num_type == 1, idx_type == 0]
