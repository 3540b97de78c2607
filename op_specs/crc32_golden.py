import zlib

import numpy as np


def crc32(x, start):
    sums = [zlib.crc32(x[row].tobytes(), start) for row in np.ndindex(x.shape[:-1])]
    return np.array(sums, np.int64).reshape(x.shape[:-1])
