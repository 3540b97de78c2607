"""What to tell the writer of a formula that calls a function that the language lacks."""

from collections.abc import Collection
from functools import cache
from importlib.resources import files

_SPELLINGS = {
    "abs(x)": "absolute fabs",
    "a / b": "div true_divide",
    "a * b": "mul",
    "a - b": "sub",
    "a % b": "mod",
    "a ** b": "pow",
    "-x": "neg",
    "x * x": "square",
    "1 / x": "reciprocal",
    "~x": "bitwise_not logical_not",
    "a & b": "logical_and",
    "a | b": "logical_or",
    "a ^ b": "logical_xor",
    "max": "amax",
    "min": "amin",
    "clip": "clamp",
    "round": "rint around",
    "trunc": "fix",
    "sigmoid": "expit",
    "cast": "astype float bool",
    "concatenate": "cat concat",
    "transpose": "permute permute_dims",
    "expand_dims": "unsqueeze",
    "broadcast_to": "expand",
    "split": "chunk tensor_split",
    "unstack": "unbind",
    "repeat": "repeat_interleave",
    "take_along_axis": "gather take_along_dim",
    "x[index] or take": "index_select embedding",
    "x[index] = v": "index_put index_fill put",
    "put_along_axis": "scatter scatter_add scatter_reduce",
    "add.at(x, index, v)": "index_add bincount segment_reduce",
    "maximum.at(x, index, v) or its like": "index_reduce",
    "index[..., None] == arange(n)": "one_hot",
    "tril(full((n, m), 1))": "tri",
    "arange(n)[:, None] == arange(n)": "eye identity",
    "cumsum": "cumulative_sum",
    "cumprod": "cumulative_prod",
    "sort": "msort",
    "topk": "kthvalue partition argpartition",
    "sliding_window_view": "unfold as_strided",
    "reshape(x, -1)": "flatten ravel",
    "full(shape, 1)": "ones",
    "full(x.shape, 1)": "ones_like",
    "full(x.shape, v)": "full_like",
    "zeros(x.shape)": "zeros_like",
    **{f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")},
}
"""What the language writes, and the names that other libraries have for it."""
_LEAST_LENGTH_FOR_TWO_SLIPS = 8


def unknown_function(name: str, known: Collection[str]) -> str:
    if name == "put_along_axis":
        return "put_along_axis changes its first argument and has no value; write it on a line of its own"
    for spelling, names in _SPELLINGS.items():
        if name in names.split():
            return f"the formula language has no '{name}'; write {spelling}"
    if name in _foreign_names():
        return f"'{name}' is a function of numpy or PyTorch, but the formula language does not have it"
    slips, meant = min((_slips(name.lower(), each), each) for each in known)
    is_near = slips <= (2 if len(name) >= _LEAST_LENGTH_FOR_TWO_SLIPS else 1 if len(name) > 2 else 0)
    return f"unknown function '{name}'" + (f"; did you mean '{meant}'?" if is_near else "")


@cache
def _foreign_names() -> frozenset[str]:
    _, names = files(__package__).joinpath("foreign_names.txt").read_text(encoding="utf-8").split("\n", 1)
    return frozenset(names.split())


def _slips(a: str, b: str) -> int:
    """How many letters must be added, dropped, changed or swapped with the next to make one word of the other."""
    rows = [list(range(len(b) + 1))]
    for i, own in enumerate(a, 1):
        row = [i]
        for j, other in enumerate(b, 1):
            row.append(min(rows[-1][j] + 1, row[-1] + 1, rows[-1][j - 1] + (own != other)))
            if i > 1 and j > 1 and (a[i - 2], own) == (other, b[j - 2]):
                row[-1] = min(row[-1], rows[-2][j - 2] + 1)
        rows.append(row)
    return rows[-1][-1]
