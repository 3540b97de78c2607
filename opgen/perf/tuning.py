"""Searches a spec's `tiling` keys for the lowest estimate over some calls."""

import statistics
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass

from opgen import pipeline
from opgen.api import open_harness
from opgen.errors import AclnnError, SpecError
from opgen.perf.estimate import profile
from opgen.perf.machine import Machine
from opgen.spec.model import Tiling
from opgen.verify.forms import Form

# A smaller gain is below what the model can tell, and not worth a line in the spec.
LEAST_GAIN = 0.01
_TILES = (1024, 2048, 4096, 8192, 16384, 32768)
_CORE_SHARES = (1 / 48, 1 / 12, 1 / 6, 1 / 4, 1 / 3, 1 / 2, 2 / 3, 5 / 6, 1)


@dataclass(frozen=True)
class Trial:
    tiling: Tiling
    times_us: tuple[float, ...]  # for each call

    @property
    def mean_us(self) -> float:
        return statistics.geometric_mean(self.times_us)


def choices(machine: Machine) -> dict[str, tuple[object, ...]]:
    cores = dict.fromkeys(max(round(share * machine.chip.vector_cores), 1) for share in _CORE_SHARES)
    return {
        "max_cores": ("auto", *cores),
        "tile_elements": ("auto", *_TILES),
        "l2_bypass": ("auto", True, False),
        "buffers": ("auto", 1),
        "core_split": ("auto", "even"),
    }


def try_tiling(compiled: pipeline.Compiled, tiling: Tiling, forms: Sequence[Form], machine: Machine) -> Trial:
    with closing(open_harness(pipeline.retiled(compiled, tiling), machine.chip)) as harness:
        return Trial(tiling, tuple(profile(harness, form, machine).estimated_us for form in forms))


def tune(
    compiled: pipeline.Compiled, forms: Sequence[Form], machine: Machine, progress: Callable[[int], None]
) -> tuple[Trial, Trial]:
    """The spec's own tiling and the best one. It changes one key at a time, until no change helps."""
    first = best = try_tiling(compiled, compiled.operator.spec.tiling, forms, machine)
    tried = {first.tiling}
    improved = True
    while improved:
        improved = False
        for key, values in choices(machine).items():
            trials = []
            for tiling in (best.tiling.model_copy(update={key: value}) for value in values):
                if tiling not in tried:
                    tried.add(tiling)
                    progress(len(tried))
                    try:
                        trials.append(try_tiling(compiled, tiling, forms, machine))
                    except (SpecError, AclnnError):
                        continue  # it does not fit UB, or a SoC of the spec
            challenger = min(trials, key=lambda trial: trial.mean_us, default=best)
            if challenger.mean_us < best.mean_us * (1 - LEAST_GAIN):
                best, improved = challenger, True
    return first, best
