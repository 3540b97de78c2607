"""Memory that the caller and the worker both map."""

import itertools
import mmap
import os
import weakref

# A load on a chip without DataCopyPad may run a little past a tensor.
_SLACK_BYTES = 64

_serials = itertools.count()


class SharedMemory:
    """An anonymous file: it has no name to leak, and a page costs nothing until it is touched.

    `populate` maps every page at once, which is quicker than a fault for each.
    """

    def __init__(self, size: int, *, populate: bool = False) -> None:
        self.size = size
        self.serial = next(_serials)
        descriptor = os.memfd_create("opgen")
        weakref.finalize(self, os.close, descriptor)
        mapped = size + _SLACK_BYTES
        os.ftruncate(descriptor, mapped)
        self.buffer = mmap.mmap(descriptor, mapped, mmap.MAP_SHARED | (mmap.MAP_POPULATE if populate else 0))
        self._descriptor, self._mapped, self._populate = descriptor, mapped, populate

    def for_worker(self) -> tuple[int, str, int, bool]:
        return self.serial, f"/proc/{os.getpid()}/fd/{self._descriptor}", self._mapped, self._populate
