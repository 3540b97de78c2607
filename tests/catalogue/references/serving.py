"""The kernels of an LLM server, each as a loop over its tokens or sequences."""

import itertools

import torch
from torch.nn import functional

from tests.catalogue.references.tensors import below, brain, calls, every, half, ints, normal

SLOTS = ints(5, -1, 0, 11, 5, 7, -1)
SEQUENCES = ints(2, -1, 4)
ADAPTERS = torch.tensor([2, -1, 0, 2, 1, -1, 0])


def reshape_and_cache(key, value, key_cache, value_cache, slots):
    for token, slot in enumerate(slots):
        if slot >= 0:
            key_cache.flatten(0, 1)[slot], value_cache.flatten(0, 1)[slot] = key[token], value[token]
    return key_cache, value_cache


def rotary_embedding(positions, query, key, cache, is_neox_style=True):
    """As a product of complex numbers."""
    turns, width = torch.complex(*cache[positions].chunk(2, -1))[:, None], cache.shape[1]

    def rotated(x):
        pairs = x[..., :width].unflatten(-1, (2, -1)).mT if is_neox_style else x[..., :width].unflatten(-1, (-1, 2))
        pairs = torch.view_as_real(torch.view_as_complex(pairs.contiguous()) * turns)
        return torch.cat([(pairs.mT if is_neox_style else pairs).flatten(-2), x[..., width:]], -1)

    return rotated(query), rotated(key)


def split_norm_rope_cache(qkv, positions, cache, q_weight, k_weight, key_cache, value_cache, slots, num_heads, eps):
    heads, width = key_cache.shape[2:]
    q, k, v = qkv.unflatten(1, (-1, width)).split([num_heads, heads, heads], 1)
    q, k = functional.rms_norm(q, (width,), q_weight, eps), functional.rms_norm(k, (width,), k_weight, eps)
    q, k = rotary_embedding(positions, q, k, cache)
    return q, *reshape_and_cache(k, v, key_cache, value_cache, slots)


def causal_conv(x, weight, states, slots, bias, activation):
    results = []
    for tokens, slot in zip(x, slots, strict=True):
        history = torch.cat([states[slot] * (slot >= 0), tokens])
        results.append(functional.conv1d(history.T, weight.T[:, None], bias, groups=x.shape[-1]).T)
        if slot >= 0:
            states[slot] = history[len(tokens) :]
    y = torch.stack(results)
    return functional.silu(y) if activation == "silu" else y, states


def lora_shrink(x, weight, adapters, y, scale):
    for token in (adapters >= 0).nonzero()[:, 0]:
        y[token] = weight[adapters[token]] @ x[token] * scale
    return y


def lora_expand(x, weight, adapters, y, slice_offset):
    for token in (adapters >= 0).nonzero()[:, 0]:
        y[token].narrow(0, slice_offset, weight.shape[1]).addmv_(weight[adapters[token]], x[token])
    return y


def moe_gating(x, bias, k, k_group, group_count, group_select_mode, renorm, norm_type, routed_scaling_factor):
    scores = x.sigmoid() if norm_type else x.softmax(-1)
    grouped = (scores if bias is None else scores + bias).unflatten(1, (group_count, -1))
    merit = grouped.topk(2).values.sum(-1) if group_select_mode else grouped.amax(-1)
    dropped = torch.ones_like(merit, dtype=torch.bool).scatter(1, merit.topk(k_group).indices, False)
    experts = grouped.masked_fill(dropped[..., None], -torch.inf).flatten(1).topk(k).indices
    weights = scores.gather(1, experts)
    return (functional.normalize(weights, 1) if renorm or norm_type else weights) * routed_scaling_factor, experts


def moe_gating_softmax(x, finished, k):
    y, experts = x.softmax(-1).topk(k)
    numbers = torch.arange(y.numel()).reshape(k, -1).T.reshape(y.shape)
    return y, experts if finished is None else experts.masked_fill(finished[..., None], x.shape[-1]), numbers


def moe_init_routing(x, experts, expert_num):
    order = experts.flatten().argsort(stable=True)
    copies = x.repeat_interleave(experts.shape[1], 0)
    return copies[order], order.argsort(), experts.flatten().bincount(minlength=expert_num)


def moe_finalize_routing(rows, places, skip1, skip2, bias, scales, experts, drop_pad_mode):
    rows, k = rows.flatten(0, -2), 1 if scales is None else scales.shape[1]
    tokens = len(places) // k
    y = sum((skip for skip in (skip1, skip2) if skip is not None), rows.new_zeros(tokens, rows.shape[1]))
    for token, choice in itertools.product(range(tokens), range(k)):
        place = places[token * k + choice if drop_pad_mode >= 2 else choice * tokens + token]
        if place >= 0:
            has_bias = bias is not None and 0 <= experts[token, choice] < len(bias)
            row = rows[place] + bias[experts[token, choice]] if has_bias else rows[place]
            y[token] += row if scales is None else row * scales[token, choice]
    return y


def moe_re_routing(tokens, counts, scales):
    experts = torch.arange(counts.shape[1]).repeat(len(counts)).repeat_interleave(counts.flatten())
    order = experts.argsort(stable=True)
    return tokens[order], torch.zeros(len(order)) if scales is None else scales[order], order, counts.sum(0)


def top_k_top_p(logits, p, k):
    for at, row in enumerate(logits):
        if k is not None:
            row[row < row.topk(min(k[at], len(row))).values[-1]] = -torch.inf
        if p is not None:
            falling = row.sort(descending=True).values
            row[row < falling[(falling.softmax(0).cumsum(0) < p[at]).sum()]] = -torch.inf
    return logits


def penalties(logits, prompts, outputs, presence, frequency, repetition):
    for at, token in itertools.product(*map(range, logits.shape)):
        count = (outputs[at] == token).sum()
        if count or token in prompts[at]:
            logits[at, token] *= 1 / repetition[at] if logits[at, token] > 0 else repetition[at]
        logits[at, token] -= frequency[at] * count + presence[at] * (count > 0)
    return logits


def slot_mapping(table, cu_seqlens, positions, block_size):
    slots = torch.full_like(positions, -1)
    for blocks, (lo, hi) in zip(table, itertools.pairwise(cu_seqlens), strict=True):
        slots[lo:hi] = (blocks[:, None] * block_size + torch.arange(block_size)).flatten()[positions[lo:hi]]
    return slots


def gated_delta_rule(query, key, value, g, beta, states, slots, scale):
    out, shared = torch.empty_like(value), value.shape[2] // key.shape[2]
    for (at, slot), head in itertools.product(enumerate(slots), range(value.shape[2])):
        state = states[slot, head] * (slot >= 0)
        for token in range(value.shape[1]):
            k, v, rate = key[at, token, head // shared], value[at, token, head], beta[at, token, head]
            forgetting = torch.eye(len(k)) - rate * k.outer(k)
            state = g[at, token, head].exp() * state @ forgetting + rate * v.outer(k)
            out[at, token, head] = state @ query[at, token, head // shared] * scale
        if slot >= 0:
            states[slot, head] = state
    return out, states


def engram(keys, hidden, value, weight1, weight2, weight3, conv_weight, state, dilation, norm_eps):
    def normed(x, weight):
        return functional.rms_norm(x, x.shape[-1:], eps=norm_eps) * weight

    match = torch.linalg.vecdot(normed(keys, weight1), normed(hidden, weight2)) / keys.shape[-1] ** 0.5
    gated = (match.abs().clamp(min=1e-6).sqrt() * match.sign()).sigmoid()[..., None] * value[:, :, None]
    channels, reach = normed(gated, weight3).flatten(2).mT, (conv_weight.shape[-1] - 1) * dilation
    history = functional.pad(channels, (reach, 0)) if state is None else torch.cat([state, channels], -1)
    y = functional.conv1d(history, conv_weight, dilation=dilation, groups=len(conv_weight))
    return gated + functional.silu(y).mT.reshape(keys.shape), history[..., -reach:]


CACHES = half(3, 4, 2, 12), half(3, 4, 2, 12, seed=1)
ROUTED = normal(3, 8, 20), below(24, 21, start=-3).int()
RESIDUALS = normal(7, 20), normal(7, 20, seed=1)
COUNTS = below(5, 3, 4)
TOKENS = int(COUNTS.sum())
ENGRAM_WEIGHTS = *(normal(2, 20, seed=seed) for seed in range(3)), normal(40, 1, 4)

REFERENCES = {
    "reshape_and_cache": (reshape_and_cache, calls((half(7, 2, 12), half(7, 2, 12, seed=1), *CACHES, SLOTS))),
    "rotary_embedding": (
        rotary_embedding,
        calls((below(9, 7), half(7, 4, 20), half(7, 2, 20), half(9, 12)), every(is_neox_style=[True, False])),
    ),
    "split_qkv_rms_norm_rope_cache": (
        split_norm_rope_cache,
        calls(
            (half(7, 84), below(9, 7), half(9, 12), half(12), half(12, seed=1), *CACHES, SLOTS), num_heads=3, eps=0.25
        ),
    ),
    "causal_conv1d_update": (
        causal_conv,
        calls((half(3, 1, 20), half(4, 20), half(5, 3, 20), SEQUENCES, half(20)), activation="silu")
        + calls((half(3, 6, 20), half(4, 20), half(5, 3, 20), SEQUENCES, None), activation="none"),
    ),
    "lora_shrink": (lora_shrink, calls((half(7, 70), half(3, 8, 70), ADAPTERS, normal(7, 8)), scale=0.25)),
    "lora_expand": (lora_expand, calls((normal(7, 8), half(3, 20, 8), ADAPTERS, half(7, 70)), slice_offset=13)),
    "moe_gating_top_k": (
        moe_gating,
        [
            each
            for bias in (None, normal(32) / 8)
            for each in calls(
                (normal(7, 32), bias),
                every(k_group=[2, 4], group_select_mode=[0, 1], renorm=[0, 1], norm_type=[0, 1]),
                k=5,
                group_count=4,
                routed_scaling_factor=2.5,
            )
        ],
    ),
    "moe_gating_top_k_softmax": (
        moe_gating_softmax,
        calls((normal(7, 40), None), k=5) + calls((normal(2, 7, 40), normal(2, 7) > 0), k=3),
    ),
    "moe_init_routing": (moe_init_routing, calls((half(7, 20), below(6, 7, 3).int()), expert_num=8)),
    "moe_finalize_routing": (
        moe_finalize_routing,
        calls((*ROUTED, *RESIDUALS, normal(3, 20), normal(7, 3), below(4, 7, 3).int()), every(drop_pad_mode=[1, 3]))
        + calls((*ROUTED, *[None] * 5), drop_pad_mode=0),
    ),
    "moe_re_routing": (
        moe_re_routing,
        calls((half(TOKENS, 20), COUNTS, normal(TOKENS))) + calls((half(TOKENS, 20), COUNTS.int(), None)),
    ),
    "apply_top_k_top_p": (
        top_k_top_p,
        [
            ((logits, p, k), {})
            for logits in (normal(4, 70), normal(4, 70).round())
            for p in (None, torch.tensor([0.9, 0.5, 0.0, 0.99]))
            for k in (None, ints(20, 1, 70, 100))
        ],
    ),
    "apply_penalties": (
        penalties,
        calls((normal(3, 20), below(21, 3, 9, start=-1), below(21, 3, 12, start=-1), *(normal(3, 3).abs() + 0.5))),
    ),
    "compute_slot_mapping": (
        slot_mapping,
        calls((below(99, 4, 5).int(), ints(0, 3, 3, 40, 41), below(30, 45)), block_size=6),
    ),
    "recurrent_gated_delta_rule": (
        gated_delta_rule,
        calls(
            (
                *brain(2, 3, 5, 2, 12) / 4,
                brain(3, 5, 4, 20),
                -normal(3, 5, 4).abs(),
                brain(3, 5, 4, seed=1).sigmoid(),
                normal(5, 4, 20, 12),
                SEQUENCES,
            ),
            scale=0.25,
        ),
    ),
    "engram_gate_fusion": (
        engram,
        [
            (
                (*brain(2, 3, length, 2, 20), brain(3, length, 20), *ENGRAM_WEIGHTS, state),
                {"dilation": 2, "norm_eps": 0.25},
            )
            for length, state in ((9, None), (2, brain(3, 40, 6)))
        ],
    ),
}
