"""The ways in which a tensor can lie in memory."""

from enum import StrEnum

import numpy as np

from opgen.verify.values import Array


class Layout(StrEnum):
    CONTIGUOUS = "contiguous"
    OFFSET = "offset"  # a slice that starts off a 32-byte boundary
    STRIDED = "strided"  # every second element of the last axis
    SPACED = "spaced"  # every second entry of the first axis, as the keys are in a cache that also has values
    TRANSPOSED = "transposed"
    EXPANDED = "expanded"  # a stride of 0 on the first axis, so only for what is not written

    def arrange(self, array: Array) -> Array:
        """An array with this layout and the same values, but that an expanded one repeats its first row."""
        if self is Layout.CONTIGUOUS:
            return array
        if self is Layout.OFFSET or array.ndim == 0:
            view = np.zeros(array.size + 3, array.dtype)[1:-2].reshape(array.shape)
        elif self is Layout.STRIDED:
            view = np.zeros((*array.shape[:-1], 2 * array.shape[-1] + 1), array.dtype)[..., 1::2]
        elif self is Layout.SPACED:
            view = np.zeros((len(array), 2, *array.shape[1:]), array.dtype)[:, 1]
        elif self is Layout.TRANSPOSED:
            view = np.zeros(array.shape[::-1], array.dtype).T
        else:
            return np.broadcast_to(array[:1], array.shape)
        view[...] = array
        return view
