import numpy as np


def polynomial(x, coefficients):
    return np.polyval(coefficients, x)
