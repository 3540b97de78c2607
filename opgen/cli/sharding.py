"""`--shard I/N`, which splits a run among machines."""

import argparse
import re
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

Item = TypeVar("Item")


class Shard(NamedTuple):
    number: int = 1
    total: int = 1

    def of(self, items: Sequence[Item]) -> list[Item]:
        return list(items[self.number - 1 :: self.total])


def read_shard(text: str) -> Shard:
    found = re.fullmatch(r"([0-9]+)/([0-9]+)", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise argparse.ArgumentTypeError(f"expected I/N with I from 1 to N, as in 2/4, not {text!r}")
    return Shard(int(found[1]), int(found[2]))
