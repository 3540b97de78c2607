"""What a test case is, and the kinds that have no values to judge."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from opgen.verify.forms import Form
from opgen.verify.golden import InvalidCall
from opgen.verify.harness import Arguments, Harness
from opgen.verify.outcomes import Outcome
from opgen.verify.values import Random

NULL_POINTER = 161001
INVALID_PARAMETER = 161002


@dataclass(frozen=True)
class Case(ABC):
    name: str

    @property
    @abstractmethod
    def description(self) -> str: ...

    @abstractmethod
    def run(self, harness: Harness, random: Random) -> Outcome:
        """May also fail by raising `AclnnError` or `KernelFault`."""


@dataclass(frozen=True)
class Settled(Case):
    """A case whose outcome is known without running it."""

    about: str
    outcome: Outcome

    @property
    def description(self) -> str:
        return self.about

    def run(self, harness: Harness, random: Random) -> Outcome:
        return self.outcome


@dataclass(frozen=True)
class Refusal(Case):
    """A call that aclnn must refuse with this status."""

    about: str
    arguments: Arguments
    status: int = INVALID_PARAMETER
    logged: str = ""  # what the log must say
    options: Mapping[str, Any] = field(default_factory=dict)  # of `Harness.call`

    @property
    def description(self) -> str:
        return self.about

    def run(self, harness: Harness, random: Random) -> Outcome:
        result = harness.call(self.arguments, **self.options)
        if result.status != self.status:
            return Outcome("failed", f"expected status {self.status}, got {result.status} {result.message}".strip())
        if "".join(self.logged.split()) not in "".join(result.message.split()):
            return Outcome("failed", f"expected the log to say '{self.logged}', got: {result.message}")
        return Outcome("passed")


def refusal_of(harness: Harness, name: str, form: Form, reason: InvalidCall) -> Refusal:
    broken = [text for text in harness.spec.require if reason.kind == "require" and str(reason).endswith(f": {text}")]
    logged = broken[0] if broken else "an axis is out of range" if reason.kind == "axis" else ""
    return Refusal(name, f"{form}: {reason}", harness.placeholders(form), logged=logged)
