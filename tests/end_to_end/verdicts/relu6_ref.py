import numpy as np


def f(x):
    return np.clip(x, 0, 6)
