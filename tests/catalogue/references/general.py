"""Gathers, scatters, scans and losses."""

import torch
from torch.nn import functional

from tests.catalogue.references.tensors import below, calls, every, normal

REDUCTIONS = every(reduction=["mean", "sum", "none"], ignore_index=[-100, 3])
WITH_TIES = below(4, 3, 70, 9).float()


def embedding_grad(grad, indices, num_weights, padding_idx, scale_grad_by_freq):
    table = torch.zeros(num_weights, grad.shape[-1], dtype=grad.dtype, requires_grad=True)
    y = functional.embedding(indices, table, padding_idx if padding_idx >= 0 else None, None, 2, scale_grad_by_freq)
    return torch.autograd.grad(y, table, grad)


def cumsum(x, axis, exclusive, reverse):
    sums = x.sum(axis, True) - x.cumsum(axis) + x if reverse else x.cumsum(axis)
    return sums - x if exclusive else sums


def pad(x, value, before, after, mode):
    widths = [width for pair in zip(before[:0:-1], after[:0:-1], strict=True) for width in pair]
    mode = {"edge": "replicate", "wrap": "circular"}.get(mode, mode)
    return functional.pad(x, widths, mode, value if mode == "constant" else None)


def one_hot(x, on, off, depth, axis):
    return torch.where(functional.one_hot(x, depth).movedim(-1, axis) == 1, on, off)


def nll_loss(x, target, weight, **attrs):
    counted = target[target != attrs["ignore_index"]]
    total = (torch.ones(x.shape[1]) if weight is None else weight)[counted].sum()
    return functional.nll_loss(x, target, weight, **attrs), total


def gather_v2(x, indices, axis, batch_dims):
    axis %= x.ndim
    if batch_dims:
        return torch.stack([gather_v2(*each, axis - 1, batch_dims - 1) for each in zip(x, indices, strict=True)])
    return x.index_select(axis, indices.flatten()).unflatten(axis, indices.shape)


def scatter(data, indices, updates, dim, reduce):
    if reduce == "none":
        return data.scatter(dim, indices, updates)  # on the CPU, the last of equal indices wins
    named = {"add": "sum", "multiply": "prod", "max": "amax", "min": "amin"}
    return data.scatter_reduce(dim, indices, updates, named[reduce])


def scatter_nd_update(var, indices, updates):
    for place, update in zip(indices.flatten(0, -2), updates.flatten(0, indices.ndim - 2), strict=True):
        var[tuple(place)] = update
    return var


def segment_sum(data, ids, num_segments):
    return torch.stack([data[ids == segment].sum(0) for segment in range(num_segments)])


def hard_pairs(dtype):
    """Those on which Euclid's algorithm takes longest, with the nearest multiple or the lower one, and the limits."""
    limits, pairs = torch.iinfo(dtype), []
    for factor in (1, 2):
        for a, b in ((1, 1), (1, 2), (2, 5), (3, 7)):
            while b <= limits.max:
                pairs += [(a, b), (b, -a)]
                a, b = b, factor * b + a
    edges = (0, 1, -1, 6, limits.max, limits.max - 1, -limits.max)
    pairs += [(a, b) for a in edges for b in edges]
    drawn = below(limits.max, 2000, 2, start=-limits.max) >> below(limits.bits // 2, 2000, 2, seed=1)
    return tuple(torch.cat([torch.tensor(pairs), drawn]).to(dtype).T.contiguous())


def strided_slice(x, begin, end, strides, **masks):
    def item(at):
        has = {name.removesuffix("_mask") for name, mask in masks.items() if mask >> at & 1}
        if has & {"ellipsis", "new_axis"}:
            return ... if "ellipsis" in has else None
        if "shrink_axis" in has:
            return begin[at]
        return slice(None if "begin" in has else begin[at], None if "end" in has else end[at], strides[at])

    return torch.tensor(x.numpy()[tuple(map(item, range(len(begin))))].copy())  # PyTorch has no negative steps


def sinkhorn(comb, iter_step, eps):
    matrix = comb.softmax(-1) + eps
    for dim in ([-1, -2] * iter_step)[1:]:
        matrix = matrix / (matrix.sum(dim, True) + eps)
    return matrix


REFERENCES = {
    "embedding": (
        lambda weight, indices: functional.embedding(indices, weight),
        calls((normal(9, 20), below(9, 3, 7))),
    ),
    "embedding_dense_grad": (
        embedding_grad,
        calls(
            (normal(3, 7, 20), below(9, 3, 7)),
            every(padding_idx=[-1, 4], scale_grad_by_freq=[False, True]),
            num_weights=11,
        ),
    ),
    "cumsum": (cumsum, calls((normal(3, 70, 9),), every(axis=[1, -1], exclusive=[False, True], reverse=[False, True]))),
    "cummin": (torch.cummin, calls((WITH_TIES,), every(dim=[0, 1, -1]))),
    "pad": (
        pad,
        calls(
            (normal(2, 5, 20), 1.5),
            every(mode=["constant", "edge", "reflect", "wrap"]),
            before=(0, 1, 9),
            after=(0, 4, 0),
        ),
    ),
    "tril": (torch.tril, calls((normal(2, 9, 20),), every(diagonal=[0, 3, -2]))),
    "one_hot": (one_hot, calls((below(9, 3, 7), 2.5, -1.0), every(axis=[-1, 0, 1]), depth=10)),
    "nll_loss": (
        nll_loss,
        [
            each
            for weight in (None, normal(9).abs())
            for each in calls((normal(40, 9), below(9, 40), weight), REDUCTIONS)
        ],
    ),
    "cross_entropy_loss": (
        functional.cross_entropy,
        calls((normal(40, 9), below(9, 40)), REDUCTIONS) + calls((normal(4, 9, 3, 5), below(9, 4, 3, 5)), REDUCTIONS),
    ),
    "gather": (
        lambda x, index, dim: x.gather(dim, index),
        calls((normal(5, 6, 20), below(5, 3, 6, 17)), every(dim=[0, 1, -1])),
    ),
    "gather_v2": (
        gather_v2,
        calls((normal(2, 3, 9, 20), below(9, 2, 3, 5)), every(axis=[2, -1], batch_dims=[0, 1, 2])),
    ),
    "scatter": (
        scatter,
        calls(
            (normal(5, 6, 20), below(5, 5, 6, 20), normal(5, 6, 20, seed=1)),
            every(dim=[0, -1], reduce=["none", "add", "multiply", "max", "min"]),
        ),
    ),
    "scatter_add": (
        lambda var, indices, updates: var.index_put((indices,), updates, accumulate=True),
        calls((normal(9, 2, 20), below(9, 3, 7), normal(3, 7, 2, 20))),
    ),
    "scatter_nd_update": (
        scatter_nd_update,
        calls((normal(9, 5, 20), below(5, 3, 7, 2), normal(3, 7, 20)))
        + calls((normal(9, 5, 20), below(9, 7, 1), normal(7, 5, 20))),
    ),
    "unsorted_segment_sum": (segment_sum, calls((normal(40, 2, 9), below(9, 40, start=-2)), num_segments=7)),
    "gcd": (
        torch.gcd,
        [(hard_pairs(dtype), {}) for dtype in (torch.int16, torch.int32, torch.int64)]
        + calls((below(99, 7, 1), below(99, 20))),
    ),
    "strided_slice": (
        strided_slice,
        calls(
            (normal(4, 5, 6, 20),),
            every(
                begin_mask=[0, 5],
                end_mask=[0, 6],
                ellipsis_mask=[0, 1, 2],
                new_axis_mask=[0, 4],
                shrink_axis_mask=[0, 3],
            ),
            begin=(1, -1, 4),
            end=(4, 0, -1),
            strides=(2, -2, 1),
        ),
    ),
    "mhc_sinkhorn": (sinkhorn, calls((normal(9, 4, 4),), every(iter_step=[1, 2, 20]), eps=0.125)),
}
