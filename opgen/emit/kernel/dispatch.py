"""Conditions on type variables that pick out a group of signatures: for `if constexpr`, and for tiling."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from opgen.dtypes import DType

Key = tuple[DType, ...]
"""A dtype for each of some type variables."""

Test = Callable[[int, Sequence[DType]], list[str]]
"""The alternatives, any of which shows that the variable at an index is one of some dtypes."""


def conditions(groups: Sequence[Sequence[Key]], test: Test) -> list[str]:
    """One condition for each group of an if-else chain. The last needs none, and no other tests what is settled."""
    found = []
    for index, group in enumerate(groups[:-1]):
        later = [key for other in groups[index + 1 :] for key in other]
        boxes = [_loosened(box, later) for box in _boxes(group)]
        terms = list(dict.fromkeys(_term(box, test, len(boxes) > 1) for box in boxes))
        found.append(" || ".join(terms))
    return [*found, ""]


def _boxes(keys: Sequence[Key]) -> list[dict[int, tuple[DType, ...]]]:
    """The keys as a few products of sets."""
    boxes: list[tuple[tuple[DType, ...], ...]] = [tuple((dtype,) for dtype in key) for key in keys]
    for axis in reversed(range(len(keys[0]))):
        merged: defaultdict[tuple[tuple[DType, ...], ...], tuple[DType, ...]] = defaultdict(tuple)
        for box in boxes:
            merged[box[:axis] + box[axis + 1 :]] += box[axis]
        boxes = [(*rest[:axis], dtypes, *rest[axis:]) for rest, dtypes in merged.items()]
    return [dict(enumerate(box)) for box in boxes]


def _loosened(box: dict[int, tuple[DType, ...]], excluded: Sequence[Key]) -> dict[int, tuple[DType, ...]]:
    for axis in list(box):
        rest = {other: dtypes for other, dtypes in box.items() if other != axis}
        if not any(all(key[other] in dtypes for other, dtypes in rest.items()) for key in excluded):
            box = rest
    return box


def _term(box: dict[int, tuple[DType, ...]], test: Test, is_one_of_several: bool) -> str:
    factors = [test(axis, dtypes) for axis, dtypes in box.items()]
    if len(factors) == 1:
        return " || ".join(factors[0])
    text = " && ".join(factor[0] if len(factor) == 1 else f"({' || '.join(factor)})" for factor in factors)
    return f"({text})" if is_one_of_several else text
