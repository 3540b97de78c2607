spec: 1
name: MoeGatingTopK
summary: Chooses each token's k experts from its best groups of experts, and gives their weights.
socs: [ascend910b, ascend910_93, ascend950]
dtypes:
  T: [bfloat16, float32]
inputs:
  x: {dtype: T, shape: [M, E]}
  bias: {dtype: T, shape: [E], optional: true, doc: "Added to the scores for choosing, but not to the weights."}
outputs:
  y: {dtype: T, shape: [M, k]}
  expert_idx: {dtype: int32, shape: [M, k]}
attrs:
  k: {type: int}
  k_group: {type: int, default: 1, doc: How many groups are kept.}
  group_count: {type: int, default: 1}
  group_select_mode: {type: int, default: 0, doc: "A group counts as its best score for 0, and as the sum of its best two for 1."}
  renorm: {type: int, default: 0, doc: "1 makes the weights of softmax add up to one, as those of sigmoid always do."}
  norm_type: {type: int, default: 0, doc: 0 is softmax and 1 is sigmoid.}
  routed_scaling_factor: {type: float, default: 1.0}
  eps: {type: float, default: 1.0e-20}
require:
  - group_select_mode in (0, 1) and renorm in (0, 1) and norm_type in (0, 1)
  - 0 < k_group <= group_count and E % group_count == 0
  - group_select_mode < E // group_count
  - 0 < k <= k_group * (E // group_count)
compute: |
  scores = softmax(x, axis=-1) if norm_type == 0 else sigmoid(x)
  biased = scores if bias is None else scores + bias
  grouped = reshape(biased, (M, group_count, E // group_count))
  leaders, places = topk(grouped, 1 + group_select_mode)
  totals, best_groups = topk(sum(leaders, axis=-1), k_group)
  is_kept = any(best_groups[:, None] == arange(group_count)[:, None], axis=-1, keepdims=True)
  allowed = reshape(where(is_kept, grouped, -inf), (M, E)) if k_group < group_count else biased
  best, expert_idx = topk(allowed, k)
  weights = take_along_axis(scores, expert_idx, axis=-1)
  shares = weights / (sum(weights, axis=-1, keepdims=True) + eps) if norm_type == 1 or renorm == 1 else weights
  y = shares * routed_scaling_factor
tests:
  cases:
    - name: deepseek
      shapes: {x: [5, 256]}
      attrs: {k: 8, k_group: 4, group_count: 8, group_select_mode: 1, norm_type: 1, routed_scaling_factor: 2.5}
