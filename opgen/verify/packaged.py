"""An operator in a built package, called on whichever device that was built for."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from opgen import sim
from opgen.formula.operator import Operator
from opgen.hardware.socs import Chip
from opgen.sim.npu import PATIENCE, Npu, packaged_functions
from opgen.verify.cases.case import Case, Refusal, Settled
from opgen.verify.cases.computation import Computation
from opgen.verify.cases.tolerance import BluntTolerance
from opgen.verify.harness import Arguments, Harness, Sources
from opgen.verify.outcomes import Outcome


class PackageHarness(Harness):
    """Calls go to the package. Plans, which only choose the sizes of generated cases, go to the simulator."""

    sees_launches = False

    def __init__(self, operator: Operator, sources: Sources, chip: Chip, library: Path) -> None:
        super().__init__(operator, sources, chip)
        self._npu = Npu(library)
        self._packaged_names = {name: function.name for name, function in packaged_functions(library).items()}

    @property
    def note(self) -> str:
        device = "the simulator that it was built for" if self._npu.is_simulated else "an NPU"
        return f"called {self._npu.library} on {device}; acl does not tell which engine ran"

    def _prepare(self) -> None:
        """A case file needs no plan, and so no simulator."""

    def close(self) -> None:
        self._npu.close()
        super().close()

    def _enter(self, arguments: Arguments, inplace: bool, plan: bool, options: dict[str, Any]) -> sim.CallResult:
        if plan:
            return super()._enter(arguments, inplace, plan, options)
        ordered = [self._argument(name, arguments) for name in self.parameters(inplace)]
        options = {"timeout": PATIENCE, **options}
        function = self._functions[inplace].name
        return self._npu.call(self._packaged_names.get(function, function), ordered, **options)

    def reachable(self, cases: Iterable[Case]) -> Iterator[Case]:
        """A device has its own number of cores, and can neither inject failures nor run some cores alone."""
        for case in cases:
            if isinstance(case, Computation):
                yield replace(case, core_count=None)
            elif isinstance(case, Refusal | Settled | BluntTolerance):
                yield case
            else:
                yield Settled(case.name, case.description, Outcome("skipped", "only the simulator can run it"))
