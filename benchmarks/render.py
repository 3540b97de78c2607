"""Measures `opgen render` against its targets: python benchmarks/render.py [--specs N]

Every figure is the wall time of a whole process, and the median of runs that alternate with their baseline's.
"""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BASELINE = [sys.executable, "-c", "from pydantic import BaseModel; import jinja2, yaml"]
RENDER = [sys.executable, "-m", "opgen", "render"]
# An installed package has its bytecode, as the baseline's do.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
FORMULA_SPEC = """\
spec: 1
name: Chain
dtypes: {T: {aicore: [float16, bfloat16, float32], aicpu: [float64]}}
inputs: {x: T}
outputs: {y: T}
compute: |
  y = x
"""


def seconds(*commands: list[str], runs: int) -> list[float]:
    """Each command's median time."""
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(runs):
        for command, samples in zip(commands, times, strict=True):
            start = time.perf_counter()
            subprocess.run(command, cwd=ROOT, env=ENVIRONMENT, check=True, stdout=subprocess.DEVNULL)
            samples.append(time.perf_counter() - start)
    return [statistics.median(samples) for samples in times]


def report(what: str, figure: float, unit: str, target: float) -> bool:
    print(f"{'ok  ' if figure <= target else 'MISS'} {what}: {figure:.3f} {unit} (target: at most {target})")
    return figure <= target


def one_operator(scratch: Path) -> bool:
    out = scratch / "log"
    command = [*RENDER, "log", "--out", str(out)]
    seconds(command, runs=1)  # compiles the bytecode of Python and of the templates
    samples = []
    for _ in range(11):
        shutil.rmtree(out)
        samples.append(seconds(BASELINE, command, runs=1))
    baseline, render = map(statistics.median, zip(*samples, strict=True))
    return report(f"render log, {render:.3f} s", render / baseline, f"times the baseline of {baseline:.3f} s", 2.5)


def check_time(specs: Path, out: Path, runs: int) -> float:
    """Seconds per operator for `render --check` of a folder of specs."""
    command = [*RENDER, str(specs), "--out", str(out)]
    seconds(command, runs=1)
    return seconds([*command, "--check"], runs=runs)[0] / len(list(specs.glob("*.yaml")))


def many_operators(scratch: Path, count: int) -> bool:
    catalogue = sorted((ROOT / "op_specs").glob("*.yaml"))
    few = check_time(ROOT / "op_specs", scratch / "catalogue", runs=3)
    copies = scratch / "specs"
    shutil.copytree(ROOT / "op_specs", copies, ignore=shutil.ignore_patterns("*.yaml"))  # the files of bodies
    for number in range(count):
        text = catalogue[number % len(catalogue)].read_text(encoding="utf-8")
        text = re.sub(r"(?m)^name: *(\w+)", rf"name: \g<1>Copy{number}", text)
        (copies / f"copy{number}.yaml").write_text(text, encoding="utf-8")
    many = check_time(copies, scratch / "copies", runs=1)
    return all(
        [
            report(f"render --check of the catalogue's {len(catalogue)} specs", few, "s per operator", 0.05),
            report(f"the same of {count} renamed copies", many / few, "times as long per operator", 1.1),
        ]
    )


def long_formula(scratch: Path) -> bool:
    commands = []
    for steps in (1, 50):  # four operations a step, none of which can be folded or shared
        path = scratch / f"chain{steps}.yaml"
        lines = (f"  y = maximum(y * {1 + step / 128} + x, -{step}.5) - x\n" for step in range(1, steps + 1))
        path.write_text(FORMULA_SPEC + "".join(lines), encoding="utf-8")
        commands.append([*RENDER, str(path), "--out", str(path.with_suffix(""))])
    short, long = seconds(*commands, runs=5)
    return report("a formula of 200 operations", long - short, "s more than one of 4", 1.0)


def growth(scratch: Path) -> bool:
    """Every line reads the one before it twice, so a walk that forgets what it has seen takes exponential time."""
    met = []
    for name, line in (("means", "y = y - mean(y, axis=-1, keepdims=True)"), ("squares", "y = y * y + x")):
        commands = []
        for count in (30, 60):
            path = scratch / f"{name}{count}.yaml"
            path.write_text(FORMULA_SPEC + f"  {line}\n" * count, encoding="utf-8")
            commands.append([*RENDER, str(path), "--out", str(path.with_suffix(""))])
        thirty, sixty = seconds(*commands, runs=5)
        met.append(report(f"60 {name}, {sixty:.2f} s", sixty / thirty, f"times as long as 30, {thirty:.2f} s", 2.0))
    return all(met)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--specs", type=int, default=1000, help="how many specs to scale to (default: %(default)s)")
    count = parser.parse_args().specs
    with tempfile.TemporaryDirectory(prefix="opgen-benchmark-") as folder:
        scratch = Path(folder)
        met = [one_operator(scratch), long_formula(scratch), growth(scratch), many_operators(scratch, count)]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
