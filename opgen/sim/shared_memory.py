"""Memory that the caller and the worker both map."""

import mmap
import os
import weakref


class SharedMemory:
    """An anonymous file: it has no name to leak, and a page costs nothing until it is touched."""

    def __init__(self, size: int) -> None:
        self.size = max(size, 1)
        descriptor = os.memfd_create("opgen")
        weakref.finalize(self, os.close, descriptor)
        os.ftruncate(descriptor, self.size)
        self.buffer = mmap.mmap(descriptor, self.size)
        self.path = f"/proc/{os.getpid()}/fd/{descriptor}"
