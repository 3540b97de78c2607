"""Lays out the numpy arrays of one call in device memory, and brings the results back."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.lib.array_utils import byte_bounds

from opgen.errors import UsageError
from opgen.sim.arguments import Array, Tensor
from opgen.sim.results import SimulatorFault
from opgen.sim.shared_memory import SharedMemory

POISON_BYTE = 0x7B
"""As a float of any width this is large and finite, so it passes for neither a zero nor a NaN."""

_ALIGNMENT = 512
_GAP_BYTES = 64  # so that no access just past one storage lands in the next
_MOST_SPARE_BYTES = 1 << 16


@dataclass
class _Storage:
    """A run of the caller's addresses, and the place that stands for it on the device."""

    low: int
    high: int
    tensors: list[Tensor] = field(default_factory=list)
    start: int = 0

    @property
    def size(self) -> int:
        return self.high - self.low

    def is_filled_by(self, tensor: Tensor) -> bool:
        return bool(tensor.array.flags.forc) and tensor.array.nbytes == self.size


def _extent(array: Array) -> tuple[int, int]:
    """The addresses of the array that this one is a view of, unless that one is much larger."""
    low, high = byte_bounds(array)
    if isinstance(array.base, np.ndarray) and array.base.nbytes <= high - low + _MOST_SPARE_BYTES:
        base_low, base_high = byte_bounds(array.base)
        return min(low, base_low), max(high, base_high)
    return low, high


class Staging:
    """Arrays that overlap share one storage, in which each keeps its strides and its offset."""

    def __init__(self, tensors: Sequence[Tensor]) -> None:
        for tensor in tensors:
            if any(stride % tensor.array.itemsize for stride in tensor.array.strides):
                raise UsageError("An array's strides must be whole elements. Pass a copy of it.")
            if tensor.role != "in" and not tensor.array.flags.writeable:
                raise UsageError("An array that the operator writes is read-only.")
        self._storages: list[_Storage] = []
        self._storage_of: dict[Tensor, _Storage] = {}
        extents = {tensor: _extent(tensor.array) for tensor in tensors if tensor.array.size}
        for tensor, (low, high) in sorted(extents.items(), key=lambda item: item[1]):
            if not self._storages or low >= self._storages[-1].high:
                self._storages.append(_Storage(low, high))
            storage = self._storage_of[tensor] = self._storages[-1]
            storage.high = max(storage.high, high)
            storage.tensors.append(tensor)

        self.size = 0
        for storage in self._storages:
            storage.start = self.size
            self.size += -(-(storage.size + _GAP_BYTES) // _ALIGNMENT) * _ALIGNMENT

    def locate(self, tensor: Tensor) -> tuple[int, tuple[int, ...], int]:
        """Where the tensor's storage starts in bytes, that storage's shape, and the view's offset in elements."""
        array = tensor.array
        if array.size == 0:
            return 0, array.shape, 0
        storage = self._storage_of[tensor]
        if storage.is_filled_by(tensor) and array.flags.c_contiguous:
            return storage.start, array.shape, 0
        offset, skew = divmod(array.ctypes.data - storage.low, array.itemsize)
        return storage.start + skew, ((storage.size - skew) // array.itemsize,), offset

    def copy_in(self, memory: SharedMemory) -> None:
        """Every byte that is not an input's becomes poison."""
        for storage in self._storages:
            inputs = [tensor for tensor in storage.tensors if tensor.role != "out"]
            if not any(map(storage.is_filled_by, inputs)):
                _bytes_of(storage, memory).fill(POISON_BYTE)
            for tensor in inputs:
                _view_of(tensor, storage, memory)[...] = tensor.array

    def copy_out(self, memory: SharedMemory) -> None:
        """Raises SimulatorFault if an output's storage has changed outside the views of this call."""
        for storage in self._storages:
            outputs = [tensor for tensor in storage.tensors if tensor.role != "in"]
            for tensor in outputs:
                tensor.array[...] = _view_of(tensor, storage, memory)
            if outputs and not any(map(storage.is_filled_by, outputs)):
                _check_untouched(storage, memory)


def _bytes_of(storage: _Storage, memory: SharedMemory) -> Array:
    return np.ndarray(storage.size, np.uint8, memory.buffer, storage.start)


def _view_of(tensor: Tensor, storage: _Storage, memory: SharedMemory) -> Array:
    array = tensor.array
    start = storage.start + array.ctypes.data - storage.low
    return np.ndarray(array.shape, array.dtype, memory.buffer, start, array.strides)


def _check_untouched(storage: _Storage, memory: SharedMemory) -> None:
    for tensor in storage.tensors:
        poison = np.frombuffer(bytes([POISON_BYTE]) * tensor.array.itemsize, tensor.array.dtype)
        _view_of(tensor, storage, memory)[...] = poison.reshape(())
    changed = _bytes_of(storage, memory) != POISON_BYTE
    if changed.any():
        message = f"byte {changed.argmax()} of an output's storage was written, but lies outside its view"
        raise SimulatorFault("outside-view", message)
