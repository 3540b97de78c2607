import numpy as np


def bias_bytes(x, bias):
    return np.full(8, 1 if bias is None else bias.itemsize, np.int32)
