"""A call names each of its tensors. Member 2 of the list `x` is `x[2]`, and rank 1's own `x` is `x@1`."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

Item = TypeVar("Item")


def member_name(name: str, index: int) -> str:
    return f"{name}[{index}]"


def rank_name(name: str, rank: int) -> str:
    return f"{name}@{rank}"


def owner(name: str) -> str:
    """The spec's name for a tensor of a call."""
    return name.partition("[")[0].partition("@")[0]


def as_members(name: str, items: Iterable[Item]) -> dict[str, Item]:
    return {member_name(name, index): item for index, item in enumerate(items)}


def members_of(name: str, tensors: Mapping[str, Item]) -> list[Item]:
    members: list[Item] = []
    while (key := member_name(name, len(members))) in tensors:
        members.append(tensors[key])
    return members


def by_owner(tensors: Mapping[str, Item]) -> dict[str, Item | list[Item]]:
    """With each list's members gathered under its name."""
    return {name: tensors[name] if name in tensors else members_of(name, tensors) for name in owners(tensors)}


def owners(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(map(owner, names)))
