import numpy as np


def golden(x):
    """Takes the inputs by position and the attrs by name. Returns the output, or a tuple of several."""
    return np.cumsum(x, axis=-1, dtype=x.dtype)
