import math


def gather_rows(table, rows, negate):
    return -table[rows] if negate else table[rows]


def echo(x, bias, alpha, gain, mode, steps):
    position = ["low", "middle", "high"].index(mode)
    return [math.prod(x.shape[:-1]), x.size, bias is not None, alpha, gain, position, steps[-1], x.itemsize]


def store_kv(key, cache, slots):
    out = cache.copy()
    ok = (slots >= 0) & (slots < len(cache))
    out[slots[ok]] = key[ok]
    return out
