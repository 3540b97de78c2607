"""What a test case is, and the kinds that have no values to judge."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from opgen.verify.forms import Form, Shape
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
    again: Sequence[Arguments] = ()  # the same call with other outputs

    @property
    def description(self) -> str:
        return self.about

    def run(self, harness: Harness, random: Random) -> Outcome:
        for arguments in (self.arguments, *self.again):
            result = harness.call(arguments, **self.options)
            if result.status != self.status:
                return Outcome("failed", f"expected status {self.status}, got {result.status} {result.message}".strip())
            if arguments is self.arguments and "".join(self.logged.split()) not in "".join(result.message.split()):
                return Outcome("failed", f"expected the log to say '{self.logged}', got: {result.message}")
        return Outcome("passed")


def refusal_of(harness: Harness, name: str, form: Form, reason: InvalidCall, valid: Form) -> Refusal | Settled:
    """A wrong guess at the outputs would be refused whatever else is checked, so every guess is tried."""
    if harness.with_empty_groups(form):
        return Settled(name, str(form), Outcome("skipped", "the host need not refuse shapes that only a group has"))
    broken = [text for text in harness.spec.require if reason.kind == "require" and str(reason).endswith(f": {text}")]
    logged = broken[0] if broken else "an axis is out of range" if reason.kind == "axis" else ""
    guesses = (harness.placeholders(form, shapes) for shapes in (*_shapes_like(harness, form, valid), None))
    first, *again = {repr(each): each for each in guesses}.values()
    return Refusal(name, f"{form}: {reason}", first, logged=logged, again=again)


def _shapes_like(harness: Harness, form: Form, valid: Form) -> Iterator[dict[str, Shape]]:
    """The outputs of a valid call: following the inputs whose shapes they have there, and then unchanged."""
    outputs = harness.predict(valid).outputs
    now = {valid.inputs[name].shape: form.inputs[name].shape for name in [*form.inputs][::-1] if name in valid.inputs}
    yield {name: now.get(info.shape, info.shape) for name, info in outputs.items()}
    yield {name: info.shape for name, info in outputs.items()}
