"""The class that tells a kernel's entry how many rounds a loop has. The loop itself is in the entry."""

from collections.abc import Sequence

from opgen.emit.kernel.device_values import DeviceSpelling
from opgen.emit.kernel.looped import Looped
from opgen.formula.graph import Node
from opgen.schedule.loop import Head
from opgen.spec.signatures import Signature


class HeadEmitter(Looped[Head]):
    strategy = "head"
    rotates = False

    @property
    def opens(self) -> str:
        return next(iter(self.schedules.values())).stage.repeat.rounds.name

    def own_values(self, signature: Signature) -> list[Node]:
        return [self.schedules[signature].stage.repeat.rounds.count]

    def iteration(self, signature: Signature, spelling: DeviceSpelling) -> Sequence[str]:
        return [f"rounds_ = Max<int64_t>(rounds_, {spelling.code(*self.own_values(signature))});"]

    def class_code(self) -> str:
        return self.looped_class("head_class.h")

    @property
    def purpose(self) -> str:
        each = f", for the {self.outer.noun} that has the most" if self.has_outer else ""
        return f"Counts the rounds of the loop over {self.opens}{each}."
