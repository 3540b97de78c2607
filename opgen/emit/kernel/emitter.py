"""What the rest of opgen knows of an operator's AI Core kernel."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from opgen.emit.kernel.arguments import Arguments
from opgen.schedule.tiling_data import Struct


class KernelEmitter(ABC):
    def __init__(self, arguments: Arguments) -> None:
        self.arguments, self.operator, self.names = arguments, arguments.operator, arguments.names

    @abstractmethod
    def files(self) -> dict[str, str]:
        """Those of `op_kernel/`, and the tiling function."""

    @abstractmethod
    def tiling_struct(self) -> Struct: ...

    @abstractmethod
    def describe(self, tiling_key: int, fields: Mapping[str, Any]) -> str:
        """How a launch runs, in words."""

    @property
    def tiling_keys(self) -> Sequence[int]:
        return (0,)

    @property
    def strategies(self) -> Sequence[str]:
        """The ways in which a launch can run, for tests to cover. One launch may combine several."""
        return ()

    def strategies_of(self, tiling_key: int, tiling_data: bytes) -> Sequence[str]:
        return ()
