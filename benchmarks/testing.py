"""Measures `opgen test` and `opgen.load` against their targets: python benchmarks/testing.py

Memory is read from /proc, so it needs Linux.
"""

import os
import statistics
import sys
import tempfile
import threading
import time
import timeit
import uuid
from pathlib import Path

import numpy as np
from render import BASELINE, ROOT, report, seconds

sys.path.insert(0, str(ROOT))

import opgen

ELEMENTS = 1 << 24
ADD_SPEC = """\
spec: 1
name: Sum2
inputs: {a: float32, b: float32}
outputs: {y: float32}
compute: y = a + b
"""


def edit_to_verdict(scratch: Path, name: str, last_factor: str) -> bool:
    text = (ROOT / "op_specs" / f"{name}.yaml").read_text(encoding="utf-8")
    spec = scratch / f"{name}.yaml"
    samples = []
    for _ in range(6):
        # A formula that no run has compiled before.
        edited = text.replace(f"* {last_factor}", f"* {last_factor} + 0.{uuid.uuid4().int % 10**9}")
        assert edited != text
        spec.write_text(edited, encoding="utf-8")
        samples.append(seconds(BASELINE, [sys.executable, "-m", "opgen", "test", str(spec)], runs=1))
    baseline, verdict = map(statistics.median, zip(*samples[1:], strict=True))  # the first may build the runtime
    return report(
        f"edit to verdict of {name}, {verdict:.2f} s", verdict / baseline, f"times the baseline of {baseline:.3f} s", 25
    )


def memory_in_use() -> int:
    """Bytes that this process and its children hold, with each shared page counted once."""
    children = [pid for path in Path("/proc/self/task").glob("*/children") for pid in path.read_text().split()]
    lines = [
        line for pid in (os.getpid(), *children) for line in Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    ]
    return 1024 * sum(int(line.split()[1]) for line in lines if line.startswith("Pss:"))


def large_addition(scratch: Path) -> bool:
    spec = scratch / "sum2.yaml"
    spec.write_text(ADD_SPEC, encoding="utf-8")
    add = opgen.load(spec)
    add(np.ones(8, np.float32), np.ones(8, np.float32))
    idle = memory_in_use()
    a, b = np.random.default_rng(0).random((2, ELEMENTS), np.float32)

    peak = 0
    caller = threading.Thread(target=lambda: [add(a, b).size for _ in range(5)])
    caller.start()
    while caller.is_alive():
        peak = max(peak, memory_in_use())
        time.sleep(0.001)

    if not np.array_equal(add(a, b), a + b):
        raise SystemExit("the sum is wrong")
    pairs = [(timeit.timeit(lambda: a + b, number=1), timeit.timeit(lambda: add(a, b), number=1)) for _ in range(9)]
    in_numpy, simulated = map(statistics.median, zip(*pairs, strict=True))
    return all(
        [
            report(f"a + b of 16M float32, {simulated:.3f} s", simulated / in_numpy, "times numpy", 10),
            report("its peak memory, tensors included", (peak - idle) / (3 * a.nbytes), "times the tensors", 3),
        ]
    )


def main() -> int:
    with tempfile.TemporaryDirectory(prefix="opgen-benchmark-") as folder:
        scratch = Path(folder)
        met = [edit_to_verdict(scratch, "log", "factor"), edit_to_verdict(scratch, "rms_norm", "gamma")]
        return 0 if all([*met, large_addition(scratch)]) else 1


if __name__ == "__main__":
    sys.exit(main())
