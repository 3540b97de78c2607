"""Which operands a reduction over members or ranks can read: element i takes `elements[i // repeat % period]`."""

import re

from opgen.formula.graph import Node
from opgen.plan.model import Access, Role
from opgen.plan.proofs import Proofs
from opgen.plan.sizes import ONE, is_size
from opgen.plan.values import Lanes, tensors

MOST_OPERANDS = 12  # that such a stage loads, or stores. Ranks send a tile of all that are loaded at once
_WIDEST_BYTES, _WIDEST_BROADCAST_BYTES = 8, 4


class Periodic:
    def __init__(self, proofs: Proofs, lanes: Lanes) -> None:
        self._proofs, self._lanes = proofs, lanes

    def admits(self, lanes: Node, shape: Node, *, is_terms: bool = True) -> bool:
        """Whether all loads, or all but those of the terms, are such operands. If that is likely, it may be assumed."""
        every = self._lanes.loads_of(lanes)
        own = every if is_terms else [each for each in tensors([lanes], _is_reduction) if each in every]
        if not 0 < len(every) <= MOST_OPERANDS:
            return False
        patterns = []
        for access in map(every.__getitem__, own):
            pairs = [*access.broadcasts, *([] if self._proofs.same(access.shape, shape) else [(access.shape, shape)])]
            if not _is_addressed(access) or access.buffer.dtype.size > (
                _WIDEST_BROADCAST_BYTES if pairs else _WIDEST_BYTES
            ):
                return False
            patterns += [self._pattern(*pair) for pair in pairs]
        if any(re.search("k.*b.*k", each) for each in patterns):
            return False
        is_sure = not any(re.search("[k?].*[b?].*[k?]", each) for each in patterns)
        return is_sure or self._proofs.assume("operands broadcast along leading and trailing axes only")

    def _pattern(self, shape: Node, target: Node) -> str:
        """From the last axis: `k` where it is kept, `b` where it is broadcast, and `?` where only a call tells."""
        sizes, pattern = self._proofs.sizes, ""
        own, whole = (reversed(sizes.bare(sizes.dims(each))) for each in (shape, target))
        for size, wanted in zip(own, whole, strict=False):
            if size is wanted:
                pattern += "" if size is ONE else "k"
            elif is_size(size) and is_size(wanted):
                pattern += "b" if size is ONE else "?"
            else:
                return f"{pattern}???"
        return pattern


def _is_addressed(access: Access) -> bool:
    is_whole = all(step.op in ("reshape", "broadcast_to") for step in access.steps)
    role = access.buffer.role
    return is_whole and role is not Role.COUNTER and (role is Role.INPUT or not access.buffer.outer)


def _is_reduction(value: Node) -> bool:
    return value.op == "reduce"
