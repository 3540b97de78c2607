"""Runs cases, each with data that depends only on the seed and its own name."""

import itertools
import re
import time
import zlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from opgen.errors import AclnnError, KernelFault
from opgen.sim import CompileError
from opgen.spec.naming import snake_case
from opgen.verify.cases.case import Case
from opgen.verify.cases.subject import case_word
from opgen.verify.harness import Harness
from opgen.verify.outcomes import Outcome, Result

_LONGEST_NAME = 80  # characters, of three bytes each in Chinese


def run_case(case: Case, harness: Harness, seed: int) -> Result:
    random = np.random.default_rng([seed, zlib.crc32(case.name.encode())])
    harness.latest_inputs = {}
    started = time.perf_counter()
    try:
        outcome = case.run(harness, random)
    except (AclnnError, KernelFault, CompileError) as error:
        outcome = Outcome("failed", str(error))
    except MemoryError:
        outcome = Outcome("skipped", "the machine's memory cannot hold it")
    return Result(case.name, case.description, outcome, time.perf_counter() - started)


def with_saved_inputs(result: Result, harness: Harness, root: Path) -> Result:
    """Saves the inputs of the case that has just run, in a folder that is new, and names that in its message."""
    if not harness.latest_inputs:
        return result
    name = re.sub(r"[^\w.=+-]+", "_", f"{snake_case(harness.spec.name)}-{harness.chip.name}-{result.case}")[
        :_LONGEST_NAME
    ]
    root.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        with suppress(FileExistsError):
            (folder := root / (name if number == 1 else f"{name}.{number}")).mkdir()
            break
    for key, array in harness.latest_inputs.items():
        # The format has no name for bfloat16 or fp8, and float32 holds their values exactly.
        is_named = array.dtype.kind in "biuc" or array.dtype in (np.float16, np.float32, np.float64)
        np.save(folder / f"{case_word(key)}.npy", array if is_named else array.astype(np.float32))
    message = f"{result.outcome.message}\nthe inputs are saved in {folder}"
    return replace(result, outcome=replace(result.outcome, message=message))
