"""Runs cases, each with data that depends only on the seed and its own name."""

import time
import zlib

import numpy as np

from opgen.errors import AclnnError, KernelFault
from opgen.sim import CompileError
from opgen.verify.cases.case import Case
from opgen.verify.harness import Harness
from opgen.verify.outcomes import Outcome, Result


def run_case(case: Case, harness: Harness, seed: int) -> Result:
    random = np.random.default_rng([seed, zlib.crc32(case.name.encode())])
    started = time.perf_counter()
    try:
        outcome = case.run(harness, random)
    except (AclnnError, KernelFault, CompileError) as error:
        outcome = Outcome("failed", str(error))
    except MemoryError:
        outcome = Outcome("skipped", "the machine's memory cannot hold it")
    return Result(case.name, case.description, outcome, time.perf_counter() - started)
