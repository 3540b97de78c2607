"""A YAML document whose values remember where they stand in the file."""

from dataclasses import dataclass, replace

from opgen.spec.problems import KeyPath, Place
from opgen.spec.scalars import Scalar, source_offset


@dataclass(eq=False)
class Node:
    value: "Scalar | list[Node] | dict[str, Node]"
    start: int
    end: int
    style: str = ""  # of a scalar: its quote, `|`, `>`, or nothing
    key_start: int | None = None  # of a value in a mapping
    is_set_aside: bool = False

    @property
    def children(self) -> "list[Node]":
        if isinstance(self.value, dict):
            return list(self.value.values())
        return self.value if isinstance(self.value, list) else []

    def copy(self) -> "Node":
        if isinstance(self.value, dict):
            return replace(self, value={key: child.copy() for key, child in self.value.items()})
        if isinstance(self.value, list):
            return replace(self, value=[child.copy() for child in self.value])
        return replace(self)

    def data(self) -> object:
        """The value in plain lists and dicts."""
        if isinstance(self.value, dict):
            return {key: child.data() for key, child in self.value.items()}
        if isinstance(self.value, list):
            return [child.data() for child in self.value]
        return self.value

    def prune(self) -> None:
        """Removes the nodes that have been set aside."""
        if isinstance(self.value, dict):
            self.value = {key: child for key, child in self.value.items() if not child.is_set_aside}
        elif isinstance(self.value, list):
            self.value = [child for child in self.value if not child.is_set_aside]
        for child in self.children:
            child.prune()

    def find(self, path: KeyPath) -> "Node":
        """The node at a path in the model, or the nearest one above it that the file spells out."""
        node = self
        for step in path:
            if isinstance(node.value, dict):
                if not isinstance(step, str) or step not in node.value:
                    break
                node = node.value[step]
            # A key that meets a list is passed over: `T: [...]` is short for `T: {aicore: [...]}`.
            elif isinstance(node.value, list) and isinstance(step, int) and step < len(node.value):
                node = node.value[step]
        return node

    def locate(self, place: Place, text: str) -> int:
        """The offset of a place in `text`, the file that this root was read from."""
        if not place.path and place.offset is not None:
            return place.offset
        node = self.find(place.path)
        if place.offset is not None and isinstance(node.value, str):
            return node.start + source_offset(text[node.start : node.end], node.style, node.value, place.offset)
        # A block that starts on a later line, or an empty value, is best shown by its key.
        if node.key_start is not None and (
            place.on_key or node.start == node.end or "\n" in text[node.key_start : node.start]
        ):
            return node.key_start
        return node.start
