import numpy as np


def top_k(x, k, dim, largest):
    # Ranks, unlike the values, can be negated whatever the dtype. numpy gives every NaN the last one.
    exact = x if x.dtype.kind in "iu" else x.astype(np.float64)
    ranks = np.unique(exact, return_inverse=True)[1].reshape(x.shape)
    order = np.argsort(-ranks if largest else ranks, axis=dim, kind="stable")
    indices = np.take(order, np.arange(k), axis=dim)
    return np.take_along_axis(x, indices, axis=dim), indices
