"""What the cases of more than 2^32 elements share: only the last core's share is given memory and run."""

import math
import resource
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

from opgen.sim.results import SimulatorFault
from opgen.verify.cases.case import Case
from opgen.verify.forms import Form
from opgen.verify.harness import Harness
from opgen.verify.outcomes import Outcome
from opgen.verify.values import Random

FAR = 1 << 32
# The most that a launch may have. Each core's share is then small enough to compute.
_CORE_COUNT = 65535
_MOST_ELEMENTS = 1 << 23


def limit_that_forbids(size: int) -> str:
    """The memory is never touched, but it takes addresses, and files of its size."""
    limits = {resource.RLIMIT_AS: "limit on addresses (ulimit -v)", resource.RLIMIT_FSIZE: "limit on files (ulimit -f)"}
    return next((name for kind, name in limits.items() if 0 <= resource.getrlimit(kind)[0] < 2 * size + FAR), "")


@dataclass(frozen=True)
class LastCore(Case):
    form: Form

    @property
    def description(self) -> str:
        return f"{self.form}; the last core of up to {_CORE_COUNT}"

    def run(self, harness: Harness, random: Random) -> Outcome:
        if limit := limit_that_forbids(self._mapped_bytes(harness)):
            return Outcome("skipped", f"tensors of over 2^32 elements cannot be mapped under this {limit}")
        tiled = harness.plan(self.form, core_count=_CORE_COUNT, run_kernels=False).check()
        cores = max((launch.block_dim for launch in tiled.launches), default=1)
        if self.elements(harness) // cores > _MOST_ELEMENTS:
            return Outcome("skipped", f"an offset past 2^32 is too much work for only {cores} cores")
        try:
            return self.run_share(harness, random, cores - 1, {"core_count": _CORE_COUNT, "cores": [cores - 1]})
        except SimulatorFault as fault:
            if fault.kind != "deadlock" or "SyncAll" not in str(fault):
                raise
            return Outcome("skipped", "its cores wait for one another, so one of them cannot be run alone")

    def _mapped_bytes(self, harness: Harness) -> int:
        infos = (*self.form.inputs.values(), *harness.predict(self.form).outputs.values())
        return sum(math.prod(info.shape) * info.dtype.size for info in infos)

    @abstractmethod
    def elements(self, harness: Harness) -> int:
        """That the cores share out."""

    @abstractmethod
    def run_share(self, harness: Harness, random: Random, core: int, options: dict[str, Any]) -> Outcome:
        """With these options, a call runs that core alone."""
